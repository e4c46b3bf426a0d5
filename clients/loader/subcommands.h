/* Each gets its own name and the words after it, and returns only if it succeeded. */
#pragma once

/* Writes the commands that a `model` command stands for to standard output, in the binary encoding. */
void model_main(int count, char **words);

/*
 * `image FILE [KEY=VALUE]... VIEW` does the same, with placement keys only. VIEW is eight numbers in one
 * word: the layer's width and height, or 0 and 0, and the transform's matrix.
 */
void image_main(int count, char **words);

/* `asset NAME [w= h=] FILE` does the same. */
void asset_main(int count, char **words);

/* `terrain NAME FILE` does the same. */
void terrain_main(int count, char **words);
