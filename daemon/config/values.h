/* The forms that settings take. The readers move `*text` past what they read and the spaces after it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/refusal.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

bool value_read_word(const char **text, const char *word);
bool value_read_number(const char **text, int low, int high, int *number);
/* WxH, each from 1 to OUTPUT_MAX_SIDE. */
bool value_read_size(const char **text, int *width, int *height);
/* Hertz with an optional fraction and unit, in thousandths. */
bool value_read_rate(const char **text, int *mhz);
/* A number with an optional fraction, and ms, s, m or h. Without a unit it is seconds. At most a year. */
bool value_read_duration(const char **text, int64_t *ns);

/* The index of `value` among the words, which end with NULL, or a refusal that lists them. */
int value_choose(const char *value, const char *const *words, struct refusal *refusal);
/* 1, 0 or a refusal. */
int value_switch(const char *value, struct refusal *refusal);
int value_copy(char *to, size_t size, const char *value, struct refusal *refusal);

/* Says `takes EXPECTED, not "VALUE"`, and suggests the nearest of `words`, which may be NULL. */
int value_refuse(struct refusal *refusal, const char *expected, const char *value, const char *const *words);
