#include "scheduler/runner.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/mem.h"
#include "files/seen.h"
#include "io/fd.h"
#include "os/process.h"
#include "output/clip.h"
#include "record/call.h"

static int run_tool(struct call *call, struct record r, struct error *err) {
    auto_mem char *name = raw_dup(record_get(r, "name"));
    const struct tool *tool = tool_named(name);
    auto_mem void *args = mem_new(tool->args_size);
    /* Looking does no harm, and what it finds mostly spares the model another turn. */
    auto_buf struct buf strays = { 0 };
    bool lenient = call_only_looks(name) && !call->whole;
    int result =
        field_parse(tool->fields, record_get(r, "input"), args, lenient ? &strays : NULL, err);
    /* A tool that writes files puts each mask's value back. */
    if (result == 0 && tool->reach == REACH_ANY)
        result = masks_check(call->masks, record_get(r, "input"), err);
    if (result == 0)
        result = tool->run(call, args, err);
    if (strays.len)
        tool_remark(call, "ignored, as %s has no such parameter: %s", name, strays.data);
    field_free(tool->fields, args);
    return result;
}

/* Appends the outcome of a call, or of a job, as a record of that type. */
static void report(struct call *call, const char *type, const struct error *why, struct buf *out) {
    emit_elements(&call->details, "seen", &call->notes);
    emit_object_end(&call->details);
    auto_buf struct buf masked = { 0 };
    emit_record(out, type);
    if (why) {
        emit_text(out, "error", masks_hide(call->masks, span_of(why->message), &masked));
        emit_str(out, "kind", error_name(why->kind));
    }
    struct record details = { buf_span(&call->details) };
    emit_raw(out, "details", masks_hide_record(call->masks, details, &masked).json);
    emit_elements(out, "images", &call->images);
    emit_text(out, "content", masks_hide(call->masks, buf_span(&call->content), &masked));
    emit_end(out);
    buf_free(&call->notes);
    buf_free(&call->content);
    buf_free(&call->images);
    buf_free(&call->details);
}

static void answer(struct call *call, struct record r, bool cancelled, struct buf *out) {
    struct error err = { 0 };
    int64_t room = raw_int(record_get(r, "room"), 0);
    call->room = room > 0 && (size_t)room < CLIP_BYTES ? (size_t)room : CLIP_BYTES;
    /* A job's output would go round the end hook that makes a call private. */
    call->may_keep_job = call->setup->supervised && !call->private;
    call->check = raw_true(record_get(r, "check"));
    emit_object(&call->details, NULL);
    int result =
        cancelled ? fail(&err, ERR_CANCELLED, "cancelled before it ran") : run_tool(call, r, &err);
    report(call, "outcome", result < 0 ? &err : NULL, out);
}

/* Follows the job, if there is one, while no record waits. Then reads as lines_read() does. */
static int next_line(struct call *call, struct lines *in, struct span *line, struct error *err) {
    auto_buf struct buf out = { 0 };
    if (call->attend && in->start == in->data.len) {
        call->deltas = false;
        emit_object(&call->details, NULL);
        int result = call->attend(call, err);
        if (!call->attend)
            report(call, "job_end", result < 0 ? err : NULL, &out);
        buf_free(&call->details);
    }
    return fd_write(call->reply_fd, buf_span(&out), err) < 0 ? -1 : lines_read(in, line, err);
}

struct outcome runner_outcome(struct record r) {
    static const char *const keys[] = { "error", "kind", "details", "images", "content", NULL };
    struct span got[COUNT_OF(keys)];
    raw_pick(r.json, keys, got);
    return (struct outcome){ got[0], got[1], got[2], got[3], got[4] };
}

static int serve(void *context) {
    const struct runner_spec *spec = context;
    struct error err = { 0 };
    struct lines in = { .fd = STDIN_FILENO };
    struct buf out = { 0 };
    struct masks masks = { 0 };
    struct seen seen = { 0 };
    struct call call = { .setup = spec->setup,
                         .masks = &masks,
                         .seen = spec->setup->session_id ? &seen : NULL,
                         .confine = spec->confine,
                         .whole = spec->whole,
                         .cancel_fd = STDIN_FILENO,
                         .reply_fd = spec->whole ? STDIN_FILENO : STDOUT_FILENO };
    for (struct span line; next_line(&call, &in, &line, &err) > 0;) {
        struct record r = record_trust(line);
        if (record_is(r, "mask"))
            masks_take(&masks, r);
        if (record_is(r, "seen"))
            seen_take(&seen, r);
        call.preview = record_is(r, "preview");
        if (!call.preview && !record_is(r, "tool_call"))
            continue; /* one of those, or a cancel that came too late */
        call.private = raw_true(record_get(r, "private"));
        call.deltas = spec->deltas && !call.private;
        confine_mark_call(true);
        answer(&call, r, in.start < in.data.len, &out);
        confine_mark_call(false);
        if (fd_write(call.reply_fd, buf_span(&out), &err) < 0)
            return 1;
        os_release_memory(&out);
        /* What a tool left running, and has ended. */
        while (!call.attend && waitpid(-1, NULL, WNOHANG) > 0)
            ;
    }
    return 0;
}

struct link *runner_start(struct runner_spec spec, struct error *err) {
    /* For a shell, stdout and stderr are the product's, so records go both ways on stdin. */
    int pair[2] = { -1, -1 };
    if (spec.whole && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0) {
        error_set(err, ERR_IO, "cannot make a socket pair: %m");
        return NULL;
    }
    auto_fd int ours = pair[0], theirs = pair[1];
    struct proc_spec child = { .body = serve,
                               .context = &spec,
                               .cwd = spec.setup->cwd,
                               .in = { spec.whole ? PROC_FD : PROC_PIPE, theirs },
                               .out = { spec.whole ? PROC_INHERIT : PROC_PIPE },
                               .errors = { spec.whole ? PROC_INHERIT : PROC_NULL },
                               .group = PROC_OWN_SESSION };
    struct proc *p =
        spec.unconfined ? proc_start(&child, err) : confine_start(spec.confine, child, err);
    if (!p)
        return NULL;
    if (spec.whole)
        fcntl(ours, F_SETFL, O_NONBLOCK);
    int both = take_fd(&ours);
    struct link *link =
        spec.whole ? link_adopt(both, both) : link_adopt(take_fd(&p->out), take_fd(&p->in));
    link->proc = p;
    link->trusted = true;
    return link;
}
