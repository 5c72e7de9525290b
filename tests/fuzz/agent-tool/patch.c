/* A patch is read or refused, its chunks change only what they name, and guards see every file.
 * The file keeps its encoding, and a unified diff's lines get their true numbers. */
#include "fuzz.h"

#include "files/encoding.h"
#include "files/match.h"
#include "record/call.h"
#include "text/diff.h"
#include "text/patch.h"

static size_t count_lines(const struct apply_patch *p, const char *signs) {
    auto_buf struct buf side = { 0 };
    apply_patch_side(p, signs, &side);
    return span_count_lines(buf_span(&side));
}

static void a_chunk_adds_and_removes_its_lines(const struct apply_patch *p, struct span file) {
    auto_buf struct buf out = { 0 };
    struct match_report report;
    size_t from = 0;
    if (match_chunk(file, p, &from, &out, &report, &(struct error){ 0 }) < 0)
        CHECK(out.len == 0);
    else if (span_ends(file, "\n"))
        CHECK(span_count_lines(buf_span(&out)) + count_lines(p, "-") ==
              span_count_lines(file) + count_lines(p, "+"));
}

static void a_folder_changes_only_the_paths(struct span patch) {
    auto_buf struct buf moved = { 0 };
    struct error err;
    apply_patch_within(patch, span_of("sub"), &moved);
    struct apply_patch p = { patch }, q = { buf_span(&moved) };
    while (apply_patch_next(&p, &err) > 0) {
        bool stays = span_starts(p.path, "/") || span_starts(p.path, "~/");
        CHECK(apply_patch_next(&q, &err) > 0 && q.step == p.step, "%s", moved.data);
        CHECK(span_equal(span_skip(q.path, stays ? 0 : strlen("sub/")), p.path), "%s", moved.data);
    }
}

static void a_file_keeps_its_encoding(struct span bytes) {
    auto_buf struct buf decoded = { 0 }, encoded = { 0 }, longer = { 0 };
    struct span text, added = span_of("é");
    struct error err;
    if (encoding_decode(bytes, &text, &decoded, &err) < 0)
        return;
    struct span back = text;
    CHECK(encoding_encode(bytes, &back, &encoded, &err) == 0, "%s", err.message);
    CHECK(span_equal(back, bytes));

    size_t ascii = 0, characters = 0;
    for (size_t i = 0; i < text.len; i++) {
        ascii += (unsigned char)text.ptr[i] < 0x80;
        characters += utf8_decode(span_skip(text, i), &(uint32_t){ 0 }) > 1;
    }
    buf_add(&longer, text);
    buf_add(&longer, added);
    struct span removed = span_head(text, random_below(2) && ascii == text.len);
    bool allowed = encoding_check(text, buf_span(&longer), removed, added, &err) == 0;
    if (ascii < text.len && !memchr(text.ptr, '\0', text.len))
        CHECK(allowed ? characters > 0 : !is_utf8(text), "%d", allowed);
}

static bool is_line(struct span text, int64_t number, struct span line) {
    struct span rest = span_skip_lines(text, number - 1), found;
    return number == 0 || (span_split(&rest, '\n', &found) && span_equal(found, line));
}

static void a_diffs_lines_have_their_numbers(struct span before, struct span after) {
    auto_buf struct buf diff = { 0 };
    struct diff_count count = diff_unified("f", before, after, 1 << 30, &diff);
    for (struct patch_reader r = { buf_span(&diff) }; patch_next(&r);) {
        CHECK(is_line(before, r.line.old_number, r.line.text), "%s", diff.data);
        CHECK(is_line(after, r.line.new_number, r.line.text), "%s", diff.data);
        count.added -= r.line.kind == PATCH_ADDED;
        count.removed -= r.line.kind == PATCH_REMOVED;
    }
    CHECK(count.added == 0 && count.removed == 0, "%s", diff.data);
}

static void any_text_is_read_as_a_diff_line_by_line(struct span text) {
    size_t lines = 0;
    for (struct patch_reader r = { text }; patch_next(&r); lines++) {
        CHECK(r.line.old_number >= 0 && r.line.new_number >= 0);
        CHECK(r.line.text.ptr + r.line.text.len == r.line.whole.ptr + r.line.whole.len);
        if (patch_at_heading(&r)) {
            CHECK(patch_read_heading(&r).name.ptr);
            lines++;
        }
    }
    CHECK(lines == span_count_lines(text));
}

/* The patch, and the file. */
static void fuzz(struct span input) {
    auto_buf struct buf call = { 0 }, once = { 0 }, twice = { 0 }, parts = { 0 };
    struct span patch = next_part(&input);
    a_folder_changes_only_the_paths(patch);
    a_file_keeps_its_encoding(input);
    a_diffs_lines_have_their_numbers(patch, input);
    any_text_is_read_as_a_diff_line_by_line(patch);
    size_t steps = 0;
    struct error err;
    for (struct apply_patch p = { patch }; apply_patch_next(&p, &err) > 0;) {
        steps += p.step == PATCH_MOVE ? 2 : 1;
        if (p.step == PATCH_CHUNK)
            a_chunk_adds_and_removes_its_lines(&p, input);
    }
    emit_record(&call, "tool_call");
    emit_str(&call, "name", "apply_patch");
    emit_text(&call, "input", patch);
    emit_end(&call);
    call_normalize(&once, buf_span(&call));
    call_normalize(&twice, buf_span(&once));
    CHECK(span_equal(buf_span(&once), buf_span(&twice)), "%s", once.data);
    call_parts(&parts, "edit", raw_get(buf_span(&once), "input"));
    CHECK(are_records(buf_span(&parts)));
    CHECK(steps == 0 || span_count_lines(buf_span(&parts)) == steps, "%s", buf_str(&parts));
}
