/* The commands that only tell, and those that act on the run. */
#include "app/bindings.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "io/paths.h"
#include "text/encode.h"

void report_row(struct buf *out, int column, const char *left, const char *right) {
    buf_puts(out, NORMAL);
    size_t start = out->len;
    text_line(out, span_of(left));
    int spare = column - text_width(span_skip(buf_span(out), start));
    text_repeat(out, " ", !right || !*right ? 0 : spare < 2 ? 2 : spare);
    buf_puts(out, MUTED);
    text_line(out, span_of(right));
    buf_putc(out, '\n');
}

void command_hotkeys(struct app *a, const char *words) {
    (void)words;
    auto_buf struct buf text = { 0 };
    for (const struct action *action = actions; action->name; action++) {
        auto_buf struct buf keys = { 0 };
        bindings_list(&a->bindings, action, &keys);
        if (keys.len)
            report_row(&text, 36, keys.data, action->help);
    }
    app_note(a, BOLD "Keys\n%s", text.len ? text.data : MUTED "This view reads whole lines.");
}

void command_session(struct app *a, const char *words) {
    (void)words;
    const struct chat *c = &a->chat;
    auto_mem char *turns = mem_format("%lld, after %zu prompt%s", (long long)c->turns,
                                      c->prompts.count, text_plural(c->prompts.count));
    auto_mem char *tokens =
        mem_format("%lld in, %lld out, %lld read from the cache, %lld written",
                   (long long)c->usage.input, (long long)c->usage.output,
                   (long long)c->usage.cache_read, (long long)c->usage.cache_write);
    auto_mem char *cost = mem_format(c->cost < 0 ? "unknown" : "$%.4f", c->cost);
    auto_mem char *context =
        mem_format("%lld of %s tokens", (long long)c->context_tokens,
                   c->context_window ? text_count(c->context_window).text : "an unknown number of");
    const char *const facts[][2] = {
        { "id", c->session_id }, { "name", c->name },  { "folder", c->cwd }, { "model", c->model },
        { "turns", turns },      { "tokens", tokens }, { "cost", cost },     { "context", context },
    };
    auto_buf struct buf text = { 0 };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i][1])
            report_row(&text, 10, facts[i][0], facts[i][1]);
    app_note(a, BOLD "Session\n%s", buf_str(&text));
}

static struct raw_walk listed(const struct app *a, const char *what) {
    return raw_walk(raw_get(buf_span(&a->chat.catalog), what));
}

void command_skills(struct app *a, const char *words) {
    (void)words;
    auto_buf struct buf text = { 0 };
    for (struct raw_walk w = listed(a, "commands"); raw_next(&w);) {
        auto_mem char *name = text_of_raw(raw_get(w.value, "name"));
        auto_mem char *about = text_of_raw(raw_get(w.value, "description"));
        auto_mem char *path = text_of_raw(raw_get(w.value, "path"));
        const char *source = path[0] != '/'                         ? "builtin"
                             : paths_within(path, a->setup.project) ? "project"
                                                                    : "user";
        if (!span_starts(span_of(name), "skill:"))
            continue;
        buf_printf(&text, NORMAL "/%s  " MUTED "%s\n", name, about);
        if (*path)
            buf_printf(&text, "  [%s] %s\n", source, path);
    }
    app_note(a, BOLD "Skills\n%s", text.len ? text.data : MUTED "None were found.");
}

/* Appends the elements of a list, or the members of an object. */
static void add_all(struct buf *out, struct span raw) {
    for (struct raw_walk w = raw_walk(raw); raw_next(&w);) {
        buf_puts(out, out->len ? ", " : "");
        raw_text(out, w.key.ptr ? w.key : w.value);
        if (w.key.ptr && !raw_true(w.value))
            buf_printf(out, " %.*s", SPAN_ARG(w.value));
    }
}

void command_tools(struct app *a, const char *words) {
    (void)words;
    auto_buf struct buf text = { 0 }, grants = { 0 }, watching = { 0 };
    for (struct raw_walk w = listed(a, "tools"); raw_next(&w);) {
        auto_mem char *name = text_of_raw(raw_get(w.value, "name"));
        auto_mem char *source = text_of_raw(raw_get(w.value, "source"));
        auto_mem char *tag = mem_format("[%s]", *source ? source : "builtin");
        report_row(&text, 20, name, tag);
    }
    for (struct raw_walk w = listed(a, "plugins"); raw_next(&w);) {
        auto_mem char *name = text_of_raw(raw_get(w.value, "name"));
        auto_buf struct buf granted = { 0 }, events = { 0 };
        add_all(&granted, raw_get(w.value, "grants"));
        add_all(&events, raw_get(w.value, "events"));
        report_row(&grants, 20, name, granted.len ? granted.data : "no grants");
        if (events.len)
            report_row(&watching, 20, name, events.data);
    }
    app_note(a, BOLD "Tools\n%s%s%s%s%s", buf_str(&text),
             grants.len ? BOLD "\nPlugin grants\n" : "", buf_str(&grants),
             watching.len ? BOLD "\nWatching events\n" : "", buf_str(&watching));
}

void command_copy(struct app *a, const char *words) {
    const struct card *reply = chat_last(&a->chat, CARD_REPLY);
    auto_buf struct buf code = { 0 };
    if (*words && strcmp(words, "code") != 0) {
        app_complain(a, "usage: /copy [code]");
        return;
    }
    if (*words && reply && !markdown_last_code(buf_span(&reply->text), &code)) {
        app_complain(a, "the last reply has no code block");
        return;
    }
    if (!reply || !a->view->styled) {
        app_complain(a, reply ? "copying takes a control sequence, and this view writes none"
                              : "there is no reply to copy yet");
        return;
    }
    buf_puts(&a->out, "\x1b]52;c;");
    base64_encode(&a->out, buf_span(*words ? &code : &reply->text));
    buf_puts(&a->out, "\a");
    app_note(a, MUTED "Sent the last %s to the terminal's clipboard.",
             *words ? "code block" : "reply");
}

/* The commands that act on the conversation, or leave it. */

void command_compact(struct app *a, const char *words) {
    if (a->chat.running)
        app_note(a, MUTED "The conversation will be compacted once this run has ended.");
    emit_record(app_commands(a), "compact");
    emit_str(app_commands(a), "text", *words ? words : NULL);
    emit_end(app_commands(a));
}

void command_init(struct app *a, const char *words) {
    auto_mem char *text = slash_prompt("init", words);
    app_say(a, span_of(text), SAY_NOW);
}

void command_review(struct app *a, const char *words) {
    auto_mem char *text = slash_prompt("review", words);
    app_say(a, span_of(text), SAY_AFTER_RUN);
}

/* With any server set, the MCP stage has this name. */
void command_mcp(struct app *a, const char *words) {
    (void)words;
    app_note(a, MUTED "No MCP server is set; agent-mcp(1) says how to add one.");
}

void command_detach(struct app *a, const char *words) {
    (void)words;
    a->leaving = DETACHING;
}

void command_quit(struct app *a, const char *words) {
    (void)words;
    a->leaving = QUITTING;
}
