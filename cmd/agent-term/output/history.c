#include "output/history.h"

#include "text/text.h"

static int64_t end_count(const struct history *h) {
    return (int64_t)(h->ends.len / sizeof(int64_t));
}

int64_t history_offset(const struct history *h, int64_t line) {
    if (line > h->lines)
        return h->bytes;
    if (line < h->oldest)
        line = h->oldest;
    return line ? ((const int64_t *)(void *)h->ends.data)[end_count(h) - (h->lines - line) - 1] : 0;
}

struct span history_slice(const struct history *h, int64_t from, int64_t to) {
    int64_t held = history_offset(h, h->oldest), base = h->bytes - (int64_t)h->data.len;
    from = from < held ? held : from;
    return span_head(span_skip(buf_span(&h->data), (size_t)(from - base)),
                     to > from ? (size_t)(to - from) : 0);
}

void history_add(struct history *h, struct span bytes) {
    int64_t start = history_offset(h, h->lines);
    buf_add(&h->data, bytes);
    const char *end = h->data.data + h->data.len, *line = end - bytes.len - (h->bytes - start);
    h->bytes += (int64_t)bytes.len;
    for (const char *at = end - bytes.len; at < end; h->lines++, line = at) {
        const char *feed = memchr(at, '\n', (size_t)(end - at));
        struct span text = span_between(line, feed ? feed : end);
        /* A reader may have seen a line's bytes so far, so the cut comes no earlier than those. */
        if (text.len > HISTORY_LINE_BYTES)
            at = line + utf8_complete(span_head(text, HISTORY_LINE_BYTES)).len;
        else if (feed)
            at = feed + 1;
        else
            break;
        int64_t offset = h->bytes - (end - at);
        memcpy(buf_room(&h->ends, sizeof offset), &offset, sizeof offset);
        h->ends.len += sizeof offset;
    }
}

void history_trim(struct history *h) {
    int64_t most = h->limit > HISTORY_SCREEN_LINES ? h->limit : HISTORY_SCREEN_LINES;
    if (h->lines - h->oldest > most)
        h->oldest = h->lines - most;
    while (h->bytes - history_offset(h, h->oldest) > (int64_t)HISTORY_BYTES)
        h->oldest++;
    /* Moving what is left only once as much is dead keeps the cost of a byte constant. */
    size_t live = (size_t)(h->bytes - history_offset(h, h->oldest));
    if (h->data.len > 2 * live)
        buf_drop(&h->data, h->data.len - live);
    live = (size_t)(h->lines - h->oldest + 1) * sizeof(int64_t);
    if (h->ends.len > 2 * live)
        buf_drop(&h->ends, h->ends.len - live);
}

void history_free(struct history *h) {
    buf_free(&h->data);
    buf_free(&h->ends);
}

int64_t history_first(const struct history *h) {
    return h->lines - h->limit > h->oldest ? h->lines - h->limit : h->oldest;
}

int64_t history_end(const struct history *h) {
    return h->lines + (history_offset(h, h->lines) < h->bytes);
}

int64_t history_line_at(const struct history *h, int64_t offset) {
    int64_t low = h->oldest, high = h->lines;
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (history_offset(h, middle) <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
