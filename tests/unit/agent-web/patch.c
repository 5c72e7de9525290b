#include "pages/patch.h"

#include "base/mem.h"
#include "check.h"
#include "text/diff.h"

enum { MOST_LINES = 40 };

struct version {
    const char *lines[MOST_LINES];
    size_t count;
    struct buf text;
};

/* Once they have their signs, most of these look like parts of a diff. */
static const char *const awkward[] = {
    "a", "b", "c", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a/y b/y", "\\ x", " ", "漢",
};

static void add(struct version *v, const char *line) {
    v->lines[v->count++] = line;
    buf_printf(&v->text, "%s\n", line);
}

static bool has_line(const struct version *v, int64_t number, struct span text) {
    return number > 0 && (size_t)number <= v->count && span_is(text, v->lines[number - 1]);
}

static void each_line_of_a_diff_gets_the_numbers_that_it_has_in_the_files(void) {
    for (int round = 0; round < 2000; round++) {
        struct version old = { 0 }, new = { 0 };
        for (size_t i = random_below(MOST_LINES - 1); i > 0; i--) {
            const char *line = RANDOM_OF(awkward);
            if (random_below(8))
                add(&old, line);
            if (random_below(8))
                add(&new, line);
        }
        add(&new, "last");
        auto_buf struct buf diff = { 0 };
        for (int copy = 0; copy < 2; copy++)
            diff_unified("f", buf_span(&old.text), buf_span(&new.text), SIZE_MAX / 2, &diff);
        auto_patch struct patch patch = { 0 };
        patch_parse(buf_span(&diff), &patch);
        CHECK(patch.count == 2, "%s", diff.data);
        for (const struct patch_file *f = patch.files; f < patch.files + 2; f++) {
            CHECK(!strcmp(f->path, "f") && old.count + f->added - f->removed == new.count, "%s",
                  diff.data);
            for (const struct patch_line *l = f->lines; l < f->lines + f->count; l++) {
                CHECK(has_line(&old, l->old_number, l->text) ==
                      (l->kind == PATCH_SAME || l->kind == PATCH_REMOVED));
                CHECK(has_line(&new, l->new_number, l->text) ==
                      (l->kind == PATCH_SAME || l->kind == PATCH_ADDED));
            }
        }
        buf_free(&old.text);
        buf_free(&new.text);
    }
}

static const char *const headers[][3] = {
    { "diff --git a/x y b/x y\nindex 1..2\n--- a/x y\t\n+++ b/x y\t\n@@ -1 +1 @@\n-a\n+b\n", "x y",
      "" },
    { "diff --git \"a/\\346\\274\\242\\\"\" \"b/\\346\\274\\242\\\"\"\nnew file mode 100644\n",
      "漢\"", "new file" },
    { "diff --git a/o b/longer\nsimilarity index 100%\nrename from o\nrename to longer\n", "longer",
      "renamed from o" },
    { "diff --git i/p w/p\nBinary files i/p and w/p differ\n", "p", "binary" },
    { "diff --git a/x a/x\nold mode 100644\nnew mode 100755\n", "a/x", "mode 100755" },
    { "diff -u o n\n--- o\t2020-01-01\n+++ n\t2020-01-01\n@@ -0,0 +1 @@\n+a\n", "n", "" },
    { "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n\\ No newline at end of file\n", "gone", "" },
    { "diff --cc m\nindex 1,2..3\n--- a/m\n+++ b/m\n@@@ -1,1 -1,1 +1,1 @@@\n- a\n -b\n++c\n", "m",
      "" },
};

static void each_kind_of_header_names_its_file(void) {
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        auto_patch struct patch patch = { 0 };
        patch_parse(span_of(headers[i][0]), &patch);
        CHECK(patch.count == 1 && !strcmp(patch.files[0].path, headers[i][1]) &&
                  span_is(buf_span(&patch.files[0].remarks), headers[i][2]),
              "case %zu", i);
    }
}

static void a_damaged_diff_gives_only_lines_that_lie_within_it(void) {
    for (int round = 0; round < 5000; round++) {
        auto_buf struct buf text = { 0 };
        for (int piece = 0; piece < 4; piece++) {
            struct span whole = span_of(RANDOM_OF(headers)[0]);
            buf_add(&text, span_head(whole, random_below(whole.len + 20)));
            random_text(&text, 2, true);
        }
        auto_patch struct patch patch = { 0 };
        patch_parse(buf_span(&text), &patch);
        for (size_t f = 0; f < patch.count; f++) {
            for (size_t i = 0; i < patch.files[f].count; i++) {
                struct span line = patch.files[f].lines[i].text;
                CHECK(line.ptr >= text.data && line.ptr + line.len <= text.data + text.len);
            }
        }
    }
}

int main(void) {
    RUN(each_line_of_a_diff_gets_the_numbers_that_it_has_in_the_files);
    RUN(each_kind_of_header_names_its_file);
    RUN(a_damaged_diff_gives_only_lines_that_lie_within_it);
    return check_status();
}
