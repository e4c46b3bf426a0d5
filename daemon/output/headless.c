#include "output/headless.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/log.h"

/* The loop's thread. */
struct headless {
    struct output_device device;
    struct display display;
    struct timer vblank; /* runs only while a frame waits */
    size_t mapped_size;
};

static void vblank_expired(struct timer *timer)
{
    display_flipped(&container_of(timer, struct headless, vblank)->display, true);
}

static int commit(struct display *display, int buffer, const struct box *damage, int damage_count)
{
    int64_t period = display_period(display);
    timer_start(&container_of(display, struct headless, display)->vblank, (now_ns() / period + 1) * period);
    return 0;
}

static int power_off(struct display *display)
{
    return 0;
}

static const struct output_backend backend = {.commit = commit, .power_off = power_off};

static void destroy(struct output_device *device)
{
    struct headless *headless = container_of(device, struct headless, device);
    display_remove(&headless->display);
    timer_stop(&headless->vblank);
    munmap(headless->display.memory[0], headless->mapped_size);
    list_remove(&device->link);
    free(headless);
}

/* Reads a side's length and the character after it, which must be `end`. 0 if either is wrong. */
static int read_side(const char **text, char end)
{
    if (!isdigit((unsigned char)**text))
        return 0;
    char *rest;
    long side = strtol(*text, &rest, 10);
    if (side > OUTPUT_MAX_SIDE || tolower((unsigned char)*rest) != end)
        return 0;
    *text = rest + 1;
    return (int)side;
}

int headless_start(struct outputs *outputs, const char *size)
{
    const char *cursor = size;
    int width = read_side(&cursor, 'x');
    int height = width ? read_side(&cursor, '\0') : 0;
    if (!height) {
        log_error("a headless output needs a size from 1x1 to %dx%d, as in headless:1920x1080, not \"%s\"",
                  OUTPUT_MAX_SIDE, OUTPUT_MAX_SIDE, size);
        return -EINVAL;
    }

    struct headless *headless = calloc(1, sizeof *headless);
    if (!headless)
        return -ENOMEM;
    struct display *display = &headless->display;
    const struct format *format = display_format_override(outputs, "headless");
    display->output = (struct output){
        .backend = &backend,
        .name = "headless",
        .driver = "headless",
        .detail = "in memory",
        .refresh_mhz = 60000,
        .format = format ? format : format_at(0),
    };
    display->width = width;
    display->height = height;
    display->buffer_count = OUTPUT_MAX_BUFFERS;
    int pitch = (width * display->output.format->bytes + 63) & ~63; /* whole cache lines, as GPUs have it */
    size_t buffer_size = (size_t)pitch * height;
    headless->mapped_size = buffer_size * OUTPUT_MAX_BUFFERS;
    uint8_t *memory =
        mmap(NULL, headless->mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        log_error("no memory for a headless output of %dx%d", width, height);
        free(headless);
        return -ENOMEM;
    }
    /* Else each row of a box lies in a page of its own. */
    (void)madvise(memory, headless->mapped_size, MADV_HUGEPAGE);
    for (int i = 0; i < OUTPUT_MAX_BUFFERS; i++) {
        display->memory[i] = memory + buffer_size * i;
        display->pitch[i] = pitch;
    }

    timer_init(&headless->vblank, outputs->loop, vblank_expired);
    headless->device.destroy = destroy;
    list_insert_before(&outputs->devices, &headless->device.link);
    display_add(display, outputs);
    return 0;
}
