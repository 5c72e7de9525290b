/* tree.h: who descends from whom, as /proc tells it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct kin {
    pid_t pid, parent, group;
    bool zombie;
    bool busy; /* it is running, or waits for a processor or a disk */
};

/* False if there is no such process or thread. */
bool tree_look_up(pid_t pid, struct kin *out);
/* Whether pid lies strictly below ancestor. */
bool tree_below(pid_t pid, pid_t ancestor);
/* Every process, up to one whose pid is 0. The caller owns the array. */
struct kin *tree_all(void);
/* The same, of those below ancestor. */
struct kin *tree_descendants(pid_t ancestor);
/* The processes of a session, up to a 0. It reads no file, so it is quick. The caller owns it. */
pid_t *tree_session(pid_t leader);
