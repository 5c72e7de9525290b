/* choices.h: the settings that the user chooses while the loop runs, and reading the config again.
 */
#pragma once

#include "stages/model.h"

struct choices {
    struct core *core;
    struct inbox *inbox;
    struct model *model;
    setup_reader *reload;
    bool unsent; /* the stages do not have the present settings */
};

/* The command set. */
void choices_set(struct choices *c, const struct held *command);
/* Fails the activity, and changes nothing, if the config files are bad. */
void choices_reload(struct choices *c);
/* Tells the user why the project's files are not read, if they are not. */
void choices_show_notice(const struct choices *c);
