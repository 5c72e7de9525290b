/* excerpt.h: the part of a history that a read asks for. */
#pragma once

#include "output/emulator.h"
#include "output/history.h"

enum read_mode { READ_FULL, READ_HEAD, READ_TAIL, READ_HEAD_TAIL, READ_SCREEN };

struct query {
    enum read_mode mode; /* READ_SCREEN is not for this module */
    int64_t since;       /* -1 if it was not given */
    int64_t max_lines, head_lines, tail_lines;
    bool clean;
    struct size size; /* with full_screen, for clean */
    bool full_screen;
};

/* Starts as { 0 }. The caller frees text. */
struct excerpt {
    struct buf text; /* lines, each with its LF */
    int64_t next;    /* stays on an unfinished line, which the next read gives again */
    int64_t shown, omitted;
    bool truncated, has_more;
};

void excerpt_take(struct excerpt *e, const struct history *h, const struct query *q);
