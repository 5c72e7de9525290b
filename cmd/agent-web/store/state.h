/* state.h: state.json, which says what the page shows and what it may answer. */
#pragma once

#include "store/store.h"

#define STATE_WAITING "waiting_for_user"

/* The caller owns the states that these two give. */
jv state_initial(const struct store *s);
int state_load(const struct store *s, jv *out, struct error *err);
/* Stamps and writes it, and logs an event of that type unless it is NULL. */
int state_save(const struct store *s, jv *state, const char *event_type, struct error *err);

void state_set(jv *state, const char *key, const char *text); /* NULL gives null */
/* Adds one to a counter, by which the page knows that a thing was published anew. */
void state_advance(jv *state, const char *key);
/* The title and context of a new state. */
void state_reset_heading(const struct store *s, jv *state);
void state_show(jv *state, const char *panel);
/* A {label, value} item for the context. The caller owns it. */
jv state_item(struct span label, struct span value);

/* Events.jsonl, the record of all that happened in a session. It is only ever added to. */

/* Now, to the second and with the local offset. The caller owns this result and the next. */
jv log_time(void);
/* {type, ts}, for more members to be set in. */
jv log_event(const char *type);
/* Borrows event. */
int log_append(const struct store *s, jv event, struct error *err);
/* Adds whole lines to the log or the inbox, by its name. */
int log_append_lines(const struct store *s, const char *name, struct span lines, struct error *err);
/* Whether an event of that type says that an input is spent. */
bool log_type_spends(struct span type);
/* Whether only we may write events of that type. */
bool log_type_reserved(const char *type);
