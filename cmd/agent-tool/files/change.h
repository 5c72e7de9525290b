/* change.h: the one way in which tools change files. A tool gives a plan, which opens files and
 * sets their new text. All of the plan is then saved, or none of it.
 *
 * Each file is locked from its reading to its saving, so changes take turns, across processes too.
 * If a program that takes no lock saves it meanwhile, the plan is run again on what that wrote. */
#pragma once

#include "call/tool.h"
#include "files/match.h"

struct change;
struct changed_file;

typedef int change_plan(struct change *c, const void *args, struct error *err);

/* Runs plan, and saves and reports what it set. For a preview, it only makes the diff. */
int change_run(struct call *call, change_plan *plan, const void *args, struct error *err);

/* The file that the model calls typed, lent until the plan is over. Unless may_be_new, it must
 * exist. A file that is opened again is as the plan left it. */
struct changed_file *change_open(struct change *c, const char *typed, bool may_be_new,
                                 struct error *err);

/* These work on the file as the model sees it: in UTF-8, with its secrets masked. */

int change_edit(struct change *c, struct changed_file *f, struct match_edit edit,
                struct error *err);
/* Chunks are looked for from the end of the last one on. */
/* Puts whole lines after that one, which counts from 1. */
int change_insert(struct changed_file *f, size_t line, struct span lines, struct error *err);
int change_chunk(struct change *c, struct changed_file *f, const struct apply_patch *chunk,
                 struct error *err);
/* In a session, this is refused unless the model has seen all of the file as it now is. */
int change_replace(struct change *c, struct changed_file *f, struct span text, struct error *err);
/* Likewise, if there is a file at to. */
int change_move(struct change *c, struct changed_file *from, struct changed_file *to,
                struct error *err);
int change_remove(struct changed_file *f, struct error *err);
