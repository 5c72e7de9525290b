/* shell.h: a !command, which runs as the user and not as a tool. The model hears nothing of it. */
#pragma once

#include <poll.h>

#include "chat/item.h"
#include "proc/proc.h"

enum { SHELL_FDS = 2 };

/* Starts as { 0 }. */
struct shell {
    struct proc *child; /* or NULL */
    struct card *card;  /* lent by the list */
    struct buf partial; /* the start of a character */
    bool stopped;
};

int shell_start(struct shell *s, struct span command, struct cards *list, int64_t now,
                struct error *err);
void shell_watch(const struct shell *s, struct pollfd fds[SHELL_FDS]);
void shell_serve(struct shell *s, const struct pollfd fds[SHELL_FDS], int64_t now);
/* Interrupts it, or kills it the second time. False if none is running. */
bool shell_stop(struct shell *s);
void shell_free(struct shell *s);
