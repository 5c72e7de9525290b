/* sent.h: what the user has sent, in this session and earlier ones: the editor's history. */
#pragma once

#include "base/limits.h"
#include "edit/editor.h"
#include "json/json.h"

enum { HISTORY_ENTRIES = 100 };

/* A longer entry is recalled only until the program ends. */
#define HISTORY_LONGEST (64 * KIB)

/* Starts as { 0 }. The file is read when it is first needed. */
struct sent {
    jv entries;  /* strings, the oldest first */
    size_t back; /* how many entries back the editor is; 0 for the draft */
    char *draft;
    bool unsaved; /* the last try to save failed */
};

/* Lent. */
jv sent_entries(struct sent *s);
/* Adds text unless it is the last entry already, and saves it if asked. Sessions that run side by
 * side lose none of each other's entries. */
int sent_add(struct sent *s, struct span text, bool save, struct error *err);
/* Puts the entry before (-1) or after (1) in the editor. After the newest comes the draft. */
void sent_step(struct sent *s, int step, struct editor *e);
/* Whether text is just the entry that sent_step() last gave. */
bool sent_is_recalled(const struct sent *s, struct span text);
void sent_free(struct sent *s);
