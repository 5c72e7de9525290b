/* find.h: the plugin files that the settings name. */
#pragma once

#include "context.h"

/* An array of { path, stamp, grants }, which the caller owns. A stamp changes when its file does.
 * What cannot be found is left out, and appended to the array *faults as a message. */
jv find_plugins(const struct setup *setup, jv *faults);
