#include "base/table.h"

#include "base/mem.h"

struct table_slot {
    uint64_t key, value;
    bool used;
};

static struct table_slot *slot_of(const struct table *t, uint64_t key) {
    size_t at = (size_t)(key * 0x9e3779b97f4a7c15U >> 32) & (t->size - 1);
    while (t->slots[at].used && t->slots[at].key != key)
        at = (at + 1) & (t->size - 1);
    return &t->slots[at];
}

void table_put(struct table *t, uint64_t key, uint64_t value) {
    if (2 * t->count >= t->size) {
        struct table old = *t;
        t->size = old.size ? 2 * old.size : 16;
        t->slots = mem_new(t->size * sizeof *t->slots);
        for (size_t i = 0; i < old.size; i++)
            if (old.slots[i].used)
                *slot_of(t, old.slots[i].key) = old.slots[i];
        free(old.slots);
    }
    struct table_slot *slot = slot_of(t, key);
    t->count += !slot->used;
    *slot = (struct table_slot){ key, value, true };
}

bool table_get(const struct table *t, uint64_t key, uint64_t *value) {
    const struct table_slot *slot = t->size ? slot_of(t, key) : NULL;
    if (slot && slot->used && value)
        *value = slot->value;
    return slot && slot->used;
}

void table_free(struct table *t) {
    free(t->slots);
    *t = (struct table){ 0 };
}
