/* ask.h: questions, a line at a time. They go to stderr, and the answers come from stdin. */
#pragma once

#include "base/error.h"
#include "trust/trust.h"

/* The trimmed answer, which the caller owns, or a copy of fallback for an empty one. With no
 * fallback it asks until there is one. The end of input is ERR_CANCELLED. */
char *ask_line(const char *question, const char *fallback, struct error *err);
/* The same, unseen as it is typed, and perhaps empty. */
char *ask_secret(const char *question, struct error *err);
/* The index of the answer in choices, which ends with NULL, or -1. Its first letters will do, and
 * an empty answer is the first choice. */
int ask_choice(const char *question, const char *const choices[], struct error *err);
/* The same, but an empty answer is fallback. */
int ask_choice_or(const char *question, const char *const choices[], const char *fallback,
                  struct error *err);

/* The user's word on the project in the current folder. */

/* Grants trust in what t has surveyed, and pins the files that its commands name. */
int consent_grant(struct trust *t, struct error *err);
/* Shows the project's files and asks. Trust for this run only goes into *flags. */
int consent_ask(struct trust *t, jv *flags, struct error *err);
