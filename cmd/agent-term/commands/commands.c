#include "commands/commands.h"

#include "base/mem.h"
#include "io/fd.h"
#include "io/paths.h"
#include "term/shell.h"
#include "text/text.h"

bool wants_json;

struct link *ask_begin(const char *type, const char *terminal, struct error *err) {
    struct link *l = term_connect(!terminal, NULL, err);
    if (l) {
        emit_record(&l->out.data, type);
        emit_str(&l->out.data, "terminalId", terminal);
    }
    return l;
}

int ask(struct link *l, struct span *data, struct error *err) {
    emit_end(&l->out.data);
    if (term_await(l, -1, data, err) < 0)
        return -1;
    if (!wants_json)
        return 0;
    auto_mem char *line = mem_format("%.*s\n", SPAN_ARG(*data));
    return fd_write(STDOUT_FILENO, span_of(line), err) < 0 ? -1 : 1;
}

int emit_surroundings(struct buf *out, jv flags, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_jv jv anchored = jv_copy(flags), given = json_get(flags, "allow_write");
    auto_jv jv folders = jv_invalid(), environment = shell_environment();
    auto_mem char *here = getcwd(NULL, 0);
    /* A terminal's workspace need not be the folder in which the flag was typed. */
    for (size_t i = 0; json_str_at(given, i); i++) {
        auto_mem char *folder = paths_resolve(here, json_str_at(given, i));
        json_push(&folders, jv_string(folder));
    }
    json_set(&anchored, "allow_write", take_jv(&folders));
    if (setup_alone(&setup, anchored, err) < 0)
        return -1;
    emit_jv(out, "settings", setup.settings);
    emit_jv(out, "flags", anchored);
    emit_jv(out, "env", environment);
    return 0;
}

int print_text(struct span text, struct error *err) {
    auto_buf struct buf out = { 0 };
    plain_add(&out, text);
    if (out.len)
        buf_putc(&out, '\n');
    return fd_flush(STDOUT_FILENO, &out, err);
}

void complete_terminals(struct buf *words) {
    struct error err = { 0 };
    struct span data;
    auto_link struct link *l = term_connect(false, NULL, &err);
    if (l)
        record_bare(&l->out.data, "list");
    if (!l || term_await(l, -1, &data, &err) < 0)
        return;
    for (struct raw_walk w = raw_walk(raw_get(data, "terminals")); raw_next(&w);) {
        struct span name = raw_get(w.value, "name");
        buf_printf(words, "%.*s\n", SPAN_ARG(raw_inside(name.ptr ? name : raw_get(w.value, "id"))));
    }
}
