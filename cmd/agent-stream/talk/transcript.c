#include "talk/transcript.h"

#include "text/text.h"
#include "wire/wire.h"

#define BYTES_PER_TOKEN 3 /* code and JSON take more tokens than prose */
#define SHORTEST_CUT 200

static void add_cut(struct buf *out, struct span text, size_t most) {
    if (text.len <= most) {
        buf_add(out, text);
        return;
    }
    buf_add(out, utf8_head(text, most / 2));
    buf_puts(out, "\n[... left out ...]\n");
    buf_add(out, utf8_tail(text, most / 2));
}

static void add_entry(struct buf *out, const char *label, struct span raw, size_t most) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    buf_printf(out, "[%s]\n", label);
    add_cut(out, buf_span(&text), most);
    buf_puts(out, "\n\n");
}

static void add_reply(struct buf *out, struct span content, size_t words, size_t data) {
    for (struct raw_walk w = raw_walk(content); raw_next(&w);) {
        struct part part = part_of(w.value);
        if (raw_is(part.type, "text"))
            add_entry(out, "assistant", part.text, words);
        if (raw_is(part.type, "tool_call")) {
            buf_printf(out, "[assistant calls %.*s]\n", SPAN_ARG(raw_inside(part.name)));
            add_cut(out, part.input, data);
            buf_puts(out, "\n\n");
        }
    }
}

/* False as soon as it is past limit. */
static bool write_within(struct buf *out, const struct history *h, size_t data, size_t limit) {
    size_t words = data * 8;
    buf_resize(out, 0);
    for (size_t i = 0; i < h->count && out->len <= limit; i++) {
        const struct message *m = &h->messages[i];
        if (i == 0 && h->summarised)
            add_entry(out, "summary", m->content, SIZE_MAX);
        else if (m->role == ROLE_USER)
            add_entry(out, m->images.len > 2 ? "user, with images" : "user", m->content, words);
        else if (m->role == ROLE_RESULT)
            add_entry(out, raw_true(m->is_error) ? "tool error" : "tool result", m->content, data);
        else if (!m->void_reply)
            add_reply(out, m->content, words, data);
        if (m->cancelled)
            buf_puts(out, "[the user interrupted]\n\n");
    }
    return out->len <= limit;
}

void transcript_write(struct buf *out, const struct history *h, int64_t tokens) {
    size_t limit = (size_t)(tokens < INT32_MAX ? tokens : INT32_MAX) * BYTES_PER_TOKEN;
    auto_buf struct buf text = { 0 };
    size_t data = limit;
    while (!write_within(&text, h, data, data > SHORTEST_CUT ? limit : SIZE_MAX))
        data = data / 2 > SHORTEST_CUT ? data / 2 : SHORTEST_CUT;
    add_cut(out, buf_span(&text), limit);
}
