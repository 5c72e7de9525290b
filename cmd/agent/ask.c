#include "ask.h"

#include <errno.h>
#include <signal.h>
#include <strings.h>
#include <termios.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "io/waits.h"
#include "os/process.h"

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
