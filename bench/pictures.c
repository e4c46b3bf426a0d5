#include <err.h>
#include <math.h>
#include <string.h>

#include "renderer.h"

double pictures_psnr(const uint32_t *a, const uint32_t *b, size_t count)
{
    double squares[4] = {0};
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 4 && a[i] != b[i]; k++) {
            int difference = (int)(a[i] >> 8 * k & 255) - (int)(b[i] >> 8 * k & 255);
            squares[k] += difference * difference;
        }
    double worst = fmax((squares[0] + squares[1] + squares[2]) / 3, squares[3]);
    return worst > 0 ? 10 * log10(255.0 * 255 * (double)count / worst) : INFINITY;
}

static int seal(void *image, struct work *work)
{
    return image_seal(image, work);
}

struct image *pictures_image(const uint32_t *pixels, int width, int height, struct budget *budget)
{
    struct image *image = image_create(budget, width, height);
    struct pool *pool = pool_create(NULL, 1);
    if (!image || !pool)
        errx(1, "out of memory");
    memcpy(image->pixels, pixels, sizeof *pixels * width * height);
    if (pool_run(pool, seal, image))
        errx(1, "cannot make an image");
    pool_destroy(pool);
    return image;
}
