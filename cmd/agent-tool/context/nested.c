#include "context/nested.h"

#include "base/mem.h"
#include "context/instructions.h"
#include "files/seen.h"
#include "io/file.h"
#include "io/paths.h"
#include "record/call.h"

enum { MOST_WORDS = 32 }; /* of a command, that are tried as paths */

static void add_down_to(struct context *c, const char *typed, jv *told, struct buf *out) {
    const char *cwd = c->setup->cwd;
    auto_mem char *joined = paths_resolve(cwd, typed);
    if (access(joined, F_OK) < 0)
        return;
    auto_mem char *path = file_canonical(joined);
    /* A dependency's instructions are for those who work on it. */
    if (!paths_within(path, c->setup->workspace) || strstr(path, "/node_modules/"))
        return;
    instructions_near(c, path, told, out);
}

static void add_for_path(struct context *c, struct span input, jv *told, struct buf *out) {
    auto_mem char *path = raw_dup(raw_get(input, "path"));
    if (path)
        add_down_to(c, path, told, out);
}

static void gather(struct context *c, struct span input, jv *told, struct buf *files) {
    auto_buf struct buf parts = { 0 };
    add_for_path(c, input, told, files);
    call_parts(&parts, "edit", input);
    for (struct span rest = buf_span(&parts), part; span_split(&rest, '\n', &part);)
        add_for_path(c, raw_get(part, "input"), told, files);
    auto_mem char *command = raw_dup(raw_get(input, "command"));
    char *rest, *word;
    for (int i = 0; command && i < MOST_WORDS &&
                    (word = strtok_r(i ? NULL : command, " \t\n'\";&|<>()", &rest));
         i++)
        add_down_to(c, word, told, files);
}

/* Instructions are shown without their comments, which is not enough to overwrite the file by. So
 * they are noted under a name of their own. */
static bool is_news(struct context *c, const struct seen *seen, const char *path,
                    struct buf *notes) {
    const char *workspace = c->setup->workspace;
    auto_mem char *as_instructions = mem_format("%s#instructions", path);
    auto_buf struct buf bytes = { 0 };
    if (file_read(path, SEEN_LARGEST, &bytes, &(struct error){ 0 }) < 0)
        return true;
    if (seen_state(seen, workspace, path, buf_span(&bytes)) == SEEN_WHOLE ||
        seen_state(seen, workspace, as_instructions, buf_span(&bytes)) == SEEN_WHOLE)
        return false;
    seen_note(notes, workspace, as_instructions, buf_span(&bytes), 1, SEEN_TO_END);
    return true;
}

void nested_instructions(struct context *c, struct span input, jv *told, struct buf *notes,
                         struct buf *out) {
    if (!settings_true(c->setup->settings, "context_files"))
        return;
    if (!json_is(*told, JV_KIND_OBJECT))
        *told = jv_object();
    auto_buf struct buf files = { 0 };
    auto_jv jv due = jv_copy(*told);
    gather(c, input, &due, &files);
    if (json_length(due) == json_length(*told))
        return;
    struct seen seen = { 0 };
    for (struct span rest = buf_span(c->seen), line; span_split(&rest, '\n', &line);)
        seen_take(&seen, record_trust(line));
    for (struct json_walk w = json_walk(due); json_next(&w);)
        if (!json_true(*told, w.key) && !is_news(c, &seen, w.key, notes))
            json_set(told, w.key, jv_true());
    jv_free(seen.files);
    buf_resize(&files, 0);
    gather(c, input, told, &files);
    if (files.len)
        buf_printf(out, CALL_INSTRUCTIONS "\n%s", files.data);
}
