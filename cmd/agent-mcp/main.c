/* agent-mcp: MCP servers as tools, and our tools as an MCP server. Calls run one at a time and in
 * order, since nobody can say which of a server's tools disturb one another. */
#include "base/mem.h"
#include "cli/login.h"
#include "client/features.h"
#include "io/fd.h"
#include "link/link.h"
#include "offer/answer.h"
#include "offer/search.h"
#include "record/call.h"
#include "serve.h"
#include "text/text.h"
#include "json/raw.h"

struct stage {
    jv flags; /* borrowed */
    struct setup setup;
    struct pool pool;
    struct masks masks;
    size_t masks_told; /* how much of the mask records the supervisor has had */
    struct lines input;
    int watched;        /* stdin, or -1 once that has ended */
    struct error fault; /* in the input, to be reported after the records before it */
    struct buf queue;   /* records that have been read and not yet served */
    size_t cancels;     /* among those: every call before one is cancelled */
    struct span call;   /* the one that is running */
    bool deltas;
    struct buf out;
};

static void stage_free(struct stage *s) {
    pool_free(&s->pool);
    masks_free(&s->masks);
    setup_free(&s->setup);
    lines_free(&s->input);
    buf_free(&s->queue);
    buf_free(&s->out);
}

/* New masks go first, so that the supervisor applies them to what follows. */
static int flush(struct stage *s, struct error *err) {
    struct span news = span_skip(buf_span(&s->masks.records), s->masks_told);
    s->masks_told += news.len;
    if (s->setup.supervised && news.len && fd_write(STDOUT_FILENO, news, err) < 0)
        return -1;
    return fd_flush(STDOUT_FILENO, &s->out, err);
}

static int enqueue(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    (void)err;
    s->cancels += record_is(r, "cancel");
    record_forward(&s->queue, r);
    return 0;
}

static int attend(void *context, bool readable, struct error *err) {
    struct stage *s = context;
    if (readable && (serving_read(&s->input, enqueue, s, &s->fault) < 0 || s->input.ended))
        s->watched = -1;
    return s->cancels ? fail(err, ERR_CANCELLED, "cancelled by the user") : 0;
}

static void show_progress(void *context, struct span line) {
    struct stage *s = context;
    if (!s->deltas || raw_true(raw_get(s->call, "private")))
        return;
    emit_record(&s->out, "tool_delta");
    emit_raw(&s->out, "id", raw_get(s->call, "id"));
    auto_buf struct buf masked = { 0 };
    emit_text(&s->out, "text", masks_hide(&s->masks, line, &masked));
    emit_end(&s->out);
    flush(s, &(struct error){ 0 });
}

static int on_configure(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    if (setup_configure_untrusting(&s->setup, r, err) < 0)
        return -1;
    s->deltas = !span_is(record_get(r, "deltas"), "false");
    pool_configure(&s->pool, &s->setup);
    for (size_t i = 0; i < s->pool.count; i++)
        if (s->pool.all[i]->fault.kind)
            record_notice(&s->out, "warning", "MCP server '%s': %s", s->pool.all[i]->name,
                          s->pool.all[i]->fault.message);
    if (s->pool.count) {
        search_announce(&s->out, &s->pool);
        slash_announce(&s->out);
    }
    record_bare(&s->out, "ready");
    return 0;
}

static int on_other(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    (void)err;
    s->cancels -= record_is(r, "cancel");
    if (record_is(r, "mask"))
        masks_take(&s->masks, r);
    if (!s->setup.supervised)
        record_forward(&s->out, r);
    return 0;
}

static int on_call(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    auto_buf struct buf call = { 0 };
    call_normalize(&call, r.json);
    s->call = buf_span(&call);
    if (!s->setup.supervised && !answer_is_ours(s->call))
        return on_other(s, r, err);
    if (s->setup.supervised) {
        emit_record(&s->out, "tool_start");
        emit_raw(&s->out, "id", raw_get(s->call, "id"));
        emit_end(&s->out);
    }
    if (flush(s, err) < 0)
        return -1;
    struct transfer_watch watch = { &s->watched, attend, s };
    answer_call(&s->pool, &s->masks, s->call, &(struct waiter){ &watch, show_progress }, &s->out);
    return 0;
}

static int on_expand(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    if (!s->setup.supervised)
        return on_other(s, r, err);
    struct transfer_watch watch = { &s->watched, attend, s };
    slash_expand(&s->pool, r, &(struct waiter){ &watch }, &s->out);
    return 0;
}

static int on_invoke(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    if (!s->setup.supervised)
        return on_other(s, r, err);
    struct transfer_watch watch = { &s->watched, attend, s };
    slash_status(&s->pool, &(struct waiter){ &watch }, &s->out);
    return 0;
}

static const struct record_handler handlers[] = {
    { "invoke", on_invoke },       { "tool_call", on_call }, { "expand", on_expand },
    { "configure", on_configure }, { NULL, on_other },
};

static int serve_record(struct stage *s, struct record r, struct error *err) {
    if (!s->setup.workspace && !record_is(r, "configure")) {
        if (setup_alone(&s->setup, s->flags, err) < 0)
            return -1;
        pool_configure(&s->pool, &s->setup);
    }
    return record_dispatch(handlers, s, r, err);
}

static int run(struct stage *s, struct error *err) {
    while (s->watched >= 0 || s->queue.len) {
        if (s->queue.len == 0) {
            pool_tend(&s->pool, s->watched);
            attend(s, true, &(struct error){ 0 });
        }
        auto_mem char *batch = buf_take(&s->queue);
        for (struct span rest = span_of(batch), line; span_split(&rest, '\n', &line);)
            if (serve_record(s, record_trust(line), err) < 0)
                return -1;
        if (flush(s, err) < 0)
            return -1;
    }
    *err = s->fault;
    return err->kind ? -1 : 0;
}

static int run_stage(const struct cli_args *args, struct error *err) {
    jv flags = args->flags;
    __attribute__((cleanup(stage_free))) struct stage s = { .flags = flags,
                                                            .input = { .fd = STDIN_FILENO },
                                                            .watched = STDIN_FILENO };
    s.pool.masks = &s.masks;
    return run(&s, err) == 0 ? 0 : serving_fail(&s.out, s.setup.supervised, err);
}

static const char *output = "text";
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

static int run_list(const struct cli_args *args, struct error *err) {
    bool records = strcmp(output, "text") != 0;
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

static int run_call(const struct cli_args *args, struct error *err) {
    bool whole = strcmp(output, "text") != 0;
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

static int run_prompt(const struct cli_args *args, struct error *err) {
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

static int sign(const struct cli_args *args, bool out, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_pool struct pool pool = { 0 };
    struct server *s;
    if (open_pool(args->flags, &setup, &pool, err) < 0 ||
        !(s = pool_find(&pool, args->words[0], err)))
        return -1;
    if (s->fault.kind)
        return fail(err, s->fault.kind, "MCP server '%s': %s", s->name, s->fault.message);
    if (!s->entry.url)
        return fail(err, ERR_USAGE,
                    "'%s' has no url, so it has no sign-in; give it its token in 'env'", s->name);
    return cli_become_login(s->entry.url, out, args, err);
}

static int run_login(const struct cli_args *args, struct error *err) {
    return sign(args, false, err);
}

static int run_logout(const struct cli_args *args, struct error *err) {
    return sign(args, true, err);
}

static int run_serve(const struct cli_args *args, struct error *err) {
    return serve_run(args->flags, err);
}

static const struct cli_command list = {
    .name = "list",
    .usage = "[SERVER]",
    .help = "Start the servers and print their tools",
    .run = run_list,
    .max_words = 1,
    .options =
        (const struct cli_option[]){
            { "output", "a table, or tool records", .arg = "FORMAT", .text = &output,
              .choices = (const char *const[]){ "text", "ndjson", NULL } },
            { 0 },
        },
};

static const struct cli_command call = {
    .name = "call",
    .usage = "SERVER TOOL [KEY=VALUE...]",
    .help = "Call one tool and print its result",
    .run = run_call,
    .min_words = 2,
    .max_words = CLI_ANY,
    .options =
        (const struct cli_option[]){
            { "output", "the result's text, or all of it", .arg = "FORMAT", .text = &output,
              .choices = (const char *const[]){ "text", "json", NULL } },
            { 0 },
        },
};

static const struct cli_command prompt = {
    .name = "prompt",
    .usage = "SERVER [PROMPT [ARGUMENT...]]",
    .help = "List a server's prompts, or print one",
    .run = run_prompt,
    .min_words = 1,
    .max_words = CLI_ANY,
};

static const struct cli_command login = {
    .name = "login",
    .usage = "SERVER [OPTION...]",
    .help = "Sign in to a server, in a browser",
    .run = run_login,
    .min_words = 1,
    .max_words = CLI_ANY,
    .wraps = true,
};

static const struct cli_command logout = {
    .name = "logout",
    .usage = "SERVER",
    .help = "Sign out of a server",
    .run = run_logout,
    .min_words = 1,
    .max_words = 1,
};

static const struct cli_command serve = {
    .name = "serve",
    .help = "Offer the confined tools for this folder as an MCP server on stdio",
    .run = run_serve,
    .settings = (const struct key *const[]){ keys_tools, keys_confine, NULL },
};

static const struct cli_command program = {
    .name = "agent-mcp",
    .help = "Run the calls to MCP tools among the records on stdin",
    .run = run_stage,
    .settings = (const struct key *const[]){ keys_project, NULL },
    .commands =
        (const struct cli_command *const[]){ &list, &call, &prompt, &login, &logout, &serve, NULL },
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
