/* What a clock says. Any thread may ask. Times of day are nanoseconds since 1970. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "base/util.h"
#include "protocol/refusal.h"

/* Enough for any format that passes the check. */
#define CLOCK_TEXT_SIZE 8192

/* Both give 0, or -EINVAL with the refusal filled in. */
int clock_check_format(const char *format, struct refusal *refusal);
int clock_check_zone(const char *zone, struct refusal *refusal);

/*
 * For a checked format and zone; NULL is the system's zone, as it is now. Returns when the text next changes,
 * or a time more than a day on if it doesn't by then.
 */
int64_t clock_text(const char *format, const char *zone, int64_t wall, char text[CLOCK_TEXT_SIZE]);

/* The file that holds the system's zone, or NULL if $TZ gives it in another way. */
const char *clock_zone_file(void);

/* Whether two readings of the time of day's lead over the timeline differ only by when they were taken. */
static inline bool clock_same_lead(int64_t a, int64_t b)
{
    return llabs(a - b) < 5 * NS_PER_MS;
}
