/* source.h: reads the files that go into a prompt. A project's author chose where its links lead,
 * so what they lead to is read as a tool would read it, confined. */
#pragma once

#include "config/front.h"
#include "context/context.h"
#include "json/json.h"

/* ORIGIN_OUTSIDE is a file that a project names outside the workspace: it is always read confined.
 */
enum origin { ORIGIN_USER, ORIGIN_PROJECT, ORIGIN_OUTSIDE };

/* Appends a text file, as UTF-8 with LF line ends. If its encoding had to be guessed, it warns. */
int source_text(struct context *c, const char *path, enum origin origin, struct buf *out,
                struct error *err);
/* Appends a file's bytes, which a confined child reads. */
int source_confined(const struct context *c, const char *path, struct buf *out, struct error *err);
/* name in the project's folder, or NULL if the project is not trusted. The caller owns it. */
char *source_if_trusted(const struct context *c, const char *name);
/* The same for a place that older trust did not cover, such as .claude/commands. */
char *source_if_all_trusted(const struct context *c, const char *name);

/* Notes that a file of another agent's was used, as kind: a noun for 'agent doctor' to count. */
void source_taken(struct context *c, const char *path, const char *kind);
/* Notes a file, or a part of it, that was not. Only 'agent doctor' shows it. */
__attribute__((format(printf, 3, 4))) void source_skipped(struct context *c, const char *path,
                                                          const char *format, ...);
/* Notes each of a file's fields that is not among known, which is split by spaces. */
void source_skip_fields(struct context *c, const char *path, jv fields, const char *known);

__attribute__((format(printf, 2, 3))) void source_warn(struct context *c, const char *format, ...);
/* Appends text so that it stays text inside a tag or an attribute. */
void source_escape(struct buf *out, const char *text);
/* Appends text in <tag path="...">. */
void source_quote(struct buf *out, const char *tag, const char *path, struct span text);
