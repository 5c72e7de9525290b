/* ids.h: a set of call ids, kept as hashes. A false match would only cost a call its own id. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* Starts as { 0 }. */
struct ids {
    uint64_t *slots;
    size_t count, size;
};

bool ids_has(const struct ids *set, struct span id);
/* False if it was there already. */
bool ids_add(struct ids *set, struct span id);
void ids_free(struct ids *set);

#define auto_ids __attribute__((cleanup(ids_free)))
