/* yarn.h: Yarn reads the settings in the home folder and in each folder above its own. It stops at
 * a file that is there but unreadable, and no variable leads it elsewhere. So to Yarn alone, a
 * closed .yarnrc is a copy without its secrets, and a closed .yarnrc.yml or .npmrc is not there. */
#pragma once

#include "confine/broker/broker.h"

/* Whether there is a closed file that Yarn 1 would open without looking first. */
bool yarn_meets_closed_file(const struct policy *p);
/* For access(). */
long yarn_look(struct request *r);
/* For opening the path in that argument to read. REQUEST_PROCEED if it is none of those files. */
long yarn_open(struct request *r, int argument);
