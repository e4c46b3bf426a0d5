#include "output/output.h"
#include "output/scanout_kernels.h"

struct box scanout_place(const struct scanout *scanout, struct box box)
{
    int width = scanout->width, height = scanout->height;
    switch (scanout->rotation) {
    case 90:
        return (struct box){width - box.y1, box.x0, width - box.y0, box.x1};
    case 180:
        return (struct box){width - box.x1, height - box.y1, width - box.x0, height - box.y0};
    case 270:
        return (struct box){box.y0, height - box.x1, box.y1, height - box.x0};
    default:
        return box;
    }
}

void scanout_write(const struct scanout *scanout, struct box box, const uint32_t *pixels, int stride)
{
    ISA_SELECT(scanout->isa, scanout_kernels)->write(scanout, scanout_place(scanout, box), pixels, stride);
}
