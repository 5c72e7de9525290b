#include "base/limits.h"
#include "base/mem.h"
#include "files/match.h"
#include "files/place.h"
#include "files/save.h"
#include "text/text.h"

enum { DISTINCTIVE = 16 }; /* bytes that a file is unlikely to hold by chance */

struct edit_args {
    const char *path;
    struct match_edit edit;
};

static const struct field fields[] = {
    { "path", FIELD_STRING, offsetof(struct edit_args, path), REQUIRED },
    { "old_text", FIELD_TEXT, offsetof(struct edit_args, edit.old_text), REQUIRED },
    { "new_text", FIELD_TEXT, offsetof(struct edit_args, edit.new_text), REQUIRED },
    { "all", FIELD_BOOL, offsetof(struct edit_args, edit.all), OPTIONAL },
    { 0 },
};

static int not_found(const char *name, struct span text, struct match_edit edit,
                     struct error *err) {
    auto_buf struct buf hint = { 0 };
    if (edit.new_text.len >= DISTINCTIVE &&
        memmem(text.ptr, text.len, edit.new_text.ptr, edit.new_text.len))
        buf_puts(&hint, "new_text is there already, so the edit may have been made; ");
    if (utf8_valid_length(text) < text.len &&
        memmem(edit.old_text.ptr, edit.old_text.len, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT)))
        buf_puts(&hint, "each " UTF8_REPLACEMENT " stands for a byte that is not UTF-8, so quote "
                        "only the text between them; ");
    match_nearest(text, edit.old_text, &hint);
    return fail(err, ERR_INPUT, "old_text was not found in %s; %s", name, buf_str(&hint));
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct edit_args *args = input;
    auto_mem char *path = place_find(call, args->path);
    const char *name = place_shown(call->setup->cwd, path);
    auto_buf struct buf bytes = { 0 }, decoded = { 0 }, after = { 0 }, encoded = { 0 };
    if (place_read(path, LIMIT_EDITED_FILE, &bytes, err) < 0)
        return -1;
    bool wide = saved_is_utf16(buf_span(&bytes));
    if (wide && saved_to_utf8(buf_span(&bytes), &decoded, err) < 0)
        return fail_context(err, "%s", name);
    struct span before = buf_span(wide ? &decoded : &bytes);

    struct match_report report;
    if (match_apply(before, args->edit, &after, &report, err) < 0)
        return err->kind == ERR_NOT_FOUND ? not_found(name, before, args->edit, err) : -1;
    if (wide && saved_encode_like(buf_span(&bytes), buf_span(&after), &encoded, err) < 0)
        return -1;
    if (save_file(path, buf_span(wide ? &encoded : &after), err) < 0)
        return -1;

    struct diff_count lines = save_diff(call, path, before, buf_span(&after));
    auto_buf struct buf said = { 0 };
    buf_printf(&said, "Edited %s ", name);
    if (report.count > 1)
        buf_printf(&said, "in %zu places, first ", report.count);
    buf_printf(&said, "at line %zu (-%zu +%zu lines)%s\n", report.line, lines.removed, lines.added,
               report.loose ? "; the match differed in quotes, dashes or spaces" : "");
    return tool_print(call, buf_span(&said), err);
}

const struct tool tool_edit = {
    .name = "edit",
    .summary =
        "Replace old_text, which must match exactly, indentation included, and once unless all.",
    .fields = fields,
    .args_size = sizeof(struct edit_args),
    .run = run,
    .reach = REACH_WRITE_FILE,
    .quick = true,
};
