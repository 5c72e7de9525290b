#include "many/check.h"

#include "base/mem.h"
#include "io/file.h"
#include "text/text.h"

enum { TAIL_BYTES = 1000, TAIL_LINES = 10 };

int check_start(struct check *c, char *const argv[], const char *folder, jv settings,
                int64_t seconds, struct error *err) {
    struct proc_spec spec = { argv, .cwd = folder, .in = { PROC_NULL }, .group = PROC_OWN_SESSION };
    c->run.timeout_ms = (seconds < INT32_MAX ? seconds : INT32_MAX) * 1000;
    if (!jv_is_valid(settings))
        return capture_start(spec, &c->run, err);
    c->setup = (struct setup){ jv_copy(settings), .cwd = mem_strdup(folder),
                               .workspace = folder_workspace(folder) };
    auto_mem char *root = folder_worktree(folder); /* a copy may have no .git to mark it */
    if (root) {
        free(c->setup.workspace);
        c->setup.workspace = take_mem(&root);
    }
    c->confine = confine_new(&c->setup);
    struct confine *granted = confine_stored(c->confine, err);
    return granted ? capture_start(confine_spec(granted, spec), &c->run, err) : -1;
}

bool check_step(struct check *c) {
    struct error why;
    int ended = capture_step(&c->run, &why);
    if (!ended)
        return false;
    if (ended < 0 && why.kind != ERR_TIMEOUT)
        buf_printf(&c->run.errors, "\n%s\n", why.message);
    c->verdict = ended > 0 && c->run.status == 0        ? CHECK_PASSED
                 : ended < 0 && why.kind == ERR_TIMEOUT ? CHECK_TIMED_OUT
                                                        : CHECK_FAILED;
    confine_free(take_mem(&c->confine));
    return true;
}

void check_add_tail(struct buf *out, const struct check *c) {
    const struct buf *const streams[] = { &c->run.out, &c->run.errors };
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        struct span rest = span_trim(utf8_tail(buf_span(streams[i]), TAIL_BYTES)), line;
        for (size_t left = span_count_lines(rest); span_split(&rest, '\n', &line); left--)
            if (left <= TAIL_LINES)
                buf_printf(out, "    %.*s\n", SPAN_ARG(line));
    }
}

void check_free(struct check *c) {
    capture_free(&c->run);
    confine_free(c->confine);
    setup_free(&c->setup);
    *c = (struct check){ 0 };
}
