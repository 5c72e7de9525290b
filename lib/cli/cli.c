#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/mem.h"
#include "base/version.h"
#include "cli/flags.h"
#include "config/credentials.h"
#include "io/fd.h"
#include "os/process.h"
#include "text/nearest.h"
#include "text/text.h"

struct flag_parser {
    struct scope scope;
    char **rest; /* of argv */
    struct cli_args args;
    const char *asked; /* "help" or "version" */
    bool only_words;   /* no subcommand can follow */
};

static int set_setting(struct flag_parser *p, const struct flag *flag, const char *text,
                       struct error *err) {
    const struct key *key = flag->key;
    bool negates = flag->option.name == key->opposite || span_starts(span_of(key->flag), "no-");
    auto_jv jv value = jv_invalid();
    if (!text)
        text = negates ? "false" : "true";
    if (key_parse(key, text, &value, err) < 0)
        return -1;
    auto_jv jv before = json_get(p->args.flags, key->name);
    bool repeats = key->type == KEY_LIST && jv_is_valid(before);
    json_set(&p->args.flags, key->name,
             repeats ? jv_array_concat(take_jv(&before), take_jv(&value)) : take_jv(&value));
    return 0;
}

static int set_option(const struct cli_option *o, const char *text, struct error *err) {
    if (o->on) {
        *o->on = true;
        return 0;
    }
    struct key as_key = { .type = o->count     ? KEY_COUNT
                                  : o->choices ? KEY_CHOICE
                                               : KEY_STRING,
                          .choices = o->choices };
    auto_jv jv value = jv_invalid();
    if (key_parse(&as_key, text, &value, err) < 0)
        return -1;
    for (const char *const *choice = o->choices; choice && *choice; choice++)
        text = span_is(json_span(value), *choice) ? *choice : text;
    if (o->count)
        *o->count = (int64_t)jv_number_value(value);
    else if (o->list)
        json_push(o->list, take_jv(&value));
    else
        *o->text = text;
    return 0;
}

/* attached is the value that came in the same word, or NULL. */
static int take_flag(struct flag_parser *p, const struct flag *flag, const char *attached,
                     struct error *err) {
    const struct cli_option *o = &flag->option;
    if (!o->arg && attached)
        return fail(err, ERR_USAGE, "--%s takes no value", o->name);
    if (o->may_be_bare && !attached && (!*p->rest || **p->rest == '-')) {
        *o->text = "";
        return 0;
    }
    if (o->arg && !attached && !*p->rest)
        return fail(err, ERR_USAGE, "--%s needs a value, as in '--%s %s'", o->name, o->name,
                    o->arg);
    const char *text = o->arg && !attached ? *p->rest++ : attached;
    p->only_words |= o->ends_commands;
    if (!flag->key && !o->on && !o->arg)
        p->asked = o->name;
    else if ((flag->key ? set_setting(p, flag, text, err) : set_option(o, text, err)) < 0)
        return fail(err, ERR_USAGE, "--%s: %s", o->name, err->message);
    return 0;
}

/* Flags of Claude Code and Codex, and the one of ours that does their work. */
static const struct {
    const char *theirs, *ours;
} others[] = {
    { "dangerously-skip-permissions full-auto ask-for-approval yolo", "permission-mode" },
    { "allowedTools allowed-tools", "allow-tool" },
    { "disallowedTools disallowed-tools", "tools" },
    { "add-dir", "allow-write" },
    { "max-budget-usd", "max-cost" },
    { "json-schema output-schema", "schema" },
    { "effort", "thinking" },
};

static int take_long(struct flag_parser *p, const char *word, struct error *err) {
    const char *equals = strchr(word, '=');
    auto_mem char *name = span_dup(equals ? span_between(word, equals) : span_of(word));
    const struct flag *flag = scope_find(&p->scope, span_of(name), 0);
    if (flag)
        return take_flag(p, flag, equals ? equals + 1 : NULL, err);
    if (strcmp(name, "api-key") == 0)
        return fail(err, ERR_USAGE, "there is no --api-key, as others could read it; %s",
                    key_find("api_key")->retired);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (word_among(name, others[i].theirs) && scope_find(&p->scope, span_of(others[i].ours), 0))
            return fail(err, ERR_USAGE, "unknown flag --%s; see --%s", name, others[i].ours);
    struct nearest nearest = { .typed = name };
    for (size_t i = 0; i < p->scope.count; i++)
        nearest_offer(&nearest, p->scope.flags[i].option.name);
    if (nearest.distance <= 2)
        return fail(err, ERR_USAGE, "unknown flag --%s; did you mean --%s?", name, nearest.best);
    return fail(err, ERR_USAGE,
                "unknown flag --%s; see --help, or put -- before text that starts with a dash",
                name);
}

static int take_letters(struct flag_parser *p, const char *letters, struct error *err) {
    for (; *letters; letters++) {
        const struct flag *flag = scope_find(&p->scope, (struct span){ 0 }, *letters);
        if (!flag)
            return fail(
                err, ERR_USAGE,
                "unknown flag -%c; see --help, or put -- before text that starts with a dash",
                *letters);
        if (flag->option.arg)
            return take_flag(p, flag, letters[1] ? letters + 1 : NULL, err);
        if (take_flag(p, flag, NULL, err) < 0)
            return -1;
    }
    return 0;
}

static int parse(struct flag_parser *p, struct error *err) {
    struct cli_args *args = &p->args;
    while (*p->rest) {
        char *word = *p->rest++;
        if (strcmp(word, "--") == 0)
            break;
        if (word[0] == '-' && word[1]) {
            if ((word[1] == '-' ? take_long(p, word + 2, err) : take_letters(p, word + 1, err)) < 0)
                return -1;
        } else if (args->count > 0 || p->only_words || !scope_enter_named(&p->scope, word)) {
            args->words[args->count++] = word;
            if (scope_command(&p->scope)->wraps)
                break;
        }
    }
    args->before_dashes = args->count;
    while (*p->rest)
        args->words[args->count++] = *p->rest++;
    return 0;
}

static int check_words(const struct flag_parser *p, struct error *err) {
    const struct cli_command *command = scope_command(&p->scope);
    const struct cli_args *args = &p->args;
    auto_buf struct buf name = { 0 };
    scope_name(&p->scope, &name);
    if (command->commands && args->count > command->max_words && command->max_words == 0) {
        struct nearest nearest = { .typed = args->words[0] };
        for (const struct cli_command *const *c = command->commands; *c; c++)
            nearest_offer(&nearest, (*c)->name);
        return fail(err, ERR_USAGE,
                    "unknown command '%s'; the nearest is '%s', and '%s --help' lists all",
                    nearest.typed, nearest.best, buf_str(&name));
    }
    if (!command->run)
        return fail(err, ERR_USAGE, "name a command; '%s --help' lists them", buf_str(&name));
    if (args->count < command->min_words || args->count > command->max_words)
        return fail(err, ERR_USAGE, "too %s arguments; use '%s%s%s'",
                    args->count < command->min_words ? "few" : "many", buf_str(&name),
                    command->usage ? " " : "", command->usage ? command->usage : "");
    return 0;
}

static int run_command(struct flag_parser *p, struct error *err) {
    const struct cli_command *program = p->scope.path[0];
    if (check_words(p, err) < 0 || (program->prepare && program->prepare(err) < 0))
        return -1;
    return scope_command(&p->scope)->run(&p->args, err);
}

static int run(struct flag_parser *p, struct error *err) {
    auto_buf struct buf out = { 0 };
    if (*p->rest && strcmp(*p->rest, "--complete") == 0)
        describe_completions(&p->scope, p->rest + 1, &out);
    else if (parse(p, err) < 0)
        return -1;
    else if (!p->asked)
        return run_command(p, err);
    else if (strcmp(p->asked, "help") == 0)
        describe_help(&p->scope, &out);
    else
        buf_printf(&out, "%s %s\n", p->scope.path[0]->name, AGENT_VERSION);
    return fd_flush(STDOUT_FILENO, &out, err);
}

/* Otherwise the first file that we open would take the place of a stream that our caller closed. */
static void fill_standard_streams(void) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) /* NOLINT(*-cloexec-open) */
            _exit(1);
}

int cli_main(const struct cli_command *program, int argc, char **argv) {
    os_tune_memory();
    fill_standard_streams();
    credentials_conceal();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if our caller ignored it, no child could be waited for */

    auto_mem char **words = mem_new(((size_t)argc + 1) * sizeof *words);
    struct flag_parser p = { .rest = argv + (argc > 0),
                             .args = { .words = words, .flags = jv_object() } };
    struct error err = { 0 };
    scope_enter(&p.scope, program);
    int status = run(&p, &err);
    jv_free(p.args.flags);
    if (status >= 0)
        return status;
    if (err.kind != ERR_CLOSED)
        cli_say("%s", err.message);
    return err.kind == ERR_NONE ? 1 : error_status(err.kind);
}

__attribute__((format(printf, 2, 0))) static void tell(bool as_line, const char *format,
                                                       va_list args) {
    auto_buf struct buf message = { 0 }, safe = { 0 };
    buf_vprintf(&message, format, args);
    if (as_line)
        buf_printf(&safe, "%s: ", program_invocation_short_name);
    plain_add(&safe, buf_span(&message));
    buf_puts(&safe, as_line ? "\n" : "");
    fd_flush(STDERR_FILENO, &safe, &(struct error){ 0 });
}

void cli_tell(const char *format, ...) {
    va_list args;
    va_start(args, format);
    tell(false, format, args);
    va_end(args);
}

void cli_say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    tell(true, format, args);
    va_end(args);
}

static void add_row(struct buf *out, struct buf *term, const char *help) {
    enum { WIDTH = 28 };
    if (term->len > WIDTH)
        buf_printf(out, "  %s\n  %*s  %s", buf_str(term), WIDTH, "", help);
    else
        buf_printf(out, "  %-*s  %s", WIDTH, buf_str(term), help);
    buf_resize(term, 0);
}

void describe_help(const struct scope *s, struct buf *out) {
    const struct cli_command *command = scope_command(s);
    auto_buf struct buf term = { 0 };
    buf_puts(out, "usage: ");
    scope_name(s, out);
    buf_printf(out, " [OPTION...]%s%s\n%s\n", command->usage ? " " : "",
               command->usage ? command->usage : "", command->help);

    buf_puts(out, command->commands ? "\ncommands:\n" : "");
    for (const struct cli_command *const *c = command->commands; c && *c; c++) {
        buf_printf(&term, "%s %s", (*c)->name, (*c)->usage ? (*c)->usage : "");
        add_row(out, &term, (*c)->help);
        buf_putc(out, '\n');
    }
    buf_puts(out, "\noptions:\n");
    for (size_t i = 0; i < s->count; i++) {
        const struct cli_option *o = &s->flags[i].option;
        if (o->letter)
            buf_printf(&term, "-%c, ", o->letter);
        buf_printf(&term, "%s--%s %s", o->letter ? "" : "    ", o->name, o->arg ? o->arg : "");
        add_row(out, &term, o->help);
        for (size_t n = 0; o->choices && o->choices[n]; n++)
            buf_printf(out, "%s%s", n ? "|" : ": ", o->choices[n]);
        buf_putc(out, '\n');
    }
    buf_printf(out, "\nThe manual is 'man %s'.\n", s->path[0]->name);
}

/* The flag that word names, if the word after it is that flag's value. */
static const struct flag *awaiting_value(const struct scope *s, const char *word) {
    const struct flag *flag = NULL;
    if (span_starts(span_of(word), "--"))
        flag = scope_find(s, span_of(word + 2), 0);
    else if (word[0] == '-' && word[1])
        flag = scope_find(s, (struct span){ 0 }, word[strlen(word) - 1]);
    return flag && flag->option.arg ? flag : NULL;
}

static void offer_words(const struct scope *s, bool first, struct buf *all) {
    const struct cli_command *command = scope_command(s);
    for (const struct cli_command *const *c = command->commands; first && c && *c; c++)
        buf_printf(all, "%s\n", (*c)->name);
    if (command->complete)
        command->complete(all);
}

void describe_completions(struct scope *s, char **words, struct buf *out) {
    const struct flag *awaiting = NULL;
    bool first = true;
    for (; words[0] && words[1]; words++) {
        if (!awaiting && words[0][0] != '-')
            first = first && scope_enter_named(s, words[0]);
        awaiting = awaiting ? NULL : awaiting_value(s, words[0]);
    }
    const char *typed = words[0] ? words[0] : "";
    auto_buf struct buf all = { 0 };
    if (awaiting) {
        for (const char *const *choice = awaiting->option.choices; choice && *choice; choice++)
            buf_printf(&all, "%s\n", *choice);
        if (awaiting->option.complete)
            awaiting->option.complete(&all);
    } else if (typed[0] == '-') {
        for (size_t i = 0; i < s->count; i++)
            buf_printf(&all, "--%s\n", s->flags[i].option.name);
    } else {
        offer_words(s, first, &all);
    }
    for (struct span rest = buf_span(&all), word; span_split(&rest, '\n', &word);)
        if (span_starts(word, typed))
            buf_printf(out, "%.*s\n", SPAN_ARG(word));
}
