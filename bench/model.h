/* A model file of one mesh, as rasterctl would upload it. Any failure ends the program with a message. */
#pragma once

#include "renderer.h"

/* The material is PBR. The caller finishes the shape, and unrefs the maps of colour and metal-roughness. */
void model_load(const char *rasterctl, const char *path, struct budget *budget, struct shape *shape,
                struct material *material);
