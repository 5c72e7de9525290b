#include "link/early.h"

#include <errno.h>
#include <fcntl.h>

#include "base/mem.h"
#include "io/fd.h"

/* The child's pid, and the descriptors of its stdin and stdout. */
#define VARIABLE "AGENT_EARLY_STREAM"

static void leave_stream_to_loop(void) {
    auto_mem char *program = proc_sibling("agent-stream");
    struct proc_spec spec = { (char *[]){ program, NULL }, .in.mode = PROC_PIPE,
                              .out.mode = PROC_PIPE };
    struct proc *p = proc_start(&spec, &(struct error){ 0 });
    if (!p)
        return; /* the loop will try too, and say why */
    fcntl(p->in, F_SETFD, 0);
    fcntl(p->out, F_SETFD, 0);
    auto_mem char *value = mem_format("%d %d %d", p->pid, take_fd(&p->in), take_fd(&p->out));
    setenv(VARIABLE, value, 1);
    proc_abandon(p);
}

static int become_loop(void *context) {
    (void)context;
    leave_stream_to_loop();
    auto_mem char *program = proc_sibling("agent-loop");
    execvp(program, (char *[]){ program, NULL });

    struct error why;
    auto_buf struct buf line = { 0 };
    error_set(&why, errno == ENOENT ? ERR_NOT_FOUND : ERR_IO, "cannot start '%s': %m", program);
    record_error(&line, &why);
    fd_flush(STDOUT_FILENO, &line, &why);
    return 127;
}

struct link *early_spawn_loop(struct error *err) {
    return link_spawn((struct proc_spec){ .body = become_loop }, err);
}

struct link *early_stream(void) {
    char *rest = getenv(VARIABLE);
    if (!rest)
        return NULL;
    struct proc *p = proc_inherit((pid_t)strtol(rest, &rest, 10));
    int in = (int)strtol(rest, &rest, 10), out = (int)strtol(rest, &rest, 10);
    unsetenv(VARIABLE);
    if (!p)
        return NULL;
    fcntl(in, F_SETFD, FD_CLOEXEC);
    fcntl(out, F_SETFD, FD_CLOEXEC);
    struct link *l = link_adopt(out, in);
    l->proc = p;
    return l;
}
