/* remote.h: an attempt whose tools and check run on another machine, in a copy of its worktree. The
 * model is still asked from here, so no key leaves. */
#pragma once

#include "json/json.h"

/* Starts as { ssh, host }, which it borrows. ssh is a command for sh. */
struct remote {
    const char *ssh, *host;
    char *root, *base; /* the copy's folder there, and its first commit */
};

int remote_send(struct remote *r, const char *worktree, struct error *err);
/* Makes in the worktree the change that was made there. */
int remote_fetch(const struct remote *r, const char *worktree, struct error *err);
/* The words, which the caller owns, that run agent-tool there with those arguments. below is the
 * starting folder, as "" or "/sub". */
jv remote_tool(const struct remote *r, const char *below, const char *const arguments[]);
/* Removes the copy, unless keeps is set. */
void remote_end(struct remote *r, bool keeps);
