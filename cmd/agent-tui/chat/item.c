#include "chat/item.h"

#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"

#define OUTPUT_KEPT (256 * KIB)

struct card *cards_open(struct cards *list, enum card_kind kind) {
    struct card *card = mem_new(sizeof *card);
    *card = (struct card){ .kind = kind, .duration_ms = -1 };
    list->all = mem_grow(list->all, list->count, sizeof *list->all);
    return list->all[list->count++] = card;
}

struct card *cards_add(struct cards *list, enum card_kind kind, struct span text) {
    struct card *card = cards_open(list, kind);
    plain_add(&card->text, text);
    card->done = true;
    return card;
}

struct card *cards_copy(struct cards *list, const struct card *card) {
    struct card *copy = cards_add(list, card->kind, buf_span(&card->text));
    copy->name = card->name ? mem_strdup(card->name) : NULL;
    buf_add(&copy->title, buf_span(&card->title));
    buf_add(&copy->diff, buf_span(&card->diff));
    buf_add(&copy->briefing, buf_span(&card->briefing));
    copy->failed = card->failed;
    copy->withdrawn = card->withdrawn;
    copy->unfinished = !card->done;
    copy->exit_code = card->exit_code;
    copy->duration_ms = card->duration_ms;
    for (size_t i = 0; i < card->children.count; i++)
        cards_copy(&copy->children, card->children.all[i]);
    return copy;
}

void cards_advance(struct cards *list) {
    while (list->open < list->count && list->all[list->open]->done)
        list->open++;
}

void cards_close(struct cards *list) {
    for (size_t i = list->open; i < list->count; i++) {
        struct card *card = list->all[i];
        if (card->done || card->local)
            continue;
        card->done = true;
        card->failed = card->kind == CARD_TOOL;
        cards_close(&card->children);
    }
    list->growing = NULL;
    list->streamed = false;
    cards_advance(list);
}

void cards_drop(struct cards *list, size_t count) {
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        struct card *card = list->all[i];
        free(card->id);
        free(card->name);
        buf_free(&card->title);
        buf_free(&card->text);
        buf_free(&card->diff);
        buf_free(&card->briefing);
        cards_free(&card->children);
        rows_free(&card->drawn.settled);
        rows_free(&card->drawn.open);
        free(card);
    }
    list->count -= count;
    list->open -= list->open < count ? list->open : count;
    memmove(list->all, list->all + count, list->count * sizeof *list->all);
}

void cards_free(struct cards *list) {
    cards_drop(list, list->count);
    free(list->all);
    *list = (struct cards){ 0 };
}

/* As on a terminal, text after a lone carriage return replaces its line: progress bars stay put. */
void card_output(struct card *card, struct span bytes) {
    struct buf *text = &card->text;
    while (bytes.len) {
        const char *cr = memchr(bytes.ptr, '\r', bytes.len);
        struct span piece = cr ? span_between(bytes.ptr, cr) : bytes;
        if (card->returned && piece.len && piece.ptr[0] != '\n') {
            const char *lf = memrchr(buf_str(text), '\n', text->len);
            buf_resize(text, lf ? (size_t)(lf + 1 - text->data) : 0);
        }
        plain_feed(&card->plain, text, piece);
        card->returned = cr != NULL;
        bytes = span_skip(bytes, piece.len + 1);
    }
    if (text->len > 2 * OUTPUT_KEPT)
        buf_drop(text, text->len - utf8_tail(buf_span(text), OUTPUT_KEPT).len);
}
