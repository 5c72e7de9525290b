#include "output/recording.h"

#include "text/text.h"

static int64_t end_count(const struct recording *h) {
    return (int64_t)(h->ends.len / sizeof(int64_t));
}

int64_t recording_offset(const struct recording *h, int64_t line) {
    if (line > h->lines)
        return h->bytes;
    if (line < h->oldest)
        line = h->oldest;
    return line ? ((const int64_t *)(void *)h->ends.data)[end_count(h) - (h->lines - line) - 1] : 0;
}

struct span recording_slice(const struct recording *h, int64_t from, int64_t to) {
    int64_t held = recording_offset(h, h->oldest), base = h->bytes - (int64_t)h->data.len;
    from = from < held ? held : from;
    return span_head(span_skip(buf_span(&h->data), (size_t)(from - base)),
                     to > from ? (size_t)(to - from) : 0);
}

void recording_add(struct recording *h, struct span bytes) {
    int64_t start = recording_offset(h, h->lines);
    buf_add(&h->data, bytes);
    const char *end = h->data.data + h->data.len, *line = end - bytes.len - (h->bytes - start);
    h->bytes += (int64_t)bytes.len;
    for (const char *at = end - bytes.len; at < end; h->lines++, line = at) {
        const char *feed = memchr(at, '\n', (size_t)(end - at));
        struct span text = span_between(line, feed ? feed : end);
        /* A reader may have seen a line's bytes so far, so the cut comes no earlier than those. */
        if (text.len > RECORDING_LINE_BYTES)
            at = line + utf8_complete(span_head(text, RECORDING_LINE_BYTES)).len;
        else if (feed)
            at = feed + 1;
        else
            break;
        int64_t offset = h->bytes - (end - at);
        memcpy(buf_room(&h->ends, sizeof offset), &offset, sizeof offset);
        h->ends.len += sizeof offset;
    }
}

void recording_trim(struct recording *h) {
    h->oldest = recording_first(h);
    while (h->bytes - recording_offset(h, h->oldest) > (int64_t)RECORDING_BYTES)
        h->oldest++;
    /* Moving what is left only once as much is dead keeps the cost of a byte constant. */
    size_t live = (size_t)(h->bytes - recording_offset(h, h->oldest));
    if (h->data.len > 2 * live)
        buf_drop(&h->data, h->data.len - live);
    live = (size_t)(h->lines - h->oldest + 1) * sizeof(int64_t);
    if (h->ends.len > 2 * live)
        buf_drop(&h->ends, h->ends.len - live);
}

void recording_free(struct recording *h) {
    buf_free(&h->data);
    buf_free(&h->ends);
    buf_free(&h->shapes);
}

int64_t recording_first(const struct recording *h) {
    return h->lines - h->limit > h->oldest ? h->lines - h->limit : h->oldest;
}

int64_t recording_end(const struct recording *h) {
    return h->lines + (recording_offset(h, h->lines) < h->bytes);
}

int64_t recording_line_at(const struct recording *h, int64_t offset) {
    int64_t low = h->oldest, high = h->lines;
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (recording_offset(h, middle) <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

void recording_reshape(struct recording *h, struct shape change) {
    const struct shape *end, *oldest = recording_shapes(h, recording_offset(h, h->oldest), &end);
    size_t dead = (size_t)((const char *)oldest - buf_str(&h->shapes));
    /* A window that is dragged gives many sizes, and only the last has any output. */
    if (oldest < end && end[-1].offset == change.offset)
        h->shapes.len -= sizeof change;
    if (dead > h->shapes.len / 2)
        buf_drop(&h->shapes, dead);
    buf_add(&h->shapes, (struct span){ (const char *)&change, sizeof change });
}

const struct shape *recording_shapes(const struct recording *h, int64_t offset,
                                     const struct shape **end) {
    const struct shape *low = (const void *)buf_str(&h->shapes);
    *end = low + h->shapes.len / sizeof *low;
    for (const struct shape *high = *end; high - low > 1;) {
        const struct shape *middle = low + (high - low) / 2;
        *(middle->offset <= offset ? &low : &high) = middle;
    }
    return low;
}
