/* history.h: what the user has sent, in this session and earlier ones. */
#pragma once

#include "base/limits.h"
#include "edit/editor.h"
#include "json/json.h"

enum { HISTORY_ENTRIES = 100 };

/* A longer entry is recalled only until the program ends. */
#define HISTORY_LONGEST (64 * KIB)

/* Starts as { 0 }. The file is read when it is first needed. */
struct history {
    jv entries;  /* strings, the oldest first */
    size_t back; /* how many entries back the editor is; 0 for the draft */
    char *draft;
    bool unsaved; /* the last try to save failed */
};

/* Lent. */
jv history_entries(struct history *h);
/* Adds text unless it is the last entry already, and saves it if asked. Sessions that run side by
 * side lose none of each other's entries. */
int history_add(struct history *h, struct span text, bool save, struct error *err);
/* Puts the entry before (-1) or after (1) in the editor. After the newest comes the draft. */
void history_step(struct history *h, int step, struct editor *e);
/* Whether text is just the entry that history_step() last gave. */
bool history_is_recalled(const struct history *h, struct span text);
void history_free(struct history *h);
