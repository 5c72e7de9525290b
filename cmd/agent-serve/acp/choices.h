/* choices.h: what an editor chooses for a session: where it opens, with which MCP servers, and the
 * settings that its menus change, as modes and config options. No I/O. */
#pragma once

#include "json/json.h"

/* Starts as { 0 }. Owns its members. */
struct choices {
    jv current;  /* by the setting's name; an unset one is "default" */
    jv profiles; /* as profile_all() gives them */
    jv models;   /* their names */
};

void choices_init(struct choices *c, jv settings);
/* From a raw status or models record. True if the editor's menus have changed. */
bool choices_note_status(struct choices *c, struct span status);
bool choices_note_models(struct choices *c, struct span models);
/* Appends the set command. */
int choices_set(struct choices *c, const char *name, const char *value, struct buf *out,
                struct error *err);
/* These append the members "modes" and "configOptions". */
void choices_emit_modes(const struct choices *c, struct buf *out);
void choices_emit_options(const struct choices *c, struct buf *out);
void choices_free(struct choices *c);

/* Appends the configure record. params are those of session/new, load or resume; mode and id are
 * for the open record. */
int choices_configure(struct buf *out, struct span params, jv flags, const char *mode,
                      const char *id, struct error *err);
/* Only asks the loop for the change, so that its next status is news to the editor. */
void choices_emit_set(struct buf *out, const char *name, const char *value);
