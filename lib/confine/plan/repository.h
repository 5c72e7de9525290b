/* repository.h: where git keeps a workspace's files. A tool can write the workspace's .git, so
 * nothing that it says is believed unless the other end, which no tool wrote, agrees. */
#pragma once

/* The folder with the objects, refs, hooks and config of the repository that holds workspace, or
 * NULL. One rooted at home or above does not count. Paths are canonical; the caller owns it. */
char *repository_find(const char *workspace, const char *home);
/* The canonical path that file names after prefix, or NULL. The caller owns it. */
char *repository_pointer(const char *file, const char *prefix);
