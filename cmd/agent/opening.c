#include "opening.h"

#include "base/id.h"
#include "base/mem.h"
#include "base/version.h"
#include "json/emit.h"

int opening_check(const struct opening *o, struct error *err) {
    const struct {
        const char *flag, *id;
        bool excludes;
    } given[] = {
        { "--continue", NULL, o->last },
        { "--new-session", NULL, o->fresh },
        { "--session", o->session, o->session != NULL },
        { "--fork", o->fork, o->fork != NULL },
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
