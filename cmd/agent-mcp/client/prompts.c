#include "client/prompts.h"

#include "base/mem.h"
#include "client/headers.h"

static int fetch_all(struct server *s, const struct waiter *w, struct buf *all, struct error *err) {
    if (server_connect(s, w, err) < 0)
        return -1;
    return s->has_prompts ? server_list(s, "prompts/list", "prompts", w, all, err) : 0;
}

static void add_usage(struct buf *out, struct span prompt) {
    raw_text(out, raw_get(prompt, "name"));
    for (struct raw_walk a = raw_walk(raw_get(prompt, "arguments")); raw_next(&a);)
        buf_printf(out, raw_true(raw_get(a.value, "required")) ? " %.*s" : " [%.*s]",
                   SPAN_ARG(raw_inside(raw_get(a.value, "name"))));
}

int prompts_list(struct server *s, const struct waiter *w, struct buf *table, struct error *err) {
    auto_buf struct buf all = { 0 };
    if (fetch_all(s, w, &all, err) < 0)
        return -1;
    for (struct span rest = buf_span(&all), prompt; span_split(&rest, '\n', &prompt);) {
        auto_mem char *about = raw_dup(raw_get(prompt, "description"));
        add_usage(table, prompt);
        buf_printf(table, "\t%.*s\n", about ? (int)strcspn(about, "\r\n") : 0, about ? about : "");
    }
    return 0;
}

/* Moves the value from the word NAME=VALUE, if there is one, and leaves null in its place. */
static jv take_named(jv *words, const char *name) {
    auto_mem char *start = mem_format("%s=", name);
    for (size_t i = 0; i < json_length(*words); i++)
        if (span_starts(span_of(json_str_at(*words, i)), start)) {
            jv value = jv_string(json_str_at(*words, i) + strlen(start));
            *words = jv_array_set(*words, (int)i, jv_null());
            return value;
        }
    return jv_invalid();
}

static int fill(struct span prompt, jv given, jv *values, struct error *err) {
    auto_jv jv words = jv_copy(given), open = jv_array();
    for (struct raw_walk a = raw_walk(raw_get(prompt, "arguments")); raw_next(&a);) {
        auto_mem char *name = raw_dup(raw_get(a.value, "name"));
        jv value = name ? take_named(&words, name) : jv_invalid();
        if (jv_is_valid(value))
            json_set(values, name, value);
        else if (name)
            json_push(&open, jv_string(name));
    }
    bool fits = true;
    for (size_t i = 0, next = 0; i < json_length(words); i++) {
        const char *word = json_str_at(words, i), *name = json_str_at(open, next);
        fits &= !word || name;
        if (!word || !name)
            continue;
        const char *before = json_str(*values, name);
        json_set(values, name, before ? jv_string_fmt("%s %s", before, word) : jv_string(word));
        next += next + 1 < json_length(open);
    }
    for (struct raw_walk a = raw_walk(raw_get(prompt, "arguments")); raw_next(&a);) {
        auto_mem char *name = raw_dup(raw_get(a.value, "name"));
        fits &= !name || !raw_true(raw_get(a.value, "required")) || json_str(*values, name);
    }
    auto_buf struct buf usage = { 0 };
    add_usage(&usage, prompt);
    return fits ? 0 : fail(err, ERR_USAGE, "that prompt is used so: %s", buf_str(&usage));
}

static int find(struct span all, const char *name, struct span *prompt, struct error *err) {
    auto_buf struct buf names = { 0 };
    while (span_split(&all, '\n', prompt)) {
        if (raw_is(raw_get(*prompt, "name"), name))
            return 0;
        buf_puts(&names, names.len ? ", " : "");
        add_usage(&names, *prompt);
    }
    if (!names.len)
        return fail(err, ERR_NOT_FOUND, "it has no prompts");
    return fail(err, ERR_NOT_FOUND, "name one of its prompts: %s", buf_str(&names));
}

int prompts_get(struct server *s, const char *name, jv words, const struct waiter *w,
                struct buf *result, struct error *err) {
    auto_buf struct buf all = { 0 }, params = { 0 }, headers = { 0 }, answer = { 0 };
    auto_jv jv values = jv_object();
    struct span prompt;
    if (fetch_all(s, w, &all, err) < 0 || find(buf_span(&all), name, &prompt, err) < 0 ||
        fill(prompt, words, &values, err) < 0)
        return -1;
    emit_object(&params, NULL);
    emit_str(&params, "name", name);
    emit_jv(&params, "arguments", values);
    emit_object_end(&params);
    headers_add(&headers, "Mcp-Name", span_of(name));
    if (server_get(s, (struct request){ "prompts/get", buf_span(&params), buf_span(&headers) }, w,
                   &answer, err) < 0)
        return -1;
    buf_puts(result, "{\"content\":[");
    bool by_model = false;
    for (struct raw_walk m = raw_walk(raw_get(buf_span(&answer), "messages")); raw_next(&m);) {
        if (raw_is(raw_get(m.value, "role"), "assistant") != by_model)
            emit_raw(result, NULL,
                     span_of((by_model = !by_model) ? "{\"type\":\"text\",\"text\":\"[assistant]\"}"
                                                    : "{\"type\":\"text\",\"text\":\"[user]\"}"));
        emit_raw(result, NULL, raw_get(m.value, "content"));
    }
    buf_puts(result, "]}");
    return 0;
}
