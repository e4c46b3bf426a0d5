/* What terrain editors save beside images: binary PGM, and square grids of bare samples. */
#pragma once

#include "clients/loader/picture.h"
#include "clients/loader/source.h"

/* Gives a deep picture, or one without pixels if the file is neither. The chooser may refuse its size. */
struct picture height_file_decode(struct source *source, struct chooser chooser);
