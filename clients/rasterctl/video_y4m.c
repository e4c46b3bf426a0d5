#include "clients/rasterctl/video_y4m.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "protocol/limits.h"
#include "protocol/planes.h"

#define STREAM_WORD "YUV4MPEG2"
#define FRAME_WORD "FRAME"
#define RECIPE "`ffmpeg -i FILE -f yuv4mpegpipe -pix_fmt yuv420p -`"

enum { USUAL_RATE = 25 };

struct word {
    const char *at, *end;
};

static size_t word_length(struct word word)
{
    return (size_t)(word.end - word.at);
}

static bool word_is(struct word word, const char *text)
{
    return word_length(word) == strlen(text) && memcmp(word.at, text, word_length(word)) == 0;
}

/* Takes the digits at the front. False if there are none, or more than 31 bits of them. */
static bool take_number(struct word *word, int64_t *number)
{
    const char *start = word->at;
    for (*number = 0; word->at < word->end && *word->at >= '0' && *word->at <= '9'; word->at++) {
        *number = *number * 10 + (*word->at - '0');
        if (*number > INT32_MAX)
            return false;
    }
    return word->at > start;
}

static bool parse_ratio(struct word word, int64_t *above, int64_t *below)
{
    return take_number(&word, above) && word.at < word.end && *word.at++ == ':' &&
           take_number(&word, below) && word.at == word.end;
}

static int parse_side(struct word value, const char *name, struct rasterd_integer *side,
                      struct refusal *refusal)
{
    struct word rest = value;
    int64_t number;
    if (!take_number(&rest, &number) || rest.at != rest.end || number < 1 || number > LIMIT_VIDEO_SIDE)
        return refuse(refusal, "its %s is \"%s\", and must be from 1 to %d; give ffmpeg -vf scale=1920:-2",
                      name, excerpt(value.at, word_length(value)).text, LIMIT_VIDEO_SIDE);
    *side = RASTERD_INTEGER(number);
    return 0;
}

/* 0:0 stands for unknown, here and in the aspect. */
static int parse_rate(struct word value, struct y4m_format *format, struct refusal *refusal)
{
    int64_t rate, seconds;
    bool parsed = parse_ratio(value, &rate, &seconds);
    if (parsed && !rate && !seconds)
        return 0;
    if (!parsed || rate > seconds * LIMIT_VIDEO_RATE || seconds > rate * LIMIT_VIDEO_FRAME_SECONDS)
        return refuse(refusal, "its frame rate is \"%s\", and must be from 1:%d to %d:1; give ffmpeg -r 30",
                      excerpt(value.at, word_length(value)).text, LIMIT_VIDEO_FRAME_SECONDS,
                      LIMIT_VIDEO_RATE);
    format->rate = rate;
    format->seconds = seconds;
    return 0;
}

static int parse_aspect(struct word value, struct rasterd_planes *planes, struct refusal *refusal)
{
    int64_t width, height;
    bool parsed = parse_ratio(value, &width, &height);
    if (parsed && (!width || !height))
        return 0;
    if (!parsed || width > 100 * height || height > 100 * width)
        return refuse(refusal,
                      "its pixel aspect is \"%s\", and must be from 1:100 to 100:1; give ffmpeg -vf setsar=1",
                      excerpt(value.at, word_length(value)).text);
    planes->aspect = RASTERD_NUMBER((double)width / (double)height);
    return 0;
}

static int parse_chroma(struct word value, struct rasterd_planes *planes, struct refusal *refusal)
{
    static const struct {
        const char *name;
        enum rasterd_yuv_format format;
        enum rasterd_yuv_siting siting;
    } known[] = {
        {"420", RASTERD_YUV_FORMAT_YUV420P, RASTERD_YUV_SITING_CENTER},
        {"420jpeg", RASTERD_YUV_FORMAT_YUV420P, RASTERD_YUV_SITING_CENTER},
        {"420mpeg2", RASTERD_YUV_FORMAT_YUV420P, RASTERD_YUV_SITING_LEFT},
        {"420paldv", RASTERD_YUV_FORMAT_YUV420P, RASTERD_YUV_SITING_TOPLEFT},
        {"422", RASTERD_YUV_FORMAT_YUV422P, RASTERD_YUV_SITING_LEFT},
        {"444", RASTERD_YUV_FORMAT_YUV444P, RASTERD_YUV_SITING_LEFT},
        {"mono", RASTERD_YUV_FORMAT_GRAY, RASTERD_YUV_SITING_LEFT},
    };
    for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++) {
        if (word_is(value, known[i].name)) {
            planes->format = known[i].format;
            planes->siting = known[i].siting;
            return 0;
        }
    }
    return refuse(refusal,
                  "its pixel format is \"%s\", and only 8-bit 420, 422, 444 and mono are played; give ffmpeg "
                  "-pix_fmt yuv420p",
                  excerpt(value.at, word_length(value)).text);
}

/* Others, such as interlacing, don't change how a frame is read. */
static int parse_parameter(struct word word, struct y4m_format *format, struct refusal *refusal)
{
    struct word value = {word.at + 1, word.end};
    switch (*word.at) {
    case 'W':
        return parse_side(value, "width", &format->planes.columns, refusal);
    case 'H':
        return parse_side(value, "height", &format->planes.rows, refusal);
    case 'F':
        return parse_rate(value, format, refusal);
    case 'A':
        return parse_aspect(value, &format->planes, refusal);
    case 'C':
        return parse_chroma(value, &format->planes, refusal);
    default:
        if (word_is(word, "XCOLORRANGE=FULL"))
            format->planes.range = RASTERD_YUV_RANGE_FULL;
        return 0;
    }
}

static int parse_format(struct y4m *parser, struct refusal *refusal)
{
    struct y4m_format format = {.planes.siting = RASTERD_YUV_SITING_CENTER, .rate = USUAL_RATE, .seconds = 1};
    const char *end = parser->line + parser->length - 1;
    end -= end[-1] == '\r';
    for (const char *at = parser->line + strlen(STREAM_WORD); at < end;) {
        const char *space = memchr(at, ' ', (size_t)(end - at));
        struct word word = {at, space ? space : end};
        if (word_length(word) && parse_parameter(word, &format, refusal) < 0)
            return -EINVAL;
        at = word.end + 1;
    }
    if (!format.planes.columns.given || !format.planes.rows.given)
        return refuse(refusal, "its header lacks the width or the height; " RECIPE " writes a whole one");
    format.planes.pixels.count = planes_layout(&format.planes).bytes;
    parser->format = format;
    parser->started = true;
    return 0;
}

/* Whether the line, as far as it has come, begins with the word. */
static bool may_begin_with(const struct y4m *parser, const char *word)
{
    size_t length = strlen(word);
    if (parser->length <= length)
        return memcmp(parser->line, word, parser->length) == 0;
    char after = parser->line[length];
    return memcmp(parser->line, word, length) == 0 && (after == ' ' || after == '\n' || after == '\r');
}

size_t y4m_wanted(const struct y4m *parser)
{
    size_t shortest = strlen(FRAME_WORD "\n");
    return parser->length < shortest ? shortest - parser->length : 1;
}

int y4m_feed(struct y4m *parser, const char *bytes, size_t count, struct refusal *refusal)
{
    if (count > sizeof(parser->line) - parser->length)
        return refuse(refusal, "a header is longer than the limit of %d bytes; " RECIPE " writes short ones",
                      Y4M_LINE_BYTES);
    memcpy(parser->line + parser->length, bytes, count);
    parser->length += count;

    bool frame = parser->started && may_begin_with(parser, FRAME_WORD);
    if (!frame && !may_begin_with(parser, STREAM_WORD))
        return parser->started
                   ? refuse(refusal,
                            "frame %" PRIu64
                            " doesn't begin with FRAME, so the stream is damaged or its header is "
                            "wrong; " RECIPE " writes a sound one",
                            parser->frames + 1)
                   : refuse(refusal,
                            "it is not YUV4MPEG2; pipe it through " RECIPE " into `rasterctl video -`");
    if (!parser->length || parser->line[parser->length - 1] != '\n')
        return Y4M_MORE;
    if (!frame && parse_format(parser, refusal) < 0)
        return -EINVAL;
    parser->length = 0;
    parser->frames += frame;
    return frame ? Y4M_PLANES : Y4M_MORE;
}

int y4m_end(const struct y4m *parser, size_t missing, struct refusal *refusal)
{
    size_t whole = parser->format.planes.pixels.count;
    if (missing)
        return refuse(refusal,
                      "frame %" PRIu64
                      " is truncated, with %zu of its %zu bytes; was its writer stopped? " RECIPE
                      " writes whole frames",
                      parser->frames, whole - missing, whole);
    if (parser->length)
        return refuse(refusal, "it is truncated within a header; was its writer stopped? " RECIPE
                               " writes whole ones");
    if (!parser->frames)
        return refuse(refusal, "it %s; did its writer fail? " RECIPE " writes what is needed",
                      parser->started ? "has no frames" : "is empty");
    return 0;
}
