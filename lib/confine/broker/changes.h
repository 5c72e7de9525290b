/* changes.h: the calls that change what is at a path. Landlock decides whether they may. The broker
 * only hears of them first, so they are let through as they are: a caller that alters its arguments
 * meanwhile gains no access, and only keeps its change from being noticed.
 *
 * The files that permission rules deny are refused here too. Landlock could keep them only by
 * closing their folders to new files. So this holds against a command, and not against such a
 * caller.
 *
 * A Landlock rule holds a file and not its name, so the user's git config becomes unreadable once
 * git has replaced it. So the broker hears of files that are opened with no flag, as git opens
 * that, and opens it for the caller. Compilers and most runtimes give a flag, and are spared the
 * trip. */
#pragma once

#include "confine/broker/broker.h"

/* Every change passes here before it happens. Returns 0 to let it, or -errno. */
long changes_admit(struct request *r, const struct change *c);

/* The last step of that: see journal/recorder.h. */
long broker_journal(struct request *r, const struct change *c);

/* Whether that call would go to broker_change(). */
bool changes_include(const struct broker *b, const struct seccomp_data *call);
