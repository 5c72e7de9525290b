/* search.h: finds the repositories that lie somewhere below the folders that tools work in. */
#pragma once

#include "confine/plan/policy.h"

/* Appends the path of each bare one, and of each .git but those folders' own, with its NUL. The
 * nearest folders come first, and it gives up after some thousands. */
void search_repositories(const struct policy *p, struct buf *out);
