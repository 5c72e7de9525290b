/* selection.h: selects the live context, which is what a model would be sent, by reading a session
 * backwards and no further than it must. Where there is damage, it errs on the side of keeping. */
#pragma once

#include "store/stored.h"

/* Starts as { 0 }. */
struct selection {
    struct span *lines; /* lent, the last first; some are still to be checked */
    size_t count;
    struct state state;

    size_t dropping; /* messages that a rewind has taken back, and that are yet to be met */
    size_t room;     /* once bounded, how many more messages are live */
    bool bounded;
    bool known[RECORD_TYPE_COUNT]; /* the state of that type has been met */
};

/* Offers the line before the one offered last. False once no earlier line can matter. */
bool selection_offer(struct selection *c, struct span line, struct damage *damage);
/* Offers the lines of a whole file. */
void selection_read(struct selection *c, struct span text, struct damage *damage);
/* Writes the records in the order of the file, then the state records. */
int selection_write(const struct selection *c, struct sink *out, struct damage *damage,
                    struct error *err);
void selection_free(struct selection *c);

#define auto_selection __attribute__((cleanup(selection_free)))
