/* tools.h: the tools that the supervisor serves itself. */
#pragma once

#include "machine/held.h"

struct machine;
struct call;

struct own_tool {
    const char *name;
    bool overlaps;      /* its calls may run together */
    bool parents_only;  /* a child is not offered it */
    const char *record; /* its tool record, which may span lines */
    /* Ends with call_finish(), now or later. input is raw. */
    void (*run)(struct machine *m, struct call *call, struct span input);
};

extern const struct own_tool tool_todo, tool_spawn;

/* Adds their tool records, and the supervisor's parts of the system prompt. */
void tools_offer(const struct machine *m, struct held_list *offers);
bool tools_overlap(struct span name);
void tools_run(struct machine *m, struct call *call, struct span record);
/* A whole number among a call's input, which small models put in quotes; or 0. */
int64_t tools_count(jv input, const char *key);
