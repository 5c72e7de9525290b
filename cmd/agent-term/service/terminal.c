#include "service/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/clock.h"
#include "base/mem.h"
#include "os/files.h"
#include "os/process.h"
#include "output/sequence.h"
#include "term/shell.h"
#include "text/text.h"

enum {
    /* Read from one terminal before the others get their turn. It is what the kernel has ready: a
     * further read waits for its worker, behind whatever floods the terminal. */
    BATCH = 4 * 1024,
    MOST_HELD = 256 * 1024, /* more than the kernel holds for a terminal */
    MOST_ANSWERS = 8,       /* to the queries in one batch */
    START_MS = 5000,        /* for a first prompt, which a start-up file may never let come */
    PROMPT_MS = 200,        /* for one that has been announced, and may be empty */
    GRACE_MS = 2000,
    SWEEP_MS = 50,
    LONGEST_COMMAND = 1024,
};

void observer_join(struct observer **list, struct observer *o) {
    o->next = *list;
    *list = o;
}

void observer_leave(struct observer **list, struct observer *o) {
    while (*list && *list != o)
        list = &(*list)->next;
    if (*list)
        *list = o->next;
}

void terminal_notify(struct terminal *t, enum change change) {
    struct observer *lists[] = { t->observers, *t->everyone };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (struct observer *o = lists[i], *next; o; o = next) {
            next = o->next;
            o->notify(o->context, t, change);
        }
}

bool terminal_at_shell(const struct terminal *t) {
    return tcgetpgrp(t->pty.fd) == t->proc->pid;
}

static void send_input(struct terminal *t) {
    bool held = t->phase == PHASE_STARTING || t->prompt_due;
    if (!held && outbox_waiting(&t->input) && outbox_send(&t->input, &(struct error){ 0 }) < 0)
        outbox_free(&t->input);
    if (!outbox_waiting(&t->input)) {
        if (t->input.data.data) /* it may have been a password */
            explicit_bzero(t->input.data.data, t->input.data.cap);
        outbox_free(&t->input);
    }
    if (t->pty.events)
        http_watch(t->loop, &t->pty, POLLIN | (!held && outbox_waiting(&t->input) ? POLLOUT : 0));
}

static void take_mark(struct terminal *t, struct span mark) {
    auto_mem char *text = span_dup(mark);
    char *end = text;
    t->marks = true; /* even if a slow start-up file made us give up on them */
    t->in_command = text[0] == 'C';
    /* Keys that a program has left unread are no command to wait for. */
    bool ended = (span_starts(mark, "D;") || (span_starts(mark, "P;") && t->loose_keys)) &&
                 !outbox_waiting(&t->input);
    if (text[0] == 'C' && t->phase != PHASE_RUNNING) {
        t->phase = PHASE_RUNNING;
        t->typed_offset = t->scanned;
        t->echo_due = false;
    }
    if (ended) {
        t->just_ended |= t->phase == PHASE_RUNNING;
        t->command_status = (int)(strtol(text + 2, &end, 10) & 0xff);
        t->has_jobs = strcmp(end, ";0") != 0;
    }
    t->prompt_due |= ended || (text[0] == 'A' && t->phase == PHASE_STARTING);
    if (t->prompt_due && !t->kill_at)
        http_timer(t->loop, &t->timer, clock_ms() + PROMPT_MS);
}

static enum phase phase_after_typing(const struct terminal *t) {
    return t->marks && shell_marks(t->shell) == MARKS_ALL ? PHASE_TYPED : PHASE_RUNNING;
}

static void take_prompt(struct terminal *t) {
    t->prompt_due = false;
    t->phase = !outbox_waiting(&t->input) ? PHASE_PROMPT : phase_after_typing(t);
    if (!t->kill_at)
        http_timer(t->loop, &t->timer, CLOCK_NEVER);
}

/* Answers a program's query for the terminal's kind or cursor, even with no viewer attached. */
static bool answer_query(struct terminal *t, const struct sequence *s) {
    if (sequence_is(s, 'c') && s->args[0] == 0) {
        buf_puts(&t->input.data, "\033[?1;2c");
    } else if (sequence_is(s, 'n') && s->args[0] == 5) {
        buf_puts(&t->input.data, "\033[0n");
    } else if (sequence_is(s, 'n') && s->args[0] == 6) {
        struct place at = emulator_cursor(screen_emulator(&t->screen));
        buf_printf(&t->input.data, "\033[%d;%dR", at.row + 1, at.col + 1);
    } else {
        return false;
    }
    return true;
}

static void scan(struct terminal *t) {
    struct span rest = recording_slice(&t->recording, t->scanned, t->recording.bytes);
    int answers = t->phase != PHASE_STARTING && outbox_waiting(&t->input) ? MOST_ANSWERS : 0;
    for (struct sequence s; sequence_next(&rest, &s);) {
        t->scanned += (int64_t)s.bytes.len;
        bool was_full = t->modes.full_screen;
        modes_follow(&t->modes, &s);
        if (t->modes.full_screen != was_full)
            recording_reshape(&t->recording,
                              (struct shape){ t->scanned, t->size, .full_screen = !was_full });
        screen_draw(&t->screen, &s);
        if (t->prompt_due)
            take_prompt(t);
        if (s.kind == SEQUENCE_STRING && span_starts(s.body, SHELL_MARK) && shell_marks(t->shell))
            take_mark(t, span_skip(s.body, strlen(SHELL_MARK)));
        else if (answers < MOST_ANSWERS)
            answers += answer_query(t, &s);
    }
}

/* What the sandbox says about git goes into the terminal's output, since no front end hears of
 * them. */
static void inspect_git(struct terminal *t) {
    auto_buf struct buf told = { 0 }, shown = { 0 };
    confine_git_news(t->sandbox->root, jv_invalid(), &told);
    for (struct span rest = buf_span(&told), line; span_split(&rest, '\n', &line);) {
        buf_puts(&shown, shown.len ? "" : "\r\n");
        plain_add(&shown, line);
        buf_puts(&shown, "\r\n");
    }
    recording_add(&t->recording, buf_span(&shown));
    scan(t);
}

static void take_output(struct terminal *t, struct span bytes) {
    t->chunk_offset = t->recording.bytes;
    recording_add(&t->recording, bytes);
    scan(t);
    if (t->sandbox && t->just_ended)
        inspect_git(t);
    t->just_ended = false;
    t->used_at = clock_ms();
    t->active = clock_wall_ms();
    terminal_notify(t, CHANGE_OUTPUT);
    recording_trim(&t->recording);
}

/* Reads one batch of output. True if there may be more. */
static bool pump(struct terminal *t) {
    static char batch[BATCH];
    size_t size = 0;
    ssize_t got = 0;
    while (size < BATCH && (got = read(t->pty.fd, batch + size, BATCH - size)) > 0)
        size += (size_t)got;
    if (got == 0 || (got < 0 && errno != EAGAIN))
        http_watch(t->loop, &t->pty, 0); /* nothing holds the other end */
    if (size)
        take_output(t, (struct span){ batch, size });
    return size == BATCH;
}

/* Takes what has been written so far, and stops even if a job goes on writing. */
static void catch_up(struct terminal *t) {
    for (int taken = 0; taken < MOST_HELD && pump(t);)
        taken += BATCH;
}

static void on_pty(void *context) {
    pump(context);
    send_input(context);
}

/* Returns how many jobs there are. A session's number is not reused while it has members. */
static size_t signal_jobs(const struct terminal *t, int signal) {
    auto_mem pid_t *members = tree_session(t->proc->pid);
    size_t count = 0;
    for (const pid_t *pid = members; *pid; pid++)
        if (*pid != t->proc->pid && kill(*pid, signal) == 0)
            count++;
    return count;
}

static void sweep(struct terminal *t) {
    bool late = clock_ms() >= t->kill_at;
    bool done = signal_jobs(t, late ? SIGKILL : 0) == 0 || late;
    /* An interactive shell ignores SIGTERM. Once its jobs have gone, it is hung up on. */
    if (done)
        proc_signal(t->proc, late ? SIGKILL : SIGHUP);
    if (!done || terminal_alive(t)) {
        http_timer(t->loop, &t->timer, clock_ms() + SWEEP_MS);
        return;
    }
    http_watch(t->loop, &t->pty, 0);
    drop_fd(&t->pty.fd);
    if (recording_end(&t->recording) > t->recording.lines)
        take_output(t, span_of("\r\n"));
    terminal_notify(t, CHANGE_EXIT);
}

static void on_timer(void *context) {
    struct terminal *t = context;
    if (t->kill_at) {
        sweep(t);
    } else {
        t->marks = t->prompt_due;
        take_prompt(t);
        send_input(t);
        terminal_notify(t, CHANGE_SIZE);
    }
}

void terminal_end(struct terminal *t, int signal) {
    if (t->kill_at)
        return;
    t->kill_at = clock_ms() + GRACE_MS;
    proc_signal(t->proc, signal);
    if (signal_jobs(t, signal))
        signal_jobs(t, SIGCONT);
    http_timer(t->loop, &t->timer, clock_ms());
}

static void on_exit_status(void *context) {
    struct terminal *t = context;
    http_watch(t->loop, &t->exit, 0);
    catch_up(t);
    proc_wait(t->proc);
    drop_fd(&t->proc->exit_fd);
    t->active = clock_wall_ms();
    terminal_end(t, SIGHUP);
    http_timer(t->loop, &t->timer, clock_ms());
    terminal_notify(t, CHANGE_EXIT);
}

void terminal_open(struct terminal *t, int master) {
    t->created = t->active = clock_wall_ms();
    t->used_at = clock_ms();
    t->pty = (struct http_watch){ master, on_pty, t };
    t->exit = (struct http_watch){ t->proc->exit_fd, on_exit_status, t };
    t->timer = (struct http_timer){ on_timer, t };
    t->input.fd = master;
    recording_reshape(&t->recording, (struct shape){ .size = t->size });
    screen_open(&t->screen, t->size, t->recording.limit);
    t->command_status = -1;
    t->marks = shell_marks(t->shell) != MARKS_NONE;
    t->phase = t->marks ? PHASE_STARTING : PHASE_PROMPT;
    http_watch(t->loop, &t->pty, POLLIN);
    http_watch(t->loop, &t->exit, POLLIN);
    if (t->marks)
        http_timer(t->loop, &t->timer, clock_ms() + START_MS);
}

static int terminal_ready(struct terminal *t, struct error *err) {
    if (!terminal_alive(t))
        return fail(err, ERR_STAGE, "the terminal's shell has ended, with status %d",
                    t->proc->status);
    if (t->pty.events)
        catch_up(t);
    return 0;
}

/* The kernel drops unread input at Ctrl+C, but does not see a Ctrl+C that queues behind it. */
static void clear_way_for_interrupt(struct terminal *t, struct span bytes,
                                    const struct termios *tty) {
    if (bytes.len != 1 || (cc_t)bytes.ptr[0] != tty->c_cc[VINTR] ||
        (tty->c_lflag & (ISIG | NOFLSH)) != ISIG || t->phase != PHASE_RUNNING)
        return;
    outbox_free(&t->input);
    auto_fd int theirs = os_terminal_peer(t->pty.fd);
    tcflush(t->pty.fd, TCOFLUSH);
    tcflush(theirs, TCIFLUSH);
}

int terminal_type(struct terminal *t, struct span bytes, struct error *err) {
    if (terminal_ready(t, err) <
        0) /* so that an earlier command's end is not taken for this one's */
        return -1;
    if (outbox_waiting(&t->input) + bytes.len > LIMIT_HTTP_BODY)
        return fail(err, ERR_BUSY, "the terminal is not reading its input, and 10 MiB of it waits");
    struct termios tty = { 0 };
    tcgetattr(t->pty.fd, &tty);
    clear_way_for_interrupt(t, bytes, &tty);
    bool secret = (tty.c_lflag & (ICANON | ECHO)) == ICANON;
    bool entered = memchr(bytes.ptr, '\n', bytes.len) || memchr(bytes.ptr, '\r', bytes.len);
    if (t->marks && (t->phase <= PHASE_PROMPT || t->prompt_due) && !secret) {
        free(t->command);
        t->command = entered ? span_dup(utf8_head(span_trim(bytes), LONGEST_COMMAND)) : NULL;
    }
    if (t->phase == PHASE_PROMPT)
        t->phase = phase_after_typing(t);
    t->typed_offset = t->recording.bytes;
    t->echo_due = entered && !secret;
    t->used_at = clock_ms();
    t->active = clock_wall_ms();
    buf_add(&t->input.data, bytes);
    send_input(t);
    return 0;
}

static bool reads_single_keys(const struct terminal *t) {
    struct termios tty;
    return tcgetattr(t->pty.fd, &tty) == 0 && !(tty.c_lflag & ICANON);
}

int terminal_resize(struct terminal *t, struct size size, struct error *err) {
    if (terminal_ready(t, err) < 0)
        return -1;
    if (size.cols == t->size.cols && size.rows == t->size.rows)
        return 0;
    bool editing = reads_single_keys(t);
    struct winsize window = { (unsigned short)size.rows, (unsigned short)size.cols };
    if (ioctl(t->pty.fd, TIOCSWINSZ, &window) < 0)
        return fail(err, ERR_IO, "cannot resize the terminal: %m");
    t->size = size;
    recording_reshape(&t->recording,
                      (struct shape){ t->scanned, size, editing, t->modes.full_screen });
    emulator_resize(screen_emulator(&t->screen), size, editing);
    terminal_notify(t, CHANGE_SIZE);
    return 0;
}

void terminal_free(struct terminal *t) {
    http_watch(t->loop, &t->pty, 0);
    http_watch(t->loop, &t->exit, 0);
    http_timer(t->loop, &t->timer, CLOCK_NEVER);
    drop_fd(&t->pty.fd);
    proc_abandon(t->proc);
    if (t->sandbox)
        t->sandbox->users--;
    outbox_free(&t->input);
    recording_free(&t->recording);
    screen_close(&t->screen);
    terminal_discard(t);
}

void terminal_discard(struct terminal *t) {
    free(t->user);
    free(t->name);
    free(t->shell);
    free(t->cwd);
    free(t->policy);
    free(t->command);
    free(t);
}

#define SIGNAL_KEYS "\003\004\032\034" /* Ctrl with C, D, Z and backslash */
#define CLEAR_LINE "\005\025"          /* Ctrl with E and U */

/* Each line is entered as it stands, and signal keys come only between lines. */
static bool is_whole_lines(struct span bytes) {
    bool open = false;
    for (const char *at = bytes.ptr; at < bytes.ptr + bytes.len; at++) {
        if (!keys_is_control(*at))
            open = *at != '\r' && *at != '\n';
        else if (open || !*at || !strchr(SIGNAL_KEYS, *at))
            return false;
    }
    return !open;
}

/* Whether a program reads single keys. If none does, the shell may be the next to read our input.
 */
static bool program_takes_keys(const struct terminal *t) {
    return t->in_command && reads_single_keys(t);
}

int guard_type(struct terminal *t, const struct typing *typing, struct error *err) {
    if (typing->characters > (typing->text.len ? 0 : 1))
        return fail(err, ERR_INPUT, "nothing was typed: text goes in command, and not in keys");
    if (typing->text.len > 1 && keys_hold_control(typing->text))
        return fail(err, ERR_INPUT,
                    "nothing was typed: command holds a control character; name it in keys");
    if (terminal_ready(t, err) < 0)
        return -1;
    bool whole = is_whole_lines(typing->bytes), keyed = program_takes_keys(t);
    if (!whole && !keyed)
        return fail(err, ERR_INPUT,
                    "nothing was typed: no program is reading single keys; give a whole command, "
                    "or the keys Enter, C-c, C-d or C-z");
    /* What a program left unread must not become the start of this line. */
    if (!keyed && t->loose_keys && terminal_type(t, span_of(CLEAR_LINE), err) < 0)
        return -1;
    t->loose_keys = keyed && (t->loose_keys || !whole);
    return terminal_type(t, typing->bytes, err);
}
