/* list and stats. */
#include "base/mem.h"
#include "commands/commands.h"

static const char *user;

static const struct cli_option list_options[] = {
    { "user", "only those with this userId", .arg = "ID", .text = &user },
    JSON_OPTION,
    { 0 },
};

static void add_column(struct buf *out, struct span raw, int width) {
    auto_mem char *text = raw_dup(raw);
    if (text)
        text[strcspn(text, "\r\n")] = '\0';
    buf_printf(out, width ? "%-*s  " : "%*s", width, text ? text : "-");
}

static int list(const struct cli_args *args, struct error *err) {
    (void)args;
    struct span data;
    auto_link struct link *l = ask_begin("list", NULL, err);
    if (!l)
        return -1;
    emit_str(&l->out.data, "userId", user);
    int asked = ask(l, &data, err);
    if (asked)
        return asked < 0 ? -1 : 0;
    auto_buf struct buf out = { 0 };
    for (struct raw_walk w = raw_walk(raw_get(data, "terminals")); raw_next(&w);) {
        int status = (int)raw_int(raw_get(w.value, "exitCode"), -1);
        buf_printf(&out, "%.8s  ", raw_inside(raw_get(w.value, "id")).ptr);
        add_column(&out, raw_get(w.value, "name"), 10);
        buf_printf(&out, status < 0 ? "active      " : "exited %-3d  ", status);
        add_column(&out, raw_get(w.value, "userId"), 10);
        add_column(&out, raw_get(w.value, "cwd"), 20);
        add_column(&out, raw_get(w.value, "lastCommand"), 0);
        buf_putc(&out, '\n');
    }
    return print_text(span_trim(buf_span(&out)), err);
}

static int stats(const struct cli_args *args, struct error *err) {
    struct span data;
    auto_link struct link *l = ask_begin("stats", args->words[0], err);
    int asked = l ? ask(l, &data, err) : -1;
    if (asked)
        return asked < 0 ? -1 : 0;
    auto_buf struct buf out = { 0 };
    for (struct raw_walk w = raw_walk(data); raw_next(&w);)
        buf_printf(&out, "%-16.*s %.*s\n", SPAN_ARG(raw_inside(w.key)),
                   SPAN_ARG(raw_kind(w.value) == RAW_STRING ? raw_inside(w.value) : w.value));
    return print_text(span_trim(buf_span(&out)), err);
}

const struct cli_command command_list = {
    .name = "list",
    .help = "list the terminals, those of sessions included",
    .run = list,
    .options = list_options,
};

const struct cli_command command_stats = {
    .name = "stats",
    .usage = "TERMINAL",
    .help = "count a terminal's lines, bytes and tokens",
    .run = stats,
    .options = list_options + 1,
    .min_words = 1,
    .max_words = 1,
    .complete = complete_terminals,
};
