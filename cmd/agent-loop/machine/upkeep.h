/* upkeep.h: the jobs between runs. Each but the first two serves the command of its name. */
#pragma once

#include "record/record.h"

struct machine;

/* Opens the first session. If that or a stage fails, so does the run that waits for it. */
void upkeep_boot(struct machine *m);
/* Gives the stages the present settings. */
void upkeep_refresh(struct machine *m);

void upkeep_open(struct machine *m, unsigned client, struct record r);
void upkeep_set(struct machine *m, unsigned client, struct record r);
void upkeep_reload(struct machine *m, unsigned client, struct record r);
void upkeep_invoke(struct machine *m, unsigned client, struct record r);
