/* choices.h: the settings that the user chooses over the config, by flag or while the loop runs.
 * The model and the limits on tools are stored in the session, and come back with it. */
#pragma once

#include "stages/model.h"

enum change { CHANGED_NO_ACCESS, CHANGED_ACCESS, CHANGED_SANDBOX };

struct choices {
    struct core *core;
    struct session *session;
    struct model *model;
    setup_reader *reload;

    jv given;                         /* the flags, and what the command set has changed since */
    jv outranking;                    /* as keys, those that outrank the first session's own */
    jv stored;                        /* what the session has */
    char *session_id;                 /* of the last that was restored */
    enum permission_mode mode_in_use; /* before plan mode; MODE_PLAN if there was none */
    bool unsent;                      /* the stages do not have the present settings */
    bool unsaved;                     /* nor may the session */
    bool saves_at_once;               /* and that is not to wait for a run */
};

/* chosen is the configure record's, or missing. */
void choices_begin(struct choices *c, struct span chosen);
/* The command set. Says how far it has changed what tools may do. */
enum change choices_set(struct choices *c, const struct held *command);
/* The permission mode to which the approval of a plan leads: the user's own from before, or the
 * config's. Static. */
const char *choices_mode_after_plan(struct choices *c);
/* For a run that begins. */
void choices_note_mode(struct choices *c);
/* Fails the activity, and changes nothing, if the config files are bad. */
void choices_reload(struct choices *c);
/* Tells the user why the project's files are not read, if they are not. */
void choices_show_notice(const struct choices *c);

/* Takes on the choices of the session that has just been entered. They never allow tools more than
 * the config and the flags do. */
void choices_restore(struct choices *c);
/* Stores them if they have changed. Merely opening a session leaves its file alone. */
void choices_save(struct choices *c, bool running);
void choices_free(struct choices *c);
