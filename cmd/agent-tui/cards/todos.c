#include "cards/todos.h"

#include "base/mem.h"

/* By urgency. The last serves for a status that we do not know. */
static const struct {
    const char *name, *look;
} statuses[] = {
    { "in_progress", ACCENT "▸ " BOLD }, { "pending", MUTED "○ " NORMAL },
    { "failed", BAD "✗ " NORMAL },       { "skipped", MUTED "– " },
    { "done", GOOD "✓ " MUTED },         { "", MUTED "? " NORMAL },
};

static size_t status_of(struct span task) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(statuses) && !raw_is(raw_get(task, "status"), statuses[i].name))
        i++;
    return i;
}

void todos_line(struct buf *out, struct span task) {
    auto_mem char *text = text_of_raw(raw_get(task, "text"));
    buf_printf(out, "%s%s", statuses[status_of(task)].look, text);
}

void todos_by_urgency(struct buf *out, struct span tasks) {
    for (size_t status = 0; status < COUNT_OF(statuses); status++) {
        for (struct raw_walk w = raw_walk(tasks); raw_next(&w);) {
            if (status_of(w.value) != status)
                continue;
            todos_line(out, w.value);
            buf_putc(out, '\n');
        }
    }
}

void todos_progress(struct buf *out, struct span tasks) {
    size_t done = 0, count = 0;
    for (struct raw_walk w = raw_walk(tasks); raw_next(&w); count++)
        done += raw_is(raw_get(w.value, "status"), "done");
    buf_printf(out, "%zu/%zu", done, count);
}

bool todos_remain(struct span tasks) {
    for (struct raw_walk w = raw_walk(tasks); raw_next(&w);)
        if (status_of(w.value) < 2)
            return true;
    return false;
}

void todos_add_card(struct cards *list, struct span tasks) {
    struct card *card = cards_add(list, CARD_TODOS, span_of(""));
    for (struct raw_walk w = raw_walk(tasks); raw_next(&w);) {
        todos_line(&card->text, w.value);
        buf_putc(&card->text, '\n');
    }
    todos_progress(&card->title, tasks);
}

void todos_add_step(struct cards *list, struct span before, struct span after) {
    auto_buf struct buf text = { 0 };
    struct raw_walk old = raw_walk(before);
    bool had = true;
    for (struct raw_walk w = raw_walk(after); raw_next(&w);) {
        had = had && raw_next(&old);
        if (had && status_of(old.value) == status_of(w.value) &&
            span_equal(raw_get(old.value, "text"), raw_get(w.value, "text")))
            continue;
        todos_line(&text, w.value);
        buf_putc(&text, '\n');
    }
    if (text.len == 0)
        return;
    struct card *card = cards_add(list, CARD_TODO_STEP, span_of(""));
    buf_add(&card->text, buf_span(&text));
    todos_progress(&card->title, after);
}
