/* A package manager's settings, in any format, lose a token that is added to them, and give only
 * single hosts for mirrors. */
#include "fuzz.h"

/* Its reader of mirrors is private, and its public functions read the user's own files. */
#include "confine/plan/ecosystems.c" /* NOLINT(bugprone-suspicious-include) */

#define TOKEN "d3c0y"
#define MIRROR "\nurl=https://me:" TOKEN "@example.com/t/long-" TOKEN "-token/\n"

static void no_format_keeps_a_token(struct span input) {
    for (enum settings_format format = SETTINGS_SCRIPT; format <= SETTINGS_XML; format++) {
        auto_buf struct buf text = { 0 }, stripped = { 0 };
        buf_puts(&text, format == SETTINGS_XML ? "<password>" TOKEN "</password>"
                                               : "_authToken=" TOKEN "\n");
        buf_add(&text, input);
        buf_puts(&text, MIRROR);
        strip_settings(format, "*", buf_span(&text), &stripped);
        CHECK(!memmem(buf_str(&stripped), stripped.len, TOKEN, strlen(TOKEN)), "%s", stripped.data);
    }
}

static void nothing_before_a_mirror_hides_it_or_its_token(struct span input) {
    auto_buf struct buf text = { 0 }, tokens = { 0 };
    auto_jv jv hosts = jv_array();
    buf_add(&text, input);
    buf_puts(&text, MIRROR);
    strip_find_tokens(buf_span(&text), &tokens);
    CHECK(span_ends(buf_span(&tokens), "long-" TOKEN "-token\n"), "%s", buf_str(&tokens));
    add_mirrors(&hosts, buf_span(&text), "*url*");
    CHECK(json_includes(hosts, "example.com:443"));
    for (size_t i = 0; json_str_at(hosts, i); i++)
        CHECK(!strpbrk(json_str_at(hosts, i), "*@/ "), "%s", json_str_at(hosts, i));
}

static void fuzz(struct span input) {
    if (!memmem(input.ptr, input.len, "3c0", 3))
        no_format_keeps_a_token(input);
    nothing_before_a_mirror_hides_it_or_its_token(input);
}
