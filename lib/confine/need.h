/* need.h: what a running command wants, and its policy lacks. */
#pragma once

#include <sys/types.h>

struct need {
    pid_t child;   /* the one that the warden started */
    pid_t command; /* leads the caller's command or job; it may have ended */
    pid_t caller;
    int kind;         /* GRANT_HOST or GRANT_GIT_HOOKS */
    char value[1008]; /* HOST:PORT, or what is about to be done to git, in words */
};
