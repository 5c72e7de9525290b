/* agent ps: the live sessions, once or as a view from which to attach and answer. */
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/clock.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "interactive.h"
#include "io/fd.h"
#include "io/waits.h"
#include "many/columns.h"
#include "many/roster.h"
#include "os/process.h"
#include "text/text.h"
#include "json/emit.h"

enum { REFRESH_MS = 500, QUESTION_LINES = 8 };

static bool as_json, watching;

static struct winsize screen_size(void) {
    struct winsize size = { 0 };
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size;
}

static void list(struct buf *out, jv sessions) {
    if (!as_json)
        roster_table(out, sessions, 0);
    for (size_t i = 0; as_json && i < json_length(sessions); i++) {
        auto_jv jv session = json_at(sessions, i);
        auto_buf struct buf line = { 0 };
        emit_jv(&line, NULL, session);
        buf_printf(out, "%s\n", buf_str(&line));
    }
}

/* For a pipe: the whole list again, whenever it has changed. */
static int follow(struct error *err) {
    for (uint64_t last = 0;;) {
        auto_jv jv sessions = roster_take(NULL);
        auto_buf struct buf out = { 0 };
        list(&out, sessions);
        uint64_t now = span_hash(buf_span(&out));
        if (now != last && fd_flush(STDOUT_FILENO, &out, err) < 0)
            return -1;
        last = now;
        if (!watching || waits_one(STDOUT_FILENO, 0, REFRESH_MS))
            return 0;
    }
}

struct view {
    jv sessions;
    size_t at;
    bool shown_whole; /* the question under the cursor is */
    struct error trouble;
};

/* The cursor stays on its session as others come and go. */
static void refresh(struct view *v) {
    auto_jv jv was = json_at(v->sessions, v->at);
    jv_free(v->sessions);
    v->sessions = roster_take(NULL);
    v->at = 0;
    for (size_t i = 0; i < json_length(v->sessions); i++) {
        auto_jv jv session = json_at(v->sessions, i);
        if (span_is(span_of(json_str(was, "id")), json_str(session, "id")))
            v->at = i;
    }
}

/* Appends the question, wrapped, and says whether all of it fits. */
static bool add_question(struct buf *out, jv question, size_t width) {
    auto_buf struct buf text = { 0 };
    plain_add(&text, span_of(json_str(question, "title")));
    buf_putc(&text, '\n');
    plain_add(&text, span_of(json_str(question, "detail")));
    int lines = 0;
    for (struct span rest = buf_span(&text), line; span_split(&rest, '\n', &line);) {
        for (struct span part; (part = utf8_head(line, width)).len;
             line = span_skip(line, part.len)) {
            if (lines++ == QUESTION_LINES)
                return false;
            buf_printf(out, "%.*s\033[K\n", SPAN_ARG(part));
        }
    }
    return true;
}

static int draw(struct view *v, struct error *err) {
    enum { OTHER_LINES = QUESTION_LINES + 5, NARROWEST = 20 };
    struct winsize size = screen_size();
    size_t width = size.ws_col > NARROWEST ? size.ws_col - 1U : NARROWEST;
    size_t room = size.ws_row > OTHER_LINES ? (size_t)size.ws_row - OTHER_LINES : 1;
    size_t first = v->at / room * room, row = 0;
    auto_buf struct buf table = { 0 }, out = { 0 };
    roster_table(&table, v->sessions, width - 2);
    buf_puts(&out, "\033[H");
    for (struct span rest = buf_span(&table), line; span_split(&rest, '\n', &line); row++)
        if (row == 0 || (row > first && row <= first + room))
            buf_printf(&out, "%s%.*s\033[m\033[K\n", row == v->at + 1 ? "\033[1m> " : "  ",
                       SPAN_ARG(line));
    auto_jv jv session = json_at(v->sessions, v->at), question = json_get(session, "question");
    buf_puts(&out, "\033[K\n");
    v->shown_whole = add_question(&out, question, width);
    auto_jv jv hint =
        columns_cell(v->trouble.kind                  ? v->trouble.message
                     : !jv_is_valid(session)          ? "no session is running   q quit"
                     : !roster_is(session, "waiting") ? "j/k move   Enter attach   q quit"
                     : v->shown_whole ? "a allow   d deny   j/k move   Enter attach   q quit"
                                      : "Enter attach, to read the rest   d deny   q quit",
                     width);
    buf_printf(&out, "\033[K\n\033[2m%s\033[m\033[J", jv_string_value(hint));
    return fd_flush(STDOUT_FILENO, &out, err);
}

/* Returns the id to attach to, which the caller owns, or NULL. */
static char *browse(int signals, struct error *err) {
    struct view v = { 0 };
    auto_waits struct waits w = { 0 };
    char *chosen = NULL;
    for (bool over = false, typed, signalled; !over;) {
        refresh(&v);
        if (draw(&v, err) < 0)
            break;
        waits_add(&w, STDIN_FILENO, POLLIN, &typed);
        waits_add(&w, signals, POLLIN, &signalled);
        waits_until(&w, clock_ms() + REFRESH_MS);
        waits_wait(&w);
        char key[8] = "";
        over = signalled || (typed && read(STDIN_FILENO, key, sizeof key - 1) <= 0) ||
               word_among(key, "q \033 \004");
        auto_jv jv session = json_at(v.sessions, v.at);
        if (!*key || !jv_is_valid(session))
            continue;
        v.trouble.kind = ERR_NONE;
        if (word_among(key, "j \033[B \033OB") && v.at + 1 < json_length(v.sessions))
            v.at++;
        else if (word_among(key, "k \033[A \033OA") && v.at > 0)
            v.at--;
        else if (word_among(key, v.shown_whole ? "a d" : "d"))
            roster_answer(session, *key == 'a', false, &v.trouble);
        else if (word_among(key, "\n \r"))
            chosen = mem_strdup(json_str(session, "id")), over = true;
    }
    jv_free(v.sessions);
    return chosen;
}

static int watch(jv flags, struct error *err) {
    struct termios before, raw;
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    auto_fd int signals = signals_open((int[]){ SIGINT, SIGTERM, SIGHUP, SIGTSTP, 0 }, err);
    if (signals < 0 || tcgetattr(STDIN_FILENO, &before) < 0)
        return signals < 0 ? -1 : fail(err, ERR_IO, "cannot use the terminal: %m");
    raw = before;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    struct error why = { 0 };
    fd_write(STDOUT_FILENO, span_of("\033[?1049h\033[?25l"), &why);
    auto_mem char *id = browse(signals, &why);
    fd_write(STDOUT_FILENO, span_of("\033[?25h\033[?1049l"), &why);
    tcsetattr(STDIN_FILENO, TCSANOW, &before);
    if (!id)
        return why.kind ? fail(err, why.kind, "%s", why.message) : 0;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return interactive_attach(id, flags, err);
}

static int run(const struct cli_args *args, struct error *err) {
    bool on_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    return watching && on_terminal && !as_json ? watch(args->flags, err) : follow(err);
}

static const struct cli_option options[] = {
    { "json", "print a record for each", .on = &as_json },
    { "watch", "keep the list up to date; attach or answer from it", .on = &watching },
    { 0 },
};

const struct cli_command command_ps = {
    .name = "ps",
    .help = "List the sessions that are running, and what each waits for.",
    .run = run,
    .options = options,
    .stands_alone = true,
};
