#pragma once

#include <stdbool.h>

/* Whether February has 29 days in that year of the Gregorian calendar. */
bool is_leap(int year);
