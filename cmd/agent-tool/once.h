/* once.h: one confined call, for a shell. */
#pragma once

#include "json/json.h"

/* words is the tool's name, then KEY=VALUE pairs, then NULL. Borrows flags. Returns the tool's exit
 * status, or -1. */
int once_run(char *const words[], jv flags, struct error *err);
