/* pastes.h: long pastes, each of which stands in the editor as a short label until it is sent. */
#pragma once

#include "draw/rows.h"

/* Starts as { 0 }. Nothing is ever dropped, since undo, yank or a draft may bring a label back. */
struct pastes {
    struct rows labels, texts;
};

/* What is to stand in the editor for text: text itself if it is short. Lent until p changes. */
struct span pastes_fold(struct pastes *p, struct span text);
/* The label in text that the byte at that offset is part of; missing if there is none. */
struct span pastes_label_at(const struct pastes *p, struct span text, size_t offset);
/* Appends text with each label replaced by what it stands for. */
void pastes_unfold(const struct pastes *p, struct span text, struct buf *out);
void pastes_free(struct pastes *p);

/* If text is the paths of images, as a terminal types them when files are dropped on it, appends
 * them as @ words and returns true. */
bool pastes_take_images(struct span text, struct buf *out);
