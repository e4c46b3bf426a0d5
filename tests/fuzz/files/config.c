/* The same bytes as the configuration file and as a calibration file. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "config/options.h"
#include "input/calibration.h"
#include "input/mapping.h"
#include "output/output.h"
#include "tests/fuzz/files/scratch.h"
#include "tests/fuzz/fuzz.h"

#define ENDS(text) (memchr(text, '\0', sizeof(text)) != NULL)

static bool is_rotation(int degrees)
{
    return degrees >= 0 && degrees < 360 && degrees % 90 == 0;
}

static bool is_size(int width, int height)
{
    return width >= 0 && height >= 0 && width <= OUTPUT_MAX_SIDE && height <= OUTPUT_MAX_SIDE &&
           !width == !height;
}

/* Whatever the file held, the daemon goes on with these. */
static void check_settings(const struct settings *settings)
{
    REQUIRE(is_size(settings->width, settings->height) && is_rotation(settings->rotation));
    REQUIRE(settings->threads > 0 && settings->repeat_delay_ns > 0 && settings->repeat_rate >= 0);
    REQUIRE(settings->idle_quiet_ns >= 0 && settings->idle_dim_ns >= 0 && settings->idle_off_ns >= 0);
    REQUIRE(settings->idle_brightness >= 0 && settings->idle_brightness <= 1);
    REQUIRE(ENDS(settings->output) && ENDS(settings->socket) && ENDS(settings->state_dir));
    REQUIRE(*settings->socket == '/' && *settings->calibration_dir == '/');
    REQUIRE(*settings->state_dir == '/' || !*settings->state_dir);
    REQUIRE(settings->output_count <= SETTINGS_MAX_OUTPUTS && settings->device_count <= SETTINGS_MAX_DEVICES);
    for (int i = 0; i < settings->output_count; i++) {
        const struct output_settings *output = &settings->outputs[i];
        REQUIRE(settings_for_output(settings, output->name) == output);
        REQUIRE(is_size(output->mode_width, output->mode_height) && is_rotation(output->rotation));
        REQUIRE(is_size(output->x + 1, output->y + 1) && output->mode_mhz >= 0);
        REQUIRE(ENDS(output->backlight) && !strchr(output->backlight, '/'));
    }
    for (int i = 0; i < settings->device_count; i++) {
        const struct device_settings *device = &settings->devices[i];
        REQUIRE(*device->match && ENDS(device->match) && ENDS(device->output) && device->scan_gap_ns >= 0);
    }
}

static void read_configuration(const char *path)
{
    struct settings settings;
    struct refusal mistake = {0};
    int error = options_settings(&(struct options){.config = path}, &settings, &mistake);
    REQUIRE(!error || (error == -EINVAL && strncmp(mistake.message, path, strlen(path)) == 0));
    check_settings(&settings);
}

static void read_calibration(void)
{
    const struct profile profile = {.name = "pad", .id = "1"};
    struct input_matrix matrix;
    struct calibration_path path;
    int error = calibration_load(scratch_folder(), &profile, &matrix, &path);
    REQUIRE(!error || error == -EBADMSG);
    struct input_point corner = matrix_apply(&matrix, (struct input_point){1, 1});
    REQUIRE(matrix_usable(&matrix) && isfinite(corner.x) && isfinite(corner.y));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[PATH_MAX];
    scratch_write("1-pad.calibration", data, size, path);
    read_configuration(path);
    read_calibration();
    return 0;
}
