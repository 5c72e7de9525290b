/* consent.h: the user's word on the project in the current folder. */
#pragma once

#include "trust/trust.h"

/* Grants trust in what t has surveyed, and pins the files that its commands name. */
int consent_grant(struct trust *t, struct error *err);
/* Shows the project's files and asks. Trust for this run only goes into *flags. */
int consent_ask(struct trust *t, jv *flags, struct error *err);
