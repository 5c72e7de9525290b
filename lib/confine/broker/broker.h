/* broker.h: answers the system calls that the filter hands over. The caller may change its memory
 * and its descriptors at any moment, so no call is let through for what a pointer held: the broker
 * copies the arguments, checks the copy, and does the work itself. Runs in the warden. */
#pragma once

#include <linux/seccomp.h>

#include "confine/broker/ledger.h"
#include "confine/plan/policy.h"
#include "journal/recorder.h"

struct held;
struct expected;
struct traced;
struct unchecked;
struct change;
struct held_call;

/* Starts with the first four set, and lasts as long as the process. */
struct broker {
    struct policy *policy;
    struct ledger ledger;
    int abi;
    int denials;       /* see denials.h */
    size_t domains;    /* how many children have been started */
    struct held *held; /* sockets that are neither connected nor listening yet */
    size_t held_count, held_limit;
    uint32_t resolving;    /* the thread that last listed the machine's addresses */
    int proxy, proxy_port; /* the port is 0 if there is no proxy */
    bool unbrokered; /* another sandbox has the one listener, so we make no connection for tools */
    pid_t first_child;
    struct expected *expected;
    size_t expected_count;
    struct traced *traced; /* see interrupts.h */
    size_t traced_count;
    struct unchecked *unchecked; /* see git.c */
    int git_events;              /* once git_watching, an inotify descriptor that raises SIGIO */
    bool git_watching;
    pid_t last_caller; /* and a pidfd of it, or -1: see request_copy() */
    int last_caller_fd;
    int asking, resumed[2];          /* see asking.h; the first is -1 if nobody can be asked */
    unsigned seeded;                 /* see cache_seed() */
    bool serves_yarn;                /* see yarn.h */
    struct timespec git_config_time; /* of the one that the policy last took in */
    struct recorder recorder;
    int64_t stamp_at; /* when broker_journal_tick() is next due */
};

/* One system call, whose thread waits for the answer. */
struct request {
    struct broker *broker;
    int listener;
    pid_t child; /* the one that was started, from which the caller descends */
    struct seccomp_notif call;
    const struct held_call *held; /* set when it is served again, after a question */
};

/* A handler returns the call's result, -errno, or one of these. */
enum { REQUEST_PROCEED = -5000, REQUEST_ANSWERED = -5001 };

/* Answers one call on a listener that is readable. */
void broker_serve(struct broker *b, int listener, pid_t child);
/* Answers one that has been picked up. */
void broker_handle(struct request *r);
/* The first starts the journal for undo; call the second after each wait. */
void broker_journal_open(struct broker *b, struct recorder_spec spec);
void broker_journal_tick(struct broker *b);
/* Whether the filter hands over that call, which by itself would never fail with EINTR. */
bool broker_serves(const struct broker *b, const struct seccomp_data *call);

static inline uint64_t request_arg(const struct request *r, int index) {
    return r->call.data.args[index];
}

static inline int request_int(const struct request *r, int index) {
    return (int)request_arg(r, index);
}

/* These return 0 or a descriptor, or else -errno. */
int request_bytes(const struct request *r, int index, void *out, size_t size);
int request_string(const struct request *r, int index, char *out, size_t room);
/* With O_PATH: what the caller's descriptor is, or its folder for AT_FDCWD. */
int request_descriptor(const struct request *r, int fd);
/* The caller's very descriptor, which is quicker; but containers forbid that. */
int request_copy(const struct request *r, int fd);
/* With O_PATH: what path means to the caller. */
int request_path(const struct request *r, int folder, const char *path, bool follow);

/* The path of the program that it runs, or NULL. The caller owns it. */
char *request_program(const struct request *r);

/* Answers with a copy of fd. Returns its number in the caller, or -errno if it did not answer. */
int request_give(const struct request *r, int fd, bool close_on_exec);
void request_answer(const struct request *r, long result);

/* A name for one of our descriptors, and the path that it has now. */
struct fd_name {
    char text[32];
};

struct fd_name fd_name(int fd);
/* The caller owns the result. */
char *fd_path(int fd);

/* Runs job on a thread of its own, for what may block. False if it could not start. */
bool broker_detach(void *(*job)(void *), void *argument);

/* Refuses a worktree's change to what its origin needs of their repository. 0 or -errno. */
long broker_origin_admit(const struct request *r, const struct change *c);
/* Refuses a change that would leave git something to run. Returns 0, -errno, or
 * REQUEST_ANSWERED while the user is asked. */
long broker_git_admit(const struct request *r, const struct change *c);
/* Judges the files that it let through, as far as they have been written, or all of them. */
void broker_git_check(struct broker *b, bool all);

/* Lets go of the bound sockets that tools have closed. */
void broker_release_ports(struct broker *b);

/* The handlers. */
long broker_socket(struct request *r);
long broker_bind(struct request *r);
long broker_listen(struct request *r);
long broker_connect(struct request *r);
long broker_send(struct request *r);
long broker_kill(struct request *r);
long broker_own_process(struct request *r);
long broker_signal_owner(struct request *r);
long broker_terminal_peer(struct request *r);
/* For an open of the device at path. */
long broker_terminal_name(struct request *r, const char *path, int flags);
long broker_signal_action(struct request *r);
long broker_trace(struct request *r);
long broker_call_mark(struct request *r);
long broker_change(struct request *r);
long broker_metadata(struct request *r);
/* Whether a call is one for the last of those. */
bool broker_is_metadata(int call);
