/* learnt.h: what a server's errors have taught about a model, kept for a week in the state folder,
 * since accounts and gateways change. Nothing is kept of a local server, whose limits change with
 * each start. A file that cannot be read or written costs only one more refusal. */
#pragma once

#include "provider/target.h"

/* Adds the stored refusals to t, and lowers the limits that the settings leave open. */
void learnt_recall(struct target *t, jv settings);
/* Stores t's refusals, and each limit that is not 0. */
void learnt_store(const struct target *t, int64_t window, int64_t max_output);
/* Reads windows and prices from a table in the form of models.dev's, stores those of the vendors
 * that we know, and appends a catalog_refreshed record. Nothing is changed if it fails. */
int learnt_refresh_catalog(const char *url, struct buf *out, struct error *err);
