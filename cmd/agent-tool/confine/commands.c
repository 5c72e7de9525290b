/* The commands run, policy and tunnel. */
#include "confine/commands.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sys/socket.h>

#include "base/mem.h"
#include "confine/broker/http.h"
#include "confine/confine.h"
#include "confine/jobs.h"
#include "confine/kernel/landlock.h"
#include "confine/plan/environment.h"
#include "io/fd.h"
#include "io/waits.h"
#include "os/process.h"
#include "text/text.h"

static int wait_passing_signals(struct proc *child, int signals) {
    auto_waits struct waits waits = { 0 };
    for (bool ended = false, signalled; !ended;) {
        waits_add(&waits, child->exit_fd, POLLIN, &ended);
        waits_add(&waits, signals, POLLIN, &signalled);
        waits_wait(&waits);
        if (signalled)
            proc_signal(child, signals_next_sent(signals));
    }
    return proc_wait(child);
}

static int run_command(const struct cli_args *args, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_fd int signals = signals_open((int[]){ SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0 }, err);
    if (signals < 0 || setup_alone(&setup, args->flags, err) < 0)
        return -1;
    auto_confine struct confine *root = confine_new(&setup);
    struct confine *c = confine_stored(root, err);
    if (!c)
        return -1;
    auto_buf struct buf told = { 0 };
    auto_jv jv git_before = confine_git_commands(c);
    auto_proc struct proc *child =
        confine_start(c, (struct proc_spec){ args->words, .group = PROC_OUR_GROUP }, err);
    int status = child ? wait_passing_signals(child, signals) : -1;
    if (child)
        confine_denials(c, child, (struct span){ 0 }, &told);
    confine_withheld_news(c, true, (struct span){ 0 }, &told);
    confine_end(root);
    strays_end();
    confine_git_news(c, git_before, &told);
    for (struct span rest = buf_span(&told), line; span_split(&rest, '\n', &line);)
        cli_say("%.*s", SPAN_ARG(line));
    if (child || err->kind != ERR_NOT_FOUND)
        return status;
    cli_say("%s", err->message);
    return 127;
}

const struct cli_command command_run = {
    .name = "run",
    .usage = "[--] COMMAND...",
    .help = "Run any command in the tools' sandbox",
    .run = run_command,
    .min_words = 1,
    .max_words = CLI_ANY,
    .wraps = true,
};

/* agent-tool policy: each line of the policy, and what enforces it here. */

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
    { "serve", "loopback, to this machine", "broker", "not enforced" },
    { "deny", "other hosts, ports and Unix sockets", "broker", "by port only" },
    { "deny", "UDP beyond the session, and other kinds of socket", "broker", "seccomp" },
    { "deny", "modes, owners, times and attributes elsewhere", "broker", "outer sandbox" },
    { "deny", "truncating elsewhere", "broker", "outer sandbox", ABI_TRUNCATE },
    { "deny", "signals to outside processes", "broker", "outer sandbox", ABI_SCOPES },
    { "deny", "tracing outside processes, or reading their environment", "landlock" },
    { "deny", "typing into a terminal", "seccomp" },
    { "deny", "gaining privileges", "no_new_privs" },
    { "deny", "secrets in the environment", "warden" },
    { "deny", "outliving the agent", "warden" },
    { "deny", "new git hooks, and git config that runs commands", "broker", "only reported" },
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

/* The child of a warden that met another broker has no Unix sockets. */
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
        add(out, "reach", json_str_at(p->hosts, i), nested && abi < ABI_TCP ? "refused" : "broker",
            NULL);
    auto_jv jv withheld = environment_withheld(p);
    for (struct json_walk w = json_walk(withheld); json_next(&w);)
        add(out, "deny", w.key, "warden", "a variable; env.pass would keep it");
    if (p->git_hooks)
        add(out, "write", "git hooks, and git config that runs commands", "broker", NULL);
    for (size_t i = 0; i < COUNT_OF(lines) - p->git_hooks; i++) { /* the last is about git */
        const char *by = nested && lines[i].nested ? lines[i].nested : lines[i].by;
        add(out, lines[i].verb, lines[i].subject,
            lines[i].abi && abi >= lines[i].abi ? "landlock" : by, NULL);
    }
}

static int run_policy(const struct cli_args *args, struct error *err) {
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
    auto_mem char *kernel = mem_format(
        "Landlock ABI %d%s", landlock_abi(),
        !nested ? ""
        : landlock_abi() < ABI_TCP
            ? ", under another sandbox, so with no network"
            : ", under another sandbox, so weaker: TCP is held by port and not by address, servers "
              "can be reached from other machines, and there are no UDP or Unix sockets");
    add(&out, "level", settings_sandbox(setup.settings), "", off ? "nothing is confined" : kernel);
    if (off)
        add(&out, "deny", "outliving the agent", "warden", NULL);
    else
        describe(&out, confine_policy(c), landlock_abi(), nested);
    return fd_flush(STDOUT_FILENO, &out, err);
}

const struct cli_command command_policy = {
    .name = "policy",
    .help = "Print what tools may do in this folder, and what enforces each line",
    .run = run_policy,
    .options =
        (const struct cli_option[]){ { "records", "print policy records", .on = &as_records },
                                     { 0 } },
};

/* agent-tool tunnel: ssh's ProxyCommand, since ssh cannot use the sandbox's proxy by itself. */

static int run_tunnel(const struct cli_args *args, struct error *err) {
    const char *name = args->words[0], *port = args->words[1];
    auto_mem char *typed = mem_format(strchr(name, ':') ? "[%s]:%s" : "%s:%s", name, port);
    struct host host;
    struct http_proxy proxy;
    if (host_parse(span_of(typed), &host, err) < 0)
        return -1;
    if (!http_proxy_parse(getenv("https_proxy"), &proxy) ||
        strcmp(proxy.host.name, "localhost") != 0)
        return fail(err, ERR_USAGE,
                    "there is no sandbox's proxy here; run this in a confined command");
    struct sockaddr_in to = { AF_INET,
                              htons((uint16_t)proxy.host.port),
                              { htonl(INADDR_LOOPBACK) } };
    auto_fd int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(fd, (struct sockaddr *)&to, sizeof to) < 0)
        return fail(err, ERR_NETWORK, "cannot reach the sandbox's proxy: %m");
    auto_buf struct buf request = { 0 };
    http_forward(&request, &(struct http_head){ .host = host, .tunnel = true }, &proxy);
    if (fd_flush(fd, &request, err) < 0 || http_await_tunnel(fd, err) < 0)
        return fail_context(err, "%s", typed);
    relay_run(STDIN_FILENO, STDOUT_FILENO, fd);
    return 0;
}

const struct cli_command command_tunnel = {
    .name = "tunnel",
    .usage = "HOST PORT",
    .help = "Inside the sandbox, join stdin and stdout to a granted host",
    .run = run_tunnel,
    .min_words = 2,
    .max_words = 2,
};
