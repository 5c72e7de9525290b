/* send and kill. */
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
