/* ripgrep.h: what grep and find share: a run of rg, with its rows sorted by path. */
#pragma once

#include "call/tool.h"
#include "proc/capture.h"

struct ripgrep_row {
    const char *path; /* relative to the workspace if it lies there */
    struct span rest; /* its matches, for ripgrep_next_match() */
};

/* Fill in the first five, of which the strings may be NULL. Free it with ripgrep_free(). */
struct ripgrep {
    const char *path, *glob;
    bool all; /* ignored files too */
    const char *exclude, *type;

    char *root;
    jv patterns, excluded;
    jv scope; /* what path stands for, if it is a glob */
    bool negated;
    struct capture capture;
    struct ripgrep_row *rows;
    size_t count;
};

/* flags ends with NULL. Rows are the files that match or, if it starts with --files, all. */
int ripgrep_run(struct ripgrep *rg, struct call *call, const char *const flags[],
                struct error *err);
/* Takes the next line, without its path, off a row. */
bool ripgrep_next_match(struct ripgrep_row *row, struct span *match);
/* Whether path lies in what was searched, and fits the glob. */
bool ripgrep_wants(const struct ripgrep *rg, const char *path);
/* What to say if nothing was found. */
const char *ripgrep_nothing(const struct ripgrep *rg);
void ripgrep_free(struct ripgrep *rg);

#define auto_ripgrep __attribute__((cleanup(ripgrep_free)))
