/* The inline view, and its two forms as a filter. A row that is final is written once and
 * forgotten. */
#include "app/app.h"
#include "views/dock.h"

enum { STATUS_ROWS = 3, ABOVE_DOCK_ROWS = 3 };

/* Moves the rows that have become final, in their order, to settled. The rest go to live. */
static void gather(struct app *a, struct rows *settled, struct rows *live) {
    const struct cards *list = &a->chat.cards;
    bool in_turn = true;
    for (size_t i = a->written; i < list->count; i++) {
        struct card *card = list->all[i];
        struct drawn *drawn = &card->drawn;
        card_update(card, &a->look);
        if (in_turn || card->local) {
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
    rows_end(live);
    if (activity.len && !asking)
        rows_printf(live, a->width, "%s", activity.data);
    size_t height = (size_t)a->height, around = ABOVE_DOCK_ROWS + (asking ? 0 : STATUS_ROWS);
    dock_render(a, a->width, height > around ? height - around : 1, live);
    if (!asking && height > 2 * STATUS_ROWS)
        status_lines(a, a->width, live);
}

static void show(struct app *a, bool with_live) {
    auto_rows struct rows rows = { 0 }, live = { 0 };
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
        buf_putc(&a->out, '\n');
    }
}

const struct view view_inline = { paint, leave, .keyboard = true, .styled = true };
const struct view view_inline_filter = { paint, leave, .styled = true };
const struct view view_piped = { paint_piped, paint_piped };
