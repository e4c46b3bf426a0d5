/* A card that refuses modes. These functions take the place of libdrm's; the rest fail on a memfd. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/kms_card.h"

#include <cmocka.h>

#define MODE(width, height)                                                                                  \
    {                                                                                                        \
        .hdisplay = (width), .vdisplay = (height), .htotal = 100, .vtotal = 100, .clock = 10000              \
    }

enum { WIDEST = 64, FRAMES = 24 };

/* The widest mode with which each step succeeds. */
struct limits {
    uint32_t buffer, modeset, flip;
};

struct rig {
    struct limits limits;
    uint32_t width_shown;
    bool scan_wanted;
    struct settings settings;
    struct problems problems;
    struct outputs outputs;
    struct kms kms;
    struct kms_card card;
};

/* libdrm's functions get nothing of ours but the fd. */
static struct rig rig;

static void *copy(const void *data, size_t size)
{
    void *result = malloc(size);
    if (!result)
        abort();
    return memcpy(result, data, size);
}

drmModeRes *drmModeGetResources(int fd)
{
    const uint32_t id = 1;
    const drmModeRes resources = {.count_crtcs = 1,
                                  .crtcs = copy(&id, sizeof id),
                                  .count_connectors = 1,
                                  .connectors = copy(&id, sizeof id)};
    return copy(&resources, sizeof resources);
}

drmModeConnector *drmModeGetConnector(int fd, uint32_t connectorId)
{
    const drmModeModeInfo modes[] = {MODE(WIDEST, 48), MODE(48, 32), MODE(32, 24)};
    const drmModeConnector connector = {.connector_id = connectorId,
                                        .connection = DRM_MODE_CONNECTED,
                                        .count_modes = ARRAY_LENGTH(modes),
                                        .modes = copy(modes, sizeof modes)};
    return copy(&connector, sizeof connector);
}

uint32_t drmModeConnectorGetPossibleCrtcs(int fd, const drmModeConnector *connector)
{
    return 1;
}

int drmModeCreateDumbBuffer(int fd, uint32_t width, uint32_t height, uint32_t bpp, uint32_t flags,
                            uint32_t *handle, uint32_t *pitch, uint64_t *size)
{
    *handle = 0;
    *pitch = width * 4;
    *size = (uint64_t)*pitch * height;
    return width > rig.limits.buffer ? -ENOMEM : 0;
}

/* A framebuffer's id is its width. */
int drmModeAddFB2(int fd, uint32_t width, uint32_t height, uint32_t pixel_format,
                  const uint32_t bo_handles[4], const uint32_t pitches[4], const uint32_t offsets[4],
                  uint32_t *buf_id, uint32_t flags)
{
    *buf_id = width;
    return 0;
}

int drmModeMapDumbBuffer(int fd, uint32_t handle, uint64_t *offset)
{
    *offset = 0;
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libdrm's signature
int drmModeSetCrtc(int fd, uint32_t crtcId, uint32_t bufferId, uint32_t x, uint32_t y, uint32_t *connectors,
                   int count, drmModeModeInfoPtr mode)
{
    if (bufferId > rig.limits.modeset)
        return -EINVAL;
    if (rig.width_shown && bufferId > rig.limits.flip)
        return -ENOMEM;
    rig.width_shown = bufferId;
    return 0;
}

int drmModePageFlip(int fd, uint32_t crtc_id, uint32_t fb_id, uint32_t flags, void *user_data)
{
    return -EINVAL;
}

static void ignore(void *data, struct output *output)
{
}

static void shown(void *data, struct output *output)
{
    loop_quit(rig.outputs.loop);
}

static void want_scan(struct kms *kms)
{
    rig.scan_wanted = true;
}

static int set_up(void **state)
{
    static const struct output_listener listener = {ignore, ignore, shown, ignore};
    rig = (struct rig){.limits = {WIDEST, WIDEST, WIDEST}, .scan_wanted = true};
    problems_init(&rig.problems);
    outputs_init(&rig.outputs, loop_create(), &rig.settings, &rig.problems);
    rig.outputs.listener = &listener;
    rig.outputs.backlight_class = "/nonexistent";
    rig.kms = (struct kms){.outputs = &rig.outputs, .failed = want_scan};
    rig.card = (struct kms_card){.kms = &rig.kms, .fd = memfd_create("card", MFD_CLOEXEC), .changed = true};
    list_init(&rig.card.heads);
    return 0;
}

static int tear_down(void **state)
{
    kms_card_close(&rig.card);
    outputs_finish(&rig.outputs);
    assert_null(problems_worst(&rig.problems));
    loop_destroy(rig.outputs.loop);
    return 0;
}

static struct output *the_output(void)
{
    assert_false(list_empty(&rig.outputs.list));
    return container_of(rig.outputs.list.next, struct output, link);
}

static void run_frames(int count)
{
    for (int i = 0; i < count; i++) {
        if (rig.scan_wanted && rig.card.changed)
            kms_connectors_scan(&rig.card, true);
        rig.scan_wanted = rig.card.changed = false;
        struct scanout scanout;
        assert_true(output_acquire(the_output(), &scanout));
        output_present(the_output(), NULL, 0);
        loop_run(rig.outputs.loop);
    }
}

static void assert_fell_back_to(int width)
{
    run_frames(FRAMES);
    assert_int_equal(rig.width_shown, width);
    assert_int_equal(the_output()->width, width);
    assert_int_equal(the_output()->missed_flips, 0);
    assert_int_equal(problems_worst(&rig.problems)->level, PROBLEM_WARNING);
    assert_non_null(strstr(problems_worst(&rig.problems)->message, "refuses 64x48"));
}

static void buffers_that_cannot_be_made(void **state)
{
    rig.limits.buffer = 32;
    assert_fell_back_to(32);
}

static void a_modeset_that_is_refused(void **state)
{
    rig.limits.modeset = 32;
    assert_fell_back_to(32);
}

static void memory_for_one_buffer_on_screen_but_not_for_a_flip(void **state)
{
    rig.limits.flip = 48;
    assert_fell_back_to(48);
}

static void a_mode_that_has_worked_is_kept_through_failures(void **state)
{
    run_frames(2);
    rig.limits.modeset = 48;
    run_frames(5);
    assert_int_equal(the_output()->width, WIDEST);
}

static void if_all_are_refused_the_first_is_kept(void **state)
{
    rig.limits.modeset = 0;
    run_frames(14);
    rig.limits.modeset = WIDEST;
    run_frames(2);
    assert_int_equal(rig.width_shown, WIDEST);
    assert_null(problems_worst(&rig.problems));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(buffers_that_cannot_be_made, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_modeset_that_is_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(memory_for_one_buffer_on_screen_but_not_for_a_flip, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_mode_that_has_worked_is_kept_through_failures, set_up, tear_down),
        cmocka_unit_test_setup_teardown(if_all_are_refused_the_first_is_kept, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
