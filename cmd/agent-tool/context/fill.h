/* fill.h: puts what the user typed after /NAME into a template or a skill, by the rules of the
 * agent that it was written for. A template is as templates.h has it. */
#pragma once

#include "context/context.h"

/* Starts as { 0 }. */
struct filled {
    struct buf text;
    struct buf mentions; /* where @FILE counts: all but what commands printed */
    bool placed;         /* the body had a place for the arguments */
};

/* Appends the whole message: fill_delegate(), the body, and the arguments if it has no place for
 * them. */
int fill_template(const struct context *c, jv template, struct span arguments, struct filled *out,
                  struct error *err);
/* Appends the body of another agent's template, with what its !`commands` print, confined. Fails if
 * one of them fails or is not allowed. */
int fill_body(const struct context *c, jv template, struct span arguments, struct filled *out,
              struct error *err);
/* Appends the words that hand what follows to a subagent, if the template is for one. */
void fill_delegate(const struct context *c, jv template, struct buf *out);
void filled_free(struct filled *f);

#define auto_filled __attribute__((cleanup(filled_free)))
