/* roster.h: what the live sessions are doing, as the records of agent ps. */
#pragma once

#include "json/json.h"

/* An array of them, by name, which the caller owns; with an id, of that session alone. All are
 * asked at once, and one that has not answered within two seconds is "unresponsive". */
jv roster_take(const char *id);
/* One of those in a folder, a busy one if there is any; else invalid. The caller owns it. */
jv roster_within(const char *folder);
bool roster_is(jv session, const char *state);
/* Answers the question that a record of the roster shows, and no later one. */
int roster_answer(jv session, bool allow, bool always, struct error *err);
/* Appends a heading, and a line for each. Lines are cut at width, unless that is 0. */
void roster_table(struct buf *out, jv sessions, size_t width);
/* Appends the name of each, or its id if the name would need quoting, one a line. */
void roster_offer(struct buf *words);
