/* A MagicaVoxel file. Whatever is not refused must come to commands that the daemon would take. */
#include "clients/loader/vox.h"

#include <math.h>

#include "clients/loader/emit.h"
#include "clients/loader/model_send.h"
#include "protocol/limits.h"
#include "protocol/validate.h"
#include "tests/fuzz/files/loaders_process.h"
#include "tests/fuzz/fuzz.h"

void emit(const char *subject, const struct command *command)
{
    struct refusal refusal;
    REQUIRE(command_validate(command, &refusal) == 0 && command_validate_arrays(command, &refusal) == 0);
}

void emit_in_chunks(const char *subject, const struct command *command)
{
    emit(subject, command);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void check_nodes(struct sender *sender, const struct model_node *node, int depth)
{
    for (; node; node = node->next) {
        REQUIRE(depth <= LIMIT_NODE_DEPTH && ++sender->node_count < LIMIT_USER_NODES);
        for (int k = 0; k < 3; k++)
            REQUIRE(fabs(node->scale[k]) == 1 && node->position[k] == floor(node->position[k]));
        if (node->voxels)
            send_voxels(sender, node->voxels, "part", NULL);
        check_nodes(sender, node->first_child, depth + 1);
    }
}

static void read_file(const void *contents)
{
    struct model model = {.file = {.label = "file", .contents = *(const struct contents *)contents}};
    struct sender sender = {.model = &model, .command = &(struct command){.verb = &verbs[VERB_MODEL]}};
    vox_read(&model);
    check_nodes(&sender, model.root.first_child, 1);
    arena_finish(&model.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    run_as_process(read_file, &(struct contents){(char *)data, size});
    return 0;
}
