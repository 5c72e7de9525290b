/* The inline view, and its two forms as a filter. A row that is final is written once and
 * forgotten. */
#include "app/app.h"
#include "views/dock.h"
#include "views/status.h"

enum { FOOTER_FROM = 7, ABOVE_DOCK_ROWS = 3 };

static void note_written(struct drawn *drawn) {
    int cells = 0;
    for (size_t i = 0; i < drawn->settled.count; i++) {
        struct span row = rows_at(&drawn->settled, i);
        cells += text_width(row);
        if (span_ends(row, JOINED))
            continue;
        if (span_ends(row, "──") && cells > drawn->widest_rule)
            drawn->widest_rule = cells;
        buf_add(&drawn->lines, (struct span){ (const char *)&cells, sizeof cells });
        cells = 0;
    }
}

static size_t rows_taken(const struct app *a, const struct drawn *drawn) {
    size_t rows = 0;
    for (size_t at = 0; at < drawn->lines.len; at += sizeof(int)) {
        int cells;
        memcpy(&cells, drawn->lines.data + at, sizeof cells);
        rows += a->terminal.reflows && cells ? (size_t)((cells - 1) / a->width) + 1 : 1;
    }
    return rows;
}

/* A terminal that is made narrower breaks a table's rows. So the cards in sight are written again,
 * from the first that has such a table. */
static void mend_tables(struct app *a) {
    struct card *const *cards = a->chat.cards.all;
    size_t first = a->written, rows = 0, erased = 0;
    for (size_t i = a->written;
         i > a->unbroken && rows + a->frame.shown.count < (size_t)a->height;) {
        rows += rows_taken(a, &cards[--i]->drawn);
        if (cards[i]->kind != CARD_TOOL && cards[i]->drawn.widest_rule > a->width) {
            first = i;
            erased = rows;
        }
    }
    if (first < a->written)
        frame_erase(&a->frame, erased, &a->out);
    while (a->written > first)
        card_reset(cards[--a->written]);
}

/* Moves the rows that have become final, in their order, to settled. The rest go to live. */
static void gather(struct app *a, struct rows *settled, struct rows *live) {
    const struct cards *list = &a->chat.cards;
    bool in_turn = true;
    cards_advance(&a->chat.cards);
    for (size_t i = a->written; i < list->count; i++) {
        struct card *card = list->all[i];
        struct drawn *drawn = &card->drawn;
        card_update(card, &a->look);
        if (in_turn || card->local) {
            if (a->view->keyboard)
                note_written(drawn);
            rows_append(settled, &drawn->settled);
            rows_free(&drawn->settled);
        }
        rows_append(live, &drawn->settled);
        rows_append(live, &drawn->open);
        in_turn = in_turn && (card->done || card->local);
        a->written += a->written == i && card->done;
    }
}

/* Rows that wait their turn were rendered for another width. */
static void follow_look(struct app *a) {
    for (size_t i = a->written; i < a->chat.cards.count; i++) {
        struct card *card = a->chat.cards.all[i];
        if (card->drawn.look != a->look.version && card->drawn.settled.count)
            card_reset(card);
        card->drawn.look = a->look.version;
    }
}

static void add_foot(struct app *a, struct rows *live) {
    bool asking = a->chat.questions.count;
    auto_buf struct buf activity = { 0 };
    status_activity(a, &activity);
    if (!asking)
        dock_todos(a, a->width, live);
    rows_end(live);
    if (activity.len && !asking)
        rows_printf(live, a->width, "%s", activity.data);
    size_t height = (size_t)a->height, around = ABOVE_DOCK_ROWS + !asking;
    dock_render(a, a->width, height > around ? height - around : 1, live);
    if (!asking && height >= FOOTER_FROM)
        status_footer(a, a->width, live);
}

static void show(struct app *a, bool with_live) {
    auto_rows struct rows rows = { 0 }, live = { 0 };
    if (a->narrowed_at && a->look.now >= screen_calm_at(a) && a->written == a->chat.cards.count) {
        a->narrowed_at = 0;
        mend_tables(a);
    }
    follow_look(a);
    gather(a, &rows, &live);
    if (a->view->keyboard && with_live)
        add_foot(a, &live);
    size_t leaving = rows.count;
    rows_copy_last(&rows, &live, with_live ? (size_t)a->height : 0);
    frame_update(&a->frame, &rows, leaving, &a->out);
}

static void paint(struct app *a) {
    show(a, true);
}

static void leave(struct app *a) {
    show(a, false);
}

static void paint_piped(struct app *a) {
    auto_rows struct rows rows = { 0 }, live = { 0 };
    gather(a, &rows, &live);
    for (size_t i = 0; i < rows.count; i++) {
        theme_strip(&a->out, rows_at(&rows, i));
        buf_puts(&a->out, span_ends(rows_at(&rows, i), JOINED) ? "" : "\n");
    }
}

const struct view view_inline = { paint, leave, .keyboard = true, .styled = true };
const struct view view_inline_filter = { paint, leave, .styled = true };
const struct view view_piped = { paint_piped, paint_piped };
