#include "text/diff.h"

#include "check.h"
#include "strict_patch.h"

static void a_diff_turns_one_text_into_the_other_in_no_more_edits_than_were_made(void) {
    static const char *const lines[] = { "a\n", "b\n", "a\r\n", "\n", "\\ c\n", "@@ -\xe9\n" };
    for (int round = 0; round < 5000; round++) {
        auto_buf struct buf a = { 0 }, b = { 0 }, diff = { 0 }, out = { 0 };
        bool large = round % 1000 == 0;
        size_t edits = 2, rarity = large ? 3 : 2 + random_below(30);
        for (size_t count = large ? 6000 : random_below(60); count > 0; count--) {
            const char *line = RANDOM_OF(lines);
            size_t fate = random_below(rarity);
            buf_puts(&a, fate == 0 ? "" : line);
            buf_puts(&b, fate == 1 ? "" : line);
            edits += fate < 2;
            if (random_below(4 * rarity) == 0) /* a line that the other side lacks */
                buf_printf(random_below(2) ? &a : &b, "only %zu\n", edits++);
        }
        buf_puts(&a, random_below(3) ? "" : "end");
        buf_puts(&b, random_below(3) ? "" : "end");
        struct diff_count count = diff_unified("f", buf_span(&a), buf_span(&b), 1 << 30, &diff);
        CHECK(apply(buf_span(&a), buf_span(&diff), &out), "%s", buf_str(&diff));
        CHECK(span_equal(buf_span(&out), buf_span(&b)), "%s", buf_str(&diff));
        CHECK(count.removed + count.added <= edits);
    }
}

static void a_long_diff_is_cut_and_its_counts_stay_whole(void) {
    auto_buf struct buf text = { 0 }, diff = { 0 };
    for (int i = 0; i < 1000; i++)
        buf_printf(&text, "line %d\n", i);
    struct diff_count count = diff_unified("f", (struct span){ 0 }, buf_span(&text), 500, &diff);
    CHECK(count.added == 1000 && count.removed == 0 && diff.len < 600);
    CHECK(span_starts(buf_span(&diff), "--- /dev/null\n+++ b/f\n@@ -0,0 +1,1000 @@\n"));
}

static void the_few_lines_that_a_large_rewrite_keeps_are_found(void) {
    auto_buf struct buf a = { 0 }, b = { 0 }, diff = { 0 };
    for (int i = 0; i < 100000; i++) {
        buf_printf(&a, "old %d\n", i);
        buf_printf(&b, i % 1000 == 500 ? "old %d\n" : "new %d\n", i);
    }
    struct diff_count count = diff_unified("f", buf_span(&a), buf_span(&b), 500, &diff);
    CHECK(count.removed == 99900 && count.added == 99900, "%zu", count.removed);
}

int main(void) {
    RUN(a_diff_turns_one_text_into_the_other_in_no_more_edits_than_were_made);
    RUN(a_long_diff_is_cut_and_its_counts_stay_whole);
    RUN(the_few_lines_that_a_large_rewrite_keeps_are_found);
    return check_status();
}
