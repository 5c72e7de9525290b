#include "base/mem.h"
#include "commands/commands.h"
#include "store/catalog.h"

const char *const job_outputs[] = { "text", "ndjson", NULL };

int job_start(struct job *j, struct error *err) {
    j->out.fd = STDOUT_FILENO;
    j->desk.workspace = desk_workspace(NULL, err);
    return j->desk.workspace ? 0 : -1;
}

void job_tell(struct job *j) {
    for (struct span rest = buf_span(&j->desk.notices), line; span_split(&rest, '\n', &line);) {
        auto_mem char *message = raw_dup(raw_get(line, "message"));
        cli_say("%s", message);
    }
    buf_free(&j->desk.notices);
}

void job_free(struct job *j) {
    job_tell(j);
    desk_free(&j->desk);
    sink_free(&j->out);
}

static void offer(void *words, const struct catalog_file *file) {
    buf_printf(words, "%s\n", file->id.text);
}

void job_complete_id(struct buf *words) {
    auto_mem char *workspace = desk_workspace(NULL, &(struct error){ 0 });
    catalog_each(workspace, offer, words);
}
