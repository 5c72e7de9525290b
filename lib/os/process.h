/* process.h: what we need of processes, signals and memory beyond POSIX. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

/* What this process gets when its parent dies; 0 for nothing. A bare system call. */
void os_set_death_signal(int signal);
/* Makes this process the parent of its orphaned descendants. */
void os_adopt_orphans(void);
/* A descriptor that is readable once that process has ended, or -1. The caller owns it. */
int os_exit_fd(pid_t pid);
/* The running program's path, or NULL. The caller owns it. */
char *os_own_program(void);
/* Called once, at the start: the memory of a huge record then goes back when it is freed. */
void os_tune_memory(void);
/* For a process that is about to wait: empties b and, if it held much, gives its memory and all
 * else that is free back to the system. */
void os_release_memory(struct buf *b);

/* Signals as input to a poll loop. Only agent-tui has a handler, for a crash. */

/* Blocks the signals in numbers, which ends with 0, and returns a descriptor that is readable
 * while one is pending. The caller owns it. Children from proc.h start with none blocked. */
int signals_open(const int numbers[], struct error *err);
/* The next pending signal, or 0. */
int signals_next(int fd);
/* The same, but 0 for one from the keyboard, which the whole foreground group has had. */
int signals_next_sent(int fd);

/* Who descends from whom, as /proc tells it. */

struct kin {
    pid_t pid, parent, group;
    bool zombie;
    bool busy; /* it is running, or waits for a processor or a disk */
};

/* False if there is no such process or thread. */
bool tree_look_up(pid_t pid, struct kin *out);
/* Appends its arguments, each followed by a space. */
void tree_command_line(pid_t pid, struct buf *out);
/* Whether pid lies strictly below ancestor. */
bool tree_below(pid_t pid, pid_t ancestor);
/* Every process, up to one whose pid is 0. The caller owns the array. */
struct kin *tree_all(void);
/* The same, of those below ancestor. */
struct kin *tree_descendants(pid_t ancestor);
/* The processes of a session, up to a 0. It reads no file, so it is quick. The caller owns it. */
pid_t *tree_session(pid_t leader);
