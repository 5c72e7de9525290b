/* The subcommands that read one session. They take no lock, so they work while it is in use. */
#include <stdio.h>

#include "base/mem.h"
#include "commands/commands.h"
#include "export/export.h"
#include "import/import.h"
#include "store/catalog.h"

static const char *format = "html";

static char *find(struct job *j, const struct cli_args *args, struct error *err) {
    return job_start(j, err) < 0 ? NULL : catalog_find(j->desk.workspace, args->words[0], err);
}

static int run_path(const struct cli_args *args, struct error *err) {
    auto_job struct job j = { 0 };
    auto_mem char *path = find(&j, args, err);
    if (!path)
        return -1;
    buf_printf(&j.out.data, "%s\n", path);
    return sink_flush(&j.out, err);
}

static int run_context(const struct cli_args *args, struct error *err) {
    auto_job struct job j = { 0 };
    auto_mem char *path = find(&j, args, err);
    auto_view struct view v = { 0 };
    if (!path || view_open(&v, path, err) < 0)
        return -1;
    auto_selection struct selection c = { 0 };
    selection_read(&c, v.text, &v.damage);
    if (selection_write(&c, &j.out, &v.damage, err) < 0)
        return -1;
    view_report(&v, &j.desk.notices);
    return sink_flush(&j.out, err);
}

static int print(const char *id, const char *as, struct error *err) {
    auto_job struct job j = { 0 };
    auto_view struct view v = { 0 };
    auto_history struct history h = { 0 };
    if (job_start(&j, err) < 0 || desk_read(&j.desk, id, &v, &h, err) < 0 ||
        export_write(&j.out, as, &v.head, &h, err) < 0)
        return -1;
    return sink_flush(&j.out, err);
}

static int print_stdin(struct error *err) {
    auto_job struct job j = { 0 };
    auto_buf struct buf text = { 0 };
    auto_history struct history h = { 0 };
    __attribute__((cleanup(head_free))) struct head head = { 0 };
    if (job_start(&j, err) < 0 || import_read("/dev/stdin", &text, &h, &j.desk.notices, err) < 0)
        return -1;
    struct span rest = buf_span(&text), first = { 0 };
    if (head_read(&head, rest, err) > 0 && span_split(&rest, '\n', &first))
        snprintf(head.id.text, sizeof head.id.text, "%.*s",
                 SPAN_ARG(raw_inside(raw_get(first, "id"))));
    return export_write(&j.out, format, &head, &h, err) < 0 ? -1 : sink_flush(&j.out, err);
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
    run_path, .max_words = 1, .complete = job_complete_id,
};

const struct cli_command command_context = {
    "context",   "[ID]",         "print the records that a model would be sent",
    run_context, .max_words = 1, .complete = job_complete_id,
};

const struct cli_command command_show = {
    "show",   "[ID]",         "print the whole conversation as records",
    run_show, .max_words = 1, .complete = job_complete_id,
};

const struct cli_command command_export = {
    "export",
    "[ID]",
    "print a session as a web page, Markdown or JSONL",
    run_export,
    export_options,
    .max_words = 1,
    .complete = job_complete_id,
};
