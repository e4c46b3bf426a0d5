#include "output/fbdev_screen.h"

#include <drm_fourcc.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A pan that takes this long has waited for the vertical blank itself. */
#define BLOCKING_PAN_NS (2 * NS_PER_MS)

static int control(const struct fbdev_screen *screen, unsigned long request, void *argument)
{
    return ioctl(screen->fd, request, argument) < 0 ? -errno : 0;
}

int fbdev_screen_open(struct fbdev_screen *screen, const char *path)
{
    *screen = (struct fbdev_screen){.fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY), .shadow_fd = -1};
    if (screen->fd < 0)
        return -errno;
    int result = control(screen, FBIOGET_FSCREENINFO, &screen->fixed);
    return result < 0 ? result : control(screen, FBIOGET_VSCREENINFO, &screen->mode);
}

/* Claims the field's bits among the `unused`. */
static bool take_field(struct fb_bitfield field, uint64_t *unused)
{
    if (field.length < 1 || field.length > 16 || field.offset > 31 || field.msb_right)
        return false;
    uint64_t mask = ((UINT64_C(1) << field.length) - 1) << field.offset;
    bool fits = (*unused & mask) == mask;
    *unused &= ~mask;
    return fits;
}

/* Of a deeper channel we fill the top 8 bits. */
static struct channel channel_of(struct fb_bitfield field)
{
    int bits = min_int((int)field.length, 8);
    return (struct channel){(int)(field.offset + field.length) - bits, bits};
}

static bool same_channel(struct channel a, struct channel b)
{
    return a.shift == b.shift && a.bits == b.bits;
}

static void name_format(struct format *format)
{
    const struct format *named;
    for (int i = 0; (named = format_at(i)); i++) {
        if (named->bytes != format->bytes || named->fourcc == DRM_FORMAT_C8 ||
            !same_channel(named->red, format->red) || !same_channel(named->green, format->green) ||
            !same_channel(named->blue, format->blue))
            continue;
        format->name = named->name;
        if (named->opaque == format->opaque) {
            format->fourcc = named->fourcc;
            return;
        }
    }
}

bool fbdev_screen_format(const struct fbdev_screen *screen, struct format *format)
{
    const struct fb_var_screeninfo *mode = &screen->mode;
    uint32_t visual = screen->fixed.visual, depth = mode->bits_per_pixel;
    if (screen->fixed.type != FB_TYPE_PACKED_PIXELS || mode->grayscale || depth < 8 || depth > 32)
        return false;
    if (visual == FB_VISUAL_PSEUDOCOLOR && depth == 8) {
        *format = *format_by_fourcc(DRM_FORMAT_C8);
        return true;
    }
    if (visual != FB_VISUAL_TRUECOLOR && visual != FB_VISUAL_DIRECTCOLOR)
        return false;

    int bytes = (int)(depth + 7) / 8;
    uint64_t unused = (UINT64_C(1) << 8 * bytes) - 1;
    if (!take_field(mode->red, &unused) || !take_field(mode->green, &unused) ||
        !take_field(mode->blue, &unused))
        return false;
    *format = (struct format){
        .name = "custom",
        .bytes = bytes,
        .red = channel_of(mode->red),
        .green = channel_of(mode->green),
        .blue = channel_of(mode->blue),
        .opaque = mode->transp.length ? (uint32_t)unused : 0,
    };
    name_format(format);
    return true;
}

/* Whether a picture that starts at this row lies within the device's memory. */
static bool fits(const struct fbdev_screen *screen, uint64_t top)
{
    uint64_t row_end = ((uint64_t)screen->mode.xoffset + screen->width) * screen->format.bytes;
    return row_end <= screen->pitch && screen->pitch <= screen->fixed.smem_len &&
           top <= screen->fixed.smem_len &&
           (top + screen->height - 1) * screen->pitch + row_end <= screen->fixed.smem_len;
}

/* The framebuffers that DRM drivers emulate accept a pan, but several then show black for the second page. */
static bool can_pan(const struct fbdev_screen *screen)
{
    const struct fb_var_screeninfo *mode = &screen->mode;
    const struct fb_fix_screeninfo *fixed = &screen->fixed;
    return fixed->ypanstep && mode->yres % fixed->ypanstep == 0 && mode->yres_virtual >= 2 * mode->yres &&
           fits(screen, mode->yres) && !memmem(fixed->id, sizeof fixed->id, "drmfb", strlen("drmfb"));
}

/* The device's memory needn't start on a page, though its mapping does. */
static size_t lead_in(const struct fbdev_screen *screen)
{
    return screen->fixed.smem_start % (size_t)getpagesize();
}

static int map(int fd, size_t size, uint8_t **memory)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        return -errno;
    *memory = mapped;
    return 0;
}

int fbdev_screen_map(struct fbdev_screen *screen, const struct format *format)
{
    const struct fb_var_screeninfo *mode = &screen->mode;
    const struct fb_fix_screeninfo *fixed = &screen->fixed;
    if (mode->xres < 1 || mode->xres > OUTPUT_MAX_SIDE || mode->yres < 1 || mode->yres > OUTPUT_MAX_SIDE)
        return -ERANGE;
    screen->format = *format;
    screen->width = (int)mode->xres;
    screen->height = (int)mode->yres;
    screen->pitch = fixed->line_length ? fixed->line_length : (size_t)mode->xres_virtual * format->bytes;
    if (!fits(screen, mode->yoffset))
        return -ERANGE;
    screen->pans = can_pan(screen);
    screen->waits = true;

    screen->mapping_size = lead_in(screen) + fixed->smem_len;
    int result = map(screen->fd, screen->mapping_size, &screen->mapping);
    if (result < 0)
        return result;
    screen->shadow_pitch = (size_t)screen->width * format->bytes;
    size_t size = screen->shadow_pitch * screen->height;
    screen->shadow_fd = memfd_create("framebuffer", MFD_CLOEXEC);
    if (screen->shadow_fd < 0 || ftruncate(screen->shadow_fd, (off_t)size) < 0)
        return -errno;
    return map(screen->shadow_fd, size, &screen->shadow);
}

void fbdev_screen_close(struct fbdev_screen *screen)
{
    if (screen->shadow)
        munmap(screen->shadow, screen->shadow_pitch * screen->height);
    if (screen->mapping)
        munmap(screen->mapping, screen->mapping_size);
    if (screen->shadow_fd >= 0)
        close(screen->shadow_fd);
    if (screen->fd >= 0)
        close(screen->fd);
}

int fbdev_screen_refresh_mhz(const struct fbdev_screen *screen)
{
    const struct fb_var_screeninfo *mode = &screen->mode;
    double columns = (double)mode->xres + mode->left_margin + mode->right_margin + mode->hsync_len;
    double rows = (double)mode->yres + mode->upper_margin + mode->lower_margin + mode->vsync_len;
    double picoseconds = columns * rows * mode->pixclock;
    /* Many drivers leave the timings out, or make them up. */
    return picoseconds >= 1e12 / 250 && picoseconds <= 1e12 / 20 ? (int)(1e15 / picoseconds + 0.5) : 60000;
}

/* The kernel does the copying, so that memory which has gone gives an error where memcpy would get SIGBUS. */
static int copy_bytes(const struct fbdev_screen *screen, uint8_t *to, size_t from, size_t size)
{
    while (size > 0) {
        ssize_t count = pread(screen->shadow_fd, to, size, (off_t)from);
        if (count <= 0)
            return count < 0 ? -errno : -EIO;
        to += count;
        from += count;
        size -= count;
    }
    return 0;
}

/* Touches nothing outside the box, since a panel on a slow bus is sent every page that was written. */
static int copy_box(const struct fbdev_screen *screen, uint32_t top, struct box box)
{
    size_t bytes = screen->format.bytes, size = box_width(box) * bytes;
    uint8_t *origin = screen->mapping + lead_in(screen) + top * screen->pitch + screen->mode.xoffset * bytes;
    int rows_at_once = size == screen->pitch ? box_height(box) : 1, result = 0;
    for (int y = box.y0; y < box.y1 && result == 0; y += rows_at_once)
        result = copy_bytes(screen, origin + y * screen->pitch + box.x0 * bytes,
                            y * screen->shadow_pitch + box.x0 * bytes, size * rows_at_once);
    return result;
}

static int copy_damage(const struct fbdev_screen *screen, uint32_t top, const struct fbdev_damage *damage)
{
    if (damage->count == 0)
        return copy_box(screen, top, (struct box){0, 0, screen->width, screen->height});
    int result = 0;
    for (int i = 0; i < damage->count && result == 0; i++)
        result = copy_box(screen, top, damage->boxes[i]);
    return result;
}

static void wait_for_vsync(struct fbdev_screen *screen)
{
    uint32_t crtc = 0;
    if (screen->waits && control(screen, FBIO_WAITFORVSYNC, &crtc) < 0)
        screen->waits = false;
}

static int show_in_place(struct fbdev_screen *screen, const struct fbdev_damage *damage)
{
    wait_for_vsync(screen);
    return copy_damage(screen, screen->mode.yoffset, damage);
}

static bool same_damage(const struct fbdev_damage *a, const struct fbdev_damage *b)
{
    return a->count == b->count && memcmp(a->boxes, b->boxes, a->count * sizeof *a->boxes) == 0;
}

static int show_by_panning(struct fbdev_screen *screen, const struct fbdev_damage *damage)
{
    struct fb_var_screeninfo panned = screen->mode;
    uint32_t top = screen->mode.yoffset < screen->mode.yres ? screen->mode.yres : 0;
    panned.yoffset = top;
    panned.activate = FB_ACTIVATE_VBL;
    panned.vmode &= ~FB_VMODE_YWRAP;
    const struct fbdev_damage *lacks = &screen->hidden_lacks;
    int result = damage->count ? copy_damage(screen, top, lacks) : 0;
    if (result == 0 && (!damage->count || (lacks->count && !same_damage(lacks, damage))))
        result = copy_damage(screen, top, damage);
    if (result < 0)
        return result;

    int64_t start = now_ns();
    if (control(screen, FBIOPAN_DISPLAY, &panned) < 0) {
        screen->pans = false;
        return show_in_place(screen, damage);
    }
    screen->mode.yoffset = top;
    screen->hidden_lacks = *damage;
    if (now_ns() - start < BLOCKING_PAN_NS)
        wait_for_vsync(screen);
    return 0;
}

static void fill_ramp(uint16_t *ramp, struct channel channel)
{
    int highest = (1 << channel.bits) - 1;
    for (int i = 0; i < FORMAT_PALETTE_SIZE; i++)
        ramp[i] = (uint16_t)(min_int(i, highest) * 0xffff / highest);
}

/* Direct colour looks each channel up in a palette too. */
static int load_palette(const struct fbdev_screen *screen)
{
    const struct format *format = &screen->format;
    uint16_t red[FORMAT_PALETTE_SIZE], green[FORMAT_PALETTE_SIZE], blue[FORMAT_PALETTE_SIZE];
    struct fb_cmap palette = {.len = FORMAT_PALETTE_SIZE, .red = red, .green = green, .blue = blue};
    if (format->fourcc == DRM_FORMAT_C8) {
        format_palette(red, green, blue);
    } else if (screen->fixed.visual == FB_VISUAL_DIRECTCOLOR) {
        fill_ramp(red, format->red);
        fill_ramp(green, format->green);
        fill_ramp(blue, format->blue);
        palette.len = 1U << max_int(format->red.bits, max_int(format->green.bits, format->blue.bits));
    } else {
        return 0;
    }
    return control(screen, FBIOPUTCMAP, &palette);
}

static int check_mode(const struct fbdev_screen *screen)
{
    const struct fb_var_screeninfo *ours = &screen->mode;
    struct fb_var_screeninfo now;
    int result = control(screen, FBIOGET_VSCREENINFO, &now);
    if (result < 0)
        return result;
    bool same = now.xres == ours->xres && now.yres == ours->yres && now.xres_virtual == ours->xres_virtual &&
                now.bits_per_pixel == ours->bits_per_pixel && now.xoffset == ours->xoffset &&
                now.yoffset == ours->yoffset;
    return same ? 0 : -ESTALE;
}

static int set_blank(const struct fbdev_screen *screen, unsigned long level)
{
    return ioctl(screen->fd, FBIOBLANK, level) < 0 ? -errno : 0;
}

int fbdev_screen_show(struct fbdev_screen *screen, const struct fbdev_damage *damage)
{
    bool whole = damage->count == 0;
    int result = check_mode(screen);
    if (result == 0)
        result = screen->pans ? show_by_panning(screen, damage) : show_in_place(screen, damage);
    if (result < 0)
        return result;
    /* Sends written pages to a panel now and not on its driver's timer. Other drivers refuse. */
    fsync(screen->fd);
    if (!whole)
        return 0;
    /* This fails where a display can't be blanked. One that was dark has had no vsync to wait for. */
    set_blank(screen, FB_BLANK_UNBLANK);
    screen->waits = true;
    return load_palette(screen);
}

int fbdev_screen_blank(const struct fbdev_screen *screen)
{
    return set_blank(screen, FB_BLANK_POWERDOWN);
}
