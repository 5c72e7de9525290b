#include "cli/flags.h"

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
