/* The diffs that we write apply, and the reader of diffs counts in them what the writer did. */
#include "fuzz.h"

#include "pages/patch.h"
#include "strict_patch.h"
#include "text/diff.h"

static void any_text_is_read_with_its_lines_counted(struct span text) {
    auto_patch struct patch p = { 0 };
    patch_parse(text, &p);
    for (size_t i = 0; i < p.count; i++) {
        size_t changed = 0;
        for (size_t j = 0; j < p.files[i].count; j++) {
            const struct patch_line *line = &p.files[i].lines[j];
            changed += line->kind == PATCH_ADDED || line->kind == PATCH_REMOVED;
            CHECK(line->old_number >= 0 && line->new_number >= 0);
        }
        CHECK(changed == p.files[i].added + p.files[i].removed);
    }
}

/* The old text, and the new. */
static void fuzz(struct span input) {
    any_text_is_read_with_its_lines_counted(input);
    struct span before = next_part(&input);
    auto_buf struct buf diff = { 0 }, made = { 0 };
    auto_patch struct patch p = { 0 };
    struct diff_count count = diff_unified("f", before, input, 1 << 30, &diff);
    CHECK(apply(before, buf_span(&diff), &made) && span_equal(buf_span(&made), input), "%s",
          diff.data);
    patch_parse(buf_span(&diff), &p);
    CHECK(p.count == (diff.len > 0), "%s", diff.data);
    CHECK(!p.count || (p.files->added == count.added && p.files->removed == count.removed), "%s",
          diff.data);
}
