/* agent-tui: events in, screen out; keys in, commands out. */
#include <signal.h>

#include "app/screen.h"
#include "app/supervisor.h"
#include "base/clock.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "commands/commands.h"
#include "os/process.h"
#include "run.h"
#include "json/raw.h"

static const char *configure_text, *socket_file;

static const struct cli_option options[] = {
    { "configure", "start agent-loop with this configure record", .arg = "JSON",
      .text = &configure_text },
    { "attach", "join the agent-loop that listens here", .arg = "SOCKET", .text = &socket_file },
    { 0 },
};

static const struct view *choose_view(jv settings, bool filters) {
    const char *term = getenv("TERM");
    bool capable = isatty(STDOUT_FILENO) && term && *term && strcmp(term, "dumb") != 0;
    if (settings_true(settings, "plain"))
        return filters ? &view_plain_filter : &view_plain;
    if (filters)
        return capable ? &view_inline_filter : &view_piped;
    if (!capable || !isatty(STDIN_FILENO))
        return &view_plain;
    return settings_true(settings, "fullscreen") ? &view_full : &view_inline;
}

static bool is_filter(const struct cli_args *args) {
    return !configure_text && !socket_file && !args->count && !isatty(STDIN_FILENO);
}

/* Leaves the checked configure record in *configure. */
static int set_up(struct app *a, const struct cli_args *args, struct buf *configure,
                  struct error *err) {
    struct span record = span_of(configure_text ? configure_text : "{}");
    auto_buf struct buf scratch = { 0 };
    if (check_json(&record, &scratch, err) < 0 || raw_kind(record) != RAW_OBJECT)
        return fail(err, ERR_USAGE, "--configure takes a JSON object; see agent-protocol(7)");
    buf_add(configure, record);
    auto_jv jv given = json_of_raw(raw_get(record, "flags"));
    auto_jv jv flags = settings_merge(given, args->flags);
    if (setup_alone(&a->setup, flags, err) < 0)
        return -1;
    a->view = choose_view(a->setup.settings, is_filter(args));
    a->terminal = terminal_guess();
    a->chat.cards.has_steps = a->view == &view_plain || a->view == &view_plain_filter;
    a->chat.brief_rewinds = a->view != &view_full;
    app_apply_settings(a);
    app_find_branch(a);
    return 0;
}

static int connect_app(struct app *a, const struct cli_args *args, struct span configure,
                       struct error *err) {
    if (is_filter(args))
        a->loop = link_adopt(STDIN_FILENO, -1);
    else if ((socket_file ? supervisor_attach(a, socket_file, err)
                          : supervisor_start(a, configure, err)) < 0)
        return -1;
    auto_buf struct buf prompt = { 0 };
    for (size_t i = 0; i < args->count; i++)
        buf_printf(&prompt, "%s%s", i ? " " : "", args->words[i]);
    if (commands_is_one(buf_span(&prompt)))
        commands_run(a, span_trim(buf_span(&prompt)));
    else if (span_trim(buf_span(&prompt)).len)
        app_say(a, buf_span(&prompt), SAY_NOW);
    a->has_keyboard = isatty(STDIN_FILENO); /* only now, since arguments may be a script's */
    return 0;
}

static int show(struct app *a, const struct cli_args *args, int signals, struct error *err) {
    auto_buf struct buf configure = { 0 };
    if (set_up(a, args, &configure, err) < 0 || screen_enter(a, err) < 0)
        return -1;
    if (a->terminal.strings && app_theme_is_open(a))
        tty_ask_background(&a->tty, &a->out);
    /* The first paint comes before any stage can compete with it. */
    if (screen_paint(a, err) < 0 || connect_app(a, args, buf_span(&configure), err) < 0) {
        screen_leave(a);
        return -1;
    }
    bool attended = isatty(STDIN_FILENO);
    int status = run(a, signals, err);
    /* A terminal that has hung up is none any more, however we came to hear of that. */
    if (attended && !isatty(STDIN_FILENO) && !a->loop->in.ended)
        a->leaving = DETACHING;
    else if (status < 0 && !a->leaving)
        a->leaving = attended && err->kind != ERR_CLOSED ? DETACHING : QUITTING;
    if (a->leaving != DETACHING)
        cards_close(&a->chat.cards);
    screen_leave(a);
    if (!a->chat.commands)
        return status;
    supervisor_say_goodbye(a);
    output_finish(&a->output, &a->out, a->hurried);
    if (supervisor_part(a, err) == 0)
        return status;
    /* The other views have shown the supervisor's last words, and they are still there. */
    bool shown = a->view != &view_full && strcmp(err->message, a->chat.failure.message) == 0;
    return shown ? error_status(err->kind) : -1;
}

static int start(const struct cli_args *args, struct error *err) {
    struct app a = { .look = { .more_key = "", .now = clock_ms() } };
    auto_fd int signals = signals_open(
        (const int[]){ SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP, SIGCONT, 0 }, err);
    output_open(&a.output);
    int status = signals < 0 ? -1 : show(&a, args, signals, err);
    link_free(a.loop);
    app_free(&a);
    return status;
}

static const struct cli_command program = {
    .name = "agent-tui",
    .usage = "[PROMPT]",
    .help = "The agent's terminal interface. With records on stdin, it only shows them.",
    .run = start,
    .options = options,
    .settings = (const struct key *const[]){ keys_tui, NULL },
    .max_words = CLI_ANY,
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
