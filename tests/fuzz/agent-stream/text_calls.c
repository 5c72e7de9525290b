/* A reply's text, searched for calls: what is left of it is never longer, and each has a name. */
#include "fuzz.h"

#include "wire/text_calls.h"
#include "json/emit.h"

static void fuzz(struct span input) {
    struct reply r = { .complete = true };
    emit_escaped(&reply_open(&r, BLOCK_TEXT, 0)->text, input);
    size_t before = r.blocks[0].text.len;
    text_calls_recover(&r, NULL, 0);
    CHECK(r.count > 1 ? r.blocks[0].text.len < before : r.blocks[0].text.len == before);
    for (size_t i = 1; i < r.count; i++)
        CHECK(r.blocks[i].kind == BLOCK_CALL && r.blocks[i].name.len);
    reply_free(&r);
}
