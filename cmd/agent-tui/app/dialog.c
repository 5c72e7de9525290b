#include "app/dialog.h"

#include <strings.h>

#include "app/app.h"
#include "app/external.h"
#include "base/clock.h"
#include "base/mem.h"
#include "cards/render.h"

enum { PAUSE_MS = 400 };

static const struct choice {
    const char *key, *word;
    const char *label, *plan_label; /* NULL for a kind of question that does not have it */
    enum { ALLOWS, DENIES, TELLS, EDITS } effect;
    const char *member; /* it is offered if the question has this, which the answer sets to true */
} choices[] = {
    { "y", "yes", "Allow once", "Yes, carry it out", ALLOWS },
    { "n", "no", "Deny", "No, stay in plan mode", DENIES },
    { "a", "always", "Always allow", NULL, ALLOWS, "always" },
    { "d", "never", "Always deny", NULL, DENIES, "always" },
    { "w", "wider", "Always allow", NULL, ALLOWS, "wider" },
    { "s", "session", "Accept all edits in this session", "Yes, and accept all edits", ALLOWS,
      "mode" },
    { "t", "tell", "Deny, and say what to do instead", "Say what to change", TELLS },
    { "e", "edit", NULL, "Edit it in your editor", EDITS },
};

static const struct choice *const denial = &choices[1];

/* The choices that a question has. */
struct offer {
    const struct choice *all[COUNT_OF(choices)];
    size_t count;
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

static bool is_kind(struct span question, const char *kind) {
    return raw_is(raw_get(question, "kind"), kind);
}

static const char *label_of(const struct choice *choice, struct span question) {
    if (is_kind(question, "undo"))
        return choice <= denial ? choice->word : NULL;
    return is_kind(question, "plan") ? choice->plan_label : choice->label;
}

static struct offer offer_of(struct span question) {
    struct offer offer = { 0 };
    for (const struct choice *c = choices; c < choices + COUNT_OF(choices); c++)
        if (label_of(c, question) && (!c->member || raw_get(question, c->member).ptr))
            offer.all[offer.count++] = c;
    return offer;
}

static bool is_writing(const struct app *a) {
    return a->editor.text.len || a->picker.choose;
}

int64_t dialog_due(struct app *a) {
    const struct dialog *d = &a->dialog;
    if (!current(a).ptr || !d->quiet_since)
        return CLOCK_NEVER;
    bool waits = !d->focused && !d->telling && (!d->ripe || !is_writing(a));
    return waits ? d->quiet_since + PAUSE_MS : CLOCK_NEVER;
}

bool dialog_has_focus(struct app *a) {
    return current(a).ptr && a->dialog.focused;
}

/* words are for the model, or empty. */
static void answer(struct app *a, const struct choice *choice, struct span words) {
    struct span id = raw_get(current(a), "id");
    struct span text = choice->effect == ALLOWS ? buf_span(&a->dialog.edited) : words;
    struct buf *out = app_commands(a);
    emit_record(out, "answer");
    emit_raw(out, "id", id);
    emit_str(out, "decision", choice->effect == ALLOWS ? "allow" : "deny");
    if (choice->member)
        emit_bool(out, choice->member, true);
    if (text.len)
        emit_text(out, "text", text);
    emit_end(out);
    chat_close_question(&a->chat, id);
}

/* The question stays, with the plan as the editor left it. */
static void edit_plan(struct app *a) {
    struct dialog *d = &a->dialog;
    auto_buf struct buf before = { 0 }, text = { 0 };
    struct error err;
    raw_text(&before, raw_get(current(a), "detail"));
    buf_add(&text, buf_span(d->edited.len ? &d->edited : &before));
    d->selected = NULL;
    if (external_edit(a, &text, &err) < 0) {
        app_complain(a, "%s", err.message);
        return;
    }
    buf_resize(&d->edited, 0);
    if (!span_equal(span_trim(buf_span(&text)), span_trim(buf_span(&before))))
        buf_add(&d->edited, span_trim(buf_span(&text)));
    d->width = 0;
}

static void choose(struct app *a, const struct choice *choice) {
    struct dialog *d = &a->dialog;
    if (choice->effect == TELLS) {
        d->telling = true;
        d->focused = false;
    } else if (choice->effect == EDITS) {
        edit_plan(a);
    } else {
        answer(a, choice, span_of(""));
    }
}

/* The editor has the keyboard, but for the keys that send its text or go back. */
static bool press_while_telling(struct app *a, struct span key) {
    struct dialog *d = &a->dialog;
    auto_buf struct buf words = { 0 };
    if (span_is(key, "esc")) {
        d->telling = false;
        d->focused = true;
        d->selected = NULL;
        return true;
    }
    if (!span_is(key, "enter") || a->hints.shown || a->picker.choose)
        return false;
    editor_contents(&a->editor, &words);
    editor_clear(&a->editor);
    answer(a, denial, span_trim(buf_span(&words)));
    return true;
}

void dialog_step(struct app *a) {
    struct dialog *d = &a->dialog;
    if (dialog_due(a) > a->look.now)
        return;
    d->ripe = true;
    d->focused = !is_writing(a);
}

static const struct choice *choice_of(struct span key, const struct offer *offer) {
    for (size_t i = 0; i < offer->count; i++)
        if (span_is(key, offer->all[i]->key))
            return offer->all[i];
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
static void move(struct dialog *d, int step, const struct offer *offer) {
    size_t at = step < 0;
    for (size_t i = 0; i < offer->count; i++)
        if (offer->all[i] == d->selected)
            at = i + offer->count + (size_t)step;
    d->selected = offer->all[offer->count ? at % offer->count : 0];
}

bool dialog_press(struct app *a, const struct press *press) {
    struct dialog *d = &a->dialog;
    struct offer offer = offer_of(current(a));
    struct span key = span_of(press->name);
    if (!d->quiet_since)
        return false;
    d->quiet_since = a->look.now;
    if (d->telling)
        return press_while_telling(a, key);
    if (!d->focused)
        return d->focused = d->ripe && span_is(key, "tab") && !a->hints.shown;
    if (!d->held && choice_of(key, &offer)) {
        d->selected = choice_of(key, &offer);
        return d->held = true;
    }
    if (press->text.len && (d->held || !span_is(key, "space"))) {
        let_go(a);
        return false;
    }
    d->held = false;
    if (span_is(key, "enter") && d->selected)
        choose(a, d->selected);
    else if (span_is(key, "esc"))
        choose(a, denial);
    else if (span_is(key, "ctrl+c"))
        record_bare(app_commands(a), "cancel");
    else if (span_is(key, "down") || span_is(key, "up"))
        move(d, span_is(key, "up") ? -1 : 1, &offer);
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

/* A plan has just been shown as the reply, so only the user's own version is shown here. */
static void render_detail(const struct dialog *d, struct span question, int width,
                          struct rows *out) {
    auto_buf struct buf detail = { 0 }, reason = { 0 };
    add_field(&reason, question, "reason");
    buf_puts(&reason, d->edited.len ? " As you have edited it:" : "");
    if (is_kind(question, "plan"))
        text_exact(&detail, buf_span(&d->edited));
    else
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
    struct offer offer = offer_of(question);
    for (size_t i = 0; i < offer.count; i++) {
        const struct choice *choice = offer.all[i];
        bool selected = choice == d->selected;
        auto_buf struct buf line = { 0 };
        buf_printf(&line, "%s" MUTED "%s  %s%s" MUTED, selected ? CURSOR CHOSEN "→ " : "  ",
                   choice->key, selected ? CHOSEN : NORMAL, label_of(choice, question));
        if (choice->member && choice->effect == ALLOWS && strcmp(choice->member, "mode") != 0) {
            auto_mem char *covered = text_of_raw(raw_get(question, choice->member));
            buf_printf(&line, ": %s", covered);
        }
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
        render_detail(d, question, d->width = width, &d->detail);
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
    else if (d->telling)
        rows_printf(&foot, width,
                    CHOSEN "  Tell the model below" MUTED " · enter sends · esc goes back");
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

static void add_line(struct buf *out, const char *label, struct span question, const char *key) {
    if (!raw_get(question, key).ptr)
        return;
    buf_puts(out, label);
    add_field(out, question, key);
    buf_putc(out, '\n');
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
    if (!is_kind(question, "plan"))
        add_detail(out, question);
    buf_puts(out, span_ends(buf_span(out), "\n") ? "" : "\n");
    add_line(out, "Always and never cover: ", question, "always");
    add_line(out, "Wider always allows: ", question, "wider");
    add_line(out, "Session is a yes that also sets the mode: ", question, "mode");
    struct offer offer = offer_of(question);
    for (size_t i = 0; i < offer.count; i++)
        if (offer.all[i]->effect != EDITS)
            buf_printf(out, "%s%s%s", i ? ", " : "Allow? (", offer.all[i]->word,
                       offer.all[i]->effect == TELLS ? " WORDS" : "");
    buf_puts(out, ") ");
    return a->dialog.announced = true;
}

bool dialog_line(struct app *a, struct span line) {
    auto_mem char *word = span_dup(line);
    struct offer offer = offer_of(current(a));
    if (!a->dialog.announced)
        return false;
    a->dialog.announced = false;
    for (size_t i = 0; i < offer.count; i++) {
        const struct choice *choice = offer.all[i];
        if (choice->effect == TELLS && span_starts_folded(line, "tell ")) {
            answer(a, choice, span_trim(span_skip(line, strlen("tell "))));
            return true;
        }
        if (choice->effect <= DENIES &&
            (strcasecmp(word, choice->key) == 0 || strcasecmp(word, choice->word) == 0))
            answer(a, choice, span_of(""));
    }
    return !strpbrk(word, " /!");
}

void dialog_restart(struct dialog *d) {
    rows_free(&d->detail);
    *d = (struct dialog){ d->question, .edited = d->edited };
}

void dialog_free(struct dialog *d) {
    buf_free(&d->question);
    buf_free(&d->edited);
    rows_free(&d->detail);
    *d = (struct dialog){ 0 };
}
