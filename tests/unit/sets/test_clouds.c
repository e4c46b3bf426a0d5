/* Every instruction set draws a cloud within 50 dB of the plain path. */
#include <stdlib.h>

#include "../mesh/scans.h"
#include "protocol/limits.h"

#define COLUMNS 130
#define ROWS 75
#define AREA ((size_t)COLUMNS * ROWS)

static void assert_sets_agree(struct scan *scan)
{
    scan->isa = ISA_NONE;
    uint32_t *plain = scan_picture(scan, 1);
    assert_int_not_equal(plain[ROWS / 2 * COLUMNS + COLUMNS / 2], 0);
    for (scan->isa++; scan->isa < ISA_COUNT; scan->isa++) {
        if (!isa_supported(scan->isa))
            continue;
        uint32_t *other = scan_picture(scan, 1);
        const double psnr = pictures_psnr(plain, other, AREA);
        free(other);
        if (psnr < 50)
            fail_msg("%s agrees to %.1f dB", isa_name(scan->isa), psnr);
    }
    free(plain);
}

static void colours_from_far_and_near(void **state)
{
    struct scan *scan = scan_create(LIMIT_STROKED_POINTS + 1, true, COLUMNS, ROWS);
    for (scan->view.samples = 1; scan->view.samples <= 4; scan->view.samples += 3)
        for (int step = 0; step < 4; step++) {
            scan->view.camera.eye[2] = 1 + 0.2 * pow(3, step);
            assert_sets_agree(scan);
        }
    scan_destroy(scan);
}

static void lights_alpha_and_a_parallel_view(void **state)
{
    struct scan *scan = scan_create(LIMIT_STROKED_POINTS + 1, false, COLUMNS, ROWS);
    assert_sets_agree(scan);
    scan->material.shading = SHADING_PBR;
    scan->view.camera.ortho = 2;
    assert_sets_agree(scan);
    scan->material = (struct material){SHADING_UNLIT, {1, 0.5F, 0, 0.3F}, .line_width = 4};
    assert_sets_agree(scan);
    scan_destroy(scan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_from_far_and_near),
        cmocka_unit_test(lights_alpha_and_a_parallel_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
