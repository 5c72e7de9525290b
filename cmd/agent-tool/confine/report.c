/* agent-tool policy: each line of the policy, and what enforces it here. */
#include <sys/socket.h>

#include "base/mem.h"
#include "confine/commands.h"
#include "confine/confine.h"
#include "confine/floor/landlock.h"
#include "io/fd.h"
#include "text/text.h"

static bool as_records;

static const char *const verbs[] = { [ACCESS_NONE] = "deny",
                                     [ACCESS_READ] = "read",
                                     [ACCESS_DEVICE] = "use",
                                     [ACCESS_WRITE] = "write" };

static const struct {
    const char *verb, *subject;
    const char *by, *nested; /* NULL: the same */
    int abi;                 /* from which Landlock does it */
} lines[] = {
    { "serve", "loopback, to this machine", "broker", "refused" },
    { "deny", "other hosts, ports and Unix sockets", "broker", "seccomp" },
    { "deny", "UDP and other kinds of socket", "broker", "seccomp" },
    { "deny", "modes, owners, times and attributes elsewhere", "broker", "outer sandbox" },
    { "deny", "truncating elsewhere", "broker", "outer sandbox", ABI_TRUNCATE },
    { "deny", "signals to outside processes", "broker", "outer sandbox", ABI_SCOPES },
    { "deny", "tracing outside processes, or reading their environment", "landlock" },
    { "deny", "typing into a terminal", "seccomp" },
    { "deny", "gaining privileges", "no_new_privs" },
    { "deny", "secrets in the environment", "warden" },
    { "deny", "outliving the agent", "warden" },
    { "undo", "new git hooks, and git config that runs commands", "quarantine" },
};

static void add(struct buf *out, const char *verb, const char *subject, const char *by,
                const char *why) {
    if (as_records) {
        emit_record(out, "policy");
        emit_str(out, "access", verb);
        emit_str(out, "subject", subject);
        emit_str(out, "by", by);
        emit_str(out, "why", why);
        emit_end(out);
        return;
    }
    buf_printf(out, "%-6s %-13s ", verb, by);
    plain_add(out, span_of(subject));
    if (why)
        buf_printf(out, " (%s)", why);
    buf_putc(out, '\n');
}

/* The child of a warden that met another broker has no sockets at all. */
static int probe(void *unused) {
    (void)unused;
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) < 0;
}

static void describe(struct buf *out, const struct policy *p, int abi, bool nested) {
    for (const struct rule *r = p->rules; r < p->rules + p->count; r++) {
        add(out, verbs[r->access], r->path, "landlock", r->why);
        if (r->access == ACCESS_WRITE && policy_hole(p, r->path, ACCESS_WRITE))
            add(out, "deny", r->path, "landlock", "new entries, since it holds what is denied");
    }
    if (p->private_tmp)
        add(out, "write", p->private_tmp, "landlock", "TMPDIR, since /tmp holds what is denied");
    if (abi < ABI_REFER)
        add(out, "deny", "renaming and linking across folders", "landlock", "a limit of ABI 1");
    for (size_t i = 0; i < json_length(p->hosts); i++)
        add(out, "reach", json_str_at(p->hosts, i), nested ? "refused" : "broker", NULL);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        const char *by = nested && lines[i].nested ? lines[i].nested : lines[i].by;
        add(out, lines[i].verb, lines[i].subject,
            lines[i].abi && abi >= lines[i].abi ? "landlock" : by, NULL);
    }
}

static int run(const struct cli_args *args, struct error *err) {
    auto_setup struct setup setup = { 0 };
    if (setup_alone(&setup, args->flags, err) < 0)
        return -1;
    auto_confine struct confine *root = confine_new(&setup);
    struct confine *c = confine_stored(root, err);
    auto_proc struct proc *child =
        c ? confine_start(c, (struct proc_spec){ .body = probe }, err) : NULL;
    if (!child)
        return -1;
    auto_buf struct buf out = { 0 };
    bool nested = proc_wait(child) != 0, off = confine_policy(c)->off;
    auto_mem char *kernel = mem_format("Landlock ABI %d%s", landlock_abi(),
                                       nested ? ", under another sandbox, so with no network" : "");
    add(&out, "level", settings_str(setup.settings, "sandbox"), "",
        off ? "nothing is confined" : kernel);
    if (off)
        add(&out, "deny", "outliving the agent", "warden", NULL);
    else
        describe(&out, confine_policy(c), landlock_abi(), nested);
    return fd_flush(STDOUT_FILENO, &out, err);
}

const struct cli_command command_policy = {
    .name = "policy",
    .help = "Print what tools may do in this folder, and what enforces each line",
    .run = run,
    .options =
        (const struct cli_option[]){ { "records", "print policy records", .on = &as_records },
                                     { 0 } },
};
