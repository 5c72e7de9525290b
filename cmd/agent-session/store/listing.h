/* listing.h: what is known of many sessions, at the cost of the first page of each. */
#pragma once

#include "store/view.h"

struct listed {
    struct head head; /* with the latest name */
    char *path;
    char *title; /* the start of the first message, on one line */
    int64_t updated_ns;
};

/* Starts as { 0 }, and owns its members. */
struct listing {
    struct listed *sessions; /* the newest first */
    size_t count;
    const char *prefix; /* borrowed; set it first to read only the ids that start so */
};

/* The workspace's sessions or, given NULL, all. */
void listing_read(struct listing *l, const char *workspace);
/* Appends one session's members to an open object. */
void listed_emit(struct buf *out, const struct listed *s);
void listing_free(struct listing *l);

#define auto_listing __attribute__((cleanup(listing_free)))

/* Appends the start of text, up to about most bytes, as one line that is safe for a terminal. */
void listing_excerpt(struct buf *out, struct span text, size_t most);
