#include "record/lifecycle.h"

#define NAME(id, name, ...) #name,

const char *const event_names[EVENT_COUNT + 1] = { LIFECYCLE_EVENTS(NAME) };
