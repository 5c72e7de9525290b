/* Whatever the supervisor's events hold, their cards fit the screen and have no control in them. */
#include "fuzz.h"

#include "cards/render.h"
#include "chat/chat.h"
#include "drawn.h"

static void fuzz(struct span input) {
    struct look look = { 20 + (int)random_below(60), true, true, random_below(2), "" };
    __attribute__((cleanup(chat_free))) struct chat c = { 0 };
    auto_buf struct buf scratch = { 0 };
    struct record r;
    for (struct span line; span_split(&input, '\n', &line);) {
        if (record_parse(line, &scratch, &r, &(struct error){ 0 }) > 0)
            chat_take(&c, r, look.now += 100);
        for (size_t i = 0; i < c.cards.count && (!input.len || random_below(4) == 0); i++) {
            card_update(c.cards.all[i], &look);
            the_rows_can_be_drawn(&c.cards.all[i]->drawn.settled, look.width);
            the_rows_can_be_drawn(&c.cards.all[i]->drawn.open, look.width);
        }
    }
    const char *const shown[] = { c.session_id, c.cwd, c.name, c.model, c.thinking, c.profile };
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        CHECK(is_plain(span_of(shown[i])), "%s", shown[i]);
}
