/* render.h: a card as rows. What is final is rendered once, so a frame costs only what is open. */
#pragma once

#include "cards/cards.h"
#include "cards/diff.h"

/* All that a card's rows depend on, besides the card. */
struct look {
    int width;
    bool thinking, events; /* whether thoughts and tool calls are shown */
    bool expanded;         /* every output in full */
    const char *more_key;  /* the key that shows what a card leaves out, or "" */
    int64_t now;
    unsigned version; /* change it along with anything that finished cards should follow */
};

/* Brings card->drawn up to date, adding to its settled rows and replacing its open ones. Once the
 * card is done, all are settled. A card that shows anything starts with an empty row. */
void card_update(struct card *card, const struct look *look);
/* Forgets the rows, so that they are all rendered again. */
void card_reset(struct card *card);
