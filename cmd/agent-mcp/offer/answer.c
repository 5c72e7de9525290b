#include "offer/answer.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "client/features.h"
#include "io/file.h"
#include "io/paths.h"
#include "offer/search.h"
#include "output/clip.h"
#include "output/image.h"
#include "record/call.h"
#include "text/encode.h"
#include "json/raw.h"

/* A file's time lags the clock by up to a tick. */
enum { MOST_LINKS = 64, LAG_MS = 20 };

/* Text from a web page can pose as a link, so nothing else in the folder, where a server may keep
 * its tokens, is given out. The caller owns the copy's path, which may be NULL. */
static char *copy(struct span target, const char *folder, int64_t since,
                  const struct masks *masks) {
    auto_mem char *name = span_dup(target), *whole = paths_resolve(folder, name),
                  *path = file_canonical(whole);
    auto_buf struct buf bytes = { 0 }, masked = { 0 };
    struct stat st;
    if (!paths_within(path, folder) || stat(path, &st) < 0 || !S_ISREG(st.st_mode) ||
        st.st_mtim.tv_sec * 1000 + st.st_mtim.tv_nsec / 1000000 < since - LAG_MS ||
        file_read(path, LIMIT_RECORD, &bytes, &(struct error){ 0 }) < 0)
        return NULL;
    __attribute__((cleanup(spill_free))) struct spill spill = { .fd = -1 };
    spill_add(&spill, masks_hide(masks, buf_span(&bytes), &masked));
    return take_mem(&spill.path);
}

/* A server may write files in its own folder and link to them, as Playwright's does. Tools cannot
 * read that folder, so they get copies. Rewrites each Markdown link in *text that leads to a file
 * in folder, written since that time in milliseconds since 1970, to the path of a masked copy. */
static void links_copy(struct buf *text, const char *folder, int64_t since,
                       const struct masks *masks) {
    auto_mem char *root = file_canonical(folder);
    struct buf out = { 0 };
    struct span rest = buf_span(text);
    int copies = 0;
    for (const char *open; copies < MOST_LINKS && (open = memmem(rest.ptr, rest.len, "](", 2));) {
        buf_add(&out, span_between(rest.ptr, open + 2));
        rest = span_between(open + 2, rest.ptr + rest.len);
        struct span target = span_head(rest, PATH_MAX);
        const char *close = memchr(target.ptr, ')', target.len);
        target.len = close ? (size_t)(close - target.ptr) : 0;
        auto_mem char *path = target.len && !memchr(target.ptr, ':', target.len)
                                  ? copy(target, root, since, masks)
                                  : NULL;
        if (!path)
            continue;
        buf_puts(&out, path);
        rest = span_skip(rest, target.len);
        copies++;
    }
    buf_add(&out, rest);
    buf_free(text);
    *text = out;
}

enum { MOST_IMAGES = 8 };

struct result_content {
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

static void add_binary(struct result_content *p, struct span type, struct span holder,
                       struct span data) {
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

static void add_block(struct result_content *p, struct span block) {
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
    struct result_content p = { text, images };
    for (struct raw_walk w = raw_walk(raw_get(result, "content")); raw_next(&w);)
        add_block(&p, w.value);
    /* Where there is text too, it says the same. */
    struct span structured = raw_get(result, "structuredContent");
    if (!p.has_text && structured.ptr) {
        new_line(text);
        buf_add(text, structured);
    }
}

bool answer_is_ours(struct span call) {
    struct span name = raw_get(call, "name");
    return raw_is(name, SEARCH_TOOL) || raw_is(name, CALL_MCP) ||
           span_starts(raw_inside(name), CALL_MCP_PREFIX);
}

/* Appends the raw result. */
static int call_server(struct pool *p, const char *name, struct span input, const struct waiter *w,
                       struct buf *result, struct error *err) {
    const char *server =
        span_starts(span_of(name), CALL_MCP_PREFIX) ? name + strlen(CALL_MCP_PREFIX) : "";
    const char *gap = strstr(server, "__");
    if (!gap || raw_kind(input) != RAW_OBJECT)
        return fail(
            err, ERR_INPUT,
            CALL_MCP
            " takes 'server' and 'tool' as strings, and 'arguments' as an object; " SEARCH_TOOL
            " finds them");
    auto_mem char *server_name = span_dup(span_between(server, gap));
    struct server *s = pool_find(p, server_name, err);
    if (!s)
        return -1;
    struct span tool;
    if (tools_find(s, gap + 2, w, &tool, err) < 0)
        return fail_context(err, "MCP server '%s'", s->name);
    if (!tools_is_allowed(s, tool))
        return fail(err, ERR_POLICY,
                    "not run: this run is read-only, and the server '%s' does not say that '%s' "
                    "changes nothing; if so, the user can list it under 'read_only' in its entry",
                    s->name, gap + 2);
    return tools_call(s, gap + 2, input, w, result, err) < 0
               ? fail_context(err, "MCP server '%s'", s->name)
               : 0;
}

/* Returns the path of a file with the whole of it, which the caller owns, or NULL. */
static char *add_clipped(struct buf *content, struct span text, bool may_spill) {
    auto_clip struct clip clip = { 0 };
    __attribute__((cleanup(spill_free))) struct spill spill = { .fd = -1 };
    clip_add(&clip, text);
    if (clip_render(&clip, content) && may_spill)
        spill_add(&spill, text);
    if (spill.path)
        buf_printf(content, "\n[%s is in %s]\n",
                   spill.stopped ? "the first part" : "the whole output", spill.path);
    return take_mem(&spill.path);
}

void answer_call(struct pool *p, const struct masks *masks, struct span call,
                 const struct waiter *w, struct buf *out) {
    auto_buf struct buf result = { 0 }, text = { 0 }, images = { 0 }, content = { 0 };
    auto_mem char *name = raw_dup(raw_get(call, "name"));
    struct span input = raw_get(call, "input");
    bool private = raw_true(raw_get(call, "private"));
    int64_t began = clock_ms(), began_wall = clock_wall_ms();
    struct error err = { 0 };
    bool failed =
        w->watch->check(w->watch->context, false, &err) < 0 ||
        (span_is(span_of(name), SEARCH_TOOL) ? search_run(p, input, w, &text, &err)
                                             : call_server(p, name, input, w, &result, &err)) < 0;
    emit_array(&images, NULL);
    content_render(buf_span(&result), &text, &images);
    emit_array_end(&images);
    auto_mem char *servers_folder = paths_in(PLACE_STATE, "mcp");
    if (!private)
        links_copy(&text, servers_folder, began_wall, masks);
    buf_puts(&text, failed ? err.message : text.len ? "" : "[no output]");
    raw_text(&content, raw_get(call, "note"));
    buf_puts(&content, content.len ? "\n" : "");
    auto_buf struct buf masked = {
        0
    }; /* here, since the supervisor sees only what is left of it */
    auto_mem char *spill =
        add_clipped(&content, masks_hide(masks, buf_span(&text), &masked), !private);

    emit_record(out, "tool_result");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_str(out, "name", name);
    emit_bool(out, "is_error", failed || raw_true(raw_get(buf_span(&result), "isError")));
    emit_text(out, "content", buf_span(&content));
    if (images.len > strlen("[]"))
        emit_raw(out, "images", buf_span(&images));
    if (private)
        emit_raw(out, "input", input);
    emit_object(out, "details");
    emit_int(out, "duration_ms", clock_ms() - began);
    emit_str(out, "spill", spill);
    emit_object_end(out);
    emit_end(out);
}

#define HINT "SERVER PROMPT|URI [TEXT]"

void slash_announce(struct buf *out) {
    emit_record(out, "command");
    emit_str(out, "name", "mcp");
    emit_str(out, "description", "List the MCP servers, or send one's prompt or resource");
    emit_str(out, "hint", "[" HINT "]");
    emit_bool(out, "invoked_alone", true);
    emit_bool(out, "expands", true);
    emit_str(out, "source", "mcp");
    emit_end(out);
}

void slash_status(struct pool *p, const struct waiter *w, struct buf *out) {
    auto_buf struct buf remarks = { 0 }, text = { 0 };
    struct error err = { 0 };
    pool_list(p, NULL, w, &remarks, &err);
    for (size_t i = 0; i < p->count; i++) {
        const struct server *s = p->all[i];
        size_t tools = span_count_lines(buf_span(&s->tools));
        if (s->listed)
            buf_printf(&text, "MCP server '%s': connected, %zu tool%s%s%s\n", s->name, tools,
                       tools == 1 ? "" : "s", s->has_prompts ? ", prompts" : "",
                       s->has_resources ? ", resources" : "");
    }
    if (text.len)
        record_notice(out, "info", "%.*s", SPAN_ARG(span_trim(buf_span(&text))));
    if (remarks.len)
        record_notice(out, "warning", "%.*s", SPAN_ARG(span_trim(buf_span(&remarks))));
    record_bare(out, "invoked");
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
