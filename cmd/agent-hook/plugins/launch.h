/* launch.h: starts a plugin's file in the tightest confinement. */
#pragma once

#include "plugins/plugin.h"

/* Sets p->confine and p->link, with stderr a pipe. */
int launch_plugin(struct plugin *p, struct error *err);
/* Ends the process and all that it started. Does nothing if there is none. */
void launch_stop(struct plugin *p);
