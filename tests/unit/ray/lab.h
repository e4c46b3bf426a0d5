/* A few surfaces and lights, and a light meter that reads the photons on them. */
#pragma once

#include "../mesh/staging.h"
#include "base/util.h"
#include "ray/photons.h"

#define LAB_PROPS 24

enum form { FORM_SPHERE, FORM_CUBE, FORM_SQUARE, FORM_COUNT }; /* from -1 to 1; the square faces +z */

/* Where the meter is: on the first surface that a ray in world space meets. */
struct meter {
    struct vector from, toward;
    struct vector indirect, shown; /* means of photons_gather, and of site_shade with it and no shadows */
};

struct lab {
    struct view view;
    struct light lights[2];
    struct instance instances[LAB_PROPS];
    struct material materials[LAB_PROPS];
    enum form forms[LAB_PROPS];
    int passes, pixels, threads;
    size_t peak; /* of the photons' memory */

    /* Called around the photons' part of the work, if given. */
    void (*arm)(bool armed);
};

/* It looks down -z from z = 4, without any light. */
void lab_init(struct lab *lab);
/* Gives its material, which is two-sided, grey and without highlights. */
struct material *lab_add(struct lab *lab, enum form form, struct vector centre, struct vector half,
                         float albedo);
struct light *lab_light(struct lab *lab, enum light_type type, struct vector from);

/* 0 or an error of the photons. Checks that no memory is left. */
int lab_measure(struct lab *lab, struct meter *meters, int count);
