/* context.h: picks the live context, which is what a model would be sent, by reading a session
 * backwards and no further than it must. Where there is damage, it errs on the side of keeping. */
#pragma once

#include "store/sink.h"
#include "store/stored.h"

/* Starts as { 0 }. */
struct context {
    struct span *lines; /* lent, the last first; some are still to be checked */
    size_t count;
    struct state state;

    size_t dropping; /* messages that a rewind has taken back, and that are yet to be met */
    size_t room;     /* once bounded, how many more messages are live */
    bool bounded, has_name, has_todos;
};

/* Offers the line before the one offered last. False once no earlier line can matter. */
bool context_offer(struct context *c, struct span line, struct damage *damage);
/* Offers the lines of a whole file. */
void context_select(struct context *c, struct span text, struct damage *damage);
/* Writes the records in the order of the file, then the latest name and todos. */
int context_write(const struct context *c, struct sink *out, struct damage *damage,
                  struct error *err);
void context_free(struct context *c);

#define auto_context __attribute__((cleanup(context_free)))
