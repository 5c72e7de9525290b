#include "commands/commands.h"

#include <strings.h>

#include "base/embed.h"
#include "base/mem.h"
#include "input/input.h"
#include "text/nearest.h"

static command_run help;

EMBED(init_prompt, "cmd/agent-tui/commands/init.txt");

static void compact(struct app *a, const char *words) {
    if (a->chat.running)
        app_note(a, MUTED "The conversation will be compacted once this run has ended.");
    emit_record(app_commands(a), "compact");
    emit_str(app_commands(a), "text", *words ? words : NULL);
    emit_end(app_commands(a));
}

static void init(struct app *a, const char *words) {
    auto_mem char *text = mem_format("%s%s", init_prompt, words);
    app_say(a, span_trim(span_of(text)), false);
}

/* The prompt that was undone returns to the editor. */
static void take_undone(struct app *a, struct record undone, const char *words) {
    (void)words;
    auto_mem char *prompt = raw_dup(record_get(undone, "text"));
    if (prompt && a->editor.text.len == 0)
        editor_set(&a->editor, span_of(prompt));
    hints_dismiss(a);
}

/* It would wait its turn, and by then be about a later prompt than the user meant. */
static void send_undo(struct app *a, const char *action) {
    if (a->chat.running) {
        app_complain(a, "/%s cannot be used during a run; stop that, or let it end", action);
        return;
    }
    emit_record(app_commands(a), "undo");
    emit_str(app_commands(a), "action", action);
    emit_end(app_commands(a));
    awaited_add(a, "undone", take_undone, "");
}

static void undo(struct app *a, const char *words) {
    (void)words;
    send_undo(a, "undo");
}

static void redo(struct app *a, const char *words) {
    (void)words;
    send_undo(a, "redo");
}

static void diff(struct app *a, const char *words) {
    (void)words;
    send_undo(a, "diff");
}

static void detach(struct app *a, const char *words) {
    (void)words;
    a->leaving = DETACHING;
}

static void quit(struct app *a, const char *words) {
    (void)words;
    a->leaving = QUITTING;
}

/* A hint that is not in brackets names words that must be given. */
static const struct command {
    const char *name, *hint, *help;
    command_run *run;
    const char *aliases[3];
} table[] = {
    { "help", "", "list the commands", help },
    { "new", "", "start a new session", command_new, { "clear" } },
    { "sessions",
      "",
      "pick one of this folder's sessions",
      command_switch,
      { "resume", "continue" } },
    { "switch", "[ID]", "go to a session by its id, or the start of that", command_switch },
    { "fork", "", "branch off from an earlier message", command_fork },
    { "name", "[NAME]", "name the session", command_name },
    { "session", "", "show its tokens, cost, model and turns", command_session, { "status" } },
    { "model", "[NAME]", "pick the model for this run", command_model },
    { "profile", "[NAME]", "show the profile, or change it", command_profile },
    { "permissions", "[MODE]", "choose what tools may do in this run", command_permissions },
    { "init", "[NOTES]", "have the model write this project's AGENTS.md", init },
    { "plan", "[TASK]", "plan a task first; alone, plan every task or stop", command_plan },
    { "compact", "[FOCUS]", "sum up the conversation to free the context", compact },
    { "undo", "", "take back the last prompt, and its changes to files", undo },
    { "redo", "", "bring back what was undone", redo },
    { "diff", "", "show what has changed in the files", diff },
    { "copy", "", "copy the last reply to the clipboard", command_copy },
    { "export", "[FILE]", "write the session as .html, .md or .jsonl", command_export },
    { "save", "[FILE]", "write it as Markdown; alone, open that in $EDITOR", command_save },
    { "import", "FILE", "load a .jsonl file as a new session", command_import },
    { "thinking", "[LEVEL]", "show or hide reasoning; or set how hard to think", command_thinking },
    { "themes", "[NAME]", "pick the colours", command_themes, { "theme" } },
    { "mouse", "[on|off]", "use the mouse in the full-screen view", command_mouse },
    { "settings", "", "change a setting, and save it", command_settings, { "config" } },
    { "keybindings", "", "give an action another key", command_keybindings },
    { "hotkeys", "", "list the keys", command_hotkeys },
    { "skills", "", "list the skills", command_skills },
    { "tools", "", "list the tools and plugins", command_tools },
    { "reload", "", "read the config, context files and skills again", command_reload },
    { "detach", "", "leave, and let the run go on", detach },
    { "quit", "", "stop the run and leave", quit, { "exit", "q" } },
};

static bool needs_words(const char *hint) {
    return *hint && *hint != '[';
}

static const struct command *find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        bool found = strcasecmp(table[i].name, name) == 0;
        for (const char *const *alias = table[i].aliases; *alias; alias++)
            found = found || strcasecmp(*alias, name) == 0;
        if (found)
            return &table[i];
    }
    return NULL;
}

static struct raw_walk announced(const struct app *a) {
    return raw_walk(raw_get(buf_span(&a->chat.catalog), "commands"));
}

static void offer(struct menu *menu, const char *name, const char *hint, const char *help_text,
                  bool needs_more) {
    auto_mem char *value = mem_format("/%s%s", name, needs_more ? " " : "");
    auto_mem char *label = mem_format("/%s", name);
    auto_mem char *detail = mem_format("%s%s%s", hint, *hint ? "  " : "", help_text);
    menu_add(menu, label, detail, value);
}

/* Skills and templates first, then the plugins' commands. */
static void offer_announced(const struct app *a, struct menu *menu) {
    for (int pass = 0; pass < 2; pass++) {
        for (struct raw_walk w = announced(a); raw_next(&w);) {
            auto_mem char *name = text_of_raw(raw_get(w.value, "name"));
            auto_mem char *hint = text_of_raw(raw_get(w.value, "hint"));
            auto_mem char *about = text_of_raw(raw_get(w.value, "description"));
            auto_mem char *source = text_of_raw(raw_get(w.value, "source"));
            bool expands = raw_true(raw_get(w.value, "expands"));
            auto_mem char *tagged = mem_format("[%s] %s", source, about);
            if (expands == (pass == 0) && !find(name))
                offer(menu, name, hint, *source && !expands ? tagged : about, false);
        }
    }
}

void commands_offer(const struct app *a, struct menu *menu, struct span typed) {
    auto_mem char *start = span_dup(span_skip(typed, 1));
    for (const struct command *c = table; c < table + COUNT_OF(table); c++) {
        offer(menu, c->name, c->hint, c->help, needs_words(c->hint));
        for (const char *const *alias = c->aliases; *alias; alias++)
            if (*start && span_starts(span_of(*alias), start))
                offer(menu, *alias, c->hint, c->help, needs_words(c->hint));
    }
    offer_announced(a, menu);
}

static void help(struct app *a, const char *words) {
    (void)words;
    auto_buf struct buf text = { 0 };
    struct menu more = { 0 };
    buf_puts(&text, BOLD "Commands\n");
    for (const struct command *c = table; c < table + COUNT_OF(table); c++) {
        auto_buf struct buf about = { 0 };
        auto_mem char *name = mem_format("/%s %s", c->name, c->hint);
        buf_puts(&about, c->help);
        for (const char *const *alias = c->aliases; *alias; alias++)
            buf_printf(&about, "%s/%s", alias == c->aliases ? "; also " : ", ", *alias);
        report_row(&text, 19, name, about.data);
    }
    offer_announced(a, &more);
    for (size_t i = 0; i < more.count; i++)
        report_row(&text, 19, more.entries[i].label, more.entries[i].detail);
    menu_free(&more);
    report_row(&text, 19, "!COMMAND", "run it in your shell; the model is not told");
    report_row(&text, 19, "@PATH", "attach a file to the message");
    app_note(a, "%s", text.data);
}

static void run_chosen(struct app *a, const char *value) {
    if (span_ends(span_of(value), " "))
        editor_set(&a->editor, span_of(value));
    else
        input_submit(a, span_of(value));
}

void commands_palette(struct app *a) {
    commands_offer(a, picker_open(a, "Commands", run_chosen), span_of(""));
    picker_filter(a, "");
}

static struct span name_in(struct span line) {
    size_t end = 1;
    while (end < line.len && !strchr(" \t\n", line.ptr[end]))
        end++;
    return span_skip(span_head(line, end), 1);
}

bool commands_is_one(struct span text) {
    struct span name = name_in(text);
    return span_starts(text, "/") && !memchr(name.ptr, '/', name.len);
}

static void invoke(struct app *a, const char *name, const char *words) {
    emit_record(app_commands(a), "invoke");
    emit_str(app_commands(a), "name", name);
    emit_str(app_commands(a), "text", words);
    emit_end(app_commands(a));
}

static void complain_of(struct app *a, const char *name) {
    struct nearest nearest = { .typed = name };
    struct menu all = { 0 };
    commands_offer(a, &all, span_of(""));
    for (size_t i = 0; i < all.count; i++)
        nearest_offer(&nearest, all.entries[i].label + 1);
    app_complain(a,
                 "there is no command /%s; the nearest is /%s. To send it as text, put a space "
                 "before it",
                 name, nearest.best);
    menu_free(&all);
}

bool commands_run(struct app *a, struct span line) {
    auto_mem char *name = span_dup(name_in(line));
    auto_mem char *words = span_dup(span_trim(span_skip(line, 1 + strlen(name))));
    const struct command *c = find(name);
    if (c && !*words && needs_words(c->hint)) {
        app_complain(a, "usage: /%s %s", c->name, c->hint);
        return false;
    }
    if (c) {
        c->run(a, words);
        return true;
    }
    struct raw_walk w = announced(a);
    bool known = false;
    while (!known && raw_next(&w))
        known = raw_is(raw_get(w.value, "name"), name);
    if (known && !raw_true(raw_get(w.value, "expands")))
        invoke(a, name, words);
    else if (known || a->chat.catalog.len == 0) /* the supervisor will know, once it has started */
        app_say(a, line, false);
    else
        complain_of(a, name);
    return known || a->chat.catalog.len == 0;
}
