/* widening.h: the kinds of thing that a tool may ask for, and grants of them in the form that
 * confine_with() takes. */
#pragma once

#include "json/json.h"

struct widening {
    const char *name;    /* in questions and stored grants */
    const char *setting; /* and bash's parameter */
    const char *flag, *verb;
};

enum { WIDEN_WRITE, WIDEN_HOST, WIDEN_SSH, WIDENINGS };

extern const struct widening widenings[WIDENINGS];

/* NULL if there is none. */
const struct widening *widening_named(const char *name);
/* Adds nothing if a tool has put a link where the folder was when it was granted. */
void widening_add(jv *grants, const struct widening *w, const char *value);
/* What a list from grant_list() allows; invalid if nothing. The caller owns it. */
jv widening_of(jv stored);
