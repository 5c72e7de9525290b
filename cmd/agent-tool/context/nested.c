#include "context/nested.h"

#include "base/mem.h"
#include "context/instructions.h"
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

void nested_instructions(struct context *c, struct span input, jv *told, struct buf *out) {
    if (!settings_true(c->setup->settings, "context_files"))
        return;
    if (!json_is(*told, JV_KIND_OBJECT))
        *told = jv_object();
    auto_buf struct buf files = { 0 }, parts = { 0 };
    add_for_path(c, input, told, &files);
    call_parts(&parts, "edit", input);
    for (struct span rest = buf_span(&parts), part; span_split(&rest, '\n', &part);)
        add_for_path(c, raw_get(part, "input"), told, &files);
    auto_mem char *command = raw_dup(raw_get(input, "command"));
    char *rest, *word;
    for (int i = 0; command && i < MOST_WORDS &&
                    (word = strtok_r(i ? NULL : command, " \t\n'\";&|<>()", &rest));
         i++)
        add_down_to(c, word, told, &files);
    if (files.len)
        buf_printf(out, "[Follow these instructions for files in their folder:]\n%s", files.data);
}
