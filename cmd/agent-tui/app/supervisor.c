#include "app/supervisor.h"

#include "app/external.h"
#include "base/clock.h"
#include "base/mem.h"
#include "link/socket.h"

enum { QUIT_MS = 5000 };

/* In a session of its own, it outlives us and the terminal. Its stderr would spoil the screen. */
int supervisor_start(struct app *a, struct span configure, struct error *err) {
    char *server = (char *)json_str(a->setup.settings, "server");
    auto_mem char *program = proc_sibling(server ? "agent-serve" : "agent-loop");
    char *argv[] = { program, server ? "--connect" : NULL, server, NULL };
    a->loop =
        link_spawn((struct proc_spec){ argv, .errors.mode = PROC_PIPE, .group = PROC_OWN_SESSION,
                                       .death_signal = PROC_OUTLIVES },
                   err);
    if (!a->loop)
        return -1;
    a->loop->trusted = !server;
    struct buf *out = a->chat.commands = app_commands(a);
    emit_record(out, "configure");
    emit_bool(out, "linger", true);
    emit_bool(out, "can_ask", true);
    emit_members(out, configure, (const char *[]){ "type", "linger", "can_ask", NULL });
    emit_end(out);
    return 0;
}

int supervisor_attach(struct app *a, const char *socket, struct error *err) {
    if (!(a->loop = socket_connect_path(socket, err)))
        return -1;
    a->chat.commands = app_commands(a);
    chat_load(&a->chat);
    return 0;
}

/* Reads on, so that it never waits for us, until all is sent or, if asked, until it has gone. */
static void flush(struct link *l, bool to_its_end) {
    int64_t deadline = clock_ms() + QUIT_MS;
    struct error ignored;
    for (link_send(l); !l->in.ended && (to_its_end || outbox_waiting(&l->out)); link_send(l)) {
        if (link_wait(l, deadline, &ignored) < 0)
            return;
        for (struct span line; lines_next(&l->in, &line);)
            ;
    }
}

static int report_loss(struct app *a, struct error *err) {
    struct proc *child = a->loop->proc;
    int status = child ? proc_wait(child) : 0;
    if (status > 128)
        return fail(err, ERR_STAGE, "the supervisor was ended by signal %d", status - 128);
    if (status && a->chat.failure.kind != ERR_NONE)
        return fail(err, a->chat.failure.kind, "%s", a->chat.failure.message);
    return status ? fail(err, ERR_STAGE, "the supervisor exited with status %d", status) : 0;
}

int supervisor_part(struct app *a, struct error *err) {
    int result = a->leaving ? 0 : report_loss(a, err);
    if (a->leaving) {
        record_bare(app_commands(a), a->leaving == QUITTING ? "quit" : "detach");
        flush(a->loop, a->leaving == QUITTING);
    }
    if (a->leaving == QUITTING && a->loop->proc && a->loop->in.ended)
        proc_wait(a->loop->proc);
    if (a->leaving == DETACHING)
        link_abandon(take_mem(&a->loop));
    return result;
}

static void keep_draft(struct app *a, struct span typed, struct buf *out) {
    auto_buf struct buf whole = { 0 };
    pastes_unfold(&a->editor.pastes, typed, &whole);
    struct span text = buf_span(&whole);
    struct error ignored;
    bool saves = app_may_save_typed(a), fits = text.len <= HISTORY_LONGEST;
    if (span_trim(text).len == 0)
        return;
    if (saves && fits && sent_add(&a->sent, text, true, &ignored) == 0) {
        buf_puts(out, "What you had typed is in the history; Up brings it back.\n");
        return;
    }
    auto_mem char *path = saves ? external_write(text, &ignored) : NULL;
    if (path)
        buf_printf(out, "What you had typed is in %s\n", path);
    else
        buf_printf(out, "What you had typed:\n%.*s\n", SPAN_ARG(text));
}

static void return_queued(const struct chat *c, struct buf *out) {
    for (struct raw_walk w = raw_walk(buf_span(&c->queued)); raw_next(&w);) {
        auto_buf struct buf text = { 0 };
        raw_text(&text, w.value);
        buf_puts(out, "Not sent: ");
        plain_add(out, buf_span(&text));
        buf_putc(out, '\n');
    }
}

void supervisor_say_goodbye(struct app *a) {
    const struct chat *c = &a->chat;
    const char *server = json_str(a->setup.flags, "server");
    auto_buf struct buf said = { 0 };
    const char *set_aside = a->sent.back ? a->sent.draft : "";
    if (!sent_is_recalled(&a->sent, buf_span(&a->editor.text)) && a->view->keyboard)
        keep_draft(a, buf_span(&a->editor.text), &said);
    keep_draft(a, span_of(set_aside), &said);
    if (a->leaving != DETACHING)
        return_queued(c, &said);
    if (c->session_id && a->leaving == DETACHING && chat_busy(c) && !c->connection)
        buf_printf(&said, "The run goes on. Watch it with: agent attach %s\n", c->session_id);
    if (c->session_id && c->saved && c->prompts.count && settings_true(a->setup.settings, "save"))
        buf_printf(&said, "Resume with: agent %s%s%s--resume %s\n", server ? "--server " : "",
                   server ? server : "", server ? " " : "", c->session_id);
    buf_printf(&a->out, "%s%s", said.len && a->view == &view_inline ? "\n" : "", buf_str(&said));
}
