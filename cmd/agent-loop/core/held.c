#include "core/held.h"

#include "base/mem.h"

static struct held *hold(unsigned peer, struct span json) {
    json = span_trim(json);
    struct held *item = mem_resize(NULL, 1, sizeof *item + json.len);
    memcpy(item->text, json.ptr, json.len);
    item->next = NULL;
    item->peer = peer;
    item->record = record_trust((struct span){ item->text, json.len });
    return item;
}

struct held *held_append(struct held_list *list, unsigned peer, struct span json) {
    struct held *item = hold(peer, json);
    *(list->last ? &list->last->next : &list->first) = item;
    return list->last = item;
}

void held_prepend(struct held_list *list, unsigned peer, struct span json) {
    struct held *item = hold(peer, json);
    item->next = list->first;
    list->first = item;
    if (!list->last)
        list->last = item;
}

struct held *held_take(struct held_list *list, struct held *item) {
    if (!item)
        return NULL;
    struct held *before = NULL;
    for (struct held *at = list->first; at != item; at = at->next)
        before = at;
    *(before ? &before->next : &list->first) = item->next;
    if (list->last == item)
        list->last = before;
    return item;
}

struct held *held_find(const struct held_list *list, const char *key, struct span value) {
    struct held *item = list->first;
    while (item && !span_equal(record_get(item->record, key), value))
        item = item->next;
    return item;
}

void held_clear(struct held_list *list) {
    while (list->first)
        free(held_take(list, list->first));
}
