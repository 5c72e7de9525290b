#include "run/answer.h"

#include "machine/state.h"
#include "schema/schema.h"
#include "json/raw.h"

void answer_describe(struct buf *out, const struct machine *m) {
    if (!jv_is_valid(m->schema))
        return;
    buf_puts(out, "A program reads your final message. It must be one JSON value and nothing "
                  "else, and fit this JSON Schema:\n");
    emit_jv(out, NULL, m->schema);
}

/* Models put JSON in a code block however they are asked. */
static struct span unfenced(struct span text) {
    text = span_trim(text);
    struct span opening;
    if (span_starts(text, "```") && span_ends(text, "\n```") && span_split(&text, '\n', &opening) &&
        text.len >= strlen("```"))
        text.len -= strlen("```");
    return text;
}

int answer_check(const struct machine *m, struct buf *answer, struct error *err) {
    if (!jv_is_valid(m->schema))
        return 0;
    auto_buf struct buf scratch = { 0 };
    struct span text = unfenced(buf_span(answer));
    if (check_json_within(1, &text, &scratch, err) < 0)
        return fail_context(err, "it is not JSON");
    auto_jv jv value = json_of_raw(text);
    if (schema_validate(m->schema, value, err) < 0)
        return -1;
    struct buf bare = { 0 }; /* its own text, as libjq would round large numbers */
    buf_add(&bare, text);
    buf_free(answer);
    *answer = bare;
    return 1;
}
