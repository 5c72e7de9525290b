/* policy.h: what a confined child may do, as data. Planning looks at the disk and changes nothing.
 */
#pragma once

#include <sys/types.h>

#include "config/rules.h"
#include "json/json.h"

/* Each includes those before it. A device can be read and written, but its mode stays. */
enum access { ACCESS_NONE, ACCESS_READ, ACCESS_DEVICE, ACCESS_WRITE };

/* Holds for path and all below it, down to the next rule. */
struct rule {
    char *path; /* canonical */
    enum access access;
    const char *why;
    bool firm;    /* no grant reaches into it */
    bool foreign; /* another program's keys, whose agent may be granted */
    bool closed;  /* a home folder, in which a grant or a table may open what is needed */
    bool guarded; /* the user runs git here, so tools may add no hooks */
};

/* Starts as { 0 }, and owns its members. */
struct policy {
    bool off;
    bool plan_mode; /* a folder that is granted for writing can only be read */
    bool sealed;    /* a plugin's */
    struct rule *rules;
    size_t count;
    char *workspace;
    char *cwd; /* where relative paths start */
    char *home;
    char *cache;       /* the tools' own */
    char *private_tmp; /* NULL if /tmp can be shared */
    char *origin_git;  /* in an agent's worktree, the repository that it shares; else NULL */
    jv hosts;          /* HOST[:PORT], or the path of a Unix socket */
    jv pass;           /* names of variables */
    jv variables;      /* to set, by name */
    jv skills;         /* folders of them that the settings name */
    jv git_configs;    /* the user's, with what they include */
    jv git_templates;  /* the user's init.templateDir */
    bool ssh, gpg, git_hooks, registries;
    int64_t planned_ms; /* by the wall clock */
    bool let_out;       /* it is off for one command, whose environment still has no secrets */
    int64_t most_processes, most_memory; /* MiB; 0: no limit; -1: by the machine's size */
    /* What permission rules keep from every program, and from viewers. See broker/changes.h. */
    struct path_set unreadable, unviewable;
};

void policy_plan(struct policy *p, jv settings, const char *workspace, const char *cwd);
void policy_plan_sealed(struct policy *p, const char *const readable[]);
void policy_copy(struct policy *to, const struct policy *from);
/* Denies the keys, and opens the toolchains and settings, that have appeared since it was planned.
 */
void policy_refresh(struct policy *p);
/* Adds grants, in the form that confine_with() takes. */
void policy_widen(struct policy *p, jv grants);
/* These take a canonical path. The second leaves keys, and what is writable, as they are. */
void policy_close(struct policy *p, const char *path, const char *why);
void policy_allow_read(struct policy *p, const char *path, const char *why);
void policy_free(struct policy *p);

/* The rule that decides a canonical path. Lent, and never NULL. */
const struct rule *policy_rule(const struct policy *p, const char *path);
/* A rule strictly below path that gives less than access, or NULL. Landlock can only grant, so such
 * a folder is granted entry by entry, and no entry can be added to it. */
const struct rule *policy_hole(const struct policy *p, const char *path, enum access access);
/* path, under base if it is relative, with every link resolved as far as it exists. The caller
 * owns the result. */
char *policy_canonical(const char *base, const char *path);
