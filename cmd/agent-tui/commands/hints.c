/* The commands or files that match what is being typed, just above the editor. */
#include "base/limits.h"
#include "base/mem.h"
#include "commands/commands.h"

enum { LONGEST_WORD = 512, LISTING_MS = 10000, NOT_INSTALLED = 127 };

#define LISTING_BYTES (16 * MIB)

/* The /command or @path that ends at the cursor, or nothing. */
static struct span word_of(const struct editor *e) {
    const char *text = buf_str(&e->text);
    size_t start = e->cursor;
    while (start > 0 && e->cursor - start < LONGEST_WORD && !strchr(" \n", text[start - 1]))
        start--;
    struct span word = { text + start, e->cursor - start };
    bool is_command = word.len == e->text.len && commands_is_one(word);
    return is_command || span_starts(word, "@") ? word : span_of("");
}

/* Confined like any tool, since the workspace is not ours to trust. */
static void list_files(struct app *a) {
    struct capture *listing = &a->hints.listing;
    if (listing->child)
        return;
    auto_mem char *tool = proc_sibling("agent-tool");
    char *argv[] = { tool,     "run",      "--",     "rg",    "--no-config", "--files",
                     "--null", "--hidden", "--glob", "!.git", NULL };
    capture_free(listing);
    *listing = (struct capture){ .timeout_ms = LISTING_MS, .limit = LISTING_BYTES };
    struct error err;
    if (capture_start((struct proc_spec){ argv, .group = PROC_OWN_SESSION }, listing, &err) < 0)
        app_complain(a, "cannot list the files: %s", err.message);
}

static char *selected_value(const struct hints *h) {
    return h->shown ? mem_strdup(menu_selected(h->shown)->value) : NULL;
}

static void filter(struct app *a, const char *selected) {
    struct hints *h = &a->hints;
    struct span word = buf_span(&h->word);
    struct menu *menu = span_starts(word, "@") ? &h->files : &h->commands;
    h->shown = NULL;
    if (word.len == 0 || h->dismissed)
        return;
    if (menu == &h->commands && menu->count == 0) {
        commands_offer(a, menu);
        h->listed = menu->count;
    }
    if (menu == &h->commands) {
        menu_cut(menu, h->listed);
        commands_offer_aliases(menu, word);
    }
    menu_filter(menu, span_skip(word, 1), false);
    menu_select(menu, selected);
    h->shown = menu->matched ? menu : NULL;
}

void hints_refresh(struct app *a) {
    auto_mem char *selected = selected_value(&a->hints);
    menu_free(&a->hints.commands);
    filter(a, selected);
}

static void set_word(struct hints *h, struct span word) {
    buf_set(&h->word, word);
}

void hints_update(struct app *a) {
    struct span word = word_of(&a->editor), before = buf_span(&a->hints.word);
    if (span_equal(word, before))
        return;
    if (span_starts(word, "@") && !span_starts(before, "@"))
        list_files(a);
    set_word(&a->hints, word);
    a->hints.dismissed = false;
    filter(a, NULL);
}

/* What was listed before a limit was reached is better than nothing. */
void hints_step(struct app *a) {
    struct hints *h = &a->hints;
    struct error ignored;
    if (!h->listing.child || capture_step(&h->listing, &ignored) == 0)
        return;
    if (h->listing.status == NOT_INSTALLED)
        app_complain(a, "rg is missing, which lists the files for @; install ripgrep");
    auto_mem char *selected = selected_value(h);
    menu_free(&h->files);
    for (struct span rest = buf_span(&h->listing.out), path; span_split(&rest, '\0', &path);)
        menu_add(&h->files, path.ptr, NULL, path.ptr);
    capture_free(&h->listing);
    h->listing = (struct capture){ 0 };
    filter(a, selected);
}

bool hints_dismiss(struct app *a) {
    bool shown = a->hints.shown != NULL;
    set_word(&a->hints, word_of(&a->editor));
    a->hints.shown = NULL;
    a->hints.dismissed = true;
    return shown;
}

bool hints_accept(struct app *a, bool sending) {
    struct hints *h = &a->hints;
    if (!h->shown)
        return false;
    const char *value = menu_selected(h->shown)->value;
    bool is_file = h->shown == &h->files;
    /* A command that needs more words ends in a space. */
    bool ready = is_file ? span_is(span_skip(buf_span(&h->word), 1), value)
                         : !span_ends(span_of(value), " ");
    const char *quote = is_file && strchr(value, ' ') ? "\"" : "";
    auto_mem char *text = mem_format("%s%s%s%s%s", is_file ? "@" : "", quote, value, quote,
                                     (is_file || ready) && !(sending && ready) ? " " : "");
    editor_paste(&a->editor, a->editor.cursor - h->word.len, span_of(text));
    return !(sending && ready);
}
