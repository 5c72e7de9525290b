#include "saved.h"

#include <fcntl.h>

#include "base/mem.h"
#include "consult.h"
#include "link/socket.h"
#include "opening.h"

int saved_find(const char *typed, struct saved *out, struct error *err) {
    auto_jv jv words = consult_words((const char *[]){ "agent-session", "path", typed, NULL });
    auto_buf struct buf answer = { 0 }, scratch = { 0 };
    if (consult(words, jv_invalid(), &answer, err) < 0)
        return -1;
    out->path = span_dup(span_trim(buf_span(&answer)));
    const char *name = basename(out->path);
    out->id = span_dup(span_head(span_of(name), strlen(name) - strlen(".jsonl")));
    auto_fd int fd = open(out->path, O_RDONLY | O_CLOEXEC);
    auto_lines struct lines file = { .fd = fd };
    struct span line;
    struct record header;
    if (lines_read(&file, &line, err) > 0 && record_parse(line, &scratch, &header, err) > 0)
        out->cwd = raw_dup(record_get(header, "cwd"));
    return 0;
}

int saved_read(const struct saved *s, void (*receive)(void *context, struct record r),
               void *context, size_t *damaged, struct error *err) {
    auto_fd int fd = open(s->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot open '%s': %m", s->path);
    auto_lines struct lines file = { .fd = fd };
    auto_buf struct buf scratch = { 0 };
    int got;
    for (struct span line; (got = lines_read(&file, &line, err)) > 0;) {
        struct record r;
        int found = record_parse(line, &scratch, &r, err);
        *damaged += found < 0;
        if (found > 0)
            receive(context, r);
    }
    return got;
}

void saved_free(struct saved *s) {
    free(s->id);
    free(s->path);
    free(s->cwd);
}

struct link *saved_reach(const struct saved *s, jv flags, struct error *err) {
    struct link *loop = socket_connect(s->id, err);
    if (loop)
        return loop;
    auto_mem char *program = proc_sibling("agent-loop");
    bool is_here = s->cwd && access(s->cwd, X_OK) == 0;
    loop = link_spawn(
        (struct proc_spec){ (char *[]){ program, NULL }, .cwd = is_here ? s->cwd : NULL }, err);
    if (!loop)
        return NULL;
    opening_emit(&loop->out.data, &(struct opening){ .session = s->id }, flags);
    emit_bool(&loop->out.data, "can_ask", true);
    emit_bool(&loop->out.data, "bare", true);
    emit_end(&loop->out.data);
    return loop;
}

int saved_await(struct link *loop, const char *type, struct record *out, struct error *err) {
    int got;
    while ((got = link_read(loop, out, err)) > 0 && !record_is(*out, type))
        if (record_is(*out, "error"))
            return record_to_error(*out, err);
    return got > 0   ? 0
           : got < 0 ? -1
                     : fail(err, ERR_STAGE, "the session ended before it answered");
}

int saved_prompts(struct link *loop, jv *out, struct error *err) {
    struct record answer;
    emit_record(&loop->out.data, "undo");
    emit_str(&loop->out.data, "action", "list");
    emit_end(&loop->out.data);
    if (saved_await(loop, "prompts", &answer, err) < 0)
        return -1;
    *out = json_of_raw(record_get(answer, "prompts"));
    return 0;
}

int saved_checkpoint(struct link *loop, const char *action, jv prompts, size_t first, size_t end,
                     const char *into, struct record *out, struct error *err) {
    struct buf *command = &loop->out.data;
    emit_record(command, "checkpoint");
    emit_str(command, "action", action);
    emit_str(command, "into", into);
    emit_array(command, "runs");
    for (size_t i = first; i < end; i++) {
        auto_jv jv prompt = json_at(prompts, i);
        emit_str(command, NULL, json_str(prompt, "run"));
    }
    emit_array_end(command);
    emit_end(command);
    return saved_await(loop, "checkpointed", out, err);
}

void saved_part(struct link *loop) {
    if (!loop->proc)
        return;
    link_finish(loop);
    for (struct record r; link_read(loop, &r, &(struct error){ 0 }) > 0;)
        continue;
    proc_wait(loop->proc);
}
