/* agent: reads the command line, and picks a front end or runs a command. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/prompt.h"
#include "commands/commands.h"
#include "interactive.h"
#include "many/apart.h"
#include "many/detach.h"
#include "misspelt.h"
#include "print/print.h"

static bool detached, raw, printing;
static struct print_flags print_flags;
static struct opening opening;
static const char *worktree;

static char *picker[] = { "/sessions", NULL };
static const char *const outputs[] = { "text", "json", "ndjson", NULL };

static const struct cli_option options[] = {
    { "print", "answer one prompt and leave", .letter = 'p', .on = &printing,
      .ends_commands = true },
    { "output", "what -p prints", .arg = "FORMAT", .text = &print_flags.output,
      .choices = outputs },
    PROMPT_OPTION(&print_flags.skip_stdin),
    { "quiet", "show no tool activity", .letter = 'q', .on = &print_flags.quiet },
    { "verbose", "show tool activity, even if stderr is no terminal", .letter = 'v',
      .on = &print_flags.verbose },
    { "raw", "the same as --plain", .on = &raw },
    { "continue", "go on with this folder's last session", .letter = 'c', .on = &opening.last },
    { "session", "go on with that session", .arg = "ID", .text = &opening.session,
      .complete = opening_offer },
    { "resume", "the same as --session; alone, pick one", .arg = "ID", .text = &opening.session,
      .may_be_bare = true, .complete = opening_offer },
    { "session-id", "go on with that session, or create it", .arg = "ID",
      .text = &opening.session_id },
    { "fork", "go on with a copy of that session", .arg = "ID", .text = &opening.fork,
      .complete = opening_offer },
    { "new-session", "start a new session, whatever 'resume' is set to", .on = &opening.fresh },
    { "name", "name the session", .arg = "NAME", .text = &opening.name },
    { "worktree", "work in a git worktree of that name", .letter = 'w', .arg = "NAME",
      .text = &worktree, .complete = apply_offer, .ends_commands = true },
    { "detach", "start it in the background, and print its id", .on = &detached,
      .ends_commands = true },
    { 0 },
};

static const struct cli_command *const commands[] = {
    &command_init,   &command_login,   &command_logout,
    &command_doctor, &command_import,  &command_config,
    &command_trust,  &command_attach,  &command_send,
    &command_undo,   &command_redo,    &command_diff,
    &command_ps,     &command_answer,  &command_wait,
    &command_stop,   &command_receipt, &command_apply,
    &command_try,    &command_bisect,  NULL,
};

/* "agent resume [ID]" is --resume, but a sentence that starts so is a prompt. */
static int read_first_word(struct cli_args *args, struct error *err) {
    if (printing || opening_chosen(&opening))
        return 0;
    if (args->before_dashes == 0 || args->count > 2 || strcmp(args->words[0], "resume") != 0)
        return misspelt_check(args, commands, err);
    opening.session = args->count > 1 ? args->words[1] : "";
    args->words += args->count;
    args->count = args->before_dashes = 0;
    return 0;
}

static int run(const struct cli_args *given, struct error *err) {
    struct cli_args args = *given;
    if (read_first_word(&args, err) < 0)
        return -1;
    if (opening_check(&opening, err) < 0)
        return -1;
    /* A front end picks its loop by the flags alone. */
    auto_jv jv flags = jv_copy(given->flags);
    if (raw)
        json_set(&flags, "plain", jv_true());
    const char *server = getenv(key_find("server")->variable);
    if (server && *server && !json_str(flags, "server"))
        json_set(&flags, "server", jv_string(server));
    args.flags = flags;
    /* --plain writes no control sequences, so it may be logged to a pipe or a file. */
    bool on_terminal = !printing && !detached && !print_flags.output && isatty(STDIN_FILENO) &&
                       (isatty(STDOUT_FILENO) || json_true(flags, "plain"));
    bool picks = opening.session && !*opening.session;
    if (picks && (!on_terminal || args.count))
        return fail(
            err, ERR_USAGE,
            "name the session to resume, as 'agent-session list' has it; or use -c for the last");
    if (picks) {
        opening = (struct opening){ .fresh = true };
        args.words = picker;
        args.count = 1;
    }
    if (worktree && apart_enter(worktree, &opening, flags, err) < 0)
        return -1;
    if (detached)
        return detach_run(&opening, &args, print_flags.skip_stdin, err);
    if (on_terminal)
        return interactive_run(opening, &args, err);
    return print_run(&print_flags, &opening, &args, err);
}

static const struct cli_command program = {
    .name = "agent",
    .usage = "[PROMPT]",
    .help = "A coding agent, with confined tools.",
    .run = run,
    .options = options,
    .settings = key_tables,
    .commands = commands,
    .max_words = CLI_ANY,
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
