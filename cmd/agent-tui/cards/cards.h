/* cards.h: the transcript's items as the entries that the views show. All text in here is safe for
 * a terminal. */
#pragma once

#include "markdown/markdown.h"
#include "text/text.h"
#include "transcript/transcript.h"

enum card_kind {
    CARD_USER,       /* text; name if it is not from the user */
    CARD_REPLY,      /* text */
    CARD_THINKING,   /* text */
    CARD_TOOL,       /* name, title, text, diff; and children, for a subagent */
    CARD_SURVEY,     /* children: a run of calls that only read and search */
    CARD_PLAN,       /* text */
    CARD_TODOS,      /* title, and text, which is styled: the list as it was left */
    CARD_TODO_STEP,  /* the same, with only the tasks that have just changed */
    CARD_COMPACTION, /* title, text */
    CARD_DIFF,       /* diff */
    CARD_NOTE,       /* text, which is styled */
    CARD_PLANNING,   /* text, as for all that follow */
    CARD_NOTICE,
    CARD_WARNING,
    CARD_ERROR,
    CARD_RETRY,
    CARD_TURN_END,
    CARD_KINDS,
};

struct card;

/* Starts as { 0 }. Owns its cards. */
struct cards {
    struct card **all;
    size_t count;
    size_t open;          /* all before this one are done */
    bool has_steps;       /* its view cannot update a todo list, and is told of each change */
    bool streamed;        /* the reply under way has come as deltas */
    struct card *growing; /* the reply or thought that the next delta may add to */
    int64_t retry_at;     /* when the model is asked again, if that is still to come */
};

/* A card as rows. render.h fills it in. */
struct drawn {
    struct rows settled; /* final; a view may take them away */
    struct rows open;
    struct markdown markdown;
    struct buf lines; /* the width of each line that the inline view has written, as an int */
    int widest_rule;  /* among them, as below the head of a table */
    unsigned look;
    bool complete;
};

struct card {
    enum card_kind kind;
    bool done;       /* it will not change again */
    bool failed;     /* a call */
    bool unfinished; /* a copy of a call that was still running */
    bool withdrawn;  /* by a retry */
    bool local;      /* the user asked this program for it, so it need not wait its turn */
    bool surveys;    /* a call that is part of a survey */
    bool private;    /* a !command that the model is not told of */
    bool expanded;
    bool returned; /* text is a carriage return away from the start of its line */
    char *id, *name;
    struct buf title, text, diff, briefing;
    int64_t began;       /* when a call started to run, or 0 */
    int64_t duration_ms; /* -1 if it is unknown */
    int64_t exit_code;
    struct plain plain;
    struct cards children;

    struct drawn drawn;
    size_t printed; /* for a view that writes each thing once: how far it has come */
    bool announced, gone;
};

/* Adds the card that item calls for, or changes the one that it is about. */
void cards_show(struct cards *all, const struct item *item, int64_t now);
/* Appends a card that is not done. The result is lent. */
struct card *cards_open(struct cards *list, enum card_kind kind);
/* Appends one that is done, with foreign text. */
struct card *cards_add(struct cards *list, enum card_kind kind, struct span text);
/* Appends a copy of a card as it is now, which is done. */
struct card *cards_copy(struct cards *list, const struct card *card);
/* The run is over: whatever it left open will stay as it is. */
void cards_close(struct cards *list);
/* The first call that has no result yet, or NULL. */
const struct card *cards_running(struct cards *list);
/* Moves list->open past what is done. */
void cards_advance(struct cards *list);
/* Frees the first count, which must be done. The rest move down. */
void cards_drop(struct cards *list, size_t count);
void cards_free(struct cards *list);

/* Its state, as one styled character. */
const char *card_sign(const struct card *card);
/* Adds a command's output, of which only the end is kept if it grows very long. */
void card_output(struct card *card, struct span bytes);

static inline bool card_is_subagent(const struct card *card) {
    return card->kind == CARD_TOOL && strcmp(card->name, "spawn_agent") == 0;
}
