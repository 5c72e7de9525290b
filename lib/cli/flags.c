#include "cli/flags.h"

#include <assert.h>

static void add(struct scope *s, struct flag flag) {
    assert(s->count < CLI_MAX_FLAGS);
    if (!scope_find(s, span_of(flag.option.name), 0))
        s->flags[s->count++] = flag;
}

static void add_setting(struct scope *s, const struct key *k) {
    if (k->flag)
        add(s, (struct flag){ { k->flag, k->help, k->letter, k->arg, .choices = k->choices }, k });
    if (k->opposite)
        add(s, (struct flag){ { k->opposite, "the opposite" }, k });
}

void scope_enter(struct scope *s, const struct cli_command *command) {
    assert(s->depth < CLI_MAX_DEPTH);
    s->path[s->depth++] = command;
    s->count = 0;
    for (size_t level = s->depth; level-- > 0;) {
        for (const struct cli_option *o = s->path[level]->options; o && o->name; o++)
            add(s, (struct flag){ .option = *o });
        for (const struct key *const *table = s->path[level]->settings; table && *table; table++)
            for (const struct key *k = *table; k->name; k++)
                add_setting(s, k);
        if (s->path[level]->stands_alone)
            break;
    }
    add(s, (struct flag){ .option = { "help", "print this help", .letter = 'h' } });
    add(s, (struct flag){ .option = { "version", "print the version", .letter = 'V' } });
}

bool scope_enter_named(struct scope *s, const char *name) {
    for (const struct cli_command *const *c = scope_command(s)->commands; c && *c; c++) {
        if (strcmp((*c)->name, name) == 0) {
            scope_enter(s, *c);
            return true;
        }
    }
    return false;
}

const struct flag *scope_find(const struct scope *s, struct span name, char letter) {
    for (size_t i = 0; i < s->count; i++)
        if (name.ptr ? span_is(name, s->flags[i].option.name)
                     : letter && s->flags[i].option.letter == letter)
            return &s->flags[i];
    return NULL;
}

void scope_name(const struct scope *s, struct buf *out) {
    for (size_t i = 0; i < s->depth; i++)
        buf_printf(out, "%s%s", i ? " " : "", s->path[i]->name);
}
