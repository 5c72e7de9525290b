/* agent-tool: the one program that touches the workspace. */
#include <signal.h>
#include <unistd.h>

#include "base/mem.h"
#include "call/tool.h"
#include "cli/cli.h"
#include "confine/commands.h"
#include "confine/jobs.h"
#include "context/context.h"
#include "io/fd.h"
#include "os/process.h"
#include "scheduler/scheduler.h"
#include "stage.h"
#include "text/text.h"

static const char *workspace;

static const struct cli_option options[] = {
    { "workspace", "work in this folder", .arg = "DIR", .text = &workspace },
    { 0 },
};

static int enter_workspace(struct error *err) {
    if (workspace && chdir(workspace) < 0)
        return fail(err, ERR_USAGE, "--workspace: cannot enter '%s': %m", workspace);
    return 0;
}

static int run_list(const struct cli_args *args, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_buf struct buf out = { 0 };
    if (setup_alone(&setup, args->flags, err) < 0)
        return -1;
    tool_announce(&out, setup.settings);
    return fd_flush(STDOUT_FILENO, &out, err);
}

static int run_prompt(const struct cli_args *args, struct error *err) {
    auto_setup struct setup setup = { 0 };
    if (setup_alone(&setup, args->flags, err) < 0)
        return -1;
    auto_confine struct confine *confine = confine_new(&setup);
    auto_context struct context context = { 0 };
    if (context_load(&context, &setup, confine, err) < 0)
        return -1;
    if (setup.notice)
        cli_say("%s", setup.notice);
    for (size_t i = 0; i < json_length(context.warnings); i++)
        cli_say("%s", json_str_at(context.warnings, i));
    return fd_write(STDOUT_FILENO, buf_span(&context.prompt), err);
}

static int run_sources(const struct cli_args *args, struct error *err) {
    auto_setup struct setup setup = { 0 };
    if (setup_alone(&setup, args->flags, err) < 0)
        return -1;
    auto_confine struct confine *confine = confine_new(&setup);
    auto_context struct context context = { 0 };
    auto_buf struct buf out = { 0 };
    if (context_load(&context, &setup, confine, err) < 0)
        return -1;
    context_report(&context, &out);
    return fd_flush(STDOUT_FILENO, &out, err);
}

static int spell_call(char *const words[], struct buf *out, struct error *err) {
    emit_record(out, "tool_call");
    emit_str(out, "id", "once");
    emit_str(out, "name", words[0]);
    emit_object(out, "input");
    for (char *const *word = words + 1; *word; word++) {
        const char *equals = strchr(*word, '=');
        if (!equals)
            return fail(err, ERR_USAGE, "'%s' is not KEY=VALUE", *word);
        auto_mem char *key = span_dup(span_between(*word, equals));
        if (utf8_valid_length(span_of(*word)) < strlen(*word))
            return fail(err, ERR_USAGE, "the value of '%s' is not UTF-8", key);
        emit_str(out, key, equals + 1);
    }
    emit_object_end(out);
    emit_end(out);
    return 0;
}

/* One call from the command line. Returns the exit status for the shell. */
static int run_once(char *const words[], jv flags, struct error *err) {
    auto_buf struct buf record = { 0 };
    auto_scheduler struct scheduler scheduler = { .whole = true };
    if (spell_call(words, &record, err) < 0 || setup_alone(&scheduler.setup, flags, err) < 0)
        return -1;
    /* Signals become a cancel, so that the command gets SIGTERM and can tidy up. */
    auto_fd int signals = signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, 0 }, err);
    if (signals < 0)
        return -1;
    scheduler_configure(&scheduler);
    scheduler_add(&scheduler, record_trust(span_trim(buf_span(&record))));
    scheduler_advance(&scheduler);
    struct pending *call;
    int stopped_by = 0;
    while (!(call = scheduler_take(&scheduler))) {
        auto_waits struct waits w = { 0 };
        bool signalled;
        waits_add(&w, signals, POLLIN, &signalled);
        scheduler_wait(&scheduler, &w);
        if (signalled) {
            stopped_by = signals_next(signals);
            scheduler_cancel(&scheduler);
        }
    }
    if (call->trouble.len)
        cli_say("%.*s", SPAN_ARG(span_trim(buf_span(&call->trouble))));
    int status = stopped_by ? 128 + stopped_by : call->status;
    pending_free(call);
    return status;
}

static int run_calls(const struct cli_args *args, struct error *err) {
    if (args->count)
        return run_once(args->words, args->flags, err);
    return stage_run(args->flags, workspace != NULL, err);
}

static void tool_names(struct buf *words) {
    for (const struct tool *const *tool = tool_registry; *tool; tool++)
        buf_printf(words, "%s\n", (*tool)->name);
}

static const struct cli_command list = {
    .name = "list",
    .help = "Print a tool record for each tool",
    .run = run_list,
};

static const struct cli_command prompt = {
    .name = "prompt",
    .help = "Print the system prompt for this folder, as system records",
    .run = run_prompt,
};

static const struct cli_command sources = {
    .name = "sources",
    .help = "Say what is taken from other agents' files, as notice records",
    .run = run_sources,
};

static const struct cli_command program = {
    .name = "agent-tool",
    .usage = "[TOOL KEY=VALUE...]",
    .help = "Run one confined tool call or, with none named, the calls among the records on stdin",
    .run = run_calls,
    .options = options,
    .prepare = enter_workspace,
    .max_words = CLI_ANY,
    .complete = tool_names,
    .settings = (const struct key *const[]){ keys_tools, keys_confine, keys_project, NULL },
    .commands = (const struct cli_command *const[]){ &list, &prompt, &sources, &command_run,
                                                     &command_policy, &command_tunnel, NULL },
};

int main(int argc, char **argv) {
    os_adopt_orphans();
    int status = cli_main(&program, argc, argv);
    strays_end();
    return status;
}
