#include "client/features.h"

#include "base/mem.h"
#include "client/protocol.h"
#include "text/nearest.h"

/* The raw tools, one a line: the one that lists, and the one that reads. */
static const char resources_tools[] =
    "{\"name\":\"list_resources\",\"description\":\"List the server's resources: files, documents "
    "and data\",\"inputSchema\":{\"type\":\"object\"},\"annotations\":{\"readOnlyHint\":true}}\n"
    "{\"name\":\"read_resource\",\"description\":\"Read a resource by its URI\",\"inputSchema\":{"
    "\"type\":\"object\",\"properties\":{\"uri\":{\"type\":\"string\"}},\"required\":[\"uri\"]},"
    "\"annotations\":{\"readOnlyHint\":true}}\n";

static void add_cell(struct buf *out, struct span raw, char end) {
    size_t start = out->len;
    raw_text(out, raw);
    for (size_t i = start; i < out->len; i++)
        if ((unsigned char)out->data[i] < ' ')
            out->data[i] = ' ';
    buf_putc(out, end);
}

static void emit_text_block(struct buf *out, struct span raw) {
    emit_object(out, NULL);
    emit_str(out, "type", "text");
    emit_raw(out, "text", raw);
    emit_object_end(out);
}

/* These append a raw result, as a tool's. */
static int resources_list(struct server *s, const struct waiter *w, struct buf *result,
                          struct error *err) {
    auto_buf struct buf items = { 0 }, table = { 0 }, quoted = { 0 };
    if (server_list(s, "resources/list", "resources", w, &items, err) < 0 ||
        (server_list(s, "resources/templates/list", "resourceTemplates", w, &items, err) < 0 &&
         err->kind != ERR_PROVIDER)) /* many have none, and refuse */
        return -1;
    for (struct span rest = buf_span(&items), item; span_split(&rest, '\n', &item);) {
        add_cell(&table, raw_get(item, raw_get(item, "uri").ptr ? "uri" : "uriTemplate"), '\t');
        add_cell(&table, raw_get(item, "name"), '\t');
        add_cell(&table, raw_get(item, "description"), '\n');
    }
    emit_text(&quoted, NULL, buf_span(&table));
    buf_puts(result, "{\"content\":[");
    emit_text_block(result, buf_span(&quoted));
    buf_puts(result, "]}");
    return 0;
}

int resources_read(struct server *s, const char *uri, const struct waiter *w, struct buf *result,
                   struct error *err) {
    auto_buf struct buf params = { 0 }, headers = { 0 }, answer = { 0 };
    if (!uri)
        return fail(err, ERR_INPUT, "read_resource needs a 'uri'; list_resources gives them");
    emit_object(&params, NULL);
    emit_str(&params, "uri", uri);
    emit_object_end(&params);
    headers_add(&headers, "Mcp-Name", span_of(uri));
    if (server_get(s, (struct request){ "resources/read", buf_span(&params), buf_span(&headers) },
                   w, &answer, err) < 0)
        return -1;
    buf_puts(result, "{\"content\":[");
    for (struct raw_walk part = raw_walk(raw_get(buf_span(&answer), "contents"));
         raw_next(&part);) {
        struct span text = raw_get(part.value, "text");
        if (text.ptr && raw_is(raw_get(part.value, "uri"), uri)) {
            emit_text_block(result, text);
            continue;
        }
        emit_object(result, NULL);
        emit_str(result, "type", "resource");
        emit_raw(result, "resource", part.value);
        emit_object_end(result);
    }
    buf_puts(result, "]}");
    return 0;
}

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

enum { MOST_ROUNDS = 16 };

static bool look_up(struct span tools, const char *name, struct span *out) {
    while (span_split(&tools, '\n', out))
        if (raw_is(raw_get(*out, "name"), name))
            return true;
    return false;
}

static void take_tool(struct server *s, struct span tool, struct buf *remarks) {
    auto_buf struct buf unused = { 0 };
    struct span name = raw_get(tool, "name");
    struct error why = { 0 };
    if (raw_blank(name))
        return;
    if (!server_mirrors(s) || headers_add_parameters(&unused, raw_get(tool, "inputSchema"),
                                                     (struct span){ 0 }, &why) == 0)
        buf_printf(&s->tools, "%.*s\n", SPAN_ARG(tool));
    else if (remarks)
        buf_printf(remarks, "MCP server '%s': the tool %.*s is left out: %s\n", s->name,
                   SPAN_ARG(name), why.message);
}

int tools_list(struct server *s, const struct waiter *w, struct buf *remarks, struct error *err) {
    auto_buf struct buf tools = { 0 };
    if (server_connect(s, w, err) < 0 ||
        (server_list(s, "tools/list", "tools", w, &tools, err) < 0 &&
         (s->has_tools || err->kind != ERR_PROVIDER)))
        return -1;
    buf_resize(&s->tools, 0);
    for (struct span rest = buf_span(&tools), tool; span_split(&rest, '\n', &tool);)
        take_tool(s, tool, remarks);
    for (struct span rest = span_of(resources_tools), tool, same;
         s->has_resources && span_split(&rest, '\n', &tool);) {
        auto_mem char *name = raw_dup(raw_get(tool, "name"));
        if (!look_up(buf_span(&s->tools), name, &same))
            take_tool(s, tool, remarks);
    }
    s->listed = true;
    return 0;
}

int tools_find(struct server *s, const char *name, const struct waiter *w, struct span *out,
               struct error *err) {
    if (s->listed && look_up(buf_span(&s->tools), name, out))
        return 0;
    if (tools_list(s, w, NULL, err) < 0)
        return -1;
    if (look_up(buf_span(&s->tools), name, out))
        return 0;
    struct nearest nearest = { .typed = name };
    auto_jv jv names = jv_array();
    for (struct span rest = buf_span(&s->tools), tool; span_split(&rest, '\n', &tool);) {
        json_push(&names, json_of_raw(raw_get(tool, "name")));
        nearest_offer(&nearest, json_str_at(names, json_length(names) - 1));
    }
    if (!nearest.best)
        return fail(err, ERR_NOT_FOUND, "it has no tools");
    return fail(err, ERR_NOT_FOUND, "it has no tool '%s'; the nearest is '%s'", name, nearest.best);
}

bool tools_is_allowed(const struct server *s, struct span tool) {
    if (strcmp(settings_sandbox(s->setup->settings), "read-only") != 0 ||
        raw_true(raw_get(raw_get(tool, "annotations"), "readOnlyHint")))
        return true;
    auto_jv jv vouched = json_get(s->written, "read_only");
    auto_mem char *name = raw_dup(raw_get(tool, "name"));
    return name && json_includes(vouched, name);
}

/* state is the raw requestState to send back, or empty. */
static int call_once(struct server *s, const char *name, struct span arguments, struct span state,
                     const struct waiter *w, struct exchange *x, struct error *err) {
    auto_buf struct buf params = { 0 }, headers = { 0 };
    struct span tool;
    if (tools_find(s, name, w, &tool, err) < 0)
        return -1;
    emit_object(&params, NULL);
    emit_str(&params, "name", name);
    emit_raw(&params, "arguments", arguments);
    if (state.len)
        emit_raw(&params, "requestState", state);
    emit_object_end(&params);
    headers_add(&headers, "Mcp-Name", span_of(name));
    if (server_mirrors(s) &&
        headers_add_parameters(&headers, raw_get(tool, "inputSchema"), arguments, err) < 0)
        return -1;
    if (server_ask(s, (struct request){ "tools/call", buf_span(&params), buf_span(&headers) }, w, x,
                   err) == 0)
        return 0;
    return fail_context(err, "the call may or may not have taken effect");
}

int tools_call(struct server *s, const char *name, struct span arguments, const struct waiter *w,
               struct buf *result, struct error *err) {
    auto_buf struct buf state = { 0 };
    struct span tool, ours;
    if (tools_find(s, name, w, &tool, err) < 0)
        return -1;
    if (look_up(span_of(resources_tools), name, &ours) && span_equal(tool, ours)) {
        auto_mem char *uri = raw_dup(raw_get(arguments, "uri"));
        return ours.ptr == resources_tools ? resources_list(s, w, result, err)
                                           : resources_read(s, uri, w, result, err);
    }
    for (int round = 0; round < MOST_ROUNDS; round++) {
        auto_exchange struct exchange x = { 0 };
        if (call_once(s, name, arguments, buf_span(&state), w, &x, err) < 0)
            return -1;
        if (round == 0 && server_mirrors(s) && exchange_code(&x) == MCP_HEADER_MISMATCH) {
            s->listed = false; /* the tool's schema has changed */
            continue;
        }
        if (server_check_answer(&x, err) < 0)
            return -1;
        struct span answer = buf_span(&x.answer), type = raw_get(answer, "resultType");
        if (!type.ptr || raw_is(type, "complete")) {
            buf_add(result, answer);
            return 0;
        }
        struct raw_walk wanted = raw_walk(raw_get(answer, "inputRequests"));
        if (raw_next(&wanted) || !raw_is(type, "input_required"))
            return fail(err, ERR_PROVIDER, "the tool needs %.*s, which this client does not offer",
                        SPAN_ARG(wanted.key.ptr ? raw_get(wanted.value, "method") : type));
        buf_set(&state, raw_get(answer, "requestState"));
    }
    return fail(err, ERR_PROVIDER, "it had not finished after %d rounds", MOST_ROUNDS);
}
