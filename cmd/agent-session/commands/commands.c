#include "commands/commands.h"

#include <stdio.h>
#include <time.h>

#include "export/export.h"
#include "import/import.h"
#include "store/catalog.h"

const char *const output_forms[] = { "text", "ndjson", NULL };

int subcommand_start(struct subcommand *sub, struct error *err) {
    sub->out.fd = STDOUT_FILENO;
    sub->sessions.workspace = sessions_workspace(NULL, err);
    return sub->sessions.workspace ? 0 : -1;
}

void subcommand_tell(struct subcommand *sub) {
    for (struct span rest = buf_span(&sub->sessions.notices), line;
         span_split(&rest, '\n', &line);) {
        auto_mem char *message = raw_dup(raw_get(line, "message"));
        cli_say("%s", message);
    }
    buf_free(&sub->sessions.notices);
}

void subcommand_free(struct subcommand *sub) {
    subcommand_tell(sub);
    sessions_free(&sub->sessions);
    sink_free(&sub->out);
}

static void offer(void *words, const struct catalog_file *file) {
    buf_printf(words, "%s\n", file->id.text);
}

void complete_session_id(struct buf *words) {
    auto_mem char *workspace = sessions_workspace(NULL, &(struct error){ 0 });
    catalog_each(workspace, offer, words);
}

static bool all;
static const char *output = "text";

static void add_line(struct buf *out, const struct listed *s, int id_width) {
    char when[32] = "";
    struct tm parts;
    if (localtime_r(&(time_t){ s->updated_ns / 1000000000 }, &parts))
        strftime(when, sizeof when, "%Y-%m-%d %H:%M", &parts);
    buf_printf(out, "%-*s  %s  ", id_width, s->head.id.text, when);
    if (all && s->head.cwd) {
        listing_excerpt(out, span_of(s->head.cwd), SIZE_MAX);
        buf_puts(out, "  ");
    }
    if (s->head.name && s->head.name[0]) {
        buf_putc(out, '[');
        listing_excerpt(out, span_of(s->head.name), 60);
        buf_puts(out, "] ");
    }
    buf_puts(out, s->title[0] ? s->title : "(no messages)");
    buf_putc(out, '\n');
}

static int run_list(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_subcommand struct subcommand sub = { 0 };
    if (subcommand_start(&sub, err) < 0)
        return -1;
    auto_listing struct listing l = { 0 };
    listing_read(&l, all ? NULL : sub.sessions.workspace);
    if (l.count == 0 && isatty(STDOUT_FILENO))
        cli_say(all ? "there are no sessions yet" : "this folder has no sessions; try --all");
    size_t id_width = 0;
    for (size_t i = 0; i < l.count; i++)
        if (strlen(l.sessions[i].head.id.text) > id_width)
            id_width = strlen(l.sessions[i].head.id.text);
    for (size_t i = 0; i < l.count; i++) {
        if (strcmp(output, "text") == 0) {
            add_line(&sub.out.data, &l.sessions[i], (int)id_width);
        } else {
            emit_record(&sub.out.data, "session");
            listed_emit(&sub.out.data, &l.sessions[i]);
            emit_end(&sub.out.data);
        }
        if (sink_spill(&sub.out, err) < 0)
            return -1;
    }
    return sink_flush(&sub.out, err);
}

static const struct cli_option list_options[] = {
    { "all", "those of every folder", 'a', .on = &all },
    { "output", "lines to read, or records", .arg = "FORM", .text = &output,
      .choices = output_forms },
    { 0 },
};

const struct cli_command command_list = {
    "list", "", "list this folder's sessions, the newest first", run_list, list_options,
};

/* The subcommands that read one session. They take no lock, so they work while it is in use. */

static const char *format = "html";

static char *find(struct subcommand *sub, const struct cli_args *args, struct error *err) {
    return subcommand_start(sub, err) < 0
               ? NULL
               : catalog_find(sub->sessions.workspace, args->words[0], err);
}

static int run_path(const struct cli_args *args, struct error *err) {
    auto_subcommand struct subcommand sub = { 0 };
    auto_mem char *path = find(&sub, args, err);
    if (!path)
        return -1;
    buf_printf(&sub.out.data, "%s\n", path);
    return sink_flush(&sub.out, err);
}

static int run_context(const struct cli_args *args, struct error *err) {
    auto_subcommand struct subcommand sub = { 0 };
    auto_mem char *path = find(&sub, args, err);
    auto_mapping struct mapping m = { 0 };
    if (!path || mapping_open(&m, path, err) < 0)
        return -1;
    auto_selection struct selection c = { 0 };
    selection_read(&c, m.text, &m.damage);
    if (selection_write(&c, &sub.out, &m.damage, err) < 0)
        return -1;
    mapping_report(&m, &sub.sessions.notices);
    return sink_flush(&sub.out, err);
}

static int print(const char *id, const char *as, struct error *err) {
    auto_subcommand struct subcommand sub = { 0 };
    auto_mapping struct mapping m = { 0 };
    auto_history struct history h = { 0 };
    if (subcommand_start(&sub, err) < 0 || sessions_read(&sub.sessions, id, &m, &h, err) < 0 ||
        export_write(&sub.out, as, &m.head, &h, err) < 0)
        return -1;
    return sink_flush(&sub.out, err);
}

static int print_stdin(struct error *err) {
    auto_subcommand struct subcommand sub = { 0 };
    auto_buf struct buf text = { 0 };
    auto_history struct history h = { 0 };
    __attribute__((cleanup(head_free))) struct head head = { 0 };
    if (subcommand_start(&sub, err) < 0 ||
        import_read("/dev/stdin", &text, &h, &sub.sessions.notices, err) < 0)
        return -1;
    struct span rest = buf_span(&text), first = { 0 };
    if (head_read(&head, rest, err) > 0 && span_split(&rest, '\n', &first))
        snprintf(head.id.text, sizeof head.id.text, "%.*s",
                 SPAN_ARG(raw_inside(raw_get(first, "id"))));
    return export_write(&sub.out, format, &head, &h, err) < 0 ? -1 : sink_flush(&sub.out, err);
}

static int run_show(const struct cli_args *args, struct error *err) {
    return print(args->words[0], "jsonl", err);
}

static int run_export(const struct cli_args *args, struct error *err) {
    if (span_is(span_of(args->words[0]), "-"))
        return print_stdin(err);
    return print(args->words[0], format, err);
}

static const struct cli_option export_options[] = {
    { "format", "html by default", .arg = "FORMAT", .text = &format, .choices = export_formats },
    { 0 },
};

const struct cli_command command_path = {
    "path",   "[ID]",         "print the name of a session's file",
    run_path, .max_words = 1, .complete = complete_session_id,
};

const struct cli_command command_context = {
    "context",   "[ID]",         "print the records that a model would be sent",
    run_context, .max_words = 1, .complete = complete_session_id,
};

const struct cli_command command_show = {
    "show",   "[ID]",         "print the whole conversation as records",
    run_show, .max_words = 1, .complete = complete_session_id,
};

const struct cli_command command_export = {
    "export",
    "[ID]",
    "print a session as a web page, Markdown or JSONL",
    run_export,
    export_options,
    .max_words = 1,
    .complete = complete_session_id,
};
