/* privilege.h: what is left of root. */
#pragma once

#include "base/error.h"

/* Sets no_new_privs, and keeps only the capabilities that let root write another user's checkout.
 * With the first, exec cannot bring the others back. */
int privilege_drop(struct error *err);
