#include "config/file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "config/keys.h"
#include "config/values.h"

#define MAX_FILE_BYTES (1 << 20)

/* One reading of a file, on the caller's stack. */
struct reading {
    FILE *file;
    size_t bytes;
    int line;
    struct key_target target;
    const char *section; /* "" before the first, and NULL in one that was refused */
    int mistake_line;    /* 0 while there is none */
    struct refusal mistake;
};

static void note_mistake(struct reading *reading, int line, const char *cause)
{
    if (reading->mistake_line && reading->mistake_line <= line)
        return;
    reading->mistake_line = line;
    refuse(&reading->mistake, "%s", cause);
}

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isblank((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* NULL if a quote is opened and not closed. */
static char *unquote(char *text)
{
    if (*text != '"' && *text != '\'')
        return text;
    char *end = strchr(text + 1, *text);
    if (!end || end[1])
        return NULL;
    *end = '\0';
    return text + 1;
}

static int enter_output(struct reading *reading, const char *name, struct refusal *refusal)
{
    struct settings *settings = reading->target.settings;
    if (!name || !*name || strpbrk(name, " \t/") || strlen(name) >= sizeof settings->outputs[0].name)
        return refuse(refusal,
                      "this section takes one name that `rasterctl info` lists, as in [output HDMI-A-1]");
    int index = 0;
    while (index < settings->output_count && strcasecmp(settings->outputs[index].name, name) != 0)
        index++;
    if (index == SETTINGS_MAX_OUTPUTS)
        return refuse(refusal, "at most %d outputs can have a section", SETTINGS_MAX_OUTPUTS);
    struct output_settings *output = reading->target.output = &settings->outputs[index];
    if (index == settings->output_count) {
        snprintf(output->name, sizeof output->name, "%s", name);
        settings->output_count++;
    }
    return 0;
}

static int enter_device(struct reading *reading, const char *match, struct refusal *refusal)
{
    struct settings *settings = reading->target.settings;
    if (!match || !*match || strlen(match) >= sizeof settings->devices[0].match)
        return refuse(refusal, "this section takes a device's name, id or port as `rasterctl info` lists "
                               "them, as in [device 05e0:1200]");
    int index = 0;
    while (index < settings->device_count && strcasecmp(settings->devices[index].match, match) != 0)
        index++;
    if (index == SETTINGS_MAX_DEVICES)
        return refuse(refusal, "at most %d devices can have a section", SETTINGS_MAX_DEVICES);
    struct device_settings *device = reading->target.device = &settings->devices[index];
    if (index == settings->device_count) {
        snprintf(device->match, sizeof device->match, "%s", match);
        settings->device_count++;
    }
    return 0;
}

static int enter_section(struct reading *reading, char *line, struct refusal *refusal)
{
    static const char *const sections[] = {"screen", "daemon", "output", "input",
                                           "device", "idle",   "vnc",    NULL};
    reading->section = NULL;
    reading->target.output = NULL;
    reading->target.device = NULL;
    char *end = strrchr(line, ']');
    if (!end || end[1])
        return refuse(refusal, "a section's line must end with its ]");
    *end = '\0';
    char *kind = trim(line + 1), *name = kind + strcspn(kind, " \t");
    if (*name)
        *name++ = '\0';

    int index = value_choose(kind, sections, refusal);
    if (index < 0)
        return refuse(refusal, "a section's name %s", refusal->message);
    if (strcmp(sections[index], "output") == 0) {
        if (enter_output(reading, unquote(trim(name)), refusal) < 0)
            return -EINVAL;
    } else if (strcmp(sections[index], "device") == 0) {
        if (enter_device(reading, unquote(trim(name)), refusal) < 0)
            return -EINVAL;
    } else if (*name) {
        return refuse(refusal, "[%s] takes no name", sections[index]);
    }
    reading->section = sections[index];
    return 0;
}

static int take_pair(struct reading *reading, const char *name, const char *given, struct refusal *refusal)
{
    const struct key *key = key_find(reading->section, name, refusal);
    if (!key)
        return -EINVAL;
    char copy[SETTINGS_PATH_SIZE];
    if (value_copy(copy, sizeof copy, given, refusal) < 0)
        return refuse(refusal, "%s %s", key->name, *given ? refusal->message : "has no value");
    const char *value = unquote(copy);
    if (!value)
        return refuse(refusal, "%s must end with its closing quote, and can't hold \" ;\"", key->name);
    bool no_state = strcmp(key->name, "state-dir") == 0 && strcasecmp(value, "none") == 0;
    if (key->is_path && *value != '/' && !no_state)
        value_refuse(refusal, "a path that starts with /", value, NULL);
    else if (key->set(reading->target, value, refusal) == 0)
        return 0;
    return refuse(refusal, "%s %s", key->name, refusal->message);
}

static int on_pair(void *data, const char *section, const char *name, const char *value)
{
    struct reading *reading = data;
    struct refusal refusal;
    if (reading->section && take_pair(reading, name, value, &refusal) < 0)
        note_mistake(reading, reading->line, refusal.message);
    return 1;
}

/* The next byte, with every kind of line ending as '\n'. What can't be a configuration file ends early. */
static int next_byte(struct reading *reading)
{
    if (reading->bytes > MAX_FILE_BYTES || feof(reading->file) || ferror(reading->file))
        return EOF;
    int byte = getc(reading->file);
    if (byte == '\0' || ++reading->bytes > MAX_FILE_BYTES) {
        note_mistake(reading, reading->line,
                     byte ? "the file is longer than 1 MiB" : "this is UTF-16 or not text; save it as UTF-8");
        reading->bytes = MAX_FILE_BYTES + 1;
        return EOF;
    }
    if (byte != '\r')
        return byte;
    if ((byte = getc(reading->file)) != '\n' && !ferror(reading->file))
        (void)ungetc(byte, reading->file);
    return '\n';
}

/* Reads a line without its indentation, byte-order mark and comment. False at the end of the file. */
static bool read_line(struct reading *reading, char *line, int size)
{
    int length = 0, byte, quote = 0, previous = ' ';
    bool comment = false, too_long = false;
    for (; (byte = next_byte(reading)) != EOF && byte != '\n'; previous = byte) {
        /* A no-break space, as pasted from a web page. */
        if (byte == 0xa0 && previous == 0xc2 && !quote && !comment && !too_long) {
            byte = ' ';
            length--;
        }
        if (byte == quote)
            quote = 0;
        else if (!quote && (byte == '"' || byte == '\'') && (isblank(previous) || previous == '='))
            quote = byte;
        comment |=
            !quote && (byte == '#' || byte == ';') && (!length || isblank(previous) || previous == ']');
        if (comment || (isblank(byte) && (!length || length == size - 1)))
            continue;
        if (length == size - 1)
            too_long = true;
        else
            line[length++] = (char)byte;
        if (length == 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0)
            length = 0;
    }
    line[length] = '\0';
    if (too_long) {
        struct refusal refusal;
        refuse(&refusal, "the line is longer than %d bytes, not counting its comment", size - 1);
        note_mistake(reading, reading->line, refusal.message);
        line[*line == '['] = '\0';
    }
    return byte != EOF || length > 0;
}

/*
 * Feeds inih, which by itself would join an indented line to the one before, split a long one in two, and
 * neither number its lines nor report a section that has no keys.
 */
static char *next_line(char *line, int size, void *data)
{
    struct reading *reading = data;
    struct refusal refusal;
    reading->line++;
    if (!read_line(reading, line, size < SETTINGS_PATH_SIZE ? size : SETTINGS_PATH_SIZE))
        return NULL;
    if (*line == '[') {
        if (enter_section(reading, trim(line), &refusal) < 0)
            note_mistake(reading, reading->line, refusal.message);
        *line = '\0';
    }
    return line;
}

int config_file_read(const char *path, struct settings *settings, struct refusal *mistake)
{
    struct reading reading = {.file = fopen(path, "re"), .target.settings = settings, .section = ""};
    int malformed = reading.file ? ini_parse_stream(next_line, &reading, on_pair, &reading) : 0;
    int error = !reading.file || ferror(reading.file) || malformed < 0 ? errno : 0;
    if (reading.file)
        (void)fclose(reading.file);
    if (error) {
        refuse(mistake, "cannot read %s: %s", path, strerror(error));
        return -error;
    }
    if (malformed)
        note_mistake(&reading, malformed,
                     "expected KEY = VALUE, a [section] or a comment that starts with #");
    if (reading.mistake_line)
        return refuse(mistake, "%s:%d: %s", path, reading.mistake_line, reading.mistake.message);
    return 0;
}
