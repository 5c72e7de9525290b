#include "shell.h"

#include "base/mem.h"
#include "client/prompts.h"
#include "client/tools.h"
#include "io/fd.h"
#include "offer/content.h"
#include "offer/search.h"
#include "record/call.h"
#include "text/text.h"
#include "json/raw.h"

static const struct waiter nobody;

static int open_pool(jv flags, struct setup *setup, struct pool *pool, struct error *err) {
    if (setup_alone(setup, flags, err) < 0)
        return -1;
    if (setup->notice)
        cli_say("%s", setup->notice);
    pool_configure(pool, setup);
    return 0;
}

/* A server's text never drives the terminal, but a pipe gets it as it came. */
static int print(struct buf *text, struct error *err) {
    auto_buf struct buf safe = { 0 };
    buf_puts(text, text->len && !span_ends(buf_span(text), "\n") ? "\n" : "");
    if (!isatty(STDOUT_FILENO))
        return fd_flush(STDOUT_FILENO, text, err);
    plain_add(&safe, buf_span(text));
    return fd_flush(STDOUT_FILENO, &safe, err);
}

static void add_row(struct buf *out, const struct server *s, struct span tool) {
    buf_printf(out, "%s\t", s->name);
    raw_text(out, raw_get(tool, "name"));
    buf_putc(out, '\t');
    search_summary(out, tool);
    buf_putc(out, '\n');
}

static void add_record(struct buf *out, const struct server *s, struct span tool) {
    auto_buf struct buf name = { 0 };
    auto_mem char *source = mem_format("mcp:%s", s->name);
    buf_printf(&name, CALL_MCP_PREFIX "%s__", s->name);
    raw_text(&name, raw_get(tool, "name"));
    emit_record(out, "tool");
    emit_text(out, "name", buf_span(&name));
    emit_quoted(out, "description", raw_inside(raw_get(tool, "description")));
    emit_raw(out, "parameters", raw_get(tool, "inputSchema"));
    emit_str(out, "source", source);
    emit_end(out);
}

int shell_list(const struct cli_args *args, bool records, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_pool struct pool pool = { 0 };
    auto_buf struct buf out = { 0 }, remarks = { 0 };
    const struct server *only = NULL;
    if (open_pool(args->flags, &setup, &pool, err) < 0 ||
        (args->count && !(only = pool_find(&pool, args->words[0], err))) ||
        pool_list(&pool, only, &nobody, &remarks, err) < 0)
        return -1;
    if (pool.count == 0 && !records && !pool_find(&pool, "", err))
        cli_say("%s", err->message);
    int status = 0;
    for (size_t i = 0; i < pool.count; i++) {
        const struct server *s = pool.all[i];
        status |= !s->listed && (!only || s == only);
        for (struct span rest = buf_span(&s->tools), tool; span_split(&rest, '\n', &tool);)
            (records ? add_record : add_row)(&out, s, tool);
    }
    for (struct span rest = buf_span(&remarks), line; span_split(&rest, '\n', &line);)
        cli_say("%.*s", SPAN_ARG(line));
    return print(&out, err) < 0 ? -1 : status;
}

/* Whether a raw schema names the type, alone or among alternatives. */
static bool allows(struct span schema, const char *type) {
    struct span named = raw_get(schema, "type");
    bool found = raw_is(named, type);
    for (struct raw_walk w = raw_walk(named); !found && raw_next(&w);)
        found = raw_is(w.value, type);
    for (int i = 0; i < 2; i++)
        for (struct raw_walk w = raw_walk(raw_get(schema, i ? "oneOf" : "anyOf"));
             !found && raw_next(&w);)
            found = allows(w.value, type);
    return found;
}

/* The schema says whether a value is text or JSON; where it does not, whatever parses is JSON. */
static int add_argument(struct buf *out, const char *word, struct span schema, struct error *err) {
    const char *equals = strchr(word, '=');
    if (!equals)
        return fail(err, ERR_USAGE, "'%s' is not KEY=VALUE", word);
    auto_mem char *key = span_dup(span_between(word, equals));
    if (utf8_valid_length(span_of(word)) < strlen(word))
        return fail(err, ERR_USAGE, "the value of '%s' is not UTF-8", key);
    struct span property = raw_get(raw_get(schema, "properties"), key), value = span_of(equals + 1);
    struct span type = raw_get(property, "type");
    auto_buf struct buf scratch = { 0 };
    bool is_text = allows(property, "string");
    if (!is_text && check_json(&value, &scratch, &(struct error){ 0 }) == 0)
        emit_raw(out, key, value);
    else if (is_text || !type.ptr)
        emit_str(out, key, equals + 1);
    else
        return fail(err, ERR_USAGE, "'%s' is of the type %.*s; write its value as JSON", key,
                    SPAN_ARG(type));
    return 0;
}

int shell_call(const struct cli_args *args, bool whole, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_pool struct pool pool = { 0 };
    auto_buf struct buf arguments = { 0 }, result = { 0 }, text = { 0 };
    struct server *s;
    struct span tool;
    if (open_pool(args->flags, &setup, &pool, err) < 0 ||
        !(s = pool_find(&pool, args->words[0], err)))
        return -1;
    if (tools_find(s, args->words[1], &nobody, &tool, err) < 0)
        return fail_context(err, "MCP server '%s'", s->name);
    emit_object(&arguments, NULL);
    for (size_t i = 2; i < args->count; i++)
        if (add_argument(&arguments, args->words[i], raw_get(tool, "inputSchema"), err) < 0)
            return -1;
    emit_object_end(&arguments);
    if (tools_call(s, args->words[1], buf_span(&arguments), &nobody, &result, err) < 0)
        return fail_context(err, "MCP server '%s'", s->name);
    bool failed = raw_true(raw_get(buf_span(&result), "isError"));
    if (whole)
        buf_add(&text, buf_span(&result));
    else
        content_render(buf_span(&result), &text, NULL);
    if (failed && !whole) {
        cli_say("%.*s", SPAN_ARG(span_trim(buf_span(&text))));
        return 1;
    }
    return print(&text, err) < 0 ? -1 : failed;
}

int shell_prompt(const struct cli_args *args, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_pool struct pool pool = { 0 };
    auto_buf struct buf result = { 0 }, text = { 0 };
    auto_jv jv words = jv_array();
    struct server *s;
    if (open_pool(args->flags, &setup, &pool, err) < 0 ||
        !(s = pool_find(&pool, args->words[0], err)))
        return -1;
    for (size_t i = 2; i < args->count; i++)
        json_push(&words, json_of_text(span_of(args->words[i])));
    if ((args->count == 1 ? prompts_list(s, &nobody, &text, err)
                          : prompts_get(s, args->words[1], words, &nobody, &result, err)) < 0)
        return fail_context(err, "MCP server '%s'", s->name);
    content_render(buf_span(&result), &text, NULL);
    return print(&text, err);
}
