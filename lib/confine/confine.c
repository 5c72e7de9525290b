#include "confine/confine.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/id.h"
#include "base/mem.h"
#include "config/credentials.h"
#include "confine/broker/denials.h"
#include "confine/broker/listeners.h"
#include "confine/git/commands.h"
#include "confine/kernel/landlock.h"
#include "confine/kernel/syscalls.h"
#include "confine/plan/environment.h"
#include "confine/plan/gnupg.h"
#include "confine/plan/repository.h"
#include "confine/warden.h"
#include "grant/grant.h"
#include "io/fd.h"
#include "io/paths.h"
#include "text/text.h"

struct confine {
    struct policy policy;
    bool planned;
    jv settings; /* with workspace, what the policy is planned from */
    char *workspace, *cwd, *session_id;
    struct confine *root; /* which owns the ledger and the denials, and frees the others */
    struct confine *next;
    struct ledger ledger;
    char *journal; /* see recorder_spec */
    uint64_t journal_limit;
    struct denials denials;
    int denials_sent; /* the wardens' end */
    struct proc **wardens;
    size_t count;
    int requests; /* to the warden that starts programs */
    int asking;   /* lent */
};

static struct confine *allocate(void) {
    struct confine *c = mem_new(sizeof *c);
    c->root = c;
    c->ledger.fd = c->denials.channel = c->denials_sent = c->requests = c->asking = -1;
    return c;
}

static const struct ledger *ledger_of(struct confine *c) {
    if (c->root->ledger.fd < 0)
        c->root->ledger = ledger_open(c->root->session_id);
    return &c->root->ledger;
}

bool confine_is_own(struct confine *c, const char *host, int port) {
    bool named = strcasecmp(host, "localhost") == 0, foreign = false;
    for (int v6 = 0; v6 < 2; v6++) {
        union address typed = { .v6 = { v6 ? AF_INET6 : AF_INET, htons((uint16_t)port) } }, to;
        void *bytes = v6 ? (void *)&typed.v6.sin6_addr : (void *)&typed.v4.sin_addr;
        const char *text = !named ? host : v6 ? "::1" : "127.0.0.1";
        if (inet_pton(typed.any.sa_family, text, bytes) != 1 ||
            !address_read(&typed, sizeof typed, &to))
            continue;
        if (address_reach(&to) != REACH_LOOPBACK)
            return false;
        uint64_t listener = listeners_tcp(&to);
        if (listener ? ledger_has(ledger_of(c), LEDGER_SOCKET, listener) : !named)
            return true;
        foreign |= listener != 0;
    }
    return named && !foreign;
}

struct confine *confine_new(const struct setup *setup) {
    struct confine *c = allocate();
    c->settings = jv_copy(setup->settings);
    c->workspace = mem_strdup(setup->workspace);
    c->cwd = mem_strdup(setup->cwd);
    path_set_add_for_commands(&c->policy.unreadable, setup, false);
    path_set_add_for_commands(&c->policy.unviewable, setup, true);
    c->session_id = setup->session_id ? mem_strdup(setup->session_id) : NULL;
    if (setup->supervised && settings_true(c->settings, "checkpoints") &&
        settings_true(c->settings, "save"))
        c->journal = recorder_current(setup);
    c->journal_limit = recorder_limit(setup);
    return c;
}

bool confine_journals(struct confine *c) {
    return c->root->journal && !confine_policy(c)->off && !syscalls_are_brokered();
}

void confine_mark_call(bool starts) {
    prctl(PR_CALL_MARK, starts, 0, 0, 0);
}

void confine_ask_through(struct confine *c, int channel) {
    c->asking = channel;
}

int64_t confine_waited_ms(void) {
    int waited = prctl(PR_WAITED, 0, 0, 0, 0);
    return waited < 0 ? 0 : waited;
}

struct confine *confine_new_sealed(const char *const readable[]) {
    struct confine *c = allocate();
    policy_plan_sealed(&c->policy, readable);
    c->planned = true;
    return c;
}

static void allow_uploads(struct confine *c) {
    auto_mem char *all = paths_in(PLACE_CACHE, "uploads");
    auto_mem char *folder = policy_canonical(all, c->session_id);
    if (access(folder, F_OK) == 0)
        policy_allow_read(&c->policy, folder, "the session's uploads");
}

const struct policy *confine_policy(struct confine *c) {
    if (c->planned)
        return &c->policy;
    policy_plan(&c->policy, c->settings, c->workspace, c->cwd);
    if (!c->policy.off && c->session_id && id_valid(c->session_id))
        allow_uploads(c);
    c->planned = true;
    return &c->policy;
}

static struct confine *copy_of(const struct policy *policy) {
    struct confine *c = allocate();
    policy_copy(&c->policy, policy);
    c->planned = true;
    return c;
}

struct confine *confine_new_like(struct confine *c) {
    struct confine *like = copy_of(confine_policy(c));
    like->asking = c->root->asking;
    like->ledger = *ledger_of(c);
    like->ledger.fd = fcntl(like->ledger.fd, F_DUPFD_CLOEXEC, 0);
    like->journal = c->root->journal ? mem_strdup(c->root->journal) : NULL;
    like->journal_limit = c->root->journal_limit;
    return like;
}

struct confine *confine_with(struct confine *c, jv grants) {
    struct confine *wider = copy_of(confine_policy(c));
    policy_widen(&wider->policy, grants);
    wider->root = c->root;
    wider->next = c->root->next;
    return c->root->next = wider;
}

struct confine *confine_stored(struct confine *c, struct error *err) {
    auto_jv jv stored = jv_invalid();
    if (grant_list(c->root->workspace, &stored, err) < 0)
        return NULL;
    auto_jv jv grants = grant_allowed(stored);
    return jv_is_valid(grants) ? confine_with(c, grants) : c;
}

void confine_end(struct confine *c) {
    for (const struct confine *each = c; each; each = each->next)
        for (size_t i = 0; i < each->count; i++) {
            proc_signal(each->wardens[i], SIGTERM);
            proc_signal(each->wardens[i], SIGCONT); /* a stopped one would keep us for good */
        }
    for (; c; c = c->next) {
        for (; c->count; c->count--) {
            proc_wait(c->wardens[c->count - 1]);
            proc_free(c->wardens[c->count - 1]);
        }
        drop_fd(&c->requests);
    }
}

void confine_free(struct confine *c) {
    confine_end(c);
    for (struct confine *next; c; c = next) {
        next = c->next;
        policy_free(&c->policy);
        denials_free(&c->denials);
        drop_fd(&c->denials_sent);
        drop_fd(&c->ledger.fd);
        jv_free(c->settings);
        free(c->workspace);
        free(c->cwd);
        free(c->session_id);
        free(c->journal);
        free(c->wardens);
        free(c);
    }
}

static void forget_finished(struct confine *c) {
    for (size_t i = c->count; i-- > 0;) {
        if (proc_ends_within(c->wardens[i], 0)) {
            proc_free(c->wardens[i]);
            c->wardens[i] = c->wardens[--c->count];
        }
    }
}

static bool can_share_warden(const struct proc_spec *spec) {
    return !spec->body && !spec->prepare && spec->group != PROC_OUR_GROUP;
}

static size_t pack(struct buf *out, char *const strings[]) {
    size_t count = 0;
    for (; strings[count]; count++)
        buf_add(out, (struct span){ strings[count], strlen(strings[count]) + 1 });
    return count;
}

/* Has the shared warden start it. False if there is none, or the request is too long. */
static bool ask_warden(const struct confine *c, const struct proc_spec *spec, const int streams[3],
                       int report) {
    if (c->requests < 0 || !can_share_warden(spec))
        return false;
    struct child_request request = { .own_session = spec->group == PROC_OWN_SESSION };
    auto_buf struct buf bytes = { 0 };
    auto_mem char *cwd = realpath(spec->cwd ? spec->cwd : ".", NULL);
    buf_add(&bytes, (struct span){ (char *)&request, offsetof(struct child_request, text) });
    request.words = pack(&bytes, spec->argv);
    request.variables = pack(&bytes, spec->env ? spec->env : environ);
    pack(&bytes, (char *[]){ cwd, NULL });
    memcpy(bytes.data, &request, offsetof(struct child_request, text));
    int fds[PARCEL_FDS] = { [3] = report };
    for (int i = 0; i < 3; i++)
        fds[i] = streams[i] < 0 ? i : streams[i];
    return cwd && bytes.len <= WARDEN_REQUEST_MAX &&
           parcel_send(c->requests, bytes.data, bytes.len, fds, PARCEL_FDS) == 0;
}

static int make_channel(int *ours, int *theirs, struct error *err) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return fail(err, ERR_IO, "cannot make a socket pair: %m");
    *ours = pair[0];
    *theirs = pair[1];
    return 0;
}

static struct proc_stream stream_of(int fd) {
    return (struct proc_stream){ fd < 0 ? PROC_INHERIT : PROC_FD, fd };
}

/* The Landlock ABI, if it will do. */
static int find_abi(const struct policy *policy, struct error *err) {
    int abi = landlock_abi();
    if (!abi && !policy->off)
        return fail(err, ERR_POLICY,
                    "commands cannot be confined, since this kernel offers no Landlock; use Linux "
                    "5.14 or later with landlock in its lsm= list%s",
                    policy->sealed ? "" : ", or pass --sandbox off to run them unconfined");
    return abi;
}

static int start_warden(struct confine *c, const struct proc_spec *spec, const int streams[3],
                        int report, struct error *err) {
    if (c->planned)
        policy_refresh(&c->policy);
    const struct policy *policy = confine_policy(c);
    if (policy->gpg && !policy->off)
        gnupg_lend(&c->policy);
    int abi = find_abi(policy, err);
    if (abi < 0)
        return -1;
    auto_fd int ours = -1, theirs = -1;
    if ((c->root->denials_sent < 0 &&
         make_channel(&c->root->denials.channel, &c->root->denials_sent, err) < 0) ||
        (c->requests < 0 && can_share_warden(spec) && make_channel(&ours, &theirs, err) < 0))
        return -1;
    if (!policy->off)
        ledger_of(c);
    struct warden_spec warden_spec = { &c->policy, abi,    c->root->ledger, c->root->denials_sent,
                                       spec,       report, theirs };
    warden_spec.journal = (struct recorder_spec){ c->root->journal, c->root->journal_limit };
    warden_spec.asking = c->root->asking;
    struct proc *warden = proc_start(&(struct proc_spec){ .in = stream_of(streams[0]),
                                                          .out = stream_of(streams[1]),
                                                          .errors = stream_of(streams[2]),
                                                          .group = PROC_OUR_GROUP,
                                                          .death_signal = SIGTERM,
                                                          .body = warden_run,
                                                          .context = &warden_spec },
                                     err);
    if (!warden)
        return -1;
    forget_finished(c);
    c->wardens = mem_resize(c->wardens, c->count + 1, sizeof *c->wardens);
    c->wardens[c->count++] = warden;
    if (ours >= 0)
        c->requests = take_fd(&ours);
    return 0;
}

static int launch(const struct proc_spec *spec, const int streams[3], struct proc *p,
                  struct error *err) {
    struct confine *c = spec->launcher;
    int pair[2];
    if (pipe2(pair, O_CLOEXEC) < 0)
        return fail(err, ERR_IO, "cannot make a pipe: %m");
    auto_fd int ours = pair[0], theirs = pair[1];
    if (!ask_warden(c, spec, streams, theirs) && start_warden(c, spec, streams, theirs, err) < 0)
        return -1;
    drop_fd(&theirs);
    struct started started;
    if (read(ours, &started, sizeof started) != sizeof started)
        return fail(err, ERR_IO, "the sandbox's warden died before it could start a command");
    if (started.pid < 0)
        return fail(err, started.err.kind, "%s", started.err.message);
    p->pid = started.pid;
    p->exit_fd = take_fd(&ours);
    return 0;
}

struct proc_spec confine_spec(struct confine *c, struct proc_spec spec) {
    spec.launch = launch;
    spec.launcher = c;
    return spec;
}

struct proc *confine_start(struct confine *c, struct proc_spec spec, struct error *err) {
    spec = confine_spec(c, spec);
    return proc_start(&spec, err);
}

void confine_denials(struct confine *c, const struct proc *child, struct span output,
                     struct buf *out) {
    if (!confine_policy(c)->off)
        denials_report(&c->root->denials, &c->policy, child->pid, output,
                       !output.ptr && child->status > 0, out);
}

jv confine_take_reached(struct confine *c) {
    return denials_take_reached(&c->root->denials);
}

jv confine_git_commands(struct confine *c) {
    const struct policy *p = confine_policy(c);
    auto_mem char *git = p->off ? NULL : repository_find(p->workspace, p->home);
    return git ? git_commands_in_folder(git) : jv_object();
}

void confine_git_news(struct confine *c, jv before, struct buf *out) {
    denials_report_git(&c->root->denials, out);
    if (!jv_is_valid(before))
        return;
    auto_jv jv now = confine_git_commands(c);
    auto_buf struct buf changes = { 0 };
    git_commands_compare(before, now, &changes);
    if (!changes.len)
        return;
    buf_puts(out, "[sandbox] what git runs in this repository changed while the command ran: ");
    plain_add(out, buf_span(&changes));
    buf_putc(out, '\n');
}

void confine_withheld_news(struct confine *c, bool all, struct span text, struct buf *out) {
    auto_jv jv keys = credentials_all();
    auto_jv jv withheld = environment_withheld(confine_policy(c));
    auto_buf struct buf names = { 0 };
    for (struct json_walk w = json_walk(withheld); json_next(&w);) {
        /* Commands have uses of their own for AWS's variables. */
        bool expected = (json_str(keys, w.key) && !span_starts(span_of(w.key), "AWS_")) ||
                        strcmp(w.key, "SSH_AUTH_SOCK") == 0;
        if ((all && !expected) || (text.len && memmem(text.ptr, text.len, w.key, strlen(w.key))))
            buf_printf(&names, "%s%s", names.len ? ", " : "", w.key);
    }
    if (!names.len)
        return;
    buf_puts(out, "[sandbox] commands run without these variables, which look like secrets: ");
    plain_add(out, buf_span(&names));
    buf_puts(out, "; the user can pass one by listing it under env.pass in the agent's config\n");
}

uint64_t confine_layout(struct confine *c) {
    static const char *const folders[] = { "~", "~/.config", "~/.cargo", "~/.docker", "/etc" };
    uint64_t sum = 0;
    for (size_t i = 0; !confine_policy(c)->off && i < COUNT_OF(folders); i++) {
        auto_mem char *path = paths_resolve(NULL, folders[i]);
        struct stat info;
        if (stat(path, &info) == 0)
            sum += (uint64_t)info.st_mtim.tv_sec * 1000000000 + (uint64_t)info.st_mtim.tv_nsec;
    }
    return sum;
}
