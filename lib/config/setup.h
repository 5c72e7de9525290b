/* setup.h: what a program is told before it works. Under a supervisor that is a configure record;
 * alone, it is flags and config. A stage looks at its first record to know which. */
#pragma once

#include "config/settings.h"
#include "record/record.h"

/* Starts as { 0 }. Owns its members. */
struct setup {
    jv settings;
    jv flags;         /* the top layer of settings, kept for reading the files again */
    char *cwd;        /* the starting folder: commands run and relative paths resolve there */
    char *workspace;  /* what tools may write: folder_workspace() of cwd */
    char *project;    /* the folder whose agent files are read: trust_project() of cwd */
    char *session_id; /* or NULL */
    char *notice;     /* for the user, once: why the project's files are not read; or NULL */
    bool lacks_rules; /* a file that may have some is broken, as notice says */
    bool supervised;  /* it came from a configure record */
    bool can_ask;     /* somebody will answer a question */
};

/* Both replace what *s held, and leave it alone if they fail. flags is borrowed. */
int setup_alone(struct setup *s, jv flags, struct error *err);
int setup_configure(struct setup *s, struct record configure, struct error *err);
/* setup_configure() hashes a trusted project's files again, in case a tool has changed them. This
 * is for a stage that reads none of them, and spares it that. */
int setup_configure_untrusting(struct setup *s, struct record configure, struct error *err);
/* Reads the config files again. Trust that -a or trust.default gave lasts only while the project's
 * files are as they first were. Leaves *s alone if it fails. */
int setup_reload(struct setup *s, struct error *err);
/* Opens a configure record with all of s: add any more fields, then call emit_end(). */
void setup_emit(struct buf *out, const struct setup *s);
void setup_free(struct setup *s);

#define auto_setup __attribute__((cleanup(setup_free)))
