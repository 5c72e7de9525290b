/* answer.h: what the servers give, as the records that answer a tool_call or the user's /mcp. */
#pragma once

#include "base/buf.h"
#include "client/pool.h"
#include "output/mask.h"
#include "record/record.h"

/* Appends a raw result's text. Pictures that a model can take go to images, as an array's elements,
 * if that is given. Whatever else cannot be shown gets a line that says what it was. */
void content_render(struct span result, struct buf *text, struct buf *images);

/* Whether a normalized call is for one of our tools. */
bool answer_is_ours(struct span call);
void answer_call(struct pool *p, const struct masks *masks, struct span call,
                 const struct waiter *w, struct buf *out);

void slash_announce(struct buf *out);
/* For /mcp alone: starts the servers, and appends how each stands, as notices, and invoked. */
void slash_status(struct pool *p, const struct waiter *w, struct buf *out);
/* Appends the expanded record that answers an expand. */
void slash_expand(struct pool *p, struct record expand, const struct waiter *w, struct buf *out);
