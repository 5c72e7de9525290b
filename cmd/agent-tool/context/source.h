/* source.h: reads the files that go into a prompt. A project's author chose where its links lead,
 * so what they lead to is read as a tool would read it, confined. */
#pragma once

#include "context/context.h"
#include "json/json.h"

enum origin { ORIGIN_USER, ORIGIN_PROJECT };

/* Appends a text file, as UTF-8 with LF line ends. If its encoding had to be guessed, it warns. */
int source_text(struct context *c, const char *path, enum origin origin, struct buf *out,
                struct error *err);
/* Appends a file's bytes, which a confined child reads. */
int source_confined(const struct context *c, const char *path, struct buf *out, struct error *err);
/* name in the project's folder, or NULL if the project is not trusted. The caller owns it. */
char *source_if_trusted(const struct context *c, const char *name);

__attribute__((format(printf, 2, 3))) void source_warn(struct context *c, const char *format, ...);
/* Appends text so that it stays text inside a tag or an attribute. */
void source_escape(struct buf *out, const char *text);
/* Appends text in <tag path="...">. */
void source_quote(struct buf *out, const char *tag, const char *path, struct span text);

/* Markdown that may open with YAML between two lines of "---". */

/* text is from saved_decode(), and file names it in messages. *fields, which the caller owns, is an
 * object whose keys are in lower case with '-' for '_'. *body is lent from text. Prose that is not
 * quite YAML, such as "description: Use for: tests", is taken as it was meant. */
int front_parse(struct span text, const char *file, jv *fields, struct span *body,
                struct error *err);
/* A field as text on one line, whatever type YAML gave it; or NULL. The caller owns it. */
char *front_text(jv fields, const char *key);
