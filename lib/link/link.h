/* link.h: a child or a socket that speaks records, for a poll loop. Each time round:
 *
 *     emit_record(&l->out.data, ...);            append whatever is to be sent
 *     link_watch(l, fds);                        sends what it can, and fills LINK_FDS entries
 *     poll(...);
 *     link_serve(l, fds, err);                   reads once
 *     while (link_next(l, &r, err) > 0) ...;     then, if l->in.ended, the other side has left
 */
#pragma once

#include <poll.h>

#include "io/lines.h"
#include "io/outbox.h"
#include "proc/proc.h"
#include "record/record.h"

enum { LINK_FDS = 3 };

/* Owns its descriptors and its child. */
struct link {
    struct lines in;
    struct outbox out;
    struct proc *proc; /* or NULL */
    bool trusted;      /* one of our own programs writes the lines, so they are not checked */
    bool paused;       /* set it to stop reading for now */
    bool deaf;         /* the other side reads no more: what is sent is dropped */
    int fault;         /* if that is because a write failed, and nobody left: its errno */
    bool finishing, widened;
    struct buf scratch;
};

/* Starts a child with pipes for stdin and stdout; the rest of spec is used as it is. */
struct link *link_spawn(struct proc_spec spec, struct error *err);
/* Takes both descriptors, which may be the same socket. A blocking out stalls the loop. */
struct link *link_adopt(int in, int out);

void link_watch(struct link *l, struct pollfd fds[LINK_FDS]);
/* If reading fails, the input has ended too. So it has once a child is dead and its pipe is
 * empty, whoever else may hold that. */
int link_serve(struct link *l, const struct pollfd fds[LINK_FDS], struct error *err);
/* 1 for a record, lent until the next call on l; 0 if no whole one is left; -1 for a line that is
 * no record, which is skipped. */
int link_next(struct link *l, struct record *r, struct error *err);
/* For a program with nothing else to watch: sends, and waits for a record. 0 at the end. */
int link_read(struct link *l, struct record *r, struct error *err);

/* Ends the other side's input, once all that waits has been sent. */
void link_finish(struct link *l);
/* Kills a child that has not been waited for. Accepts NULL. */
void link_free(struct link *l);
/* Frees l and leaves its child running. */
void link_abandon(struct link *l);

static inline void drop_link(struct link **l) {
    link_free(*l);
}

#define auto_link __attribute__((cleanup(drop_link)))
