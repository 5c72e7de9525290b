/* history.h: the conversation, as the records that it came in. */
#pragma once

#include "record/record.h"

enum role { ROLE_USER, ROLE_ASSISTANT, ROLE_RESULT };

/* Its spans are raw values within json, found once. */
struct message {
    enum role role;
    struct span json;    /* owned, unless borrowed */
    struct span content; /* a string, or an assistant's blocks */
    struct span images, id, is_error;
    bool void_reply; /* failed or empty: the model never sees it */
    bool cancelled, borrowed;
};

/* A system or tool record, which a later one of the same name replaces. */
struct named {
    char *name; /* or NULL */
    char *json;
};

struct named_list {
    struct named *items;
    size_t count;
};

/* Starts as { 0 }. */
struct history {
    struct named_list prompt, tools;
    struct message *messages;
    size_t count;
    bool summarised; /* messages[0] is a summary, as a user message */
    unsigned epoch;  /* changes whenever messages are taken away */
};

/* Copies a record that belongs to the conversation, and ignores any other. */
int history_add(struct history *h, struct record r, struct error *err);
void history_say(struct history *h, struct span text);
/* Gives to a summary and the first count messages after it. from must not change meanwhile. */
void history_borrow(struct history *to, const struct history *from, size_t count);
/* Whether the last message that the model would see is not its own. */
bool history_awaits_reply(const struct history *h);
/* Appends the system prompt as a raw string, or nothing if it is blank. */
void history_prompt(const struct history *h, struct buf *out);
void history_forget(struct history *h); /* only the messages */
void history_free(struct history *h);   /* all; it can be used again */

#define auto_history __attribute__((cleanup(history_free)))
