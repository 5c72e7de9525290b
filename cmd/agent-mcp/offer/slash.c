#include "offer/slash.h"

#include "base/limits.h"
#include "base/mem.h"
#include "client/prompts.h"
#include "client/resources.h"
#include "offer/content.h"

#define HINT "SERVER PROMPT|URI [TEXT]"

void slash_announce(struct buf *out) {
    emit_record(out, "command");
    emit_str(out, "name", "mcp");
    emit_str(out, "description", "Send an MCP server's prompt or resource");
    emit_str(out, "hint", HINT);
    emit_bool(out, "expands", true);
    emit_str(out, "source", "mcp");
    emit_end(out);
}

/* Double quotes keep spaces within a word. The caller owns the result. */
static char *take_word(struct span *rest) {
    struct buf word = { 0 };
    bool quoted = false;
    for (; rest->len && (quoted || (unsigned char)*rest->ptr > ' '); *rest = span_skip(*rest, 1))
        if (*rest->ptr == '"')
            quoted = !quoted;
        else
            buf_putc(&word, *rest->ptr);
    *rest = span_trim(*rest);
    return buf_take(&word);
}

static int expand_in(struct server *s, struct span rest, bool remote, const struct waiter *w,
                     struct buf *text, struct buf *images, struct error *err) {
    auto_buf struct buf result = { 0 };
    auto_mem char *name = take_word(&rest);
    if (strstr(name, ":/") && remote) /* as with @file, it could be any of the server's files */
        return fail(err, ERR_POLICY, "a client cannot attach a resource; ask the model to read it");
    if (strstr(name, ":/")) {
        if (resources_read(s, name, w, &result, err) < 0)
            return -1;
        buf_printf(text, "%.*s%s[the resource %s]\n", SPAN_ARG(rest), rest.len ? "\n\n" : "", name);
    } else {
        auto_jv jv words = jv_array();
        while (rest.len) {
            auto_mem char *word = take_word(&rest);
            json_push(&words, jv_string(word));
        }
        if (prompts_get(s, name, words, w, &result, err) < 0)
            return -1;
    }
    content_render(buf_span(&result), text, images);
    if (text->len > LIMIT_TEXT_FILE)
        return fail(err, ERR_TOO_BIG, "its answer is over the limit of %zu MiB",
                    LIMIT_TEXT_FILE / MIB);
    return text->len ? 0 : fail(err, ERR_PROVIDER, "the prompt is empty");
}

void slash_expand(struct pool *p, struct record expand, const struct waiter *w, struct buf *out) {
    auto_buf struct buf typed = { 0 }, text = { 0 }, images = { 0 };
    struct error err = { 0 };
    raw_text(&typed, record_get(expand, "text"));
    struct span rest = buf_span(&typed);
    auto_mem char *command = take_word(&rest), *name = take_word(&rest);
    struct server *s = pool_find(p, name, &err);
    bool done = s && expand_in(s, rest, raw_true(record_get(expand, "remote")), w, &text, &images,
                               &err) == 0;
    if (s && !done)
        error_prefix(&err, "MCP server '%s'", s->name);
    if (!s)
        error_prefix(&err, "%s takes " HINT, command);
    emit_record(out, "expanded");
    emit_str(out, done ? "text" : "error", done ? buf_str(&text) : err.message);
    if (done)
        emit_elements(out, "images", &images);
    emit_end(out);
}
