#include "message.h"

#include "base/limits.h"
#include "json/emit.h"

int message_read(struct buf *out, char *const words[], bool skip_stdin, struct error *err) {
    auto_prompt struct prompt prompt = { 0 };
    if (prompt_read(&prompt, words, skip_stdin, err) < 0)
        return -1;
    size_t before = out->len;
    emit_record(out, "user");
    emit_text(out, "text", buf_span(&prompt.words));
    if (prompt.piped.len)
        emit_text(out, "literal", buf_span(&prompt.piped));
    emit_end(out);
    if (out->len - before <= LIMIT_RECORD)
        return 0;
    buf_resize(out, before);
    return fail(err, ERR_TOO_BIG, "the prompt is past the limit of %zu MiB for a record",
                LIMIT_RECORD / MIB);
}
