/* An edit changes what it matched and nothing else, or changes nothing and gives a hint. */
#include "fuzz.h"

#include "files/match.h"

static bool has_cr(struct span text) {
    return memchr(text.ptr, '\r', text.len) != NULL;
}

static size_t replace_slowly(struct span text, struct match_edit edit, struct buf *out) {
    size_t count = 0;
    for (const char *hit; (hit = memmem(text.ptr, text.len, edit.old_text.ptr, edit.old_text.len));
         count++) {
        buf_add(out, span_between(text.ptr, hit));
        buf_add(out, edit.new_text);
        text = span_between(hit + edit.old_text.len, text.ptr + text.len);
    }
    buf_add(out, text);
    return count;
}

/* They are what no level of matching folds away. */
static size_t count_letters(struct span text) {
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += text.ptr[i] > '-' && text.ptr[i] <= '~';
    return count;
}

/* The margin has all that a loose match folds, between bytes that the edit does not have. */
static void the_margins_stay(struct span text, struct match_edit edit) {
    static const char margin[] = "\x01“–” \t\r\n\x01";
    auto_buf struct buf framed = { 0 }, out = { 0 };
    struct span inside = span_of("“–” \t\r\n");
    struct match_report report;
    struct error err;
    if (memchr(edit.old_text.ptr, 1, edit.old_text.len) ||
        match_apply(inside, (struct match_edit){ edit.old_text, edit.new_text, true }, &out,
                    &report, &err) == 0)
        return;
    buf_puts(&framed, margin);
    buf_add(&framed, text);
    buf_puts(&framed, margin);
    if (match_apply(buf_span(&framed), edit, &out, &report, &err) == 0)
        CHECK(span_starts(buf_span(&out), margin) && span_ends(buf_span(&out), margin), "%s",
              out.data);
}

/* The old text, the new, and the file. */
static void fuzz(struct span input) {
    struct match_edit edit = { .old_text = next_part(&input), .all = random_below(2) };
    edit.new_text = span_head(next_part(&input), 200);
    auto_buf struct buf out = { 0 }, expected = { 0 };
    struct match_report report;
    struct error err;
    if (match_apply(input, edit, &out, &report, &err) < 0) {
        CHECK(out.len == 0);
        if (err.kind != ERR_NOT_FOUND)
            return;
        CHECK(!memmem(input.ptr, input.len, edit.old_text.ptr, edit.old_text.len) ||
              span_starts(input, UTF8_BOM));
        match_nearest(input, edit.old_text, &out);
        CHECK(out.len > 0 && out.len < sizeof err.message, "%s", out.data);
        return;
    }
    CHECK(report.count == 1 || (edit.all && report.count > 1));
    CHECK(report.line >= 1 && report.line <= span_count_lines(input) + 1);
    CHECK(count_letters(buf_span(&out)) + report.count * count_letters(edit.old_text) ==
              count_letters(input) + report.count * count_letters(edit.new_text),
          "%s", out.data);
    if (is_utf8(input) && is_utf8(edit.old_text) && is_utf8(edit.new_text))
        CHECK(is_utf8(buf_span(&out)), "%s", out.data);
    if (!has_cr(input) && !span_starts(input, UTF8_BOM) && replace_slowly(input, edit, &expected))
        CHECK(span_equal(buf_span(&out), buf_span(&expected)), "%s", out.data);
    the_margins_stay(input, edit);
}
