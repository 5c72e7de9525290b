#include "acp/content.h"

#include <ctype.h>

#include "text/encode.h"
#include "text/patch.h"
#include "json/emit.h"
#include "json/raw.h"

/* A file's URI is given as its path, which is what tools take. */
static void add_place(struct buf *out, struct span raw_uri) {
    auto_buf struct buf uri = { 0 };
    raw_text(&uri, raw_uri);
    if (!span_starts(buf_span(&uri), "file:///")) {
        buf_add(out, buf_span(&uri));
        return;
    }
    percent_decode(out, span_skip(buf_span(&uri), strlen("file://")));
}

static int add_image(struct content_prompt *p, struct span type, struct span data,
                     struct error *err) {
    if (!span_starts(raw_inside(type), "image") || raw_blank(data))
        return fail(err, ERR_INPUT, "only text and images can be sent; link to the file instead");
    emit_object(&p->images, NULL);
    emit_raw(&p->images, "media_type", type);
    emit_raw(&p->images, "data", data);
    emit_object_end(&p->images);
    return 0;
}

static void mention(struct content_prompt *p, struct span uri) {
    if (p->words.len && !isspace((unsigned char)p->words.data[p->words.len - 1]))
        buf_putc(&p->words, ' ');
    add_place(&p->words, uri);
}

static int add_resource(struct content_prompt *p, struct span resource, struct error *err) {
    mention(p, raw_get(resource, "uri"));
    if (raw_kind(raw_get(resource, "text")) != RAW_STRING)
        return add_image(p, raw_get(resource, "mimeType"), raw_get(resource, "blob"), err);
    buf_puts(&p->literal, p->literal.len ? "\n\n<file path=\"" : "<file path=\"");
    add_place(&p->literal, raw_get(resource, "uri"));
    buf_puts(&p->literal, "\">\n");
    raw_text(&p->literal, raw_get(resource, "text"));
    buf_puts(&p->literal, "\n</file>");
    return 0;
}

int content_read_prompt(struct span blocks, struct content_prompt *p, struct error *err) {
    if (raw_kind(blocks) != RAW_ARRAY)
        return fail(err, ERR_INPUT, "\"prompt\" must be a list of content blocks");
    for (struct raw_walk w = raw_walk(blocks); raw_next(&w);) {
        struct span type = raw_get(w.value, "type");
        if (raw_is(type, "text"))
            raw_text(&p->words, raw_get(w.value, "text"));
        else if (raw_is(type, "resource_link"))
            mention(p, raw_get(w.value, "uri"));
        else if ((raw_is(type, "resource") ? add_resource(p, raw_get(w.value, "resource"), err)
                                           : add_image(p, raw_get(w.value, "mimeType"),
                                                       raw_get(w.value, "data"), err)) < 0)
            return -1;
    }
    return 0;
}

void content_prompt_free(struct content_prompt *p) {
    buf_free(&p->words);
    buf_free(&p->literal);
    buf_free(&p->images);
}

void content_emit_text(struct buf *out, struct span text) {
    emit_object(out, "content");
    emit_str(out, "type", "text");
    emit_quoted(out, "text", text);
    emit_object_end(out);
}

void content_emit_image(struct buf *out, struct span image) {
    emit_object(out, "content");
    emit_str(out, "type", "image");
    emit_raw(out, "mimeType", raw_get(image, "media_type"));
    emit_raw(out, "data", raw_get(image, "data"));
    emit_object_end(out);
}

/* Editors show text as Markdown, so it goes within a fence that it cannot close. */
void content_emit_code(struct buf *out, struct span text) {
    size_t longest = 2;
    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = text.ptr[i] == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    auto_buf struct buf fence = { 0 }, escaped = { 0 };
    while (fence.len <= longest)
        buf_putc(&fence, '`');
    buf_printf(&escaped, "%s\\n", buf_str(&fence));
    emit_escaped(&escaped, text);
    buf_printf(&escaped, "%s%s", span_ends(text, "\n") ? "" : "\\n", buf_str(&fence));
    emit_object(out, NULL);
    emit_str(out, "type", "content");
    content_emit_text(out, buf_span(&escaped));
    emit_object_end(out);
}

static void emit_hunk(struct buf *out, const char *path, struct buf *before, struct buf *after,
                      bool is_new) {
    if (before->len == 0 && after->len == 0)
        return;
    emit_object(out, NULL);
    emit_str(out, "type", "diff");
    emit_str(out, "path", path);
    if (!is_new)
        emit_text(out, "oldText", buf_span(before));
    emit_text(out, "newText", buf_span(after));
    emit_object_end(out);
    buf_resize(before, 0);
    buf_resize(after, 0);
}

void content_emit_diff(struct buf *out, const char *path, struct span diff) {
    bool is_new = span_starts(diff, "--- /dev/null\n");
    auto_buf struct buf before = { 0 }, after = { 0 };
    for (struct patch_reader r = { diff }; patch_next(&r);) {
        const char *end = span_starts(r.rest, "\\ No newline") ? "" : "\n";
        if (r.line.kind == PATCH_HUNK)
            emit_hunk(out, path, &before, &after, is_new);
        if (r.line.kind == PATCH_SAME || r.line.kind == PATCH_REMOVED)
            buf_printf(&before, "%.*s%s", SPAN_ARG(r.line.text), end);
        if (r.line.kind == PATCH_SAME || r.line.kind == PATCH_ADDED)
            buf_printf(&after, "%.*s%s", SPAN_ARG(r.line.text), end);
    }
    emit_hunk(out, path, &before, &after, is_new);
}
