/* facts.h: what is known of a model: its window, its price and how it thinks. */
#pragma once

#include "record/usage.h"

#define FACTS_REFRESHED "catalog.json" /* in the state folder, in the form of the built-in one */

/* Starts as { 0 }, which is all unknown. */
struct facts {
    int64_t window, max_output;
    bool priced;
    double input, output, cache_read, cache_write; /* US dollars for a million tokens */
    struct {
        int64_t above;        /* tokens of input; 0 if the price is the same for any length */
        double input, output; /* factors */
    } surcharge;
    enum { THINKS_UNKNOWN, THINKS_NEVER, THINKS_BUDGET, THINKS_EFFORT } thinks;
    char efforts[64]; /* as in struct vendor, or empty */
    /* Of a model that thinks unless told not to: the kind of thinking that means off, or "never".
     */
    char off[16];
    char api[16]; /* the wire that it needs, among those of a family; or empty */
};

/* Each fills in only what is still unknown, so the best source goes first. */

/* A raw entry of the setting `models`. */
void facts_from_entry(struct facts *f, struct span entry);
/* The catalog: by the model's own row, and then by its family's. */
void facts_from_catalog(struct facts *f, const char *model);
/* A raw element of a server's list of models. */
void facts_from_listing(struct facts *f, struct span listed);

/* Without a gateway's "vendor/" or Bedrock's "us.vendor.". Lent from model, which may be NULL. */
const char *facts_bare_name(const char *model);

/* Lowers a limit, or sets one that is unknown, to a value that is known. True if it changed. */
bool facts_lower(int64_t *limit, int64_t value);

double facts_cost(const struct facts *f, struct usage usage);
/* Appends context_window and price, where known, to an open object. */
void facts_emit(struct buf *out, const struct facts *f);
