#include "talk/ids.h"

#include "base/mem.h"

static uint64_t ids_hash(struct span id) {
    uint64_t hash = span_hash(id);
    return hash ? hash : 1; /* 0 marks a free slot */
}

static uint64_t *slot_for(const struct ids *set, uint64_t hash) {
    size_t at = hash & (set->size - 1);
    while (set->slots[at] && set->slots[at] != hash)
        at = (at + 1) & (set->size - 1);
    return &set->slots[at];
}

bool ids_has(const struct ids *set, struct span id) {
    return set->size && *slot_for(set, ids_hash(id));
}

bool ids_add(struct ids *set, struct span id) {
    if (ids_has(set, id))
        return false;
    if (set->count * 2 >= set->size) {
        auto_ids struct ids old = *set;
        set->size = old.size ? old.size * 2 : 64;
        set->slots = mem_new(set->size * sizeof *set->slots);
        for (size_t i = 0; i < old.size; i++)
            if (old.slots[i])
                *slot_for(set, old.slots[i]) = old.slots[i];
    }
    uint64_t hash = ids_hash(id);
    *slot_for(set, hash) = hash;
    set->count++;
    return true;
}

void ids_free(struct ids *set) {
    free(set->slots);
    *set = (struct ids){ 0 };
}
