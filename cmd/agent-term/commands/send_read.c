/* The commands for one terminal: send, read, wait and kill. */
#include "base/limits.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "io/fd.h"
#include "text/text.h"

static const char *keys, *signal_name;
static bool no_enter;

static const struct cli_option send_options[] = {
    { "keys", "press these, such as 'C-c' or 'Up Enter', in place of Enter", .letter = 'k',
      .arg = "KEYS", .text = &keys },
    { "no-enter", "press no key after the text", .letter = 'n', .on = &no_enter },
    { 0 },
};

static const struct cli_option kill_options[] = {
    { "signal", "the signal to send first; by default TERM", .letter = 's', .arg = "NAME",
      .text = &signal_name },
    { 0 },
};

static int send_input(const struct cli_args *args, struct error *err) {
    auto_buf struct buf text = { 0 };
    for (size_t i = 1; i < args->count; i++)
        buf_printf(&text, "%s%s", i > 1 ? " " : "", args->words[i]);
    if (args->count == 1 && !keys && fd_read_all(STDIN_FILENO, LIMIT_HTTP_BODY, &text, err) < 0)
        return -1;
    if (utf8_valid_length(buf_span(&text)) < text.len)
        return fail(err, ERR_INPUT, "the text is not UTF-8");
    struct span data;
    auto_link struct link *l = ask_begin("input", args->words[0], err);
    if (!l)
        return -1;
    emit_text(&l->out.data, "input", buf_span(&text));
    emit_str(&l->out.data, "keys", keys || text.len || no_enter ? keys : "Enter");
    if (no_enter)
        emit_bool(&l->out.data, "appendNewline", false);
    return ask(l, &data, err);
}

static int kill_terminals(const struct cli_args *args, struct error *err) {
    for (char **word = args->words; *word; word++) {
        struct span data;
        auto_link struct link *l = ask_begin("kill", *word, err);
        if (l)
            emit_str(&l->out.data, "signal", signal_name);
        if (!l || ask(l, &data, err) < 0)
            return -1;
    }
    return 0;
}

const struct cli_command command_send = {
    .name = "send",
    .usage = "TERMINAL [TEXT...]",
    .help = "type TEXT, or stdin, and press Enter",
    .run = send_input,
    .options = send_options,
    .min_words = 1,
    .max_words = CLI_ANY,
    .complete = complete_terminals,
};

const struct cli_command command_kill = {
    .name = "kill",
    .usage = "TERMINAL...",
    .help = "end terminals with their jobs, and forget their output",
    .run = kill_terminals,
    .options = kill_options,
    .min_words = 1,
    .max_words = CLI_ANY,
    .complete = complete_terminals,
};

enum { TIMED_OUT = 124 }; /* as timeout(1) */

static int64_t since = -1, head = -1, tail = -1;
static const char *pattern, *quiet, *timeout = "0";
static bool raw, screen, past_end;

#define SINCE_OPTION                                                                               \
    { "since", "start at this line: an earlier nextReadFrom", .arg = "LINE", .count = &since }

static const struct cli_option read_options[] = {
    SINCE_OPTION,
    { "head", "only the first N lines", .arg = "N", .count = &head },
    { "tail", "only the last N lines", .arg = "N", .count = &tail },
    { "screen", "what the terminal shows now", .on = &screen },
    { "raw", "keep escape sequences and overwritten text", .on = &raw },
    JSON_OPTION,
    { 0 },
};

static const struct cli_option wait_options[] = {
    { "pattern", "also stop at a line that matches, and print it", .letter = 'p', .arg = "REGEX",
      .text = &pattern },
    { "quiet", "also stop after this long with no output", .arg = "SECONDS", .text = &quiet },
    { "timeout", "give up after this long, with status 124", .arg = "SECONDS", .text = &timeout },
    { "past-end", "go on waiting when the command has ended", .on = &past_end },
    SINCE_OPTION,
    JSON_OPTION,
    { 0 },
};

static void emit_given(struct buf *out, const char *key, int64_t value) {
    if (value >= 0)
        emit_int(out, key, value);
}

static int read_output(const struct cli_args *args, struct error *err) {
    static const char *const modes[] = { "full", "head", "tail", "head-tail" };
    struct span data;
    auto_link struct link *l = ask_begin("read", args->words[0], err);
    if (!l)
        return -1;
    struct buf *out = &l->out.data;
    emit_str(out, "mode", screen ? "screen" : modes[(head >= 0) + 2 * (tail >= 0)]);
    emit_given(out, "since", since);
    emit_given(out, "headLines", head);
    emit_given(out, "tailLines", tail);
    emit_int(out, "maxLines", INT32_MAX);
    emit_bool(out, "clean", !raw);
    int asked = ask(l, &data, err);
    if (asked)
        return asked < 0 ? -1 : 0;
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw_get(data, "output"));
    if (text.len)
        buf_putc(&text, '\n');
    return fd_flush(STDOUT_FILENO, &text, err);
}

static int emit_seconds(struct buf *out, const char *key, const char *text, struct error *err) {
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || *end || !(seconds >= 0 && seconds <= 1e9))
        return fail(err, ERR_USAGE, "--%s takes a number of seconds, not '%s'", key, text);
    emit_int(out, key, (int64_t)(seconds * 1000 + 0.999));
    return 0;
}

static int wait_for(const struct cli_args *args, struct error *err) {
    struct span data;
    auto_link struct link *l = ask_begin("wait", args->words[0], err);
    if (!l || emit_seconds(&l->out.data, "timeout", timeout, err) < 0 ||
        emit_seconds(&l->out.data, "quiet", quiet ? quiet : "0", err) < 0)
        return -1;
    emit_str(&l->out.data, "pattern", pattern);
    emit_given(&l->out.data, "since", since);
    emit_bool(&l->out.data, "untilEnd", !past_end);
    emit_bool(&l->out.data, "clean", wants_json);
    if (ask(l, &data, err) < 0)
        return -1;
    struct span reason = raw_get(data, "reason");
    auto_mem char *match = raw_dup(raw_get(data, "match"));
    int status = (int)raw_int(raw_get(data, "exitCode"), 0);
    if (match || raw_is(reason, "quiet"))
        return match && !wants_json ? print_text(span_of(match), err) : 0;
    if (raw_is(reason, "timeout"))
        return TIMED_OUT;
    if (raw_is(reason, "killed"))
        return fail(err, ERR_NOT_FOUND, "the terminal was killed");
    if (pattern)
        cli_say("the command ended, and no line had matched");
    return pattern && !status ? 1 : status;
}

const struct cli_command command_read = {
    .name = "read",
    .usage = "TERMINAL",
    .help = "print a terminal's output, as a person would have seen it",
    .run = read_output,
    .options = read_options,
    .min_words = 1,
    .max_words = 1,
    .complete = complete_terminals,
};

const struct cli_command command_wait = {
    .name = "wait",
    .usage = "TERMINAL",
    .help = "wait until what was typed has run, and exit with its status",
    .run = wait_for,
    .options = wait_options,
    .min_words = 1,
    .max_words = 1,
    .complete = complete_terminals,
};
