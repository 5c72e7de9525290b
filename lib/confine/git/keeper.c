#include "confine/git/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "confine/git/quarantine.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/files.h"
#include "os/process.h"

/* The first byte of a message. BEGIN may go on with folders, each as its enum holds and its path
 * with a NUL, and bring a lifeline; STARTED goes on with pids. The answer is that byte again, and
 * the lines to show. */
enum order { BEGIN = 'b', END = 'e', END_WITH_JOBS = 'j', STARTED = 's', LOOK = 'l', CLOSE = 'c' };

enum {
    MOST_MESSAGE = 64 * KIB,
    SETTLE_MS = 200, /* of quiet before a search, so that no call has to wait for one */
};

struct watch {
    struct quarantine quarantine;
    int channel, changes; /* the second is an inotify descriptor, or -1 */
    struct buf roots;     /* the pid_t of each process whose descendants are jobs */
    size_t running;
    bool lingering;        /* a call has left a job behind */
    uint64_t effort;       /* of the jobs, at the last look */
    int64_t search_at;     /* CLOCK_NEVER unless tools have run since the last search */
    struct timespec since; /* when they began to */
    struct pollfd *lifelines;
    size_t lifeline_count;
    struct buf told;
};

/* The clock that files are stamped with. */
static struct timespec file_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

/* As wardens and runners are: only a fork has the same addresses. */
static bool is_copy_of_ours(pid_t pid) {
    auto_mem char *path = mem_format("/proc/%d/auxv", pid);
    auto_buf struct buf ours = { 0 }, theirs = { 0 };
    struct error ignored;
    return file_read(path, 4 * KIB, &theirs, &ignored) == 0 &&
           file_read("/proc/self/auxv", 4 * KIB, &ours, &ignored) == 0 &&
           span_equal(buf_span(&ours), buf_span(&theirs));
}

static uint64_t effort_below(pid_t root) {
    uint64_t sum = 0;
    auto_mem struct kin *below = tree_descendants(root);
    for (const struct kin *k = below; k->pid; k++) {
        clockid_t clock;
        struct timespec used;
        if (!k->zombie && !is_copy_of_ours(k->pid) && clock_getcpuclockid(k->pid, &clock) == 0 &&
            clock_gettime(clock, &used) == 0)
            sum += (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
    }
    return sum;
}

/* A number that changes whenever a job runs, starts or ends; 0 if there is none. */
static uint64_t effort_of_jobs(const struct watch *w) {
    uint64_t sum = 0;
    for (size_t i = 0; i < w->roots.len / sizeof(pid_t); i++)
        sum += effort_below(((const pid_t *)(void *)w->roots.data)[i]);
    return sum;
}

static void set_roots(struct watch *w, struct span pids) {
    buf_resize(&w->roots, 0);
    buf_add(&w->roots, pids);
}

/* Nobody may be left to tell, and a line is all that remains of a key that was taken out. */
static void check(struct watch *w) {
    size_t told = w->told.len;
    quarantine_check(&w->quarantine, &w->told);
    if (w->told.len == told)
        return;
    struct error ignored;
    auto_mem char *folder = paths_in(PLACE_STATE, NULL),
                  *path = paths_resolve(folder, "quarantine.log");
    file_make_folder(folder, 0700, &ignored);
    auto_fd int log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    fd_write(log, span_skip(buf_span(&w->told), told), &ignored);
}

static void expect_search(struct watch *w) {
    if (w->search_at == CLOCK_NEVER && !w->lingering)
        w->since = file_time();
    w->search_at = clock_ms() + SETTLE_MS;
}

/* Decides whose the changes since the last look are. A job that has only slept made none. */
static void look(struct watch *w) {
    uint64_t effort = w->lingering && !w->running ? effort_of_jobs(w) : w->effort;
    if (w->running || effort != w->effort)
        check(w);
    else
        quarantine_accept(&w->quarantine);
    if (w->lingering && !w->running && effort == w->effort && w->search_at == CLOCK_NEVER)
        w->since = file_time();
    w->effort = effort;
    w->lingering &= w->running || effort;
}

static void search(struct watch *w) {
    struct timespec began = file_time();
    quarantine_search(&w->quarantine, w->since);
    check(w);
    w->since = began;
    w->search_at = CLOCK_NEVER;
}

static void watch_for_changes(struct watch *w) {
    const uint32_t events = IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_ATTRIB | IN_DONT_FOLLOW;
    const struct gitscan *s = &w->quarantine.before;
    if (w->changes < 0)
        w->changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    const struct policy *p = &w->quarantine.policy;
    for (const struct rule *r = p->rules; r < p->rules + p->count; r++)
        if (r->holds == HOLDS_WORK)
            inotify_add_watch(w->changes, r->path, IN_CREATE | IN_MOVED_TO | IN_MASK_ADD);
    for (const struct git_file *f = s->files; f < s->files + s->count; f++) {
        auto_mem char *hooks = mem_format("%s/hooks", f->folder);
        inotify_add_watch(w->changes, f->folder, events);
        inotify_add_watch(w->changes, hooks, events);
    }
}

/* Takes it. Drops those that have hung up, and an earlier copy. */
static void hold_lifeline(struct watch *w, int lifeline) {
    struct stat newer, older;
    if (fstat(lifeline, &newer) < 0)
        return;
    poll(w->lifelines, w->lifeline_count, 0);
    for (size_t i = w->lifeline_count; i-- > 0;) {
        struct pollfd *each = &w->lifelines[i];
        if (each->revents || (fstat(each->fd, &older) == 0 && older.st_ino == newer.st_ino)) {
            close(each->fd);
            *each = w->lifelines[--w->lifeline_count];
        }
    }
    w->lifelines = mem_resize(w->lifelines, w->lifeline_count + 1, sizeof *w->lifelines);
    w->lifelines[w->lifeline_count++] = (struct pollfd){ lifeline };
}

/* Takes lifeline, which may be -1. */
static void begin(struct watch *w, struct span folders, int lifeline) {
    hold_lifeline(w, lifeline);
    look(w);
    bool wider = false;
    for (struct span folder; span_split(&folders, '\0', &folder);)
        wider |= policy_add_work(&w->quarantine.policy, folder.ptr + 1, (enum holds)folder.ptr[0]);
    if (wider)
        quarantine_search(&w->quarantine, (struct timespec){ LONG_MAX });
    expect_search(w);
    w->running++;
}

static void end(struct watch *w, bool left_jobs) {
    w->running -= w->running > 0;
    w->lingering |= left_jobs;
    if (w->lingering)
        w->lingering = (w->effort = effort_of_jobs(w)) != 0;
    check(w);
    expect_search(w);
}

/* The new job may end before the next look, which must not take it that nothing has run. */
static void started(struct watch *w, struct span wardens) {
    if (!w->lingering)
        look(w);
    set_roots(w, wardens);
    expect_search(w);
    w->lingering = true;
    w->effort = UINT64_MAX;
}

/* The jobs are gone, and with them the means to tell whether they ran. */
static void finish(struct watch *w) {
    if (!w->running && !w->lingering && w->search_at == CLOCK_NEVER)
        return;
    if (!w->running && !w->lingering)
        quarantine_accept(&w->quarantine);
    search(w);
}

static void answer(struct watch *w, char order) {
    struct span lines = span_head(buf_span(&w->told), MOST_MESSAGE - 1);
    struct iovec parts[] = { { &order, 1 }, { (char *)lines.ptr, lines.len } };
    sendmsg(w->channel, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_NOSIGNAL);
    buf_resize(&w->told, 0);
}

/* The order that was carried out, or 0 if the owner has died. */
static char obey(struct watch *w, char *message) {
    int fds[PARCEL_FDS];
    ssize_t got = parcel_receive(w->channel, message, MOST_MESSAGE, fds);
    if (got <= 0)
        return 0;
    if (message[0] == BEGIN)
        begin(w, (struct span){ message + 1, (size_t)got - 1 }, fds[0]);
    else if (message[0] == STARTED)
        started(w, (struct span){ message + 1, (size_t)got - 1 });
    else if (message[0] == LOOK)
        look(w);
    else if (message[0] == CLOSE)
        finish(w);
    else
        end(w, message[0] == END_WITH_JOBS);
    answer(w, message[0]);
    return message[0];
}

static void serve(struct watch *w) {
    auto_mem char *message = mem_resize(NULL, 1, MOST_MESSAGE);
    for (;;) {
        bool watching = !w->running && w->lingering;
        if (watching)
            watch_for_changes(w);
        struct pollfd fds[] = { { w->channel, POLLIN }, { watching ? w->changes : -1, POLLIN } };
        int ready = poll(fds, 2, w->running ? -1 : clock_timeout(w->search_at));
        if (fds[0].revents) {
            char order = obey(w, message);
            if (order == CLOSE)
                return;
            if (!order)
                break;
        } else if (fds[1].revents) {
            while (read(w->changes, message, MOST_MESSAGE) > 0)
                ;
            if (w->search_at == CLOCK_NEVER)
                expect_search(w);
        } else if (ready == 0) {
            look(w);
            search(w);
        }
    }
    /* Until the wardens have ended all that they started. */
    for (size_t i = 0; i < w->lifeline_count; i++)
        poll(&w->lifelines[i], 1, -1);
    finish(w);
}

static int keep(void *watch) {
    struct watch *w = watch;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, "keeper");
    os_close_others((int[]){ w->channel, w->lifelines[0].fd }, 2);
    serve(w);
    return 0;
}

/* With one call begun. */
static struct watch *watch_new(struct confine *c) {
    struct watch *w = mem_new(sizeof *w);
    *w = (struct watch){ .changes = -1, .running = 1, .search_at = CLOCK_NEVER };
    set_roots(w, (struct span){ (const char *)&(pid_t){ getpid() }, sizeof(pid_t) });
    policy_copy(&w->quarantine.policy, confine_policy(c));
    quarantine_search(&w->quarantine, (struct timespec){ LONG_MAX });
    expect_search(w);
    return w;
}

static void watch_free(struct watch *w) {
    quarantine_free(&w->quarantine);
    buf_free(&w->told);
    buf_free(&w->roots);
    free(w->lifelines);
    free(w);
}

/* The first begin happens here, so that the call need not wait for the new process. */
static void start(struct keeper *k, struct confine *c, struct buf *out) {
    int pair[2];
    struct error err = { 0 };
    if (confine_lifeline(c) >= 0 &&
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0) {
        auto_fd int ours = pair[0], theirs = pair[1];
        struct watch *w = watch_new(c);
        w->channel = theirs;
        hold_lifeline(w, confine_lifeline(c));
        k->proc = proc_start(&(struct proc_spec){ .in = { PROC_NULL },
                                                  .out = { PROC_NULL },
                                                  .errors = { PROC_NULL },
                                                  .death_signal = PROC_OUTLIVES,
                                                  .body = keep,
                                                  .context = w },
                             &err);
        watch_free(w);
        k->channel = k->proc ? take_fd(&ours) : -1;
    }
    if (!k->proc)
        buf_printf(out, "[sandbox] git's hooks and config are not watched: %m\n");
}

static void ask(struct keeper *k, struct span message, int lifeline, struct buf *out) {
    if (!k->proc)
        return;
    auto_mem char *reply = mem_resize(NULL, 1, MOST_MESSAGE);
    ssize_t got = parcel_send(k->channel, message.ptr, message.len, &lifeline, lifeline >= 0);
    if (got == 0)
        while ((got = recv(k->channel, reply, MOST_MESSAGE, 0)) < 0 && errno == EINTR)
            ;
    if (got > 0)
        buf_add(out, (struct span){ reply + 1, (size_t)got - 1 });
    else
        buf_puts(out, "[sandbox] the git quarantine has stopped; look at the hooks and config\n");
    if (got <= 0 || message.ptr[0] == CLOSE) {
        drop_fd(&k->channel);
        proc_free(take_mem(&k->proc));
    }
}

void keeper_begin(struct keeper *k, struct confine *c, struct buf *out) {
    const struct policy *p = confine_policy(c);
    if ((k->off = p->off))
        return;
    if (!k->proc) {
        start(k, c, out);
        return;
    }
    auto_buf struct buf message = { 0 };
    buf_putc(&message, BEGIN);
    for (const struct rule *r = p->rules; r < p->rules + p->count; r++)
        if (r->holds != HOLDS_OTHER) {
            buf_putc(&message, (char)r->holds);
            buf_add(&message, (struct span){ r->path, strlen(r->path) + 1 });
        }
    ask(k, buf_span(&message), confine_lifeline(c), out);
}

void keeper_end(struct keeper *k, bool left_jobs, struct buf *out) {
    if (!k->off)
        ask(k, (struct span){ (char[]){ left_jobs ? END_WITH_JOBS : END }, 1 }, -1, out);
}

void keeper_started(struct keeper *k, const struct confine *c, struct buf *out) {
    auto_buf struct buf message = { 0 };
    buf_putc(&message, STARTED);
    confine_wardens(c, &message);
    ask(k, buf_span(&message), -1, out);
}

void keeper_look(struct keeper *k, struct buf *out) {
    ask(k, (struct span){ (char[]){ LOOK }, 1 }, -1, out);
}

void keeper_close(struct keeper *k, struct buf *out) {
    ask(k, (struct span){ (char[]){ CLOSE }, 1 }, -1, out);
}
