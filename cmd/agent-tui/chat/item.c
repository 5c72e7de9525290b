#include "chat/item.h"

#include "base/limits.h"
#include "base/mem.h"
#include "text/utf8.h"

#define OUTPUT_KEPT (256 * KIB)

struct item *items_open(struct items *list, enum item_kind kind) {
    struct item *item = mem_new(sizeof *item);
    *item = (struct item){ .kind = kind, .duration_ms = -1 };
    list->all = mem_grow(list->all, list->count, sizeof *list->all);
    return list->all[list->count++] = item;
}

struct item *items_add(struct items *list, enum item_kind kind, struct span text) {
    struct item *item = items_open(list, kind);
    plain_add(&item->text, text);
    item->done = true;
    return item;
}

struct item *items_copy(struct items *list, const struct item *item) {
    struct item *copy = items_add(list, item->kind, buf_span(&item->text));
    copy->name = item->name ? mem_strdup(item->name) : NULL;
    buf_add(&copy->title, buf_span(&item->title));
    buf_add(&copy->diff, buf_span(&item->diff));
    buf_add(&copy->briefing, buf_span(&item->briefing));
    copy->failed = item->failed;
    copy->withdrawn = item->withdrawn;
    copy->unfinished = !item->done;
    copy->exit_code = item->exit_code;
    copy->duration_ms = item->duration_ms;
    for (size_t i = 0; i < item->children.count; i++)
        items_copy(&copy->children, item->children.all[i]);
    return copy;
}

void items_advance(struct items *list) {
    while (list->open < list->count && list->all[list->open]->done)
        list->open++;
}

void items_close(struct items *list) {
    for (size_t i = list->open; i < list->count; i++) {
        struct item *item = list->all[i];
        if (item->done || item->local)
            continue;
        item->done = true;
        item->failed = item->kind == ITEM_TOOL;
        items_close(&item->children);
    }
    list->growing = NULL;
    list->streamed = false;
    items_advance(list);
}

void items_drop(struct items *list, size_t count) {
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        struct item *item = list->all[i];
        free(item->id);
        free(item->name);
        buf_free(&item->title);
        buf_free(&item->text);
        buf_free(&item->diff);
        buf_free(&item->briefing);
        items_free(&item->children);
        rows_free(&item->card.settled);
        rows_free(&item->card.open);
        free(item);
    }
    list->count -= count;
    list->open -= list->open < count ? list->open : count;
    memmove(list->all, list->all + count, list->count * sizeof *list->all);
}

void items_free(struct items *list) {
    items_drop(list, list->count);
    free(list->all);
    *list = (struct items){ 0 };
}

/* As on a terminal, text after a lone carriage return replaces its line: progress bars stay put. */
void item_output(struct item *item, struct span bytes) {
    struct buf *text = &item->text;
    while (bytes.len) {
        const char *cr = memchr(bytes.ptr, '\r', bytes.len);
        struct span piece = cr ? span_between(bytes.ptr, cr) : bytes;
        if (item->returned && piece.len && piece.ptr[0] != '\n') {
            const char *lf = memrchr(buf_str(text), '\n', text->len);
            buf_resize(text, lf ? (size_t)(lf + 1 - text->data) : 0);
        }
        plain_feed(&item->plain, text, piece);
        item->returned = cr != NULL;
        bytes = span_skip(bytes, piece.len + 1);
    }
    if (text->len > 2 * OUTPUT_KEPT)
        buf_drop(text, text->len - utf8_tail(buf_span(text), OUTPUT_KEPT).len);
}
