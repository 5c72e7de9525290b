/* source.h: reads the files that go into a prompt. A project's author chose where its links lead,
 * so what they lead to is read as a tool would read it, confined. */
#pragma once

#include "context/context.h"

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
