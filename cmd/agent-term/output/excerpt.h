/* excerpt.h: the part of a recording that a read asks for. */
#pragma once

#include "output/recording.h"

enum read_mode { READ_FULL, READ_HEAD, READ_TAIL, READ_HEAD_TAIL, READ_SCREEN };

struct query {
    enum read_mode mode; /* READ_SCREEN is not for this module */
    int64_t since;       /* -1 if it was not given */
    int64_t max_lines, head_lines, tail_lines;
    bool clean;
};

/* Starts as { 0 }. The caller frees text. */
struct excerpt {
    struct buf text; /* lines, each with its LF */
    int64_t next;    /* stays on an unfinished line, which the next read gives again */
    int64_t shown, omitted;
    bool truncated, has_more;
};

void excerpt_take(struct excerpt *e, const struct recording *h, const struct query *q);
