/* clock.h: time, for deadlines and for stamps. */
#pragma once

#include <stdint.h>

#define CLOCK_NEVER INT64_MAX

/* Milliseconds on a clock that never goes back. */
int64_t clock_ms(void);
/* Milliseconds since 1970. */
int64_t clock_wall_ms(void);
/* The timeout that makes poll() return at deadline, a clock_ms() value or CLOCK_NEVER. */
int clock_timeout(int64_t deadline);

struct stamp {
    char text[32];
};

/* ISO 8601 in UTC, such as 2027-01-03T09:30:00.250Z. */
struct stamp clock_stamp(int64_t wall_ms);
