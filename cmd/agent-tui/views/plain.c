/* The plain view: lines of text, in order, for dumb terminals, logs and screen readers. */
#include "app/view.h"

#include "app/app.h"
#include "base/mem.h"

enum { RESULT_LINES = 20, LISTED = 50 };

static void put(struct app *a, size_t depth, struct span styled) {
    while (styled.len) {
        const char *end = memchr(styled.ptr, '\n', styled.len);
        struct span line = end ? span_between(styled.ptr, end + 1) : styled;
        if (!a->plain.mid_line)
            text_repeat(&a->out, "    ", (int)depth);
        theme_strip(&a->out, line);
        a->plain.mid_line = !end;
        styled = span_skip(styled, line.len);
    }
}

static void end_line(struct app *a) {
    buf_puts(&a->out, a->plain.mid_line ? "\n" : "");
    a->plain.mid_line = a->plain.prompted = false;
}

__attribute__((format(printf, 3, 4))) static void put_line(struct app *a, size_t depth,
                                                           const char *format, ...) {
    auto_buf struct buf line = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    end_line(a);
    put(a, depth, buf_span(&line));
    end_line(a);
}

static void put_cards(struct app *a, const struct cards *list, size_t *written, size_t depth);

static void put_call(struct app *a, struct card *card, size_t depth) {
    if (!card->announced)
        put_line(a, depth, "[tool: %s] %s", card->name, buf_str(&card->title));
    put_cards(a, &card->children, &card->printed, depth + 1);
    if (!card->done)
        return;
    put_line(a, depth, "[tool result: %s success=%s]", card->name, card->failed ? "False" : "True");
    if (card->exit_code)
        put_line(a, depth, "[exit status %lld]", (long long)card->exit_code);
    struct span rest = buf_span(card->diff.len ? &card->diff : &card->text), line;
    size_t count = 0;
    for (; span_split(&rest, '\n', &line); count++)
        if (count < RESULT_LINES || card->expanded)
            put_line(a, depth, "%.*s%s", SPAN_ARG(line), line.len ? "" : "\n");
    if (count > RESULT_LINES && !card->expanded)
        put_line(a, depth, "[%zu more lines]", count - RESULT_LINES);
}

static void put_growing(struct app *a, struct card *card, size_t depth) {
    if (!card->announced) {
        end_line(a);
        put(a, depth, span_of(card->kind == CARD_THINKING ? "[thinking] " : ""));
    } else if (a->plain.prompted) {
        end_line(a);
    }
    put(a, depth, span_skip(buf_span(&card->text), card->printed));
    card->printed = card->text.len;
    if (card->done)
        end_line(a);
}

static void put_card(struct app *a, struct card *card, size_t depth) {
    static const char *const labels[CARD_KINDS][2] = {
        [CARD_USER] = { "You: " },           [CARD_PLAN] = { "[plan]\n", "\n[/plan]" },
        [CARD_TODO_STEP] = { "[todos] " },   [CARD_COMPACTION] = { "[compaction] " },
        [CARD_DIFF] = { "[diff]\n" },        [CARD_NOTE] = { "" },
        [CARD_PLANNING] = { "[planning] " }, [CARD_NOTICE] = { "[notice] " },
        [CARD_WARNING] = { "[warning] " },   [CARD_ERROR] = { "[error] " },
        [CARD_RETRY] = { "[retry] " },       [CARD_TURN_END] = { "[done] " },
    };
    const char *const *label = labels[card->kind];
    bool is_prompt = card->kind == CARD_USER && !card->name;
    if (card->kind == CARD_SURVEY) {
        put_cards(a, &card->children, &card->printed, depth);
    } else if (card->kind == CARD_TOOL) {
        if (a->look.events || card->local)
            put_call(a, card, depth);
    } else if (card->kind == CARD_REPLY || card->kind == CARD_THINKING) {
        if (card->kind == CARD_REPLY || a->look.thinking)
            put_growing(a, card, depth);
    } else if (is_prompt &&
               (depth || span_equal(buf_span(&card->text), buf_span(&a->plain.echoed)))) {
        buf_resize(&a->plain.echoed, 0);
    } else if (card->kind == CARD_USER && !is_prompt) {
        put_line(a, depth, "[from %s] %s", card->name, buf_str(&card->text));
    } else if (!card->announced && label[0]) {
        put_line(a, depth, "%s%s%s%s%s%s", label[0], buf_str(&card->title),
                 card->title.len ? "\n" : "", buf_str(&card->text), buf_str(&card->diff),
                 label[1] ? label[1] : "");
    }
    card->announced = true;
}

static void put_cards(struct app *a, const struct cards *list, size_t *written, size_t depth) {
    bool in_turn = true;
    for (size_t i = *written; i < list->count; i++) {
        struct card *card = list->all[i];
        if (!card->gone && (in_turn || card->local)) {
            put_card(a, card, depth);
            card->gone = card->done;
        }
        in_turn = in_turn && (card->done || card->local);
        *written += *written == i && card->gone;
    }
}

static void paint_filter(struct app *a) {
    put_cards(a, &a->chat.cards, &a->written, 0);
}

static void put_picker(struct app *a) {
    const struct picker *p = &a->picker;
    put_line(a, 0, "%s", p->title);
    for (size_t i = 0; i < p->menu.matched && i < LISTED; i++) {
        const struct entry *e = &p->menu.entries[p->menu.matches[i].entry];
        put_line(a, 0, "%zu. %s%s%s", i + 1, e->label, *e->detail ? ": " : "", e->detail);
    }
    if (p->menu.matched > LISTED)
        put_line(a, 0, "[%zu more]", p->menu.matched - LISTED);
    put(a, 0,
        span_of(p->menu.count ? "A number, a word to search for, or nothing to go back: "
                              : "A value, or nothing to go back: "));
}

static void paint(struct app *a) {
    const struct chat *c = &a->chat;
    if (!a->plain.greeted && c->session_id) {
        put_line(a, 0, "%s session %s (profile %s)", c->created ? "Created" : "Resumed",
                 c->session_id, c->profile ? c->profile : "default");
        put_line(a, 0, "Type /help for the commands, and /quit to leave.");
        a->plain.greeted = true;
    }
    paint_filter(a);
    auto_buf struct buf question = { 0 };
    if (dialog_announce(a, &question)) {
        end_line(a);
        put(a, 0, buf_span(&question));
    } else if (c->questions.count) {
        return;
    } else if (a->picker.choose && !a->picker.announced) {
        put_picker(a);
        a->picker.announced = true;
    } else if (!a->plain.prompted && !a->picker.choose && app_is_idle(a)) {
        end_line(a);
        put(a, 0, span_of("You: "));
    } else {
        return;
    }
    a->plain.prompted = true;
}

static void leave(struct app *a) {
    paint_filter(a);
    end_line(a);
}

void plain_echo(struct app *a, struct span line) {
    buf_resize(&a->plain.echoed, 0);
    plain_add(&a->plain.echoed, span_trim(line));
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
        a->plain.mid_line = false; /* the terminal has shown it, and its newline */
    } else {
        if (!a->plain.prompted)
            end_line(a);
        put(a, 0, span_of(a->plain.prompted ? "" : "You: "));
        put(a, 0, buf_span(&a->plain.echoed));
    }
    end_line(a);
}

const struct view view_plain = { paint, leave };
const struct view view_plain_filter = { paint_filter, leave };
