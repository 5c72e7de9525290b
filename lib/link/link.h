/* link.h: a child or a socket that speaks records, for a poll loop. Each time round:
 *
 *     emit_record(&l->out.data, ...);            append whatever is to be sent
 *     link_watch(l, &w);                         sends what it can, and adds to the waits
 *     waits_wait(&w);
 *     link_serve(l, err);                        reads once
 *     while (link_next(l, &r, err) > 0) ...;     then, if l->in.ended, the other side has left
 */
#pragma once

#include "io/fd.h"
#include "io/lines.h"
#include "io/waits.h"
#include "proc/proc.h"
#include "record/record.h"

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
    bool readable, exited, reader_left; /* what the last wait found */
    struct buf scratch;
};

/* Starts a child with pipes for stdin and stdout; the rest of spec is used as it is. */
struct link *link_spawn(struct proc_spec spec, struct error *err);
/* The same for one of our programs, with no arguments. */
struct link *link_spawn_sibling(const char *name, struct error *err);
/* Takes both descriptors, which may be the same socket. A blocking out stalls the loop. */
struct link *link_adopt(int in, int out);

/* Sends what the other side takes now. */
void link_send(struct link *l);
void link_watch(struct link *l, struct waits *w);
/* If reading fails, the input has ended too. So it has once a child is dead and its pipe is
 * empty, whoever else may hold that. */
int link_serve(struct link *l, struct error *err);
/* One round for l alone. ERR_TIMEOUT if nothing happens by deadline. */
int link_wait(struct link *l, int64_t deadline, struct error *err);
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

/* What the stages do alike with their stdin and stdout. */

/* Reads once, and gives each whole record to receive, which borrows it. Stops at the first failure,
 * or the first line that is no record. */
int serving_read(struct lines *input,
                 int (*receive)(void *context, struct record r, struct error *err), void *context,
                 struct error *err);
/* Ends a stage that has failed with *err: writes what is left in out, and returns what to give
 * cli_main(). A supervisor is told in a record, and so nothing goes to stderr. */
int serving_fail(struct buf *out, bool supervised, const struct error *err);
