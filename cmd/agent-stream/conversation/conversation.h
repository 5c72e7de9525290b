/* conversation.h: the prompt, the tools and the messages, as the records that they came in. */
#pragma once

#include "transcript/context.h"

/* Its spans are raw values, lent until the message is taken away. */
struct message {
    enum record_type type;
    struct span json;
    struct span content; /* a string, or an assistant's blocks */
    struct span images, id, is_error;
    bool void_reply; /* failed or empty: the model never sees it */
    bool cancelled;
};

/* System or tool records. A later one replaces one of the same name. */
struct named_list {
    char **records;
    size_t count;
};

/* Starts as { 0 }. */
struct conversation {
    struct named_list prompt, tools;
    struct context context;
    struct buf summary; /* a user record that brings in the context's summary, if it has one */
};

/* Copies a record that belongs to the conversation, and ignores any other. */
int conversation_add(struct conversation *h, struct record r, struct error *err);
void conversation_say(struct conversation *h, struct span text);
/* Copies the summary, the stand-ins and the first count messages after them. */
void conversation_copy(struct conversation *to, const struct conversation *from, size_t count);

/* The messages that the model sees, which start with the summary and the stand-ins. */
size_t conversation_length(const struct conversation *h);
struct message conversation_at(const struct conversation *h, size_t index);
/* Whether the last of them is not the model's own. */
bool conversation_awaits_reply(const struct conversation *h);
/* Appends the system prompt as a raw string, or nothing if it is blank. */
void conversation_prompt(const struct conversation *h, struct buf *out);
/* Appends the messages as one text of at most about that many tokens, for a model to summarise.
 * Tool output is shortened first, then what was said; if that is not enough, the middle goes. */
void conversation_as_text(struct buf *out, const struct conversation *h, int64_t tokens);

void conversation_forget(struct conversation *h); /* only the messages */
void conversation_free(struct conversation *h);   /* all; it can be used again */

#define auto_conversation __attribute__((cleanup(conversation_free)))
