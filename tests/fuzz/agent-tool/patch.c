/* A patch is read or refused, its chunks change only what they name, and guards see every file. */
#include "fuzz.h"

#include "files/match.h"
#include "record/call.h"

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

/* The patch, and the file. */
static void fuzz(struct span input) {
    auto_buf struct buf call = { 0 }, once = { 0 }, twice = { 0 }, parts = { 0 };
    struct span patch = next_part(&input);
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
