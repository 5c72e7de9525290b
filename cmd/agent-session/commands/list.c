#include <time.h>

#include "commands/commands.h"
#include "store/listing.h"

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

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_job struct job j = { 0 };
    if (job_start(&j, err) < 0)
        return -1;
    auto_listing struct listing l = { 0 };
    listing_read(&l, all ? NULL : j.desk.workspace);
    if (l.count == 0 && isatty(STDOUT_FILENO))
        cli_say(all ? "there are no sessions yet" : "this folder has no sessions; try --all");
    size_t id_width = 0;
    for (size_t i = 0; i < l.count; i++)
        if (strlen(l.sessions[i].head.id.text) > id_width)
            id_width = strlen(l.sessions[i].head.id.text);
    for (size_t i = 0; i < l.count; i++) {
        if (strcmp(output, "text") == 0) {
            add_line(&j.out.data, &l.sessions[i], (int)id_width);
        } else {
            emit_record(&j.out.data, "session");
            listed_emit(&j.out.data, &l.sessions[i]);
            emit_end(&j.out.data);
        }
        if (sink_spill(&j.out, err) < 0)
            return -1;
    }
    return sink_flush(&j.out, err);
}

static const struct cli_option options[] = {
    { "all", "those of every folder", 'a', .on = &all },
    { "output", "lines to read, or records", .arg = "FORM", .text = &output,
      .choices = job_outputs },
    { 0 },
};

const struct cli_command command_list = {
    "list", "", "list this folder's sessions, the newest first", run, options,
};
