#include "app/dialog.h"

#include <strings.h>

#include "app/app.h"
#include "base/clock.h"
#include "base/mem.h"
#include "cards/render.h"

enum { PAUSE_MS = 400 };

static const struct choice {
    const char *key, *word, *label, *decision;
    bool always;
} choices[] = {
    { "y", "yes", "Allow once", "allow" },
    { "n", "no", "Deny", "deny" },
    { "a", "always", "Always allow", "allow", true },
    { "d", "never", "Always deny", "deny", true },
};

/* Starts afresh if the first question is a new one. Missing if there is none. */
static struct span current(struct app *a) {
    struct dialog *d = &a->dialog;
    struct span question = rows_at(&a->chat.questions, 0);
    if (!span_equal(question, buf_span(&d->question))) {
        dialog_free(d);
        buf_add(&d->question, question);
    }
    return question.len ? buf_span(&d->question) : span_of(NULL);
}

static size_t count_choices(struct span question) {
    return raw_get(question, "always").ptr ? COUNT_OF(choices) : 2;
}

static bool is_writing(const struct app *a) {
    return a->editor.text.len || a->picker.choose;
}

int64_t dialog_due(struct app *a) {
    const struct dialog *d = &a->dialog;
    if (!current(a).ptr || !d->quiet_since)
        return CLOCK_NEVER;
    bool waits = !d->focused && (!d->ripe || !is_writing(a));
    return waits ? d->quiet_since + PAUSE_MS : CLOCK_NEVER;
}

bool dialog_has_focus(struct app *a) {
    return current(a).ptr && a->dialog.focused;
}

static void answer(struct app *a, const struct choice *choice) {
    struct span id = raw_get(current(a), "id");
    struct buf *out = app_commands(a);
    emit_record(out, "answer");
    emit_raw(out, "id", id);
    emit_str(out, "decision", choice->decision);
    if (choice->always)
        emit_bool(out, "always", true);
    emit_end(out);
    chat_close_question(&a->chat, id);
}

void dialog_step(struct app *a) {
    struct dialog *d = &a->dialog;
    if (dialog_due(a) > a->look.now)
        return;
    d->ripe = true;
    d->focused = !is_writing(a);
}

static const struct choice *choice_of(struct span key, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (span_is(key, choices[i].key))
            return &choices[i];
    return NULL;
}

/* The user is writing a message, which gets the letter that was held. */
static void let_go(struct app *a) {
    struct dialog *d = &a->dialog;
    if (d->held)
        editor_type(a->picker.choose ? &a->picker.filter : &a->editor, span_of(d->selected->key));
    d->selected = NULL;
    d->held = d->focused = false;
}

/* Up and Enter may be meant to send the last message again, so they begin at the denial. */
static void move(struct dialog *d, int step, size_t count) {
    size_t at = d->selected ? (size_t)(d->selected - choices) + count + (size_t)step : step < 0;
    d->selected = &choices[at % count];
}

bool dialog_press(struct app *a, const struct press *press) {
    struct dialog *d = &a->dialog;
    size_t count = count_choices(current(a));
    struct span key = span_of(press->name);
    if (!d->quiet_since)
        return false;
    d->quiet_since = a->look.now;
    if (!d->focused)
        return d->focused = d->ripe && span_is(key, "tab") && !a->hints.shown;
    if (!d->held && choice_of(key, count)) {
        d->selected = choice_of(key, count);
        return d->held = true;
    }
    if (press->text.len && (d->held || !span_is(key, "space"))) {
        let_go(a);
        return false;
    }
    d->held = false;
    if (span_is(key, "enter") && d->selected)
        answer(a, d->selected);
    else if (span_is(key, "esc"))
        answer(a, &choices[1]);
    else if (span_is(key, "ctrl+c"))
        record_bare(app_commands(a), "cancel");
    else if (span_is(key, "down") || span_is(key, "up"))
        move(d, span_is(key, "up") ? -1 : 1, count);
    else if (span_is(key, "pagedown") || span_is(key, "space"))
        d->scrolled += d->page;
    else if (span_is(key, "pageup"))
        d->scrolled -= d->scrolled < d->page ? d->scrolled : d->page;
    else
        d->selected = NULL; /* Backspace, say: the letter was a slip */
    return true;
}

static void add_field(struct buf *out, struct span question, const char *key) {
    auto_buf struct buf text = { 0 };
    struct span raw = raw_get(question, key);
    raw_text(&text, raw);
    text_exact(out, raw_kind(raw) == RAW_STRING ? buf_span(&text) : raw);
}

static void add_detail(struct buf *out, struct span question) {
    add_field(out, question, raw_get(question, "detail").ptr ? "detail" : "input");
}

static void render_detail(struct span question, int width, struct rows *out) {
    auto_buf struct buf detail = { 0 }, reason = { 0 };
    add_field(&reason, question, "reason");
    add_detail(&detail, question);
    if (reason.len)
        rows_fold(out, buf_span(&reason), (struct fold){ width, MUTED "  " });
    /* A command is shown as it is, however much it looks like a diff. */
    struct diff_size size = diff_measure(buf_span(&detail));
    if (size.added + size.removed && !raw_get(raw_get(question, "input"), "command").ptr)
        diff_render(buf_span(&detail), width, true, SIZE_MAX, out);
    else if (detail.len)
        rows_fold(out, buf_span(&detail),
                  (struct fold){ width, FAINT "  │ " NORMAL, .anywhere = true });
}

static void render_choices(const struct dialog *d, struct span question, int width,
                           struct rows *out) {
    auto_mem char *always = text_of_raw(raw_get(question, "always"));
    for (size_t i = 0; i < count_choices(question); i++) {
        bool selected = &choices[i] == d->selected,
             explained = choices[i].always && !choices[i - 1].always;
        auto_buf struct buf line = { 0 };
        buf_printf(&line, "%s" MUTED "%s  %s%s" MUTED "%s%s", selected ? CURSOR CHOSEN "→ " : "  ",
                   choices[i].key, selected ? CHOSEN : NORMAL,
                   raw_is(raw_get(question, "kind"), "undo") ? choices[i].word : choices[i].label,
                   explained ? ": " : "", explained ? always : "");
        rows_fold(out, buf_span(&line), (struct fold){ width, "", "     " });
    }
}

const char *dialog_hint(const struct app *a, int width) {
    const char *const hints[][2] = {
        { "a letter chooses, then enter · esc denies" CURSOR, "letter, enter" CURSOR },
        { "enter confirms · esc denies", "enter confirms" },
    };
    const char *const *hint = hints[a->dialog.selected != NULL];
    return hint[text_width(span_of(hint[0])) > width];
}

void dialog_render(struct app *a, int width, size_t most, struct rows *out) {
    struct dialog *d = &a->dialog;
    struct span question = current(a);
    if (d->width != width) {
        rows_free(&d->detail);
        render_detail(question, d->width = width, &d->detail);
    }
    auto_buf struct buf title = { 0 };
    auto_rows struct rows foot = { 0 };
    size_t start = out->count;
    add_field(&title, question, "title");
    if (a->chat.questions.count > 1)
        buf_printf(&title, MUTED " (1 of %zu)", a->chat.questions.count);
    rows_fold(out, buf_span(&title), (struct fold){ width, WARN "? " BOLD, BOLD "  " });
    d->quiet_since = d->quiet_since ? d->quiet_since : a->look.now;
    if (d->focused)
        render_choices(d, question, width, &foot);
    else
        rows_printf(&foot, width, "%s", d->ripe ? CHOSEN "  tab" MUTED " to answer" : "");
    size_t taken = out->count - start + 1 + foot.count;
    d->page = most > taken ? most - taken : 1;
    size_t last = d->detail.count > d->page ? d->detail.count - d->page : 0;
    d->scrolled = d->scrolled > last ? last : d->scrolled;
    rows_copy(out, "", &d->detail, d->scrolled, d->page);
    if (last)
        rows_printf(out, width, WARN "  rows %zu–%zu of %zu" MUTED " · pageup, pagedown",
                    d->scrolled + 1, d->scrolled + d->page, d->detail.count);
    else
        rows_end(out);
    rows_append(out, &foot);
}

bool dialog_is_new(struct app *a) {
    return current(a).ptr && !a->dialog.announced;
}

bool dialog_announce(struct app *a, struct buf *out) {
    struct span question = current(a);
    if (!dialog_is_new(a))
        return false;
    buf_puts(out, "[question] ");
    add_field(out, question, "title");
    buf_puts(out, raw_get(question, "reason").ptr ? "\n" : "");
    add_field(out, question, "reason");
    buf_putc(out, '\n');
    add_detail(out, question);
    buf_puts(out, span_ends(buf_span(out), "\n") ? "" : "\n");
    if (count_choices(question) > 2) {
        buf_puts(out, "Always and never cover: ");
        add_field(out, question, "always");
        buf_putc(out, '\n');
    }
    for (size_t i = 0; i < count_choices(question); i++)
        buf_printf(out, "%s%s", i ? ", " : "Allow? (", choices[i].word);
    buf_puts(out, ") ");
    return a->dialog.announced = true;
}

bool dialog_line(struct app *a, struct span line) {
    auto_mem char *word = span_dup(line);
    size_t count = count_choices(current(a));
    if (!a->dialog.announced)
        return false;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, choices[i].key) == 0 || strcasecmp(word, choices[i].word) == 0)
            answer(a, &choices[i]);
    a->dialog.announced = false;
    return !strpbrk(word, " /!");
}

void dialog_free(struct dialog *d) {
    buf_free(&d->question);
    rows_free(&d->detail);
    *d = (struct dialog){ 0 };
}
