/* front.h: Markdown that may open with YAML between two lines of "---", and folders of it. */
#pragma once

#include "json/json.h"

/* text is from saved_decode(), and file names it in messages. *fields, which the caller owns, is an
 * object whose keys are in lower case with '-' for '_'. *body is lent from text, and is set even if
 * the YAML is faulty. Prose that is not quite YAML, such as "description: Use for: tests", is taken
 * as it was meant. */
int front_parse(struct span text, const char *file, jv *fields, struct span *body,
                struct error *err);
/* A field as text on one line, whatever type YAML gave it; or NULL. The caller owns it. */
char *front_text(jv fields, const char *key);
/* A field that is a list, or text that commas or spaces split outside brackets, as in
 * "Bash(git add *), Read". The caller owns the array. */
jv front_list(jv fields, const char *key);

/* The .md files in a folder and below it, as paths within it, in a fixed order. A folder that is
 * missing has none. The caller owns the array. */
jv front_files(const char *folder);
