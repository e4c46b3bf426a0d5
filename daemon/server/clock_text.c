#include "server/clock_text.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "protocol/limits.h"

#define ZONE_FOLDER "/usr/share/zoneinfo/"
#define ZONE_PATH_SIZE (sizeof ZONE_FOLDER + LIMIT_NAME_BYTES)
#define ZONE_MAGIC "TZif"

#define CONVERSIONS "aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%"
/* No conversion gives more, with any width up to it. */
#define WIDEST_FIELD 64
#define QUARTER_HOUR 900
#define QUARTERS_AHEAD 100

_Static_assert(LIMIT_CLOCK_FORMAT_BYTES / 2 * WIDEST_FIELD < CLOCK_TEXT_SIZE, "any format fits");

/* One of strftime's, from its % to its letter. */
struct conversion {
    size_t length;
    long width;
    char letter;
};

static struct conversion conversion_at(const char *start)
{
    const char *at = start + 1 + strspn(start + 1, "_-0^#");
    size_t digits = strspn(at, "0123456789");
    long width = digits ? strtol(at, NULL, 10) : 0;
    at += digits;
    at += *at == 'E' || *at == 'O';
    return (struct conversion){(size_t)((*at ? g_utf8_next_char(at) : at) - start), width, *at};
}

int clock_check_format(const char *format, struct refusal *refusal)
{
    if (strlen(format) > LIMIT_CLOCK_FORMAT_BYTES)
        return refuse(refusal, "clock format=: it may have at most %d bytes", LIMIT_CLOCK_FORMAT_BYTES);
    for (const char *at = format; (at = strchr(at, '%'));) {
        struct conversion conversion = conversion_at(at);
        if (!conversion.letter || !strchr(CONVERSIONS, conversion.letter))
            return refuse(
                refusal,
                "clock format=: \"%s\" is not one of strftime's conversions, such as %%H, %%M, %%S, "
                "%%a, %%d or %%b; %%%% is a percent sign",
                excerpt(at, conversion.length).text);
        if (conversion.width > WIDEST_FIELD)
            return refuse(refusal, "clock format=: \"%s\" is wider than the limit of %d",
                          excerpt(at, conversion.length).text, WIDEST_FIELD);
        at += conversion.length;
    }
    return 0;
}

/* Without dots, a name can't lead out of the folder. */
static bool is_zone_name(const char *name)
{
    return g_ascii_isalpha(*name) && !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-")];
}

/* The folder also has tables and folders, of which GLib would complain in our log. */
static bool is_zone_file(const char *path)
{
    char magic[sizeof ZONE_MAGIC] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool whole = read(fd, magic, strlen(ZONE_MAGIC)) > 0;
    close(fd);
    return whole && strcmp(magic, ZONE_MAGIC) == 0;
}

/* Spells the last part of a path as its folder does. */
static void respell(char *path, char *part)
{
    part[-1] = '\0';
    DIR *folder = opendir(path);
    part[-1] = '/';
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (g_ascii_strcasecmp(entry->d_name, part) == 0)
            stpcpy(part, entry->d_name);
    closedir(folder);
}

/* For a name in any letter case. */
static bool find_zone(const char *name, char path[ZONE_PATH_SIZE])
{
    (void)snprintf(path, ZONE_PATH_SIZE, ZONE_FOLDER "%s", name);
    if (!is_zone_name(name))
        return false;
    if (is_zone_file(path))
        return true;
    for (char *part = path + strlen(ZONE_FOLDER), *slash; part; part = slash ? slash + 1 : NULL) {
        if ((slash = strchr(part, '/')))
            *slash = '\0';
        respell(path, part);
        if (slash)
            *slash = '/';
    }
    return is_zone_file(path);
}

int clock_check_zone(const char *zone, struct refusal *refusal)
{
    char path[ZONE_PATH_SIZE];
    if (g_ascii_strcasecmp(zone, "UTC") == 0 || find_zone(zone, path))
        return 0;
    return refuse(
        refusal,
        "clock zone=: there is no time zone \"%s\"; expected UTC, or a name from the package tzdata "
        "such as Europe/Berlin",
        excerpt(zone, strlen(zone)).text);
}

static const char *system_zone(void)
{
    const char *variable = getenv("TZ");
    return variable ? variable + (*variable == ':') : "/etc/localtime";
}

const char *clock_zone_file(void)
{
    return *system_zone() == '/' ? system_zone() : NULL;
}

/* GLib remembers a zone that is named by its file only while it is in use, so each call reads it anew. */
static GTimeZone *open_zone(const char *name)
{
    char path[ZONE_PATH_SIZE];
    bool found = name ? find_zone(name, path) : !clock_zone_file() || is_zone_file(clock_zone_file());
    GTimeZone *zone = found ? g_time_zone_new_identifier(name ? path : system_zone()) : NULL;
    return zone ? zone : g_time_zone_new_utc();
}

/* strftime would work out %s in the C library's zone, which is not the clock's. */
static size_t convert(const char *start, struct conversion conversion, const struct tm *local,
                      int64_t seconds, char field[WIDEST_FIELD + 1])
{
    if (conversion.letter == 's')
        return (size_t)snprintf(field, WIDEST_FIELD + 1, "%lld", (long long)seconds);
    char format[LIMIT_CLOCK_FORMAT_BYTES + 1];
    *(char *)mempcpy(format, start, conversion.length) = '\0';
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return strftime(field, WIDEST_FIELD + 1, format, local);
#pragma GCC diagnostic pop
}

static void write_text(const char *format, GTimeZone *zone, int64_t seconds, char *text)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds);
    int offset = g_time_zone_get_offset(zone, interval);
    struct tm local = {0};
    gmtime_r(&(time_t){(time_t)(seconds + offset)}, &local);
    local.tm_gmtoff = offset;
    local.tm_zone = g_time_zone_get_abbreviation(zone, interval);

    while (*format) {
        if (*format != '%') {
            *text++ = *format++;
            continue;
        }
        struct conversion conversion = conversion_at(format);
        text += convert(format, conversion, &local, seconds, text);
        format += conversion.length;
    }
    *text = '\0';
}

/*
 * Text that stays the same for a second has no seconds in it. If it also outlasts the turn of a minute, it
 * can only change on a quarter of an hour, of which all zones' offsets are multiples.
 */
static int64_t next_change(const char *format, GTimeZone *zone, int64_t seconds, const char *text)
{
    char later[CLOCK_TEXT_SIZE];
    int64_t next = seconds + 1;
    for (int step = 0; step < 2 + QUARTERS_AHEAD; step++) {
        write_text(format, zone, next, later);
        if (strcmp(text, later) != 0)
            break;
        int unit = step == 0 ? 60 : QUARTER_HOUR;
        next = (next / unit + 1) * unit;
    }
    return next;
}

int64_t clock_text(const char *format, const char *zone, int64_t wall, char text[CLOCK_TEXT_SIZE])
{
    GTimeZone *rules = open_zone(zone);
    write_text(format, rules, wall / NS_PER_S, text);
    int64_t next = next_change(format, rules, wall / NS_PER_S, text);
    g_time_zone_unref(rules);
    return next * NS_PER_S;
}
