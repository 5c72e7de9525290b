/* trust.h: the files through which a project can steer the agent, and the user's saved decision on
 * them, which is bound to the project's canonical path and to their content. What flags and config
 * add to that is in config/layers.h. */
#pragma once

#include "trust/digest.h"
#include "json/json.h"

/* Each fact about a workspace is a small file that is replaced whole, so writers need no lock. This
 * is the named fact's path, which the caller owns. workspace is canonical. */
char *store_path(const char *workspace, const char *name);
/* Invalid if there is no such fact; null if it is damaged or of another version. */
jv store_read(const char *path);
/* Takes fact, an object. */
int store_write(const char *path, jv fact, struct error *err);

#define SURVEY_CONFIG ".agent/config.yaml"
#define SURVEY_MCP ".mcp.json"
#define SURVEY_CLAUDE ".claude/settings.json"
#define SURVEY_CLAUDE_LOCAL ".claude/settings.local.json"
#define SURVEY_COMMANDS ".claude/commands"
#define SURVEY_SUBAGENTS ".claude/agents"
#define SURVEY_CODEX_SKILLS ".codex/skills"
#define SURVEY_CODEX_HOOKS ".codex/hooks.json"
#define SURVEY_CODEX_RULES ".codex/rules"

/* Starts as { 0 }. Owns its members. */
struct survey {
    jv files;                 /* from each relative path to its hash, in order */
    struct digest digest;     /* of all that */
    struct digest own_digest; /* of all but those from SURVEY_CLAUDE on */
    struct buf config, mcp, claude, claude_local; /* the very bytes that were hashed */
};

int survey_take(const char *workspace, struct survey *out, struct error *err);
/* Appends a file of the project's, and fails unless it is as the survey found it. */
int survey_read(const struct survey *s, const char *workspace, const char *name, struct buf *out,
                struct error *err);
void survey_free(struct survey *s);

#define auto_survey __attribute__((cleanup(survey_free)))

enum trust_state {
    TRUST_NOTHING, /* the project has no such files */
    TRUST_UNDECIDED,
    TRUST_CHANGED, /* granted, but for other content */
    TRUST_GRANTED,
    TRUST_REFUSED,
};

/* Starts as { 0 }. Owns its members. */
struct trust {
    char *project;     /* canonical */
    char *passed_over; /* another folder on the way to the root that has such files; or NULL */
    enum trust_state state;
    bool own_files_granted; /* only the files from SURVEY_CLAUDE on have changed */
    char *places;           /* which it has, as in ".agent, .mcp.json"; or NULL */
    jv granted_files;       /* as they were when trust was granted */
    struct survey survey;   /* empty until trust_survey() */
};

/* The folder whose agent files are read by an agent that starts in cwd: the workspace's root. A
 * folder on the way up to it takes its place if it has such files, and either the root has none or
 * the user has decided on that folder. The caller owns the result. */
char *trust_project(const char *cwd);
/* Looks at that project. Reads none of its files unless trust was once granted. */
int trust_look(const char *cwd, struct trust *out, struct error *err);
/* Fills t->survey, unless that has been done. */
int trust_survey(struct trust *t, struct error *err);
/* Appends a line for each file in t->survey: "new", "changed", "removed" or, unless only_changes,
 * "same", then its name, made safe for a terminal. */
void trust_describe(const struct trust *t, bool only_changes, struct buf *out);
/* Saves the decision. A grant is for the content in t->survey, which the user may have been shown.
 */
int trust_decide(struct trust *t, bool granted, struct error *err);
/* Makes the project undecided again. */
int trust_forget(const struct trust *t, struct error *err);
void trust_free(struct trust *t);

#define auto_trust __attribute__((cleanup(trust_free)))
