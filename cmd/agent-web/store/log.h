/* log.h: events.jsonl, the record of all that happened in a session. It is only ever added to. */
#pragma once

#include "store/store.h"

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
