/* Any matrix is a turn, a scale and another turn: its singular value decomposition. Axes here are columns. */
#include <math.h>
#include <string.h>

#include "clients/loader/model.h"
#include "clients/loader/vector.h"

static void turn_pair(double a[3], double b[3], double angle)
{
    for (int i = 0; i < 3; i++) {
        double first = a[i];
        a[i] = cos(angle) * first + sin(angle) * b[i];
        b[i] = cos(angle) * b[i] - sin(angle) * first;
    }
}

/* Jacobi's method: turns pairs of axes, and of `turn` alike, until they are square. False if they were. */
static bool make_square(double axes[3][3], double turn[3][3])
{
    bool sheared = false;
    for (int step = 0; step < 30; step++) {
        int i = step % 3, j = (step + 1) % 3;
        double first = dot(axes[i], axes[i]), second = dot(axes[j], axes[j]), both = dot(axes[i], axes[j]);
        if (fabs(both) <= (sheared ? 1e-12 : 1e-5) * sqrt(first * second))
            continue;
        /* The smaller of the two turns that would do, or axes change places for ever. */
        double angle = atan2(first < second ? -2 * both : 2 * both, fabs(first - second)) / 2;
        turn_pair(axes[i], axes[j], angle);
        turn_pair(turn[i], turn[j], angle);
        sheared = true;
    }
    return sheared;
}

static double normalize(double vector[3])
{
    double length = sqrt(dot(vector, vector));
    for (int i = 0; i < 3 && length > 0; i++)
        vector[i] /= length;
    return length;
}

/* Leaves a right-handed frame of unit axes, making up those that have no length. */
static void take_scale(double axes[3][3], double scale[3])
{
    int longest = 0;
    for (int i = 0; i < 3; i++) {
        scale[i] = normalize(axes[i]);
        longest = scale[i] > scale[longest] ? i : longest;
    }
    int middle = (longest + (scale[(longest + 1) % 3] >= scale[(longest + 2) % 3] ? 1 : 2)) % 3;
    int shortest = 3 - longest - middle;
    if (scale[longest] == 0)
        axes[longest][longest] = 1;
    if (scale[middle] <= 1e-12 * scale[longest]) {
        bool along_x = fabs(axes[longest][0]) > 0.5;
        cross(axes[longest], (double[3]){!along_x, along_x, 0}, axes[middle]);
        normalize(axes[middle]);
    }
    double last[3];
    cross(axes[(shortest + 1) % 3], axes[(shortest + 2) % 3], last);
    scale[shortest] = copysign(scale[shortest], dot(last, axes[shortest]));
    memcpy(axes[shortest], last, sizeof(last));
}

static void take_quaternion(double axes[3][3], double quaternion[4])
{
    /* Four times the products of x, y, z and w. Each row is a multiple of the answer; the longest is exact.
     */
    double products[4][4];
    double trace = axes[0][0] + axes[1][1] + axes[2][2];
    products[3][3] = 1 + trace;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        products[i][i] = 1 + 2 * axes[i][i] - trace;
        products[i][j] = products[j][i] = axes[i][j] + axes[j][i];
        products[i][3] = products[3][i] = axes[j][k] - axes[k][j];
    }
    int best = 3;
    for (int i = 0; i < 3; i++)
        best = products[i][i] > products[best][best] ? i : best;
    for (int i = 0; i < 4; i++)
        quaternion[i] = products[best][i] / (2 * sqrt(products[best][best]));
}

void model_node_place(struct model_node *node, const double matrix[3][4])
{
    double axes[3][3], turn[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int row = 0; row < 3; row++) {
        node->position[row] = matrix[row][3];
        for (int column = 0; column < 3; column++)
            axes[column][row] = matrix[row][column];
    }
    if (make_square(axes, turn)) {
        take_quaternion(turn, node->before);
        node->before[3] = -node->before[3];
    }
    take_scale(axes, node->scale);
    take_quaternion(axes, node->quaternion);
}
