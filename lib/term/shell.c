#include "term/shell.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/embed.h"
#include "base/mem.h"
#include "confine/plan/environment.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/files.h"

EMBED(bash_script, "lib/term/start.bash");
EMBED(sh_script, "lib/term/start.sh");
EMBED(zsh_script, "lib/term/start.zsh");
EMBED(fish_script, "lib/term/start.fish");

/* A sandbox lets no descriptor in, and has no file that tools cannot change, so a first shell hands
 * the script to the second. */
#define SH_RELAY "AGENT_TERM_BEFORE=$ENV ENV=/dev/fd/3 exec \"$0\" 3<<END\n$1\nEND"

static const struct dialect {
    const char *name;
    enum marks marks;
    const char *script;
    const char *flag;  /* that takes the relay or else the script; NULL if it must be a .zshenv */
    const char *relay; /* gets the program and the script */
} dialects[] = {
    { "bash", MARKS_ALL, bash_script, "-c", "exec \"$0\" --rcfile /dev/fd/3 3<<<\"$1\"" },
    { "sh", MARKS_ENDS, sh_script, "-c", SH_RELAY },
    { "dash", MARKS_ENDS, sh_script, "-c", SH_RELAY },
    { "fish", MARKS_ALL, fish_script, "-C" },
    { "zsh", MARKS_ALL, zsh_script },
    { NULL, MARKS_NONE },
};

/* These variables tell of the terminal that we were started from. */
static const char *const inherited[] = { "TERM",      "COLUMNS", "LINES",        "TMUX",
                                         "TMUX_PANE", "STY",     "TERM_PROGRAM", "GPG_TTY" };

jv shell_environment(void) {
    jv all = jv_object();
    for (char **variable = environ; *variable; variable++) {
        struct span value = span_of(*variable), name;
        span_split(&value, '=', &name);
        auto_mem char *key = span_dup(name);
        json_set(&all, key, json_of_text(value));
    }
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        json_set(&all, inherited[i], jv_invalid());
    return all;
}

static const struct dialect *dialect_of(const char *program) {
    const struct dialect *d = dialects;
    while (d->name && strcmp(d->name, basename(program)) != 0)
        d++;
    return d;
}

enum marks shell_marks(const char *program) {
    return dialect_of(program)->marks;
}

/* Tools can read that folder and cannot write it. Without the file, zsh only goes unmarked. */
static void lead_zsh_to_script(jv *variables) {
    auto_mem char *folder = paths_in(PLACE_CACHE, "zsh");
    auto_mem char *path = paths_resolve(folder, ".zshenv");
    if (file_replace(path, span_of(zsh_script), 0600, &(struct error){ 0 }) < 0)
        return;
    json_set(variables, "AGENT_TERM_BEFORE", json_get(*variables, "ZDOTDIR"));
    json_set(variables, "ZDOTDIR", jv_string(folder));
}

/* Free the result with environment_free(). */
static char **variables_for(const struct shell_spec *spec) {
    auto_jv jv all = jv_object();
    json_set(&all, "TERM", jv_string("xterm-256color"));
    json_set(&all, "LANG", jv_string("C.UTF-8"));
    json_set(&all, "PAGER", jv_string("cat"));
    all = jv_object_merge(all, jv_copy(spec->environment));
    json_set(&all, "PWD", jv_string(spec->cwd));
    json_set(&all, "AGENT_TERM_BARE", spec->bare ? jv_string("1") : jv_invalid());
    if (spec->bare) {
        json_set(&all, "PAGER", jv_string("cat"));
        json_set(&all, "GIT_PAGER", jv_string("cat"));
    }
    if (dialect_of(spec->program)->script == zsh_script)
        lead_zsh_to_script(&all);
    char **variables = mem_new((json_length(all) + 1) * sizeof *variables), **at = variables;
    for (struct json_walk w = json_walk(all); json_next(&w);)
        *at++ = mem_format("%s=%.*s", w.key, SPAN_ARG(json_span(w.value)));
    return variables;
}

static int open_other_end(int master, const struct shell_spec *spec) {
    struct winsize size = { (unsigned short)spec->rows, (unsigned short)spec->cols };
    struct termios modes;
    if (unlockpt(master) < 0 || ioctl(master, TIOCSWINSZ, &size) < 0 ||
        tcgetattr(master, &modes) < 0)
        return -1;
    modes.c_iflag |= IUTF8;
    tcsetattr(master, TCSANOW, &modes);
    return os_terminal_peer(master);
}

struct proc *shell_start(struct confine *c, const struct shell_spec *spec, int *master,
                         struct error *err) {
    auto_fd int ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    auto_fd int theirs = ours < 0 ? -1 : open_other_end(ours, spec);
    if (theirs < 0)
        return fail_null(err, ERR_IO, "cannot open a pseudo-terminal: %m");
    char *program = (char *)spec->program;
    const struct dialect *d = dialect_of(program);
    char *argv[] = { program,
                     (char *)d->flag,
                     (char *)(d->relay ? d->relay : d->script),
                     d->relay ? program : NULL,
                     (char *)d->script,
                     NULL };
    char **variables = variables_for(spec);
    struct proc_stream tty = { PROC_FD, theirs };
    struct proc *p = confine_start(
        c, (struct proc_spec){ argv, variables, spec->cwd, tty, tty, tty, PROC_OWN_SESSION }, err);
    environment_free(variables);
    if (p)
        *master = take_fd(&ours);
    return p;
}
