/* Markdown from anyone: on a terminal, the same rows however it arrives; in a page, harmless. */
#include "fuzz.h"

#include "drawn.h"
#include "harmless.h"
#include "markdown/html.h"
#include "markdown/markdown.h"
#include "text/text.h"

static void the_rows_do_not_depend_on_the_cuts(struct span text) {
    struct block_look look = { 10 + (int)random_below(60), 2 };
    auto_rows struct rows whole = { 0 }, streamed = { 0 };
    markdown_render(text, look, &whole);
    struct markdown m = { 0 };
    for (size_t size = 0; size < text.len; size += 1 + random_below(text.len / 2 + 2))
        markdown_settle(&m, utf8_head(text, size), look, &streamed);
    markdown_settle(&m, text, look, &streamed);
    markdown_rest(&m, text, look, &streamed);
    CHECK(whole.count == streamed.count);
    for (size_t i = 0; i < whole.count; i++)
        CHECK(span_equal(rows_at(&whole, i), rows_at(&streamed, i)), "row %zu", i);
    the_rows_can_be_drawn(&whole, look.width);
}

static void the_page_has_only_harmless_tags(struct span input) {
    auto_buf struct buf page = { 0 };
    html_markdown(&page, input);
    CHECK(is_plain(buf_span(&page)), "%s", page.data);
    for (struct span rest = buf_span(&page), text, tag;
         span_split(&rest, '<', &text) && span_split(&rest, '>', &tag);)
        CHECK(is_harmless(tag), "<%.*s>", SPAN_ARG(tag));
}

static void fuzz(struct span input) {
    auto_buf struct buf text = { 0 };
    plain_add(&text, input);
    CHECK(is_plain(buf_span(&text)), "%s", text.data);
    the_rows_do_not_depend_on_the_cuts(buf_span(&text));
    the_page_has_only_harmless_tags(input);
}
