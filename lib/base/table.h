/* table.h: a hash table from numbers to numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as { 0 }. */
struct table {
    struct table_slot *slots;
    size_t count, size;
};

/* It replaces what the key had. */
void table_put(struct table *t, uint64_t key, uint64_t value);
/* value may be NULL, and is left alone if the key is missing. */
bool table_get(const struct table *t, uint64_t key, uint64_t *value);
void table_free(struct table *t);

#define auto_table __attribute__((cleanup(table_free)))
