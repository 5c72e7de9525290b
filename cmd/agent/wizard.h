/* wizard.h: asks for a provider, a key and a model, tries them, and saves them if they work. */
#pragma once

#include "json/json.h"

/* Whether settings say nothing at all of which model to ask. */
bool wizard_needed(jv settings);
/* Giving up is ERR_CANCELLED, and changes no setting. */
int wizard_run(struct error *err);
/* The same for a first run, which starts with the models that are at hand, if there are any. */
int wizard_welcome(struct error *err);
