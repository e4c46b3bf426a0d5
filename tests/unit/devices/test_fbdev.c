/* The fbdev backend, on a file that answers ioctls as a framebuffer would. */
#include <errno.h>
#include <linux/fb.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/fbdev.h"

#include <cmocka.h>

enum { WIDTH = 50, HEIGHT = 20, PITCH = 256, SIZE = 2 * HEIGHT * PITCH, UNTOUCHED = 0xa5 };

/* A global, since ioctl has no other way to it. The backend's thread uses it only while a frame is in flight.
 */
static struct rig {
    int fd;
    uint8_t *memory;
    char path[32];
    struct fb_fix_screeninfo fixed;
    struct fb_var_screeninfo mode;
    bool gone, refuses_pans;
    int waits, blank, palette_size;
    uint16_t greens[256];

    struct settings settings;
    struct problems problems;
    struct outputs outputs;
    bool running;
} rig;

static int refuse(int error)
{
    errno = error;
    return -1;
}

int __wrap_ioctl(int fd, unsigned long request, void *argument);

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
    if (rig.gone)
        return refuse(ENODEV);
    switch (request) {
    case FBIOGET_FSCREENINFO:
        *(struct fb_fix_screeninfo *)argument = rig.fixed;
        return 0;
    case FBIOGET_VSCREENINFO:
        *(struct fb_var_screeninfo *)argument = rig.mode;
        return 0;
    case FBIOPAN_DISPLAY:
        if (rig.refuses_pans)
            return refuse(EINVAL);
        rig.mode.yoffset = ((struct fb_var_screeninfo *)argument)->yoffset;
        return 0;
    case FBIO_WAITFORVSYNC:
        rig.waits++;
        return 0;
    case FBIOBLANK:
        rig.blank = (int)(uintptr_t)argument;
        return 0;
    case FBIOPUTCMAP:
        rig.palette_size = (int)((struct fb_cmap *)argument)->len;
        memcpy(rig.greens, ((struct fb_cmap *)argument)->green, rig.palette_size * sizeof *rig.greens);
        return 0;
    default:
        return refuse(ENOTTY);
    }
}

static void stop(void *data, struct output *output)
{
    if (rig.running)
        loop_quit(rig.outputs.loop);
}

/* Until a frame is shown or the output leaves. */
static void run(void)
{
    rig.running = true;
    assert_int_equal(loop_run(rig.outputs.loop), 0);
    rig.running = false;
}

static void ignore(void *data, struct output *output)
{
}

static void set_depth(uint32_t depth, struct fb_bitfield red, struct fb_bitfield green,
                      struct fb_bitfield blue)
{
    rig.mode.bits_per_pixel = depth;
    rig.mode.red = red;
    rig.mode.green = green;
    rig.mode.blue = blue;
}

#define FIELD(offset, length) ((struct fb_bitfield){offset, length, 0})

static int set_up(void **state)
{
    static const struct output_listener listener = {ignore, stop, stop, ignore};
    rig = (struct rig){
        .fd = memfd_create("fake", MFD_CLOEXEC),
        .fixed = {.smem_len = SIZE, .line_length = PITCH, .visual = FB_VISUAL_TRUECOLOR},
        .mode = {.xres = WIDTH, .yres = HEIGHT, .xres_virtual = WIDTH, .yres_virtual = 2 * HEIGHT},
        .blank = -1,
    };
    set_depth(32, FIELD(16, 8), FIELD(8, 8), FIELD(0, 8));
    assert_int_equal(ftruncate(rig.fd, SIZE), 0);
    rig.memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, rig.fd, 0);
    memset(rig.memory, UNTOUCHED, SIZE);
    snprintf(rig.path, sizeof rig.path, "/proc/self/fd/%d", rig.fd);
    problems_init(&rig.problems);
    outputs_init(&rig.outputs, loop_create(), &rig.settings, &rig.problems);
    rig.outputs.listener = &listener;
    rig.outputs.backlight_class = "/nonexistent";
    return 0;
}

static int tear_down(void **state)
{
    outputs_finish(&rig.outputs);
    problems_finish(&rig.problems);
    loop_destroy(rig.outputs.loop);
    munmap(rig.memory, SIZE);
    close(rig.fd);
    return 0;
}

static struct output *only_output(void)
{
    assert_false(list_empty(&rig.outputs.list));
    assert_ptr_equal(rig.outputs.list.next, rig.outputs.list.prev);
    return container_of(rig.outputs.list.next, struct output, link);
}

static void add(void)
{
    assert_int_equal(fbdev_add(&rig.outputs, rig.path), 0);
}

static void show(struct box box, uint32_t colour)
{
    uint32_t row[WIDTH];
    for (int x = 0; x < WIDTH; x++)
        row[x] = colour;
    struct scanout scanout;
    assert_true(output_acquire(only_output(), &scanout));
    scanout_write(&scanout, box, row, 0);
    output_present(only_output(), &box, 1);
    run();
}

static const struct box everything = {0, 0, WIDTH, HEIGHT};

static uint32_t shown_at(int x, int y, int bytes)
{
    uint32_t word = 0;
    memcpy(&word, rig.memory + (rig.mode.yoffset + y) * PITCH + (rig.mode.xoffset + x) * bytes, bytes);
    return word;
}

static int bytes_touched(void)
{
    int count = 0;
    for (int i = 0; i < SIZE; i++)
        count += rig.memory[i] != UNTOUCHED;
    return count;
}

static void check_layout(const char *name, int bytes, uint32_t red, uint32_t green)
{
    memset(rig.memory, UNTOUCHED, SIZE);
    add();
    assert_string_equal(only_output()->format->name, name);
    show(everything, 0xff0000);
    show((struct box){WIDTH - 1, HEIGHT - 1, WIDTH, HEIGHT}, 0x00ff00);
    assert_int_equal(bytes_touched(), WIDTH * HEIGHT * bytes);
    assert_int_equal(shown_at(0, 0, bytes), red);
    assert_int_equal(shown_at(WIDTH - 1, HEIGHT - 1, bytes), green);
    fbdev_remove(&rig.outputs, rig.path);
}

static void pitch_offsets_and_channels_are_honoured(void **state)
{
    rig.mode.xoffset = 3;
    rig.mode.yoffset = 7;
    check_layout("XRGB8888", 4, 0xff0000, 0x00ff00);
    set_depth(24, FIELD(0, 8), FIELD(8, 8), FIELD(16, 8));
    check_layout("BGR888", 3, 0x0000ff, 0x00ff00);
    set_depth(16, FIELD(0, 5), FIELD(5, 6), FIELD(11, 5));
    check_layout("BGR565", 2, 0x001f, 0x07e0);
    set_depth(15, FIELD(10, 5), FIELD(5, 5), FIELD(0, 5));
    check_layout("XRGB1555", 2, 0x7c00, 0x03e0);
    set_depth(32, FIELD(12, 6), FIELD(6, 6), FIELD(0, 6));
    check_layout("custom", 4, 0x3f000, 0x00fc0);
    set_depth(32, FIELD(20, 10), FIELD(10, 10), FIELD(0, 10));
    check_layout("custom", 4, 0x3fc00000, 0x000ff000);
    rig.mode.transp = FIELD(24, 8);
    set_depth(32, FIELD(0, 8), FIELD(8, 8), FIELD(16, 8));
    check_layout("ABGR8888", 4, 0xff0000ff, 0xff00ff00);
    assert_int_equal(rig.palette_size, 0);
}

static void palettes_are_loaded_with_the_first_frame(void **state)
{
    rig.fixed.visual = FB_VISUAL_DIRECTCOLOR;
    set_depth(16, FIELD(11, 5), FIELD(5, 6), FIELD(0, 5));
    check_layout("RGB565", 2, 0xf800, 0x07e0);
    assert_true(rig.palette_size == 64 && rig.greens[21] == 0x5555 && rig.greens[63] == 0xffff);

    rig.fixed.visual = FB_VISUAL_PSEUDOCOLOR;
    set_depth(8, FIELD(0, 8), FIELD(0, 8), FIELD(0, 8));
    check_layout("C8", 1, 0xe0, 0x1c);
    assert_true(rig.palette_size == 256 && rig.greens[0xe0] == 0 && rig.greens[0x1c] == 0xffff);
}

static void the_settings_overrule_the_format_where_it_fits(void **state)
{
    struct output_settings *own = &rig.settings.outputs[rig.settings.output_count++];
    snprintf(own->name, sizeof own->name, "%d", rig.fd);
    set_depth(24, FIELD(16, 8), FIELD(8, 8), FIELD(0, 8));
    strcpy(own->format, "xbgr8888");
    check_layout("XBGR8888", 4, 0x0000ff, 0x00ff00);

    rig.mode.xoffset = 20;
    add();
    assert_string_equal(only_output()->format->name, "RGB888");
    assert_int_equal(problems_worst(&rig.problems)->level, PROBLEM_WARNING);
    strcpy(own->format, "BGR888");
    fbdev_reconfigure(&rig.outputs);
    run();
    assert_string_equal(only_output()->format->name, "BGR888");
    assert_null(problems_worst(&rig.problems));

    own->disabled = true;
    fbdev_reconfigure(&rig.outputs);
    assert_int_equal(fbdev_add(&rig.outputs, rig.path), -ECANCELED);
    assert_true(list_empty(&rig.outputs.devices));
}

static void nothing_is_touched_before_a_frame_and_only_damage_after(void **state)
{
    add();
    add();
    assert_true(bytes_touched() == 0 && rig.blank == -1);
    show(everything, 0x111111);
    assert_int_equal(rig.blank, FB_BLANK_UNBLANK);
    memset(rig.memory, UNTOUCHED, SIZE);
    show((struct box){5, 6, 8, 10}, 0x222222);
    assert_int_equal(bytes_touched(), 3 * 4 * 4);
    assert_int_equal(shown_at(7, 9, 4), 0x222222);
    assert_int_equal(rig.waits, 2);
}

static void pages_take_turns_until_the_driver_refuses(void **state)
{
    rig.fixed.ypanstep = 1;
    add();
    show(everything, 0x111111);
    assert_int_equal(rig.mode.yoffset, HEIGHT);
    for (int frame = 1; frame < 8; frame++) {
        rig.refuses_pans = frame > 4;
        show((struct box){frame, 3, frame + 1, 4}, frame);
        assert_int_equal(rig.mode.yoffset, frame % 2 && frame < 4 ? 0 : HEIGHT);
        for (int x = 1; x < WIDTH; x++)
            assert_int_equal(shown_at(x, 3, 4), x <= frame ? x : 0x111111);
    }
}

static void a_new_mode_is_a_new_output(void **state)
{
    add();
    show(everything, 0x111111);
    rig.mode.xres = WIDTH - 10;
    show(everything, 0x222222);
    assert_int_equal(only_output()->width, WIDTH - 10);
    assert_int_equal(shown_at(0, 0, 4), 0x111111);
}

static void a_device_that_vanishes_does_no_harm(void **state)
{
    add();
    show(everything, 0x111111);
    assert_int_equal(ftruncate(rig.fd, 0), 0);
    show(everything, 0x222222);
    assert_int_equal(only_output()->missed_flips, 1);
    rig.gone = true;
    show(everything, 0x333333);
    assert_true(list_empty(&rig.outputs.list) && list_empty(&rig.outputs.devices));
}

static void modes_that_make_no_sense_are_refused_with_a_reason(void **state)
{
    rig.fixed.smem_len = PITCH * (HEIGHT - 1);
    assert_int_equal(fbdev_add(&rig.outputs, rig.path), -ERANGE);
    assert_non_null(strstr(problems_worst(&rig.problems)->message, "does not fit"));
    rig.fixed.smem_len = SIZE;
    set_depth(16, FIELD(16, 8), FIELD(8, 8), FIELD(0, 8));
    assert_int_equal(fbdev_add(&rig.outputs, rig.path), -ENOTSUP);
    set_depth(1, FIELD(0, 1), FIELD(0, 1), FIELD(0, 1));
    assert_int_equal(fbdev_add(&rig.outputs, rig.path), -ENOTSUP);
    fbdev_remove(&rig.outputs, rig.path);
    assert_null(problems_worst(&rig.problems));
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pitch_offsets_and_channels_are_honoured),
        TEST(palettes_are_loaded_with_the_first_frame),
        TEST(the_settings_overrule_the_format_where_it_fits),
        TEST(nothing_is_touched_before_a_frame_and_only_damage_after),
        TEST(pages_take_turns_until_the_driver_refuses),
        TEST(a_new_mode_is_a_new_output),
        TEST(a_device_that_vanishes_does_no_harm),
        TEST(modes_that_make_no_sense_are_refused_with_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
