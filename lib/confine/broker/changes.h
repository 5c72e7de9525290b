/* changes.h: the calls that change what is at a path. Landlock decides whether they may. The broker
 * only hears of them first, so they are let through as they are: a caller that alters its arguments
 * meanwhile gains no access, and only keeps its change from being noticed.
 *
 * The files that permission rules deny are refused here too. Landlock could keep them only by
 * closing their folders to new files. So this holds against a command, and not against such a
 * caller. */
#pragma once

#include "confine/broker/broker.h"

enum change_kind {
    CHANGE_CREATE, /* a file that is not there yet is opened, or a FIFO is made */
    CHANGE_WRITE,  /* a file that is there is opened for writing, or truncated */
    CHANGE_MKDIR,
    CHANGE_SYMLINK,
    CHANGE_LINK,
    CHANGE_REMOVE,
    CHANGE_RENAME,
    CHANGE_EXCHANGE, /* path and from swap places */
    CHANGE_MODE,
    CHANGE_OWNER,
    CHANGE_DETAILS, /* times, or extended attributes */
};

/* The paths are absolute, with the links that the call would follow resolved. */
struct change {
    enum change_kind kind;
    const char *path;
    const char *from; /* for a link, a rename or an exchange; else NULL */
};

/* Every change passes here before it happens. Returns 0 to let it, or -errno. */
long changes_admit(struct request *r, const struct change *c);

/* Whether that call would go to broker_change(). */
bool changes_include(const struct broker *b, const struct seccomp_data *call);
