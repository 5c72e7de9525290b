/* condition.h: the jq filter in a hook's or a rule's "when". */
#pragma once

#include "json/json.h"

/* Starts as { .text = text }, which it borrows. With NULL for a text it always holds. */
struct condition {
    const char *text;
    struct filter *compiled; /* when first needed */
};

int condition_compile(struct condition *c, struct error *err);
/* 1, 0 or -1. The message of a filter that failed may quote the payload. */
int condition_holds(struct condition *c, struct span payload, struct error *err);
void condition_free(struct condition *c);
