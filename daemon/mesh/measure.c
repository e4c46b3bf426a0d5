#include "mesh/measure.h"

#include "mesh/cluster.h"
#include "mesh/slices.h"

void mesh_bound_clusters(const struct mesh *mesh, size_t first, size_t end, float low[3], float high[3])
{
    for (int k = 0; k < 3; k++) {
        low[k] = INFINITY;
        high[k] = -INFINITY;
        for (size_t i = first; i < end; i++) {
            const struct bounds *bounds = &mesh->clusters[i].bounds;
            low[k] = fminf(low[k], bounds->centre[k] - bounds->half[k]);
            high[k] = fmaxf(high[k], bounds->centre[k] + bounds->half[k]);
        }
    }
}

bool mesh_part_bounds(const struct mesh *mesh, size_t part, size_t count, float low[3], float high[3])
{
    size_t first = mesh->cluster_count * part / count, end = mesh->cluster_count * (part + 1) / count;
    mesh_bound_clusters(mesh, first, end, low, high);
    for (int k = 0; k < 3; k++) {
        low[k] += mesh->origin[k];
        high[k] += mesh->origin[k];
    }
    return first < end;
}

void mesh_each_vertex(const struct mesh *mesh, void (*visit)(void *data, const float position[3]), void *data)
{
    for (size_t i = 0; i < mesh->cluster_count; i++) {
        const struct cluster *cluster = &mesh->clusters[i];
        for (size_t j = 0; j < cluster->vertex_count; j++) {
            float at[3];
            for (int k = 0; k < 3; k++)
                at[k] = cluster_stream(cluster, STREAM_POSITION + k)[j] + mesh->origin[k];
            visit(data, at);
        }
    }
}

int mesh_reach(const struct mesh *mesh, const double along[3], struct work *work, double *reach)
{
    double greatest = -INFINITY;
    int error = 0;
    for (size_t i = 0; i < mesh->cluster_count && !error; i++) {
        error = i % (SLICE_LENGTH / 32) ? 0 : work_yield(work);
        const struct cluster *cluster = &mesh->clusters[i];
        double bound = 0;
        for (int k = 0; k < 3; k++)
            bound += along[k] * cluster->bounds.centre[k] + fabs(along[k]) * cluster->bounds.half[k];
        const float *x = cluster_stream(cluster, STREAM_POSITION), *y = x + cluster->vertex_count,
                    *z = y + cluster->vertex_count;
        for (size_t j = 0; bound > greatest && j < cluster->vertex_count; j++)
            greatest = fmax(greatest, along[0] * x[j] + along[1] * y[j] + along[2] * z[j]);
    }
    *reach = greatest + along[0] * mesh->origin[0] + along[1] * mesh->origin[1] + along[2] * mesh->origin[2];
    return error;
}
