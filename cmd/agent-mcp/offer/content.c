#include "offer/content.h"

#include "base/mem.h"
#include "output/image.h"
#include "text/encode.h"
#include "json/raw.h"

enum { MOST_IMAGES = 8 };

struct page {
    struct buf *text, *images;
    int image_count;
    bool has_text;
};

static void new_line(struct buf *text) {
    buf_puts(text, text->len && !span_ends(buf_span(text), "\n") ? "\n" : "");
}

/* Appends those of the members that are there, each after a space. */
static void add_labels(struct buf *text, struct span holder) {
    static const char *const labels[] = { "uri", "name", "mimeType", "description" };
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        struct span label = raw_get(holder, labels[i]);
        buf_puts(text, raw_blank(label) ? "" : " ");
        raw_text(text, label);
    }
}

static void add_binary(struct page *p, struct span type, struct span holder, struct span data) {
    auto_buf struct buf encoded = { 0 }, bytes = { 0 };
    struct error why = { 0 };
    raw_text(&encoded, data);
    bool shown = base64_decode(&bytes, buf_span(&encoded)) && image_type(buf_span(&bytes)) &&
                 p->images && p->image_count < MOST_IMAGES &&
                 image_emit(p->images, buf_span(&bytes), &why) == 0;
    p->image_count += shown;
    buf_putc(p->text, '[');
    raw_text(p->text, type);
    add_labels(p->text, holder);
    buf_printf(p->text, ", %zu bytes%s%s%s]", bytes.len, shown ? "" : ", not shown",
               why.kind ? ": " : "", why.message);
}

static void add_block(struct page *p, struct span block) {
    struct span type = raw_get(block, "type"), resource = raw_get(block, "resource");
    struct span holder = resource.ptr ? resource : block;
    struct span data = raw_get(holder, resource.ptr ? "blob" : "data");
    new_line(p->text);
    if (raw_is(type, "text")) {
        p->has_text = true;
    } else if (data.ptr) {
        add_binary(p, type, holder, data);
    } else {
        buf_putc(p->text, '[');
        raw_text(p->text, type);
        add_labels(p->text, holder);
        buf_puts(p->text, "]\n");
    }
    raw_text(p->text, raw_get(holder, "text"));
}

void content_render(struct span result, struct buf *text, struct buf *images) {
    struct page p = { text, images };
    for (struct raw_walk w = raw_walk(raw_get(result, "content")); raw_next(&w);)
        add_block(&p, w.value);
    /* Where there is text too, it says the same. */
    struct span structured = raw_get(result, "structuredContent");
    if (!p.has_text && structured.ptr) {
        new_line(text);
        buf_add(text, structured);
    }
}
