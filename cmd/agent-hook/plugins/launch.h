/* launch.h: finds the plugin files that the settings name, and starts one in the tightest
 * confinement. */
#pragma once

#include "plugins/plugin.h"

/* An array of { path, stamp, grants }, which the caller owns. A stamp changes when its file does.
 * What cannot be found is left out, and appended to the array *faults as a message. */
jv find_plugins(const struct setup *setup, jv *faults);

/* Sets p->confine and p->link, with stderr a pipe. */
int launch_plugin(struct plugin *p, struct error *err);
/* Ends the process and all that it started. Does nothing if there is none. */
void launch_stop(struct plugin *p);
