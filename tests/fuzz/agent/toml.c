/* Codex's config: any text gives a table or a line's number, and any table gives settings. */
#include "fuzz.h"

#include "import/codex.h"
#include "import/toml.h"
#include "text/text.h"

static void fuzz(struct span input) {
    auto_buf struct buf text = { 0 };
    auto_jv jv config = jv_invalid(), skipped = jv_array();
    struct error err = { 0 };
    if (saved_decode(input, &text, &err) < 0)
        return;
    if (toml_parse(buf_span(&text), &config, &err) < 0) {
        CHECK(span_starts(span_of(err.message), "line "), "%s", err.message);
        return;
    }
    auto_jv jv changes = codex_settings(config, &skipped);
    CHECK(json_is(config, JV_KIND_OBJECT));
    CHECK(!json_str(changes, "sandbox") || strcmp(json_str(changes, "sandbox"), "read-only") == 0);
}
