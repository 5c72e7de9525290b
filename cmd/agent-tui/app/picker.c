#include "app/picker.h"

#include "app/app.h"
#include "base/mem.h"

enum { MENU_ROWS = 10 };

void picker_close(struct app *a) {
    struct picker *p = &a->picker;
    if (p->preview)
        p->preview(a, NULL);
    free(p->title);
    free(p->subject);
    menu_free(&p->menu);
    editor_free(&p->filter);
    *p = (struct picker){ 0 };
}

struct menu *picker_open(struct app *a, const char *title, picker_choice *choose) {
    struct buf shown = { 0 };
    text_line(&shown, span_of(title));
    picker_close(a);
    a->picker = (struct picker){ choose, .title = buf_take(&shown) };
    return &a->picker.menu;
}

static void preview(struct app *a) {
    const struct entry *selected = menu_selected(&a->picker.menu);
    if (a->picker.preview && selected)
        a->picker.preview(a, selected->value);
}

void picker_filter(struct app *a, const char *text) {
    struct picker *p = &a->picker;
    if (text)
        editor_set(&p->filter, span_of(text));
    menu_filter(&p->menu, span_trim(buf_span(&p->filter.text)), true);
    p->announced = false;
    if (!text)
        preview(a);
}

static void finish(struct app *a, struct span value) {
    picker_choice *choose = a->picker.choose;
    auto_mem char *kept = span_dup(value);
    char *subject = take_mem(&a->picker.subject);
    picker_close(a);
    a->picker.subject = subject;
    choose(a, kept);
}

static void accept(struct app *a) {
    const struct entry *selected = menu_selected(&a->picker.menu);
    if (selected)
        finish(a, span_of(selected->value));
    else if (a->picker.takes_text)
        finish(a, span_trim(buf_span(&a->picker.filter.text)));
}

bool picker_press(struct app *a, const struct press *press) {
    static const struct {
        const char *key;
        int step;
    } moves[] = { { "up", -1 },
                  { "ctrl+p", -1 },
                  { "shift+tab", -1 },
                  { "down", 1 },
                  { "ctrl+n", 1 },
                  { "ctrl+r", 1 },
                  { "pageup", -MENU_ROWS },
                  { "tab", 1 },
                  { "pagedown", MENU_ROWS } };
    struct span key = span_of(press->name);
    if (span_is(key, "esc") || span_is(key, "ctrl+c")) {
        picker_close(a);
    } else if (a->picker.captures) {
        finish(a, key);
    } else if (span_is(key, "enter")) {
        accept(a);
    } else {
        size_t i = 0;
        while (i < COUNT_OF(moves) && !span_is(key, moves[i].key))
            i++;
        if (i == COUNT_OF(moves))
            return false;
        menu_move(&a->picker.menu, moves[i].step);
        preview(a);
    }
    return true;
}

void picker_line(struct app *a, struct span line) {
    struct picker *p = &a->picker;
    auto_mem char *text = span_dup(line);
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (line.len == 0) {
        picker_close(a);
    } else if (!*end && number >= 1 && number <= p->menu.matched) {
        p->menu.selected = number - 1;
        accept(a);
    } else {
        picker_filter(a, text);
        if (p->menu.matched <= 1)
            accept(a);
    }
}

void picker_render(const struct picker *p, int width, size_t most, struct rows *out) {
    auto_buf struct buf left = { 0 }, right = { 0 };
    buf_printf(&left, BOLD "  %s", p->title);
    buf_puts(&right, MUTED);
    if (p->menu.matched)
        buf_printf(&right, "%zu/%zu · ", p->menu.selected + 1, p->menu.matched);
    buf_puts(&right, "esc closes");
    rows_spread(out, width, buf_span(&left), buf_span(&right));
    if (p->filter.text.len || p->menu.count == 0)
        editor_render(&p->filter, ACCENT "› ", width, 1, out);
    else
        rows_printf(out, width, ACCENT "› " CURSOR FAINT "type to search");
    size_t room = most > 3 ? most - 2 : 1;
    menu_render(&p->menu, width, room < MENU_ROWS ? room : MENU_ROWS, out);
    if (p->menu.matched == 0 && !p->captures && (p->menu.count || !p->takes_text))
        rows_printf(out, width, MUTED "  %s",
                    p->takes_text ? "No match; enter takes it as typed." : "No match.");
    if (p->sample)
        rows_printf(out, width, "  %s", p->sample);
}
