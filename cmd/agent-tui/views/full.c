/* The full-screen view. Only the cards that are in sight are ever rendered. */
#include "app/view.h"

#include "base/mem.h"
#include "cards/cards.h"
#include "views/dock.h"
#include "views/panel.h"
#include "views/status.h"

enum { PANELS_FROM = 80, PANEL_LEAST = 22, PANEL_MOST = 40, DIVIDER_CELLS = 3 };

struct card_row {
    size_t card, row;
};

/* The cards that can be shown are those from first on. */
struct visible {
    struct app *app;
    size_t first, end;
};

static const struct drawn *drawn_at(const struct visible *t, size_t index) {
    struct card *card = t->app->chat.cards.all[index];
    const struct look *look = &t->app->look;
    if (card->drawn.look != look->version)
        card_reset(card);
    card->drawn.look = look->version;
    card_update(card, look);
    return &card->drawn;
}

static size_t height_at(const struct visible *t, size_t index) {
    const struct drawn *drawn = drawn_at(t, index);
    return drawn->settled.count + drawn->open.count;
}

static struct card_row move_up(const struct visible *t, struct card_row p, size_t rows) {
    while (rows > p.row && p.card > t->first) {
        rows -= p.row;
        p.row = height_at(t, --p.card);
    }
    p.row -= rows < p.row ? rows : p.row;
    return p;
}

static struct card_row move_down(const struct visible *t, struct card_row p, size_t rows) {
    p.row += rows;
    for (size_t height; p.card < t->end && p.row >= (height = height_at(t, p.card)); p.card++)
        p.row -= height;
    return p;
}

static struct card_row find_top(const struct visible *t, size_t height) {
    struct scroll *s = &t->app->scroll;
    struct card_row last = move_down(t, move_up(t, (struct card_row){ t->end, 0 }, height), 0);
    struct card_row top = !s->held             ? last
                          : s->card < t->first ? (struct card_row){ t->first, 0 }
                                               : (struct card_row){ s->card, s->row };
    if (s->moved < 0)
        top = move_up(t, top, (size_t)-s->moved);
    top = move_down(t, top, s->moved > 0 ? (size_t)s->moved : 0);
    s->held = top.card < last.card || (top.card == last.card && top.row < last.row);
    top = s->held ? top : last;
    s->card = top.card;
    s->row = top.row;
    s->moved = 0;
    return top;
}

static void add_transcript(struct app *a, size_t height, struct rows *out) {
    const struct chat *c = &a->chat;
    struct visible t = { a, c->first, c->cards.count };
    if (c->most_shown && t.end - t.first > c->most_shown)
        t.first = t.end - c->most_shown;
    struct scroll *s = &a->scroll;
    s->owners = mem_resize(s->owners, height + 1, sizeof *s->owners);
    struct card_row p = find_top(&t, height);
    /* The note takes the place of the empty row that the first card starts with. */
    size_t folded = p.card == t.first && p.row == 0 && t.first > c->first
                        ? t.first - c->first + c->forgotten
                        : 0;
    for (s->rows = 0; s->rows < height && p.card < t.end; p = (struct card_row){ p.card + 1, 0 }) {
        const struct drawn *drawn = drawn_at(&t, p.card);
        size_t settled = drawn->settled.count;
        for (; s->rows < height && p.row < settled + drawn->open.count; p.row++) {
            if (folded && s->rows == 0)
                rows_printf(out, a->look.width, MUTED "  … %zu earlier message%s not shown", folded,
                            text_plural(folded));
            else
                rows_add(out, p.row < settled ? rows_at(&drawn->settled, p.row)
                                              : rows_at(&drawn->open, p.row - settled));
            s->owners[s->rows++] = c->cards.all[p.card];
        }
    }
    while (out->count < height)
        rows_end(out);
}

/* With no room for the panel, the task under way stands above the editor. */
static void add_task(const struct app *a, struct rows *out) {
    for (struct raw_walk w = raw_walk(chat_tasks(&a->chat)); raw_next(&w);) {
        if (!raw_is(raw_get(w.value, "status"), "in_progress"))
            continue;
        auto_buf struct buf task = { 0 };
        todos_line(&task, w.value);
        buf_puts(&task, MUTED " ");
        todos_progress(&task, chat_tasks(&a->chat));
        rows_printf(out, a->look.width, "%s", task.data);
        return;
    }
}

static void paint(struct app *a) {
    int side = a->width < PANELS_FROM ? 0 : a->width / 4;
    side = side > PANEL_MOST ? PANEL_MOST : side && side < PANEL_LEAST ? PANEL_LEAST : side;
    a->look.width = a->width - (side ? side + DIVIDER_CELLS : 0);
    bool has_bar = a->height > 1;
    size_t height = (size_t)a->height - has_bar;
    auto_rows struct rows left = { 0 }, right = { 0 }, dock = { 0 }, fitted = { 0 }, screen = { 0 };
    if (side)
        panel_render(a, side, height, &right);
    else
        add_task(a, &dock);
    dock_render(a, a->look.width, height > 4 ? height - 3 : 1, &dock);
    auto_buf struct buf activity = { 0 };
    if (!a->chat.questions.count)
        status_activity(a, &activity);
    size_t taken = dock.count + 1 + (activity.len > 0);
    add_transcript(a, height > taken ? height - taken : 0, &left);
    if (activity.len)
        rows_end(&left);
    rows_spread(&left, a->look.width, buf_span(&activity),
                span_of(a->scroll.held ? ACCENT "↓ more below" : ""));
    rows_append(&left, &dock);
    rows_copy_last(&fitted, &left, height);
    for (size_t i = 0; i < height; i++) {
        struct span row = rows_at(&fitted, i);
        buf_add(&screen.text, row);
        if (side) {
            style_add_tinted(&screen.text, NORMAL, text_last_tint(row));
            text_repeat(&screen.text, " ", a->look.width - text_width(row));
            buf_puts(&screen.text, FAINT " │ " NORMAL);
        }
        rows_add(&screen, rows_at(&right, i));
    }
    if (has_bar)
        status_footer(a, a->width, &screen);
    frame_update(&a->frame, &screen, 0, &a->out);
}

void full_scroll(struct app *a, int rows) {
    a->scroll.moved += rows;
}

void full_click(struct app *a, int row, int column) {
    if (row < 0 || (size_t)row >= a->scroll.rows || column >= a->look.width)
        return;
    struct card *card = a->scroll.owners[row];
    card->expanded = !card->expanded;
    card_reset(card);
    a->scroll.held = true;
}

const struct view view_full = { paint, .keyboard = true, .styled = true };
