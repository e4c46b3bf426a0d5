#include "output/output.h"
#include "output/scanout_kernels.h"

void scanout_write(const struct scanout *scanout, struct box box, const uint32_t *pixels, int stride)
{
    size_t pitch = scanout->pitch;
    uint8_t *corner = scanout->memory + box.y0 * pitch + box.x0 * sizeof *pixels;
    const struct scanout_kernels *kernels = ISA_SELECT(scanout->isa, scanout_kernels);
    kernels->xrgb8888(corner, pitch, pixels, stride, box_width(box), box_height(box));
}
