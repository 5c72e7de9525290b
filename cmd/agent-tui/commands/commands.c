#include "commands/commands.h"

#include <strings.h>

#include "base/mem.h"
#include "text/nearest.h"

#define COMMAND(name, hint, help, ...) { #name, hint, help, command_##name, { __VA_ARGS__ } },
#define DEFAULT(name, hint, help) { #name, hint, help, command_##name, .gives_way = true },

static const struct command {
    const char *name, *hint, *help;
    command_run *run;
    const char *aliases[3];
    bool gives_way;
} table[] = { SLASH_COMMANDS(COMMAND) SLASH_DEFAULTS(DEFAULT) };

static bool needs_words(const char *hint) {
    return *hint && *hint != '[';
}

static struct raw_walk announced(const struct app *a) {
    return raw_walk(raw_get(buf_span(&a->chat.catalog), "commands"));
}

/* Missing if no stage has announced it. */
static struct span announced_as(const struct app *a, const char *name) {
    for (struct raw_walk w = announced(a); raw_next(&w);)
        if (raw_is(raw_get(w.value, "name"), name))
            return w.value;
    return span_of(NULL);
}

static bool is_replaced(const struct app *a, const struct command *c) {
    return c->gives_way && announced_as(a, c->name).ptr;
}

static const struct command *find(const struct app *a, const char *name) {
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        bool found = strcasecmp(table[i].name, name) == 0;
        for (const char *const *alias = table[i].aliases; *alias; alias++)
            found = found || strcasecmp(*alias, name) == 0;
        if (found)
            return is_replaced(a, &table[i]) ? NULL : &table[i];
    }
    return NULL;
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
            if (expands == (pass == 0) && !find(a, name))
                offer(menu, name, hint, *source && !expands ? tagged : about, false);
        }
    }
}

void commands_offer(const struct app *a, struct menu *menu) {
    for (const struct command *c = table; c < table + COUNT_OF(table); c++)
        if (!is_replaced(a, c))
            offer(menu, c->name, c->hint, c->help, needs_words(c->hint));
    offer_announced(a, menu);
}

void commands_offer_aliases(struct menu *menu, struct span typed) {
    struct span start = span_skip(typed, 1);
    for (const struct command *c = table; start.len && c < table + COUNT_OF(table); c++)
        for (const char *const *alias = c->aliases; *alias; alias++)
            if (span_equal(start, span_head(span_of(*alias), start.len)))
                offer(menu, *alias, c->hint, c->help, needs_words(c->hint));
}

void command_help(struct app *a, const char *words) {
    (void)words;
    auto_buf struct buf text = { 0 };
    struct menu more = { 0 };
    buf_puts(&text, BOLD "Commands\n");
    for (const struct command *c = table; c < table + COUNT_OF(table); c++) {
        if (is_replaced(a, c))
            continue;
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
    report_row(&text, 19, "!COMMAND", "run it in your shell, and show the model");
    report_row(&text, 19, "!!COMMAND", "the same, but the model is not told");
    report_row(&text, 19, "@PATH", "attach a file to the message");
    app_note(a, "%s", text.data);
}

static void remember(struct app *a, struct span text) {
    struct error err;
    bool told = a->sent.unsaved;
    if (a->view->keyboard && text.len &&
        sent_add(&a->sent, text, app_may_save_typed(a), &err) < 0 && !told)
        app_complain(a, "the history is not saved: %s", err.message);
}

void commands_refuse_size(struct app *a, const char *what) {
    app_complain(a, "the %s is past the limit of %zu MiB; put it in a file, and name that", what,
                 KEYS_LONGEST_TEXT / MIB);
}

bool commands_submit(struct app *a, struct span text, enum saying how) {
    struct span trimmed = span_trim(text);
    struct error err;
    if (text.len > KEYS_LONGEST_TEXT) {
        commands_refuse_size(a, "message");
        return false;
    }
    a->scroll.held = false;
    if (shell_takes(text) && trimmed.len > 1) {
        bool private = span_starts(text, "!!");
        if (shell_start(&a->shell, span_skip(trimmed, 1 + private), &a->chat.cards, a->look.now,
                        &err) < 0) {
            app_complain(a, "%s", err.message);
            return false;
        }
        /* A server does not know this machine's secrets, and so could not mask them. */
        a->shell.shared = !private && !json_str(a->setup.settings, "server");
        a->shell.card->private = !a->shell.shared;
    } else if (commands_is_one(text)) {
        if (!commands_run(a, trimmed))
            return false;
    } else if (trimmed.len) {
        /* Leading white space may be a pasted line's indentation. */
        app_say(a, span_between(text.ptr, trimmed.ptr + trimmed.len), how);
    }
    remember(a, trimmed);
    return true;
}

static void run_chosen(struct app *a, const char *value) {
    if (span_ends(span_of(value), " "))
        editor_set(&a->editor, span_of(value));
    else
        commands_submit(a, span_of(value), SAY_NOW);
}

void commands_palette(struct app *a) {
    commands_offer(a, picker_open(a, "Commands", run_chosen));
    picker_filter(a, "");
}

bool commands_is_one(struct span text) {
    return slash_name(text).ptr != NULL;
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
    commands_offer(a, &all);
    for (size_t i = 0; i < all.count; i++)
        nearest_offer(&nearest, all.entries[i].label + 1);
    struct error err;
    slash_refuse(name, nearest.best, &err);
    app_complain(a, "%s", err.message);
    menu_free(&all);
}

static void run_with_catalog(struct app *a, struct record catalog, const char *line) {
    chat_take(&a->chat, catalog, a->look.now);
    hints_refresh(a);
    if (!commands_run(a, span_of(line)) && a->editor.text.len == 0 && a->view->keyboard)
        editor_set(&a->editor, span_of(line));
}

bool commands_run(struct app *a, struct span line) {
    auto_mem char *name = span_dup(slash_name(line));
    auto_mem char *words = span_dup(span_trim(span_skip(line, 1 + strlen(name))));
    const struct command *c = find(a, name);
    if (c && !*words && needs_words(c->hint)) {
        app_complain(a, "usage: /%s %s", c->name, c->hint);
        return false;
    }
    if ((!c || c->gives_way) && a->chat.catalog.len == 0) {
        auto_mem char *kept = span_dup(line);
        awaited_add(a, "catalog", run_with_catalog, kept);
        return true;
    }
    if (c) {
        c->run(a, words);
        return true;
    }
    struct span command = announced_as(a, name);
    bool known = command.ptr != NULL;
    if (known && (!raw_true(raw_get(command, "expands")) ||
                  (!*words && raw_true(raw_get(command, "invoked_alone")))))
        invoke(a, name, words);
    else if (known)
        app_say(a, line, SAY_NOW);
    else
        complain_of(a, name);
    return known;
}
