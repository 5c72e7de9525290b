/* The subcommands that make or change a session. */
#include "commands/commands.h"
#include "io/lines.h"

static struct {
    const char *id;
    int64_t before, undo, redo;
} flags = { .before = -1, .undo = -1, .redo = -1 };

static int open_for(struct subcommand *sub, struct opening o, struct error *err) {
    if (subcommand_start(sub, err) < 0 || sessions_open(&sub->sessions, &o, err) < 0)
        return -1;
    return sessions_load(&sub->sessions, NULL, err);
}

static int make(struct opening o, struct error *err) {
    auto_subcommand struct subcommand sub = { 0 };
    if (open_for(&sub, o, err) < 0)
        return -1;
    if (sub.sessions.session->fd < 0 &&
        session_fill(sub.sessions.session, &(struct history){ 0 }, err) < 0)
        return -1;
    buf_printf(&sub.out.data, "%s\n", sub.sessions.session->head.id.text);
    return sink_flush(&sub.out, err);
}

static int check_before(struct error *err) {
    return flags.before == 0 ? fail(err, ERR_USAGE, "--before counts turns from 1") : 0;
}

static int run_new(const struct cli_args *args, struct error *err) {
    return make((struct opening){ "new", .id = args->words[0] }, err);
}

static int run_fork(const struct cli_args *args, struct error *err) {
    struct opening o = { "fork", .id = flags.id, .from = args->words[0],
                         .to.before = flags.before < 0 ? 0 : flags.before };
    return check_before(err) < 0 ? -1 : make(o, err);
}

static int run_import(const struct cli_args *args, struct error *err) {
    const char *path = strcmp(args->words[0], "-") == 0 ? "/dev/stdin" : args->words[0];
    return make((struct opening){ "import", .id = flags.id, .path = path }, err);
}

static int pass(struct subcommand *sub, struct span line, struct error *err) {
    auto_buf struct buf scratch = { 0 };
    struct record r;
    int found = record_parse(line, &scratch, &r, err);
    if (found <= 0)
        return found;
    if (record_has(r, TRAIT_STORED) && session_append(sub->sessions.session, r, err) < 0)
        return -1;
    record_forward(&sub->out.data, r);
    return sink_flush(&sub->out, err);
}

static int run_append(const struct cli_args *args, struct error *err) {
    auto_subcommand struct subcommand sub = { 0 };
    const char *id = args->words[0];
    if (open_for(&sub, (struct opening){ id ? "resume" : "continue", .id = id }, err) < 0)
        return -1;
    subcommand_tell(&sub);
    auto_lines struct lines in = { .fd = STDIN_FILENO };
    struct span line;
    int status;
    while ((status = lines_read(&in, &line, err)) > 0)
        if (pass(&sub, line, err) < 0)
            return fail_context(err, "line %zu", in.number);
    return status;
}

static int run_name(const struct cli_args *args, struct error *err) {
    auto_subcommand struct subcommand sub = { 0 };
    const char *id = args->count > 1 ? args->words[0] : NULL;
    if (open_for(&sub, (struct opening){ "resume", .id = id }, err) < 0)
        return -1;
    auto_buf struct buf line = { 0 };
    emit_record(&line, "name");
    emit_str(&line, "name", args->words[args->count - 1]);
    emit_end(&line);
    return session_append(sub.sessions.session, record_trust(buf_span(&line)), err);
}

static int run_rewind(const struct cli_args *args, struct error *err) {
    if ((flags.before >= 0) + (flags.undo >= 0) + (flags.redo >= 0) > 1)
        return fail(err, ERR_USAGE, "give only one of --before, --undo and --redo");
    struct opening o = { "rewind", .to.back = 1 };
    if (flags.before >= 0)
        o.to.before = flags.before;
    if (flags.undo >= 0 || flags.redo >= 0)
        o.to.back = flags.undo >= 0 ? flags.undo : -flags.redo;
    auto_subcommand struct subcommand sub = { 0 };
    if (check_before(err) < 0 ||
        open_for(&sub, (struct opening){ "resume", .id = args->words[0] }, err) < 0)
        return -1;
    return sessions_open(&sub.sessions, &o, err);
}

#define OPTION_ID                                                                                  \
    { "id", "the new session's id", .arg = "ID", .text = &flags.id }
#define OPTION_BEFORE                                                                              \
    { "before", "stop before the Nth user message", .arg = "N", .count = &flags.before }

static const struct cli_option fork_options[] = { OPTION_ID, OPTION_BEFORE, { 0 } };
static const struct cli_option import_options[] = { OPTION_ID, { 0 } };
static const struct cli_option rewind_options[] = {
    OPTION_BEFORE,
    { "undo", "go back N turns; 1 by default", .arg = "N", .count = &flags.undo },
    { "redo", "bring back N turns that were undone", .arg = "N", .count = &flags.redo },
    { 0 },
};

const struct cli_command command_new = {
    "new", "[ID]", "make an empty session, and print its id", run_new, .max_words = 1,
};

const struct cli_command command_append = {
    "append",   "[ID]",         "store the records on stdin, and pass all of them on",
    run_append, .max_words = 1, .complete = complete_session_id,
};

const struct cli_command command_name = {
    "name",
    "[ID] NAME",
    "name a session",
    run_name,
    .min_words = 1,
    .max_words = 2,
    .complete = complete_session_id,
};

const struct cli_command command_fork = {
    "fork",       "[ID]",         "copy a session, and print the copy's id", run_fork,
    fork_options, .max_words = 1, .complete = complete_session_id,
};

const struct cli_command command_import = {
    "import",
    "FILE",
    "copy a session file, ours or another agent's, and print the new id",
    run_import,
    import_options,
    .min_words = 1,
    .max_words = 1,
};

const struct cli_command command_rewind = {
    "rewind",       "[ID]",         "undo or redo turns of the conversation", run_rewind,
    rewind_options, .max_words = 1, .complete = complete_session_id,
};
