/* branch.h: the git branch of a folder, read from its files so that nothing in them is run. */
#pragma once

/* A branch's name, or the start of a commit's. NULL outside a repository. The caller owns it. */
char *branch_of(const char *folder);
