/* guard.h: what a model may type. Hooks and rules judge the text of one call, so what a shell runs
 * must be that text: not spelled in keys, edited, recalled, or put together from several calls. */
#pragma once

#include "service/terminal.h"

struct typing {
    struct span text;
    int characters;    /* among the keys */
    struct span bytes; /* all that is to be sent */
};

/* As terminal_type(), or ERR_INPUT with nothing typed. */
int guard_type(struct terminal *t, const struct typing *typing, struct error *err);
