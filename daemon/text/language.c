#include "text/language.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const char *chinese_variant(const char *tag)
{
    if (strstr(tag, "-hans"))
        return "zh-cn";
    if (strstr(tag, "-hk") || strstr(tag, "-mo"))
        return "zh-hk";
    return strstr(tag, "-hant") || strstr(tag, "-tw") ? "zh-tw" : "zh-cn";
}

PangoLanguage *language_from_tag(FcStrSet *known, const char *tag)
{
    char name[32];
    snprintf(name, sizeof name, "%s", tag);
    name[strcspn(name, ".@")] = 0;
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : g_ascii_tolower(*at));
    if (strcmp(name, "zh") == 0 || g_str_has_prefix(name, "zh-"))
        return pango_language_from_string(chinese_variant(name));

    while (!FcStrSetMember(known, (const FcChar8 *)name)) {
        char *last_part = strrchr(name, '-');
        if (!last_part)
            return NULL;
        *last_part = 0;
    }
    return pango_language_from_string(name);
}

const char *language_of_han(const char *string)
{
    for (const char *at = string; *at; at = g_utf8_next_char(at)) {
        if ((unsigned char)*at < 0x80)
            continue;
        GUnicodeScript script = g_unichar_get_script(g_utf8_get_char(at));
        if (script == G_UNICODE_SCRIPT_HIRAGANA || script == G_UNICODE_SCRIPT_KATAKANA)
            return "ja";
        if (script == G_UNICODE_SCRIPT_HANGUL)
            return "ko";
        if (script == G_UNICODE_SCRIPT_BOPOMOFO)
            return "zh-tw";
    }
    return "zh-cn";
}

const char *language_font_package(uint32_t character)
{
    GUnicodeType type = g_unichar_type(character);
    if (type == G_UNICODE_CONTROL || type == G_UNICODE_PRIVATE_USE || type == G_UNICODE_UNASSIGNED)
        return NULL;
    bool wide = g_unichar_iswide(character);
    if ((character >= 0x1f1e6 && character <= 0x1f1ff) || (character >= 0x1f300 && character <= 0x1faff) ||
        (wide && character >= 0x2300 && character <= 0x2bff))
        return "fonts-noto-color-emoji";
    GUnicodeScript script = g_unichar_get_script(character);
    bool cjk = script == G_UNICODE_SCRIPT_HAN || script == G_UNICODE_SCRIPT_HIRAGANA ||
               script == G_UNICODE_SCRIPT_KATAKANA || script == G_UNICODE_SCRIPT_HANGUL ||
               script == G_UNICODE_SCRIPT_BOPOMOFO || (wide && script == G_UNICODE_SCRIPT_COMMON);
    return cjk ? "fonts-noto-cjk" : "fonts-noto-core";
}
