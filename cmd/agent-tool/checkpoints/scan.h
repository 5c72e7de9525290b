/* scan.h: finds the changes that no broker hears of, by listing the workspace before and after. It
 * cannot know who made them, so it leaves out what a journal explains, and marks what is doubtful.
 *
 *     STORE/scan.list        the newest listing, which spares the next one its reading
 *     STORE/scan.contents    the bytes of the files in it, and of earlier ones
 *     STORE/RUN.list         hard links to those two, from scan_before() until scan_after()
 *     STORE/RUN.contents
 *
 * The caller holds the store's lock. */
#pragma once

#include "confine/plan/policy.h"
#include "journal/journal.h"

/* All of it is borrowed. */
struct scan {
    const char *store, *workspace;
    const struct policy *policy; /* what tools cannot write is left out */
    uint64_t limit;              /* on the store's size */
};

int scan_before(const struct scan *s, const char *run, struct error *err);
/* Adds what has changed to the run's journal. died is 0, or when the run was last known to live. */
int scan_after(const struct scan *s, const char *run, struct journal *j, int64_t died,
               struct error *err);

/* As it is on disk. */
struct scan_item {
    struct state state;
    uint64_t place; /* of its contents */
    uint32_t path;  /* an offset in the listing's paths */
    uint16_t gap;   /* nothing is known of what lies below one */
    uint16_t racy;  /* it was so fresh that a further change might not show in its times */
};

/* Starts as { 0 }. Paths are absolute, and in step_order(). */
struct scan_list {
    struct buf items, paths;
    /* Replaces *out with an item's contents. */
    bool (*read)(void *context, const struct scan_item *item, struct buf *out);
    void *context;
};

void scan_list_add(struct scan_list *l, const char *path, struct scan_item item);
void scan_list_free(struct scan_list *l);

#define auto_scan_list __attribute__((cleanup(scan_list_free)))

/* As scan_after(), from a listing that the caller has. */
int scan_since(const struct scan *s, const struct scan_list *before, struct journal *j,
               int64_t died, struct error *err);
