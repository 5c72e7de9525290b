/* survey.h: the files through which a project can steer the agent, and their content. They are all
 * under .agent/, .agents/skills/ and .claude/skills/, and .mcp.json, with links followed. */
#pragma once

#include "trust/digest.h"
#include "json/json.h"

#define SURVEY_CONFIG ".agent/config.yaml"
#define SURVEY_MCP ".mcp.json"

/* Starts as { 0 }. Owns its members. */
struct survey {
    jv files;             /* from each relative path to its hash, in order */
    struct digest digest; /* of all that */
    struct buf config;    /* the very bytes of SURVEY_CONFIG that were hashed */
    struct buf mcp;       /* and of SURVEY_MCP */
};

/* Which of those places exist, as in ".agent, .mcp.json", for a few stats and without reading any.
 * The caller owns the result; NULL if there is none. workspace is canonical. */
char *survey_places(const char *workspace);
int survey_take(const char *workspace, struct survey *out, struct error *err);
void survey_free(struct survey *s);

#define auto_survey __attribute__((cleanup(survey_free)))
