/* Landscapes of Perlin noise. They are made with whole numbers alone, so every machine gets the same. */
#pragma once

#include <stdint.h>

#include "base/pool.h"

struct terrain_noise {
    uint32_t seed;
    int resolution, octaves;
    double frequency, roughness, ridges;
};

/* Fills a square of `resolution` samples a side, from 0 up to 65535. 0 or the error of work_yield. */
int terrain_noise_fill(const struct terrain_noise *noise, uint16_t *samples, struct work *work);
