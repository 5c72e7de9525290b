/* catalog.h: what the stages offer, joined in one order, so that the prompt is the same bytes
 * however their answers raced. */
#pragma once

#include "stages/stage.h"

struct machine;

/* Where a call goes, if not to a stage. */
enum { ROUTE_NONE = -1, ROUTE_OURS = STAGE_COUNT };

struct catalog {
    bool stale;
    struct held_list tools; /* those in force, without parameters; peer is a stage or ROUTE_OURS */
    struct buf briefing;    /* a raw string from the parent */
    struct buf prompt;      /* the system and tool records for the stream stage */
};

void catalog_brief(struct machine *m, struct span briefing);
/* Takes a stage's system, tool and command records. */
bool catalog_take(struct machine *m, int stage, struct record r);
/* Once no stage is starting: builds the prompt and tells the clients, if anything has changed. */
void catalog_settle(struct machine *m);
void catalog_emit(struct buf *out, const struct machine *m);
/* Answers a list_tools command. */
void catalog_list(struct machine *m, unsigned client, struct record r);

/* Who serves the tool of that name, which has no quotes. */
int catalog_route(const struct machine *m, struct span name, bool *read_only);
/* The stage that serves a command, or -1. expands may be NULL. */
int catalog_command(const struct machine *m, struct span name, bool *expands);
/* Fails the job, and returns false, if --tools names a tool that nobody offers. */
bool catalog_check_chosen(struct machine *m);
/* Appends the tools' names, with commas. */
void catalog_tool_names(struct buf *out, const struct machine *m);
void catalog_free(struct catalog *c);
