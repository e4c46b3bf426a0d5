#include "protocol/color.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/number.h"

#define FORMS "#rgb, #rrggbb, #rrggbbaa, a CSS name, none, rgb(), hsl(), hsv() or xyz()"

/* The arguments of rgb() and its kin. The fourth is alpha. */
struct components {
    double value[4];
    bool percent[4];
};

static double clamp(double value)
{
    return value > 1 ? 1 : value > 0 ? value : 0;
}

static float of_byte(uint32_t byte)
{
    return (float)byte / 255.0F;
}

/* One more than each digit is worth. Whether a letter comes next is more than a processor can predict. */
static const uint8_t hex_values[256] = {
    ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['A'] = 11, 12, 13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

static bool parse_hex(struct scan digits, struct rasterd_color *color)
{
    size_t length = scan_length(digits), width = length > 4 ? 2 : 1;
    if (length != 3 && length != 4 && length != 6 && length != 8)
        return false;
    float channels[4] = {0, 0, 0, 1};
    for (size_t i = 0; !scan_done(digits); i++, digits.at += width) {
        int high = hex_values[(uint8_t)digits.at[0]] - 1, low = hex_values[(uint8_t)digits.at[width - 1]] - 1;
        if (high < 0 || low < 0)
            return false;
        channels[i] = of_byte(high * 16 + low);
    }
    *color = RASTERD_RGBA(channels[0], channels[1], channels[2], channels[3]);
    return true;
}

static int compare_name(const void *key, const void *element)
{
    struct scan word = *(const struct scan *)key;
    const char *name = ((const struct color_name *)element)->name;
    for (; !scan_done(word) && *name; word.at++, name++)
        if (ascii_lower(*word.at) != *name)
            return ascii_lower(*word.at) - *name;
    return *name ? -1 : !scan_done(word);
}

static int parse_name(struct scan text, struct rasterd_color *color, struct refusal *refusal)
{
    const struct color_name *found =
        bsearch(&text, color_names, color_name_count, sizeof(color_names[0]), compare_name);
    if (found || scan_equals(text, "none") || scan_equals(text, "transparent")) {
        *color = found ? RASTERD_HEX(found->rgb) : RASTERD_RGBA(0, 0, 0, 0);
        return 0;
    }
    struct suggestion suggestion;
    suggestion_init(&suggestion, text.at, scan_length(text));
    suggestion_offer(&suggestion, "none");
    suggestion_offer(&suggestion, "transparent");
    for (size_t i = 0; i < color_name_count; i++)
        suggestion_offer(&suggestion, color_names[i].name);
    refuse(refusal, "\"%s\" is not a colour (" FORMS ")", excerpt(text.at, scan_length(text)).text);
    return refuse_suggest(refusal, &suggestion);
}

static bool scan_components(struct scan text, struct components *components)
{
    *components = (struct components){.value[3] = 1};
    scan_spaces(&text);
    for (size_t i = 0; i < 4; i++) {
        if (!scan_number(&text, &components->value[i]))
            return false;
        components->percent[i] = scan_char(&text, '%');
        if (i == 0)
            scan_prefix(&text, "deg");
        bool parted = scan_separator(&text);
        if (scan_char(&text, ')'))
            return i >= 2 && scan_done(text);
        if (i == 2 && scan_char(&text, '/'))
            scan_spaces(&text);
        else if (!parted)
            return false;
    }
    return false;
}

/* Component `i` as a fraction, where a plain number counts in parts of `whole`. */
static double fraction(const struct components *components, size_t i, double whole)
{
    return components->value[i] / (components->percent[i] ? 100 : whole);
}

/* People write both hsv(30,1,0.5) and hsv(30,100,50): the scale is 100 if a plain number is past `most`. */
static double plain_scale(const struct components *components, size_t first, double most)
{
    for (size_t i = first; i < 3; i++)
        if (!components->percent[i] && components->value[i] > most)
            return 100;
    return 1;
}

static void from_rgb(const struct components *components, double rgb[3])
{
    for (size_t i = 0; i < 3; i++)
        rgb[i] = fraction(components, i, 255);
}

/* Each channel is at its highest within 60 degrees of its own hue, and at its lowest past 120. */
static void from_hue(const struct components *components, double lowest, double highest, double rgb[3])
{
    double hue = components->percent[0] ? fmod(components->value[0], 100) * 3.6 : components->value[0];
    for (size_t i = 0; i < 3; i++) {
        double away = fabs(remainder(hue - 120.0 * (double)i, 360));
        rgb[i] = lowest + (highest - lowest) * clamp(2 - away / 60);
    }
}

static void from_hsl(const struct components *components, double rgb[3])
{
    double scale = plain_scale(components, 1, 1), lightness = clamp(fraction(components, 2, scale));
    double reach = clamp(fraction(components, 1, scale)) * fmin(lightness, 1 - lightness);
    from_hue(components, lightness - reach, lightness + reach, rgb);
}

static void from_hsv(const struct components *components, double rgb[3])
{
    double scale = plain_scale(components, 1, 1), value = clamp(fraction(components, 2, scale));
    from_hue(components, value * (1 - clamp(fraction(components, 1, scale))), value, rgb);
}

/* CIE 1931 XYZ with a D65 white. */
static void from_xyz(const struct components *components, double rgb[3])
{
    static const double to_linear[3][3] = {
        {3.2409699419, -1.5373831776, -0.4986107603},
        {-0.9692436363, 1.8759675015, 0.0415550574},
        {0.0556300797, -0.2039769589, 1.0569715142},
    };
    double scale = plain_scale(components, 0, 2);
    for (size_t i = 0; i < 3; i++) {
        double linear = 0;
        for (size_t j = 0; j < 3; j++)
            linear += to_linear[i][j] * fraction(components, j, scale);
        rgb[i] = linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
    }
}

static const struct model {
    const char *name;
    void (*convert)(const struct components *components, double rgb[3]);
} models[] = {{"rgb", from_rgb}, {"hsl", from_hsl}, {"hsv", from_hsv}, {"xyz", from_xyz}};

static int parse_function(struct scan text, struct rasterd_color *color, struct refusal *refusal)
{
    for (size_t i = 0; i < sizeof(models) / sizeof(models[0]); i++) {
        struct scan rest = text;
        if (!scan_prefix(&rest, models[i].name) || !(scan_char(&rest, '(') || scan_prefix(&rest, "a(")))
            continue;
        struct components components;
        if (!scan_components(rest, &components))
            return refuse(refusal,
                          "\"%s\" is not a colour: %s() takes three finite numbers and perhaps alpha%s",
                          excerpt(text.at, scan_length(text)).text, models[i].name,
                          text.end[-1] == ')' ? "" : ", and quotes around it if it has spaces");
        double rgb[3];
        models[i].convert(&components, rgb);
        *color =
            RASTERD_RGBA(clamp(rgb[0]), clamp(rgb[1]), clamp(rgb[2]), clamp(fraction(&components, 3, 1)));
        return 0;
    }
    return parse_name(text, color, refusal);
}

int color_parse(struct scan text, struct rasterd_color *color, struct refusal *refusal)
{
    struct scan digits = text;
    if (scan_char(&digits, '#') && parse_hex(digits, color))
        return 0;
    return parse_function(text, color, refusal);
}

/* The fewest decimals of channel * 255 that give the channel back. */
static struct numeral numeral_of_channel(float channel)
{
    double scaled = channel * 255.0;
    for (int decimals = 0; decimals < 12; decimals++) {
        double power = pow(10, decimals), rounded = rint(scaled * power) / power;
        if ((float)(rounded / 255) == channel)
            return numeral_of_double(rounded);
    }
    return numeral_of_double(scaled);
}

void color_write(struct buffer *buffer, const struct rasterd_color *color)
{
    const float channels[4] = {color->r, color->g, color->b, color->a};
    bool opaque = color->a == 1, whole_bytes = true;
    uint32_t rgba = 0;
    for (size_t i = 0; i < 4; i++) {
        uint32_t byte = (uint32_t)lrint(clamp(channels[i]) * 255);
        whole_bytes &= of_byte(byte) == channels[i];
        rgba = rgba << 8 | byte;
    }
    char text[4 * sizeof(struct numeral) + sizeof("rgb()")];
    if (whole_bytes)
        snprintf(text, sizeof(text), "#%0*x", opaque ? 6 : 8, opaque ? rgba >> 8 : rgba);
    else
        snprintf(text, sizeof(text), "rgb(%s,%s,%s%s%s)", numeral_of_channel(color->r).text,
                 numeral_of_channel(color->g).text, numeral_of_channel(color->b).text, opaque ? "" : ",",
                 opaque ? "" : numeral_of_float(color->a).text);
    buffer_append_text(buffer, text);
}
