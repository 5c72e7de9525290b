/* A reply's text, searched for calls: what is left of it is never longer, and each has a name.
 * Mending leaves sound JSON as it is. */
#include "fuzz.h"

#include "wire/text_calls.h"
#include "json/emit.h"

static char tool[] =
    "{\"name\":\"probe\",\"parameters\":{\"properties\":{\"s\":{\"type\":\"string\"},"
    "\"n\":{\"type\":\"integer\"},\"b\":{\"type\":\"boolean\"}}}}";

static void sound_json_needs_no_mending(struct span text) {
    auto_buf struct buf mended = { 0 };
    text = span_trim(text);
    size_t taken = text_calls_mend_json(&mended, text);
    CHECK(taken <= text.len);
    if (is_clean(text))
        CHECK(taken == text.len && span_equal(buf_span(&mended), text), "%s", buf_str(&mended));
}

static void fuzz(struct span input) {
    sound_json_needs_no_mending(input);
    __attribute__((cleanup(reply_free))) struct reply r = { .complete = true };
    emit_escaped(&reply_open(&r, BLOCK_TEXT, 0)->text, input);
    size_t before = r.blocks[0].text.len;
    text_calls_recover(&r, (char *[]){ tool }, 1);
    CHECK(r.count > 1 ? r.blocks[0].text.len < before : r.blocks[0].text.len == before);
    for (size_t i = 1; i < r.count; i++)
        CHECK(r.blocks[i].kind == BLOCK_CALL && r.blocks[i].name.len);
}
