#include "opening.h"

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "base/version.h"
#include "consult.h"
#include "json/emit.h"
#include "json/raw.h"

int opening_check(const struct opening *o, struct error *err) {
    const struct {
        const char *flag, *id;
        bool excludes;
    } given[] = {
        { "--continue", NULL, o->last },
        { "--new-session", NULL, o->fresh },
        { "--session", NULL, o->session != NULL },
        { "--fork", NULL, o->fork != NULL },
        { "--session-id", o->session_id, o->session_id && !o->fork }, /* it names a fork */
    };
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i].excludes && first)
            return fail(err, ERR_USAGE, "%s and %s each choose a session; give one of them", first,
                        given[i].flag);
        first = given[i].excludes ? given[i].flag : first;
        if (given[i].id && !id_valid(given[i].id))
            return fail(err, ERR_USAGE,
                        "%s: '%s' is not a session id; use up to %d letters, digits, '.', '_' and "
                        "'-', with a letter or digit at each end",
                        given[i].flag, given[i].id, ID_MAX);
    }
    return 0;
}

void opening_offer(struct buf *words) {
    auto_jv jv command =
        consult_words((const char *[]){ "agent-session", "list", "--output", "ndjson", NULL });
    auto_buf struct buf listing = { 0 };
    consult(command, jv_invalid(), &listing, &(struct error){ 0 });
    for (struct span rest = buf_span(&listing), line; span_split(&rest, '\n', &line);) {
        auto_mem char *name = raw_dup(raw_get(line, "name"));
        raw_text(words, raw_get(line, "id"));
        buf_putc(words, '\n');
        if (name && id_valid(name)) /* any other would need quoting */
            buf_printf(words, "%s\n", name);
    }
}

bool opening_chosen(const struct opening *o) {
    return o->last || o->fresh || o->session || o->session_id || o->fork;
}

void opening_emit(struct buf *out, const struct opening *o, jv flags) {
    emit_record(out, "configure");
    emit_int(out, "version", PROTOCOL_VERSION);
    emit_jv(out, "flags", flags);
    emit_object(out, "open");
    emit_str(out, "mode",
             o->fork         ? "fork"
             : o->session    ? "resume"
             : o->session_id ? "create"
             : o->last       ? "continue"
                             : "new");
    emit_str(out, "id", o->session ? o->session : o->session_id);
    emit_str(out, "from", o->fork);
    emit_str(out, "name", o->name);
    emit_object_end(out);
}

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
