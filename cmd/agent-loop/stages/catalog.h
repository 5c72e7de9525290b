/* catalog.h: what the stages and the loop offer, joined in one order, so that the prompt is the
 * same bytes however their answers raced. */
#pragma once

#include "stages/stages.h"

/* Where a call goes, if not to a stage. */
enum { ROUTE_NONE = -1, ROUTE_LOOP = STAGE_COUNT };

struct catalog {
    struct core *core;
    struct stages *stages;
    const char *own_tools[3]; /* the loop's tool records, which may span lines; ends with NULL */
    const char *late_tool;    /* one more, which no list of tools leaves out; or NULL */
    struct buf briefing;      /* from a subagent's parent */

    struct held_list tools; /* those in force, without parameters; peer is the route */
    struct buf prompt;      /* the system and tool records for the stream stage */
    unsigned version;       /* of the prompt */
    bool built;             /* the stages have all been ready once */
};

struct route {
    int to;
    struct span tool; /* its raw record, lent */
};

/* Once no stage is starting: builds the prompt and tells the clients, if anything has changed. */
void catalog_update(struct catalog *c);
/* Borrows tool, which may be NULL. */
void catalog_offer_late(struct catalog *c, const char *tool);
/* The events catalog and tools. */
void catalog_emit(struct buf *out, const struct catalog *c);
void catalog_emit_tools(struct buf *out, const struct catalog *c);

/* Names have no quotes. */
struct route catalog_route(const struct catalog *c, struct span tool);
bool catalog_may_change_files(const struct catalog *c, struct span tool);
/* The stage that serves a command, or -1. expands may be NULL. */
int catalog_command(const struct catalog *c, struct span name, bool *expands);
/* Fails if --tools names a tool that nobody offers. */
enum progress catalog_check_chosen(const struct catalog *c);
/* Appends the tools' names, with commas. */
void catalog_tool_names(struct buf *out, const struct catalog *c);
void catalog_free(struct catalog *c);
