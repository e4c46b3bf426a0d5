#include "server/particle_presets.h"

#include <string.h>

#include "base/util.h"

#define SIZES(list)                                                                                          \
    {                                                                                                        \
        list, ARRAY_LENGTH(list)                                                                             \
    }
#define EVERY(value) RASTERD_VECTOR(value, value, value)

static struct rasterd_particles plain(void)
{
    static const double sizes[] = {0.1};
    return (struct rasterd_particles){
        .rate = RASTERD_NUMBER(100),
        .life = RASTERD_SECONDS(2),
        .vary = RASTERD_NUMBER(0),
        .extent = EVERY(0),
        .region = RASTERD_REGION_BOX,
        .velocity = RASTERD_VECTOR(0, 1, 0),
        .spread = EVERY(0.4),
        .gravity = EVERY(0),
        .drag = RASTERD_NUMBER(0),
        .sway = RASTERD_NUMBER(0),
        .gust = RASTERD_NUMBER(0),
        .frequency = RASTERD_NUMBER(0.5),
        .shape = RASTERD_PARTICLE_SHAPE_DISC,
        .texture = "",
        .size = SIZES(sizes),
        .color = "white",
        .palette = "white",
        .tumble = RASTERD_NUMBER(0),
        .streak = RASTERD_SECONDS(0),
        .blend = RASTERD_PARTICLE_BLEND_OVER,
        .lit = RASTERD_OFF,
        .trail = RASTERD_ON,
        .frame = EVERY(0),
    };
}

static struct rasterd_particles fire(void)
{
    static const double sizes[] = {0.18, 0.28, 0.24, 0.16, 0.05};
    return (struct rasterd_particles){
        .rate = RASTERD_NUMBER(330),
        .life = RASTERD_SECONDS(1),
        .vary = RASTERD_NUMBER(0.45),
        .extent = RASTERD_VECTOR(0.5, 0.06, 0.5),
        .region = RASTERD_REGION_BALL,
        .velocity = RASTERD_VECTOR(0, 0.7, 0),
        .spread = RASTERD_VECTOR(0.05, 0.15, 0.05),
        .gravity = RASTERD_VECTOR(0, 1.2, 0),
        .gust = RASTERD_NUMBER(0.2),
        .frequency = RASTERD_NUMBER(2.4),
        .shape = RASTERD_PARTICLE_SHAPE_PUFF,
        .size = SIZES(sizes),
        .color = "none #ff862c3c@0.12 #ff661458@0.45 #f8400a70@0.75 none",
        .streak = RASTERD_SECONDS(0.12),
        .blend = RASTERD_PARTICLE_BLEND_GLOW,
    };
}

static struct rasterd_particles smoke(void)
{
    static const double sizes[] = {0.16, 0.5, 0.8, 1.1};
    return (struct rasterd_particles){
        .rate = RASTERD_NUMBER(26),
        .life = RASTERD_SECONDS(5),
        .vary = RASTERD_NUMBER(0.25),
        .extent = RASTERD_VECTOR(0.12, 0, 0.12),
        .region = RASTERD_REGION_BALL,
        .velocity = RASTERD_VECTOR(0, 0.6, 0),
        .spread = RASTERD_VECTOR(0.16, 0.08, 0.16),
        .gravity = RASTERD_VECTOR(0.02, 0.11, 0),
        .drag = RASTERD_NUMBER(0.3),
        .gust = RASTERD_NUMBER(0.3),
        .frequency = RASTERD_NUMBER(0.4),
        .shape = RASTERD_PARTICLE_SHAPE_PUFF,
        .size = SIZES(sizes),
        .color = "none #d0d0d0c0@0.04 #e8e8e870@0.4 none",
        .palette = "#78787c #909094 #a8a8ac #c8c8cc",
        .tumble = RASTERD_NUMBER(30),
        .lit = RASTERD_ON,
    };
}

/* It fills a space much larger than what is framed. Some flakes are grey, to show on white. */
static struct rasterd_particles snow(void)
{
    static const double sizes[] = {0.06};
    return (struct rasterd_particles){
        .rate = RASTERD_NUMBER(1500),
        .life = RASTERD_SECONDS(8),
        .vary = RASTERD_NUMBER(0.6),
        .extent = RASTERD_VECTOR(14, 12, 14),
        .velocity = RASTERD_VECTOR(0.08, -0.55, 0),
        .spread = EVERY(0.15),
        .sway = RASTERD_NUMBER(0.16),
        .frequency = RASTERD_NUMBER(0.3),
        .size = SIZES(sizes),
        .color = "none white@0.1 white@0.9 none",
        .palette = "white #dce6f4 #a0b2d0",
        .lit = RASTERD_ON,
        .frame = EVERY(2),
    };
}

static struct rasterd_particles confetti(void)
{
    static const double sizes[] = {0.14};
    return (struct rasterd_particles){
        .rate = RASTERD_NUMBER(160),
        .life = RASTERD_SECONDS(5),
        .vary = RASTERD_NUMBER(0.25),
        .velocity = RASTERD_VECTOR(0, 6, 0),
        .spread = RASTERD_VECTOR(10, 4, 7),
        .gravity = RASTERD_VECTOR(0, -2.4, 0),
        .drag = RASTERD_NUMBER(2),
        .sway = RASTERD_NUMBER(0.25),
        .frequency = RASTERD_NUMBER(0.7),
        .shape = RASTERD_PARTICLE_SHAPE_SQUARE,
        .size = SIZES(sizes),
        .color = "white white@0.88 none",
        .palette = "#f43f4e #ff9a1f #ffd426 #2fc866 #22a7f2 #8b5cf6 #f860b4",
        .tumble = RASTERD_NUMBER(600),
        .lit = RASTERD_ON,
        .frame = RASTERD_VECTOR(7, 6, 0),
    };
}

static const struct {
    const char *name;
    struct rasterd_particles (*keys)(void);
} presets[] = {
    [RASTERD_PRESET_PLAIN] = {"plain", plain},          [RASTERD_PRESET_FIRE] = {"fire", fire},
    [RASTERD_PRESET_SMOKE] = {"smoke", smoke},          [RASTERD_PRESET_SNOW] = {"snow", snow},
    [RASTERD_PRESET_CONFETTI] = {"confetti", confetti},
};

struct rasterd_particles particle_preset(enum rasterd_preset preset)
{
    return presets[preset].keys();
}

enum rasterd_preset particle_preset_named(const char *name)
{
    for (size_t i = RASTERD_PRESET_PLAIN; i < ARRAY_LENGTH(presets); i++)
        if (strcasecmp(name, presets[i].name) == 0)
            return (enum rasterd_preset)i;
    return RASTERD_PRESET_PLAIN;
}
