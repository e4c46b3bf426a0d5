/* Works out a vector of particles at a time, from their numbers and ages, and projects them. */
#include "mesh/kernels/shadow.h"
#include "mesh/kernels/sprite_shapes.h"

/* Half the size in pixels below which a sprite fades instead of shrinking, so that it doesn't flicker. */
static const float least_halves[] = {
    [SPRITE_DISC] = 1.6F, [SPRITE_PUFF] = 1.6F, [SPRITE_SQUARE] = 1, [SPRITE_POINT] = 1.25F};
/* In the view's longer side: half the size at which a sprite has faded away. It begins to at half of that. */
#define GONE 2.0F
#define LEAST_ALPHA (1 / 4096.0F)
/* The share of a lamp that lights a round particle, from any side; and a flat one, plus this much if it faces
 * it. */
#define ROUND_SHARE (2 / 3.0F)
#define FLAT_SHARE 0.45F

struct particles {
    vu32 dice;
    vf32 age, share; /* of its life */
    vf32 size, scale;
    struct triple position, velocity, normal;
    struct triple color;
    vf32 alpha;
    vf32 cosine, sine, length, width;
};

SIMD_INLINE vu32 scramble(vu32 bits)
{
    bits = (bits ^ bits >> 16) * 0x7feb352d;
    bits = (bits ^ bits >> 15) * 0x846ca68b;
    return bits ^ bits >> 16;
}

/* What a particle's random numbers are for. Each has its own, so one key doesn't change what another does. */
enum purpose { FOR_PLACE = 1, FOR_SPEED, FOR_LIFE, FOR_SWAY, FOR_TURN, FOR_FLIP };

/* Three numbers between 0 and 1. */
SIMD_INLINE struct triple roll(const struct particles *p, enum purpose purpose)
{
    const vu32 bits = scramble(p->dice + (uint32_t)purpose * 0x9e3779b9);
    /* The lower fields borrow their last digits from those above, so that they form no visible lattice. */
    const vu32 second = bits << 11 | bits >> 21, third = bits << 22 | bits >> 10;
    return (struct triple){vf32_from_int((vi32)(bits >> 9 | 1)) * 0x1p-23F,
                           vf32_from_int((vi32)(second >> 9 | 1)) * 0x1p-23F,
                           vf32_from_int((vi32)(third >> 9 | 1)) * 0x1p-23F};
}

SIMD_INLINE struct triple in_box(struct triple dice)
{
    return (struct triple){dice.x * 2 - 1, dice.y * 2 - 1, dice.z * 2 - 1};
}

SIMD_INLINE struct triple in_ball(struct triple dice)
{
    const vf32 radius = vf32_power(dice.x, 1 / 3.0F), y = dice.y * 2 - 1;
    const vf32 level = radius * vf32_sqrt(1 - y * y + 1e-12F);
    return (struct triple){level * turn_sine(dice.z), radius * y, level * turn_sine(dice.z + 0.25F)};
}

/* What is left of a velocity, and how far a velocity and an acceleration of 1 have carried a particle. */
struct flight {
    vf32 left, coasted, fallen;
};

SIMD_INLINE struct flight fly(vf32 age, float drag)
{
    const vf32 z = vf32_min(age * drag, vf32_splat(0.5F));
    const vf32 series = 1 / 2.0F - z * (1 / 6.0F - z * (1 / 24.0F - z * (1 / 120.0F - z * (1 / 720.0F))));
    struct flight flight = {.fallen = age * age * series};
    flight.coasted = age - drag * flight.fallen;
    const vi32 late = age * drag > 0.5F;
    if (vi32_signs(late)) {
        const vf32 left = vf32_exp2(vf32_max(age * (-drag * (float)M_LOG2E), vf32_splat(-100)));
        flight.coasted = vf32_select(late, (1 - left) * (1 / drag), flight.coasted);
        flight.fallen = vf32_select(late, (age - flight.coasted) * (1 / drag), flight.fallen);
    }
    flight.left = 1 - drag * flight.coasted;
    return flight;
}

/* Gusts are waves of the time of birth and of the place, with periods that never come round together. */
static const double gust_rates[4] = {1, 0.3819660113, 0.8660254038, 0.4515362129};

SIMD_INLINE void drift(const struct emitter *emitter, const float phases[4], struct triple start,
                       struct particles *p)
{
    const vf32 turns = p->age * emitter->frequency;
    if (emitter->sway > 0) {
        const struct triple dice = roll(p, FOR_SWAY);
        const vf32 own = turns * (0.6F + 0.8F * dice.z);
        p->position.x += (turn_sine(dice.x + own) - turn_sine(dice.x)) * (emitter->sway / 2);
        p->position.z += (turn_sine(dice.y + own * 0.8F) - turn_sine(dice.y)) * (emitter->sway / 2);
    }
    if (emitter->gust > 0) {
        const vf32 places[4] = {start.z * 0.3F, start.x * 0.2F, start.x * 0.3F, start.z * 0.2F};
        vf32 waves[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            waves[i] = turn_sine(phases[i] + places[i] - turns * (0.7F * (float)gust_rates[i]));
        const vf32 reach = p->age * (float)(emitter->gust / 2 / emitter->life);
        p->position.x += (waves[0] + waves[1]) * reach;
        p->position.z += (waves[2] + waves[3]) * reach;
    }
}

/* A row of the transform that the emitter had when each was born. */
SIMD_INLINE void find_row(const struct sprite_source *source, vf32 age, int row, vf32 values[4])
{
    const struct trail *trail = source->emission->trail;
    if (!trail) {
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            values[k] = vf32_splat(source->rows[row][k]);
        return;
    }
    const vf32 place = (age - (float)trail->first) * (float)(1 / trail->step);
    const vf32 knot = vf32_floor(vf32_clamp(place, 0, TRAIL_KNOTS - 2));
    const vi32 index = vf32_round(knot) * 3 + row;
    uint16_t indices[SIMD_LANES];
    for (int lane = 0; lane < SIMD_LANES; lane++)
        indices[lane] = (uint16_t)index[lane];
    vf32 older[4];
    vf32_gather_quads(values, (const quad *)source->knots, indices);
    vf32_gather_quads(older, (const quad *)source->knots + 3, indices);
    for (int k = 0; k < 4; k++)
        values[k] += (older[k] - values[k]) * (place - knot);
}

/* Sets the position and the velocity, in view space, and the scale. */
SIMD_INLINE void move(const struct sprite_source *source, const float phases[4], struct particles *p)
{
    const struct emitter *emitter = &source->emission->emitter;
    const struct triple start = emitter->round ? in_ball(roll(p, FOR_PLACE)) : in_box(roll(p, FOR_PLACE));
    const struct triple speed =
        triple_add(triple_splat(emitter->velocity),
                   triple_mul(in_ball(roll(p, FOR_SPEED)), triple_splat(emitter->spread)));
    const struct flight flight = fly(p->age, emitter->drag);
    p->position =
        triple_madd(speed, flight.coasted,
                    triple_scale(triple_mul(start, triple_splat(emitter->extent)), vf32_splat(0.5F)));
    drift(emitter, phases, start, p);

    vf32 at[3], along[3], square = {0};
#pragma GCC unroll 3
    for (int row = 0; row < 3; row++) {
        vf32 values[4];
        find_row(source, p->age, row, values);
        const struct triple axis = {values[0], values[1], values[2]};
        at[row] = triple_dot(axis, p->position) + values[3];
        along[row] = triple_dot(axis, speed) * flight.left;
        square += triple_dot(axis, axis);
    }
    p->scale = square * (1 / 3.0F) * vf32_rsqrt(square * (1 / 3.0F) + 1e-36F);
    const struct triple gravity = triple_scale(triple_splat(source->gravity), p->scale);
    p->position = triple_madd(gravity, flight.fallen, (struct triple){at[0], at[1], at[2]});
    p->velocity = triple_madd(gravity, flight.coasted, (struct triple){along[0], along[1], along[2]});
}

SIMD_INLINE vf32 size_at(const struct emitter *emitter, vf32 share)
{
    const vf32 place = share * (float)(emitter->size_count - 1);
    vf32 size = vf32_splat(emitter->sizes[0]);
    for (int i = 1; i < emitter->size_count; i++)
        size += vf32_clamp(place - (float)(i - 1), 0, 1) * (emitter->sizes[i] - emitter->sizes[i - 1]);
    return size;
}

/* A ramp as a sum of clamped slopes. Colours are premultiplied, so that `none` tints nothing. */
struct slopes {
    float starts[LIMIT_PARTICLE_STOPS], steepness[LIMIT_PARTICLE_STOPS];
    quad rises[LIMIT_PARTICLE_STOPS]; /* the first is the first colour */
};

static void find_slopes(const struct ramp *ramp, struct slopes *slopes)
{
    quad before = {0};
    for (int i = 0; i < ramp->count; i++) {
        const float *color = ramp->colors[i];
        const quad now = (quad){color[0], color[1], color[2], 1} * color[3];
        slopes->starts[i] = ramp->offsets[max_int(i - 1, 0)];
        slopes->steepness[i] = 1 / (ramp->offsets[i] - slopes->starts[i] + 1e-9F);
        slopes->rises[i] = now - before;
        before = now;
    }
}

SIMD_INLINE void paint(const struct sprite_source *source, const struct slopes *slopes, vf32 choice,
                       struct particles *p)
{
    const struct emitter *emitter = &source->emission->emitter;
    const struct ramp *palette = &emitter->palette;
    vf32 sum[4], tint[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        sum[k] = vf32_splat(slopes->rises[0][k]);
        tint[k] = vf32_splat(palette->colors[0][k]);
    }
    for (int i = 1; i < emitter->color.count; i++) {
        const vf32 part = vf32_clamp((p->share - slopes->starts[i]) * slopes->steepness[i], 0, 1);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            sum[k] += part * slopes->rises[i][k];
    }
    for (int i = 1; i < palette->count; i++)
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            tint[k] = vf32_select(choice * (float)palette->count >= (float)i,
                                  vf32_splat(palette->colors[i][k]), tint[k]);
    const float *material = source->instance->material->color;
    p->color = triple_mul((struct triple){sum[0] * tint[0], sum[1] * tint[1], sum[2] * tint[2]},
                          triple_scale(triple_splat(material), 1 / vf32_max(sum[3], vf32_splat(1e-6F))));
    p->alpha = sum[3] * tint[3] * material[3];
}

SIMD_INLINE void tumble(const struct emitter *emitter, struct particles *p)
{
    const struct triple dice = roll(p, FOR_TURN);
    const vf32 turns = p->age * (emitter->tumble / 360);
    const vf32 angle = dice.x + turns * (2 * dice.y - 1);
    p->cosine = turn_sine(angle + 0.25F);
    p->sine = turn_sine(angle);
    if (emitter->shape != SPRITE_SQUARE)
        return;
    const vf32 flip = dice.z + turns * (0.5F + 0.5F * roll(p, FOR_FLIP).x);
    const vf32 facing = turn_sine(flip + 0.25F), edge = turn_sine(flip);
    p->width *= vf32_abs(facing);
    p->normal = (struct triple){-p->sine * edge, p->cosine * edge, facing};
}

/* Turns the axis the way that each goes on the screen. */
SIMD_INLINE void streak(const struct frame *frame, float time, vf32 pixels, struct particles *p)
{
    const vf32 closing = frame->perspective ? p->velocity.z / p->position.z : (vf32){0};
    const vf32 x = (p->velocity.x - p->position.x * closing) * pixels + 1e-6F;
    const vf32 y = (p->velocity.y - p->position.y * closing) * pixels;
    const vf32 square = x * x + y * y + 1e-24F, inverse = vf32_rsqrt(square);
    p->cosine = x * inverse;
    p->sine = y * inverse;
    p->length += square * inverse * (time / 2);
}

/* `pixels` are those of a unit of view space. */
SIMD_INLINE void shape(const struct frame *frame, const struct sprite_source *source, vf32 pixels,
                       struct particles *p)
{
    const struct emitter *emitter = &source->emission->emitter;
    const struct image *image = source->instance->material->maps[MAP_COLOR].image;
    p->length = p->size * (emitter->shape == SPRITE_POINT ? vf32_splat(0.5F) : p->scale * pixels * 0.5F);
    p->width = image ? p->length * ((float)image->height / (float)image->width) : p->length;
    p->cosine = vf32_splat(1);
    p->sine = (vf32){0};
    p->normal = (struct triple){.z = vf32_splat(1)};
    if (emitter->tumble > 0)
        tumble(emitter, p);
    if (emitter->streak > 0)
        streak(frame, emitter->streak, pixels, p);

    const vf32 least = vf32_splat(least_halves[source_outline(source)]);
    const vf32 length = vf32_max(p->length, least), width = vf32_max(p->width, least);
    const float gone = GONE * (float)max_int(frame->view->width, frame->view->height);
    p->alpha *=
        p->length * p->width / (length * width) * vf32_clamp(2 - vf32_max(length, width) * (2 / gone), 0, 1);
    p->length = length;
    p->width = width;
}

static struct triple light_on(const struct frame *frame, const struct particles *p, bool flat)
{
    struct triple sum = triple_splat(frame->view->ambient);
    for (size_t i = 0; i < frame->view->light_count; i++) {
        const struct lamp *lamp = &frame->lamps[i];
        struct surface surface;
        surface.position = p->position;
        surface.normal = lighting_toward_lamp(lamp, &surface);
        surface.reach = lighting_cone(lamp, surface.normal);
        if (lamp->shadow)
            shadow_dim(lamp->shadow, &surface, 1);
        const vf32 share = flat ? FLAT_SHARE * (1 + vf32_abs(triple_dot(p->normal, surface.normal)))
                                : vf32_splat(ROUND_SHARE);
        sum = triple_madd(triple_splat(lamp->color), surface.reach * share, sum);
    }
    return sum;
}

SIMD_INLINE vi32 ten_bits(vf32 value)
{
    return vf32_round(vf32_clamp(value, 0, 1) * 1023);
}

/* The pixels whose centres lie within reach: the first, and one past the last. */
SIMD_INLINE void find_span(vf32 centre, vf32 reach, int size, vi32 span[2])
{
    span[0] = vf32_round(vf32_clamp(centre - reach, 0, (float)size));
    span[1] = vf32_round(vf32_clamp(centre + reach, 0, (float)size));
}

/* Writes the lanes that are `shown` and touch the view. Returns how many there are. */
SIMD_INLINE uint32_t store(const struct frame *frame, const struct sprite_source *source, struct particles *p,
                           vf32 pixels, vi32 shown, struct sprite *sprites)
{
    const struct emitter *emitter = &source->emission->emitter;
    const vf32 x = p->position.x * pixels + (float)frame->view->width / 2;
    const vf32 y = p->position.y * pixels + (float)frame->view->height / 2;
    const enum sprite_shape outline = source_outline(source);
    const vf32 width = p->width + (outline <= SPRITE_PUFF ? 0 : SPRITE_FRINGE);
    const vf32 length = outline == SPRITE_SQUARE ? p->length + SPRITE_FRINGE : p->length * width / p->width;
    const vf32 arms[2][2] = {{length * p->cosine, width * p->sine}, {length * p->sine, width * p->cosine}};
    vi32 spans[2][2];
#pragma GCC unroll 2
    for (int k = 0; k < 2; k++) {
        const vf32 reach = outline == SPRITE_SQUARE
                               ? vf32_abs(arms[k][0]) + vf32_abs(arms[k][1])
                               : vf32_sqrt(arms[k][0] * arms[k][0] + arms[k][1] * arms[k][1]);
        find_span(k ? y : x, reach, k ? frame->view->height : frame->view->width, spans[k]);
    }
    unsigned lanes = vi32_signs(shown & (spans[0][0] < spans[0][1]) & (spans[1][0] < spans[1][1]));
    if (!lanes)
        return 0;
    if (emitter->lit && source->instance->material->shading != SHADING_UNLIT)
        p->color = triple_mul(p->color, light_on(frame, p, emitter->shape == SPRITE_SQUARE));

    const vf32 depth = frame->perspective ? 1 / p->position.z : -p->position.z;
    const vi32 color = ten_bits(p->color.x) << 20 | ten_bits(p->color.y) << 10 | ten_bits(p->color.z);
    quad records[3][SIMD_LANES];
    vf32_store_quads(records[0], x, y, depth, vf32_min(p->alpha, vf32_splat(1)));
    vf32_store_quads(records[1], p->cosine, p->sine, p->length, p->width);
    vf32_store_quads(records[2], (vf32)vi32_pair16(spans[0][0], spans[1][0]),
                     (vf32)vi32_pair16(spans[0][1], spans[1][1]), (vf32)color, (vf32)p->dice);
    uint32_t count = 0;
    for (; lanes; lanes &= lanes - 1, count++)
#pragma GCC unroll 3
        for (size_t part = 0; part < 3; part++)
            memcpy((char *)&sprites[count] + part * sizeof(quad), &records[part][__builtin_ctz(lanes)],
                   sizeof(quad));
    return count;
}

static uint32_t emit(const struct frame *frame, const struct sprite_source *source, const struct lot *lot,
                     struct sprite *sprites)
{
    const struct emitter *emitter = &source->emission->emitter;
    const struct brood *brood = &lot->brood;
    const float life = (float)emitter->life, focal = (float)frame->focal;
    struct slopes slopes = {0};
    find_slopes(&emitter->color, &slopes);
    float phases[4];
    for (int i = 0; i < 4; i++) {
        const double turns = (source->emission->time * emitter->frequency + emitter->seed) * gust_rates[i];
        phases[i] = (float)(turns - floor(turns));
    }
    uint32_t count = 0;
    for (int32_t first = 0; first < (int32_t)brood->count; first += SIMD_LANES) {
        const vi32 steps = vi32_lane_numbers() + first;
        struct particles p;
        p.dice = scramble(scramble(brood->number - (vu32)steps) ^ emitter->seed);
        p.age = vf32_clamp((float)brood->age + vf32_from_int(steps) * (float)brood->interval, 0, life);
        const struct triple dice = roll(&p, FOR_LIFE);
        p.share = p.age / (life * (1 - emitter->vary * dice.x));
        p.size = size_at(emitter, p.share) * (1 - emitter->vary * dice.y);
        move(source, phases, &p);
        const vf32 pixels = frame->perspective ? focal / p.position.z : vf32_splat(focal);
        paint(source, &slopes, dice.z, &p);
        shape(frame, source, pixels, &p);
        const vi32 shown = (steps < (int32_t)brood->count) & (p.share <= 1) & (p.alpha > LEAST_ALPHA) &
                           (p.position.z >= source->near) & (p.position.z <= source->far) &
                           (vf32_abs(p.cosine) + vf32_abs(p.sine) < 2);
        count += store(frame, source, &p, pixels, shown, &sprites[count]);
    }
    return count;
}

static float cover(const struct sprite_source *source, const struct sprite *sprite, float x, float y)
{
    const struct spot at = sprite_spot(sprite, vf32_splat(x - sprite->x), vf32_splat(y - sprite->y));
    return sprite_cover(sprite, source_outline(source), at)[0];
}

const struct sprite_kernels SIMD_NAME(sprite_kernels) = {emit, cover};
