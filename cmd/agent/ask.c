#include "ask.h"

#include <errno.h>
#include <signal.h>
#include <strings.h>
#include <termios.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "config/setup.h"
#include "io/waits.h"
#include "os/process.h"
#include "trust/pins.h"

/* A byte at a time, so that what is typed ahead stays for the program that follows. signals may
 * be -1. */
static char *read_answer(int signals, struct error *err) {
    auto_buf struct buf line = { 0 };
    for (char c = 0; c != '\n';) {
        auto_waits struct waits w = { 0 };
        bool signalled;
        waits_add(&w, STDIN_FILENO, POLLIN, NULL);
        waits_add(&w, signals, POLLIN, &signalled);
        waits_wait(&w);
        ssize_t got = signalled && signals_next(signals) ? 0 : read(STDIN_FILENO, &c, 1);
        if (got < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (got <= 0) {
            cli_tell("\n");
            return fail_null(err, ERR_CANCELLED, "stopped with no answer");
        }
        buf_putc(&line, c);
    }
    return span_dup(span_trim(buf_span(&line)));
}

char *ask_line(const char *question, const char *fallback, struct error *err) {
    for (;;) {
        if (fallback && *fallback)
            cli_tell("%s [%s]: ", question, fallback);
        else
            cli_tell("%s: ", question);
        auto_mem char *answer = read_answer(-1, err);
        if (!answer || *answer)
            return take_mem(&answer);
        if (fallback)
            return mem_strdup(fallback);
    }
}

char *ask_secret(const char *question, struct error *err) {
    struct termios shown;
    if (tcgetattr(STDIN_FILENO, &shown) < 0)
        return ask_line(question, "", err);
    /* No signal may leave the terminal without its echo. */
    sigset_t before;
    sigprocmask(SIG_BLOCK, NULL, &before);
    auto_fd int signals = signals_open((int[]){ SIGINT, SIGQUIT, SIGTERM, SIGTSTP, 0 }, err);
    if (signals < 0)
        return NULL;
    struct termios hidden = shown;
    hidden.c_lflag = (hidden.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
    cli_tell("%s: ", question);
    char *answer = read_answer(signals, err);
    tcsetattr(STDIN_FILENO, TCSANOW, &shown);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return answer;
}

int ask_choice(const char *question, const char *const choices[], struct error *err) {
    return ask_choice_or(question, choices, choices[0], err);
}

int ask_choice_or(const char *question, const char *const choices[], const char *fallback,
                  struct error *err) {
    auto_buf struct buf whole = { 0 };
    buf_printf(&whole, "%s (", question);
    for (size_t i = 0; choices[i]; i++)
        buf_printf(&whole, "%s%s", choices[i], choices[i + 1] ? ", " : ")");
    for (;;) {
        auto_mem char *answer = ask_line(buf_str(&whole), fallback, err);
        if (!answer)
            return -1;
        for (int i = 0; choices[i]; i++)
            if (strncasecmp(answer, choices[i], strlen(answer)) == 0)
                return i;
    }
}

/* Now, and not when each first runs, so that a change in between is noticed too. */
static void pin_commands(jv value, const char *project, jv allow_write) {
    auto_jv jv command = json_get(value, "command");
    auto_jv jv args = json_get(value, "args");
    if (jv_is_valid(command) && json_is(args, JV_KIND_ARRAY) && json_str(value, "cwd"))
        command = jv_array_concat(JV_ARRAY(command), take_jv(&args));
    if (jv_is_valid(command))
        pins_check(command, project, allow_write, &(struct error){ 0 });
    for (struct json_walk w = json_walk(value); json_next(&w);)
        if (strcmp(w.key, "permissions") != 0 && strcmp(w.key, "if") != 0) /* these run nothing */
            pin_commands(w.value, project, allow_write);
    for (size_t i = 0; json_is(value, JV_KIND_ARRAY) && i < json_length(value); i++) {
        auto_jv jv element = json_at(value, i);
        pin_commands(element, project, allow_write);
    }
}

int consent_grant(struct trust *t, struct error *err) {
    if ((t->state != TRUST_NOTHING && trust_decide(t, true, err) < 0) ||
        pins_accept(t->project, false, NULL, err) < 0)
        return -1;
    auto_setup struct setup setup = { 0 };
    struct error fault = { 0 };
    if (setup_alone(&setup, jv_invalid(), &fault) < 0) {
        cli_say("warning: %s", fault.message);
        return 0;
    }
    auto_jv jv allow_write = settings_get(setup.settings, "allow_write");
    pin_commands(setup.settings, t->project, allow_write);
    return 0;
}

static void show_files(const struct trust *t) {
    enum { MOST = 15 };
    auto_buf struct buf files = { 0 };
    trust_describe(t, true, &files);
    pins_accept(t->project, true, &files, &(struct error){ 0 });
    size_t count = 0;
    for (struct span rest = buf_span(&files), line; span_split(&rest, '\n', &line);)
        if (count++ < MOST)
            cli_tell("%.*s\n", SPAN_ARG(line));
    if (count > MOST)
        cli_tell("  and %zu more, which 'agent trust show' lists\n", count - MOST);
}

int consent_ask(struct trust *t, jv *flags, struct error *err) {
    enum { NO, YES, ONCE, NEVER };
    static const char *const answers[] = { "no", "yes", "once", "never", NULL };
    struct error why = { 0 };
    if (trust_survey(t, &why) < 0) {
        cli_say("warning: this project cannot be trusted: %s", why.message);
        return 0;
    }
    tcflush(STDIN_FILENO, TCIFLUSH); /* what was typed ahead is no answer to this */
    cli_tell("%s %s:\n", t->project,
             t->state == TRUST_CHANGED ? "has changed since you trusted it"
                                       : "has files that steer the agent");
    show_files(t);
    cli_tell("Hooks and MCP servers that they name run unconfined, as you.\n");
    int answer = ask_choice("Trust this project?", answers, err);
    if (answer == ONCE) {
        json_set(flags, "approve", jv_true());
        json_set(flags, "project_digest", jv_string(t->survey.digest.hex));
        return pins_accept(t->project, false, NULL, err);
    }
    return answer == YES     ? consent_grant(t, err)
           : answer == NEVER ? trust_decide(t, false, err)
                             : answer;
}
