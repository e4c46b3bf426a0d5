#pragma once

#include "protocol/command.h"

/* The keys that a preset stands for. The plain one has them all, and the others what differs from it. */
struct rasterd_particles particle_preset(enum rasterd_preset preset);
/* The preset of that name, or else the plain one. */
enum rasterd_preset particle_preset_named(const char *name);
