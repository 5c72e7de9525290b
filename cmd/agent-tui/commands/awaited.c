#include "commands/awaited.h"

#include "app.h"
#include "base/mem.h"

void awaited_add(struct app *a, const char *type, awaited_take *take, const char *words) {
    struct awaited *w = &a->awaited;
    w->all = mem_grow(w->all, w->count, sizeof *w->all);
    w->all[w->count++] = (struct wait){ type, take, mem_strdup(words) };
}

bool awaited_serve(struct app *a, struct record r) {
    struct awaited *w = &a->awaited;
    bool is_past = record_is(r, "past");
    size_t i = 0;
    while (i < w->count && !span_is(is_past ? span_of("history_end") : r.type, w->all[i].type))
        i++;
    if (i == w->count)
        return false;
    if (is_past) {
        buf_add(&w->past, record_get(r, "record"));
        buf_putc(&w->past, '\n');
        return true;
    }
    struct wait done = w->all[i];
    memmove(w->all + i, w->all + i + 1, (--w->count - i) * sizeof *w->all);
    done.take(a, r, done.words);
    free(done.words);
    if (record_is(r, "history_end"))
        buf_free(&w->past);
    return true;
}

void awaited_free(struct awaited *w) {
    for (size_t i = 0; i < w->count; i++)
        free(w->all[i].words);
    free(w->all);
    buf_free(&w->past);
}
