#include "output/listing.h"

#include "output/clip.h"

void listing_add(struct listing *l, struct span first, struct span second) {
    bool fits = l->shown == l->total && l->shown < l->most &&
                l->text.len + first.len + second.len < CLIP_BYTES;
    l->total++;
    if (!fits && !l->call->whole)
        return;
    buf_add(&l->text, first);
    buf_add(&l->text, second);
    buf_putc(&l->text, '\n');
    l->shown++;
}

int listing_end(struct listing *l, const char *none, const char *advice, struct error *err) {
    int result = tool_print(l->call, buf_span(&l->text), err);
    buf_free(&l->text);
    if (l->total == 0)
        tool_remark(l->call, "%s", none);
    if (l->shown < l->total)
        tool_remark(l->call, "the first %zu of %zu; %s", l->shown, l->total, advice);
    return result;
}
