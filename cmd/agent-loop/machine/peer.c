#include "machine/peer.h"

#include "base/mem.h"

struct peer *peer_add(struct peers *all, enum peer_role role) {
    struct peer **end = &all->first;
    while (*end)
        end = &(*end)->next;
    *end = mem_new(sizeof **end);
    **end = (struct peer){ .number = ++all->made, .role = role, .command = jv_invalid() };
    return *end;
}

struct peer *peer_find(const struct peers *all, unsigned number) {
    struct peer *p = all->first;
    while (p && p->number != number)
        p = p->next;
    return p;
}

void peer_remove(struct peers *all, struct peer *p) {
    struct peer **at = &all->first;
    while (*at != p)
        at = &(*at)->next;
    *at = p->next;
    jv_free(p->command);
    buf_free(&p->out);
    free(p);
}
