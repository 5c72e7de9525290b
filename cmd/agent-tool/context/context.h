/* context.h: what the model is told besides the conversation: the system prompt, the project's
 * instructions and skills; and what a user's message may call up. The same files always give the
 * same bytes, so that a provider's cache is hit. */
#pragma once

#include "confine/confine.h"
#include "output/mask.h"

/* Starts as { 0 }. */
struct context {
    const struct setup *setup;   /* borrowed */
    struct confine *confine;     /* borrowed */
    struct buf prompt;           /* system records */
    jv skills, templates;        /* objects, by name: see skills.h and templates.h */
    jv warnings;                 /* a list of texts */
    jv instructions, path_rules; /* see instructions.h */
    jv taken, skipped; /* of other agents' files: their paths by kind, and a list of texts */

    /* Borrowed, and set by whoever calls context_expand(). */
    const struct masks *masks;
    struct buf *seen; /* gets a seen record for each file that is attached whole */
};

/* Replaces what *c held. A faulty file is a warning, unless it was to be the prompt. */
int context_load(struct context *c, const struct setup *setup, struct confine *confine,
                 struct error *err);
/* Appends the command records, and a notice for each warning. */
void context_announce(const struct context *c, struct buf *out);
/* Appends the notice of what was taken from other agents, if anything was. */
void context_greet(const struct context *c, struct buf *out);
/* Appends notices that name what was taken from other agents' files, and all that was not. */
void context_report(struct context *c, struct buf *out);
/* Appends the expanded record for what a user typed. A remote one attaches only from the workspace.
 */
void context_expand(const struct context *c, struct span text, bool remote, struct buf *out);
void context_free(struct context *c);

#define auto_context __attribute__((cleanup(context_free)))
