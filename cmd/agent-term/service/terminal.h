/* terminal.h: one shell on its pseudo-terminal: its output, its input, and its end. */
#pragma once

#include "base/id.h"
#include "http/http.h"
#include "io/fd.h"
#include "output/recording.h"
#include "output/screen.h"
#include "service/sandbox.h"

struct terminal;

enum change { CHANGE_CREATED, CHANGE_OUTPUT, CHANGE_SIZE, CHANGE_EXIT, CHANGE_REMOVED };

/* Fill in the first two. It may leave its list from within notify, and do nothing else to it. */
struct observer {
    void (*notify)(void *context, struct terminal *t, enum change change);
    void *context;
    struct observer *next;
};

void observer_join(struct observer **list, struct observer *o);
void observer_leave(struct observer **list, struct observer *o);

enum phase {
    PHASE_STARTING, /* input is held back, or it would be echoed twice */
    PHASE_PROMPT,
    PHASE_TYPED, /* at the prompt, and no command has started yet */
    PHASE_RUNNING,
};

struct terminal {
    struct id id;
    char *user, *name, *shell, *cwd; /* name may be NULL */
    char *policy;                    /* what its holder says that it is confined by, or NULL */
    struct size size;
    int64_t created, active; /* wall time */
    int64_t idle_ms;         /* after which it expires; 0: never */
    const void *holder;      /* the client whose leaving ends it, or NULL */
    struct sandbox *sandbox; /* NULL if its holder started the shell */
    struct terminal *next;

    struct http *loop;
    struct observer *observers, **everyone;
    struct proc *proc; /* its status is -1 while the shell lives */
    struct http_watch pty, exit;
    struct http_timer timer;
    struct outbox input;
    int64_t kill_at; /* 0 until it is being ended */
    bool removed;

    struct recording recording;
    int64_t chunk_offset; /* where the output that was read last starts */
    int64_t scanned;      /* the offset up to which sequences have been noticed */
    struct modes modes;
    struct screen screen;

    bool marks; /* the shell tells where commands start and end */
    enum phase phase;
    int command_status; /* of the last one, or -1 */
    bool in_command, has_jobs, just_ended;
    bool prompt_due;      /* marked and not yet shown: the line editor is not ready for input */
    int64_t typed_offset; /* where the answer to the last input starts */
    bool echo_due;        /* and it starts with a line of echo */
    bool loose_keys;      /* its model has sent a program more than whole lines */
    int64_t used_at;      /* clock_ms() of the last input or output */
    int64_t unread;       /* the line from which its model goes on reading */
    char *command;        /* the last that was typed at a prompt; NULL if it came in parts */
};

/* t is filled in down to proc. Takes master. */
void terminal_open(struct terminal *t, int master);
void terminal_notify(struct terminal *t, enum change change);
/* These two are ERR_STAGE if the shell has ended. */
int terminal_type(struct terminal *t, struct span bytes, struct error *err);
int terminal_resize(struct terminal *t, struct size size, struct error *err);
/* Signals the shell and its jobs; two seconds later, what is left is killed. */
void terminal_end(struct terminal *t, int signal);
void terminal_free(struct terminal *t);
/* Frees one that was never opened. */
void terminal_discard(struct terminal *t);

static inline bool terminal_alive(const struct terminal *t) {
    return t->proc->status < 0;
}

/* Nothing of it runs any more. Observers hear of that as a second CHANGE_EXIT. */
static inline bool terminal_finished(const struct terminal *t) {
    return t->pty.fd < 0;
}

/* Whether the shell itself, and no command, has the keyboard. */
bool terminal_at_shell(const struct terminal *t);

/* What a model may type. Hooks and rules judge the text of one call, so what a shell runs
 * must be that text: not spelled in keys, edited, recalled, or put together from several calls. */

struct typing {
    struct span text;
    int characters;    /* among the keys */
    struct span bytes; /* all that is to be sent */
};

/* As terminal_type(), or ERR_INPUT with nothing typed. */
int guard_type(struct terminal *t, const struct typing *typing, struct error *err);
