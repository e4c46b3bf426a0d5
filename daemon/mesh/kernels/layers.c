#include "mesh/kernels/layers.h"

#include <errno.h>

static bool begin(struct canvas *canvas)
{
    if (canvas->error)
        return false;
    struct scratch *scratch = canvas->scratch;
    if (!scratch->layers)
        scratch->layers = budget_alloc(canvas->budget, sizeof(struct layers));
    if (!scratch->layers) {
        canvas->error = -ENOMEM;
        return false;
    }
    canvas->layers = scratch->layers;
    canvas->drawn = true;
    memset(canvas->layers->counts, 0, sizeof canvas->layers->counts);
    return true;
}

void layers_add(struct canvas *canvas, const struct block *block, vi32 covered, vf32 depth, vi32 colors)
{
    covered = (covered >> 31) & (colors != 0);
    if (!vi32_signs(covered) || (!canvas->layers && !begin(canvas)))
        return;
    struct layers *layers = canvas->layers;
    const ptrdiff_t stack = block - canvas->blocks;
    const int count = layers->counts[stack];

    /* From where the fragment belongs, each layer takes what is carried and passes on what it had. */
    struct block carried = {vf32_select(covered, depth, vf32_splat(NO_DEPTH)), colors & covered};
    vi32 placed = {0};
    for (int i = 0; i < count; i++) {
        struct block *layer = &layers->blocks[i][stack], old = *layer;
        placed |= carried.depth > old.depth;
        layer->depth = vf32_select(placed, carried.depth, old.depth);
        layer->word = vi32_select(placed, carried.word, old.word);
        carried.depth = vf32_select(placed, old.depth, carried.depth);
        carried.word = vi32_select(placed, old.word, carried.word);
    }
    if (!vi32_signs(carried.word != 0))
        return;
    if (count < LAYER_LIMIT) {
        layers->blocks[count][stack] = carried;
        layers->counts[stack]++;
    } else {
        struct block *last = &layers->blocks[LAYER_LIMIT - 1][stack];
        last->word = layers_over(last->word, carried.word);
    }
}
