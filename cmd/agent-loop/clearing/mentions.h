/* mentions.h: what a command or a piece of code says about files. All of it goes by the look of the
 * text, so it may be wrong either way. No I/O. */
#pragma once

#include "base/buf.h"

/* Whether a shell command names the file, in a way that may change it. */
bool mentions_change(struct span command, struct span path);
/* Whether a line of code brings in another file. */
bool mentions_is_import(struct span line);
/* Whether such lines name the file. */
bool mentions_module(struct span imports, struct span path);
/* Takes the next here-document that goes to a file off the front of a command. Both results are
 * lent from it. */
bool mentions_next_document(struct span *command, struct span *path, struct span *body);
