#include "many/detach.h"

#include <strings.h>

#include "base/mem.h"
#include "link/link.h"
#include "many/roster.h"
#include "os/files.h"

static int check_name(const char *name, struct error *err) {
    auto_jv jv sessions = name ? roster_take(NULL) : jv_array();
    for (size_t i = 0; name && i < json_length(sessions); i++) {
        auto_jv jv session = json_at(sessions, i);
        if (json_str(session, "name") && strcasecmp(json_str(session, "name"), name) == 0)
            return fail(err, ERR_BUSY,
                        "the name '%s' is in use by a session that is running; choose another, or "
                        "run 'agent stop %s'",
                        name, name);
    }
    return 0;
}

int detach_run(const struct opening *opening, const struct cli_args *args, bool skip_stdin,
               struct error *err) {
    auto_buf struct buf message = { 0 }, id = { 0 };
    if (json_str(args->flags, "server"))
        return fail(err, ERR_USAGE, "--detach is for sessions on this machine; drop --server");
    if (message_read(&message, args->words, skip_stdin, err) < 0 ||
        check_name(opening->name, err) < 0)
        return -1;
    os_close_others((int[]){ STDIN_FILENO }, 1); /* whoever waits on a pipe of ours must not hang */
    auto_mem char *program = proc_sibling("agent-loop");
    auto_link struct link *loop =
        link_spawn((struct proc_spec){ (char *[]){ program, NULL }, .errors = { PROC_NULL },
                                       .group = PROC_OWN_SESSION, .death_signal = PROC_OUTLIVES },
                   err);
    if (!loop)
        return -1;
    opening_emit(&loop->out.data, opening, args->flags);
    emit_bool(&loop->out.data, "can_ask", true);
    emit_bool(&loop->out.data, "linger", true);
    emit_bool(&loop->out.data, "background", true);
    emit_end(&loop->out.data);
    buf_add(&loop->out.data, buf_span(&message));
    /* Until the prompt is stored, so that what is wrong with the settings is told here. */
    for (struct record r; link_read(loop, &r, err) > 0;) {
        auto_mem char *notice = record_is(r, "notice") ? raw_dup(record_get(r, "message")) : NULL;
        if (notice)
            cli_say("%s", notice);
        if (record_is(r, "error"))
            return record_to_error(r, err);
        if (record_is(r, "session") && !id.len)
            raw_text(&id, record_get(r, "id"));
        if (record_is(r, "user") || record_is(r, "question") || record_is(r, "result")) {
            link_abandon(take_mem(&loop));
            buf_putc(&id, '\n');
            return fd_flush(STDOUT_FILENO, &id, err);
        }
    }
    return fail(err, ERR_STAGE, "agent-loop ended before it took the prompt; try it with -p");
}
