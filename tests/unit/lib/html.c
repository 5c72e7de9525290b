#include "markdown/html.h"

#include "base/mem.h"
#include "check.h"
#include "harmless.h"
#include "text/text.h"

static void links_lead_only_to_the_web_and_images_are_not_loaded(void) {
    static const char *const cases[][2] = {
        { "[a](HTTPS://x/?b&c)",
          "<p><a href=\"HTTPS://x/?b&amp;c\" rel=\"noopener noreferrer\">a</a></p>\n" },
        { "[a](&#106;avascript:x)", "<p><a title=\"javascript:x\">a</a></p>\n" },
        { "[a](//host/share)", "<p><a title=\"//host/share\">a</a></p>\n" },
        { "![*a*](http://x/)", "<p><a href=\"http://x/\" rel=\"noopener noreferrer\">a</a></p>\n" },
        { "<b>&#27;", "<p>&lt;b&gt;</p>\n" },
        { "", "" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        auto_buf struct buf out = { 0 };
        html_markdown(&out, span_of(cases[i][0]));
        CHECK(span_is(buf_span(&out), cases[i][1]), "%s", buf_str(&out));
    }
}

static void any_markdown_gives_only_harmless_tags(void) {
    static const char *const pieces[] = {
        "[",     "]",       "](",          ")",         "![",   "<",      ">",        "\"",
        "'",     "\n",      "\n\n",        "`",         "```",  "*",      "- ",       "- [x] ",
        "|",     "\n|-|\n", "javascript:", "http://x/", "&#0;", "&quot;", "<script>", " onload=",
        "[r]: ", "[r]",     "&#27;]",      "&#60;",     " ",    "# ",     "www.x.y",  "\\",
    };
    for (int round = 0; round < 20000; round++) {
        auto_buf struct buf in = { 0 };
        auto_buf struct buf out = { 0 };
        for (size_t count = random_below(24); count > 0; count--) {
            buf_puts(&in, RANDOM_OF(pieces));
            random_text(&in, random_below(6) == 0, true);
        }
        html_markdown(&out, buf_span(&in));
        CHECK(utf8_valid_length(buf_span(&out)) == out.len && strlen(buf_str(&out)) == out.len);
        CHECK(!strchr(buf_str(&out), '\x1b'), "%s", buf_str(&in));
        for (struct span rest = buf_span(&out), text, tag;
             span_split(&rest, '<', &text) && span_split(&rest, '>', &tag);)
            CHECK(is_harmless(tag), "<%.*s> from %s", SPAN_ARG(tag), buf_str(&in));
    }
}

static void markdown_that_would_swell_is_shown_as_text(void) {
    auto_buf struct buf in = { 0 };
    auto_buf struct buf out = { 0 };
    buf_printf(&in, "[r]: http://x/%02000d\n\n", 0);
    for (int i = 0; i < 500; i++)
        buf_puts(&in, "[r]\n\n");
    html_markdown(&out, buf_span(&in));
    CHECK(out.len < 40 * in.len, "%zu bytes", out.len);
}

int main(void) {
    RUN(links_lead_only_to_the_web_and_images_are_not_loaded);
    RUN(any_markdown_gives_only_harmless_tags);
    RUN(markdown_that_would_swell_is_shown_as_text);
    return check_status();
}
