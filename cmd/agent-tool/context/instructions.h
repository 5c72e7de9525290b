/* instructions.h: AGENTS.md, CLAUDE.md and their kin, from every place where we, Claude Code and
 * Codex look, with the files that they import. The context holds those in the prompt as
 * instructions, an object by real path, and the rules that wait for a file as path_rules, by real
 * path too, each {path, root, globs, body, users}. */
#pragma once

#include "context/context.h"

/* Appends the part of the prompt that has them. */
void instructions_load(struct context *c, struct buf *out);
/* Appends, quoted, those that hold for the file at an absolute path but are not in the prompt: from
 * the folders on the way down to it, and the rules whose paths match it. It leaves out those in
 * *given, an object by real path, and adds the others to that. */
void instructions_near(struct context *c, const char *path, jv *given, struct buf *out);

/* The instructions of folders below the starting one. They are not in the prompt, and
 * come with the first result of a call that names something there. */

/* Appends those for a call's raw input, but for the ones in *told, which starts as { 0 } and is
 * updated, and those that the model has seen as they are now. Adds a note of each to notes (see
 * files/seen.h), by which a later run knows. Of c, only setup, confine and seen are needed. */
void nested_instructions(struct context *c, struct span input, jv *told, struct buf *notes,
                         struct buf *out);
