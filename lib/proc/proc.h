/* proc.h: children and their pipes. Every fork in the toolkit happens in this folder. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* What a child gets as one of its standard streams. */
struct proc_stream {
    enum { PROC_INHERIT, PROC_NULL, PROC_PIPE, PROC_FD } mode;
    int fd; /* for PROC_FD; borrowed */
};

struct proc;

/* All of it is borrowed, and each zero is a sound default. */
struct proc_spec {
    char *const *argv; /* argv[0] is looked for on PATH */
    char *const *env;  /* NULL: ours */
    const char *cwd;
    struct proc_stream in, out, errors;
    enum {
        PROC_OWN_GROUP,   /* signals from the terminal pass it by, and ours reach its children */
        PROC_OWN_SESSION, /* and it has no controlling terminal */
        PROC_OUR_GROUP,   /* for a child that uses the terminal */
    } group;
    int death_signal; /* what it gets when we die; 0: SIGKILL; PROC_OUTLIVES: nothing */
    /* Runs in the child just before exec, sharing our memory: system calls only, and -1 with errno
     * to give up. */
    int (*prepare)(void *context);
    /* If set, the child is a copy of this process that runs body, not argv, and exits with what
     * that returns. It still holds all of our descriptors. */
    int (*body)(void *context);
    void *context;
    /* If set, it has some other process start the child. It borrows the child's streams, -1 for
     * those to inherit, and sets p->pid and p->exit_fd: a pipe that will give the status. */
    int (*launch)(const struct proc_spec *spec, const int streams[3], struct proc *p,
                  struct error *err);
    void *launcher;
};

#define PROC_OUTLIVES (-1)

/* The descriptors are owned by the proc, and -1 unless PROC_PIPE was asked for. They are
 * non-blocking; close one early with drop_fd(). */
struct proc {
    pid_t pid;
    int in, out, errors;
    int exit_fd; /* readable once the child has ended */
    int status;  /* -1 until proc_wait(); then the exit status, or 128 + the signal */
    bool leads_group;
    bool launched; /* it is not our own child */
};

/* The caller owns the result. NULL if the program cannot start; ERR_NOT_FOUND if it is missing. */
struct proc *proc_start(const struct proc_spec *spec, struct error *err);
/* For a child that leads its group and that another process launched: takes that one's exit_fd. The
 * caller owns the result. */
struct proc *proc_adopt(pid_t pid, int exit_fd);
/* Whether it has ended, or does within timeout_ms. It is not reaped. */
bool proc_ends_within(const struct proc *p, int timeout_ms);
/* Signals the child, and its group if it leads one. Does nothing once it has been waited for. */
void proc_signal(struct proc *p, int signal);
/* Waits for the child to end, and returns its status. */
int proc_wait(struct proc *p);
/* That status, from what waitpid() stores. */
int proc_status_of(int waited);
/* Kills the child and its group unless it has been waited for, then reaps it. Accepts NULL. */
void proc_free(struct proc *p);
/* Frees p and leaves the child running. */
void proc_abandon(struct proc *p);

static inline void drop_proc(struct proc **p) {
    proc_free(*p);
}

#define auto_proc __attribute__((cleanup(drop_proc)))

/* The path of one of our programs: beside the running one, else just name, for PATH to find.
 * The caller owns it. */
__attribute__((returns_nonnull)) char *proc_sibling(const char *name);
