/* item.h: the entries of a transcript. All text in here is safe to show. */
#pragma once

#include "markdown/markdown.h"
#include "record/record.h"
#include "text/plain.h"

enum item_kind {
    ITEM_USER,       /* text; name if it is not from the user */
    ITEM_REPLY,      /* text */
    ITEM_THINKING,   /* text */
    ITEM_TOOL,       /* name, title, text, diff; and children, for a subagent */
    ITEM_PLAN,       /* text */
    ITEM_TODOS,      /* title, and text, which is styled */
    ITEM_COMPACTION, /* title, text */
    ITEM_DIFF,       /* diff */
    ITEM_NOTE,       /* text, which is styled */
    ITEM_PLANNING,   /* text, as for all that follow */
    ITEM_NOTICE,
    ITEM_WARNING,
    ITEM_ERROR,
    ITEM_RETRY,
    ITEM_TURN_END,
    ITEM_KINDS,
};

struct item;

/* Starts as { 0 }. Owns its items. */
struct items {
    struct item **all;
    size_t count;
    size_t open;          /* all before this one are done */
    bool streamed;        /* the reply under way has come as deltas */
    struct item *growing; /* the reply or thought that the next delta may add to */
};

/* An item as rows. It belongs to card.h, and lives here so that it goes with its item. */
struct card {
    struct rows settled; /* final; a view may take them away */
    struct rows open;
    struct markdown markdown;
    unsigned look;
    bool complete;
};

struct item {
    enum item_kind kind;
    bool done;       /* it will not change again */
    bool failed;     /* a call */
    bool unfinished; /* a copy of a call that was still running */
    bool withdrawn;  /* by a retry */
    bool local;      /* the user asked this program for it, so it need not wait its turn */
    bool expanded;
    bool returned; /* text is a carriage return away from the start of its line */
    char *id, *name;
    struct buf title, text, diff, briefing;
    int64_t began;       /* when a call started to run, or 0 */
    int64_t duration_ms; /* -1 if it is unknown */
    int64_t exit_code;
    struct plain plain;
    struct items children;

    struct card card;
    size_t printed; /* for a view that writes each thing once: how far it has come */
    bool announced, gone;
};

/* Appends an item that is not done. The result is lent. */
struct item *items_open(struct items *list, enum item_kind kind);
/* Appends one that is done, with foreign text. */
struct item *items_add(struct items *list, enum item_kind kind, struct span text);
/* Appends a copy of an item as it is now, which is done. */
struct item *items_copy(struct items *list, const struct item *item);
/* The run is over: whatever it left open will stay as it is. */
void items_close(struct items *list);
/* Moves list->open past what is done. */
void items_advance(struct items *list);
/* Frees the first count, which must be done. The rest move down. */
void items_drop(struct items *list, size_t count);
void items_free(struct items *list);

/* Adds a command's output, of which only the end is kept if it grows very long. */
void item_output(struct item *item, struct span bytes);

static inline bool item_is_subagent(const struct item *item) {
    return item->kind == ITEM_TOOL && strcmp(item->name, "spawn_agent") == 0;
}
