#include "rules/preview.h"

#include <sys/stat.h>

#include "base/limits.h"
#include "hidden.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/diff.h"

/* Only a file that the tool could read too, and only if the tool is on this machine. */
static int read_present(const char *path, const struct setup *setup, struct buf *out,
                        struct error *err) {
    auto_jv jv elsewhere = settings_get(setup->settings, "stages.tool");
    struct stat st;
    if (json_length(elsewhere) || !paths_within(path, setup->workspace) ||
        hidden_from_tools(setup, path) || (stat(path, &st) == 0 && !S_ISREG(st.st_mode)))
        return fail(err, ERR_POLICY, "'%s' is not ours to read", path);
    return file_read(path, LIMIT_TEXT_FILE, out, err);
}

/* False unless old_text is there exactly, as often as the call allows. */
static bool apply(struct span text, struct span old_text, struct span new_text, bool all,
                  struct buf *out) {
    size_t matches = 0;
    for (const char *at;
         old_text.len && (at = memmem(text.ptr, text.len, old_text.ptr, old_text.len));) {
        if (++matches > 1 && (!all || out->len > LIMIT_TEXT_FILE))
            return false;
        buf_add(out, span_between(text.ptr, at));
        buf_add(out, new_text);
        text = span_skip(text, (size_t)(at - text.ptr) + old_text.len);
    }
    buf_add(out, text);
    return matches > 0;
}

static void add_lines(struct buf *out, char sign, struct span text) {
    for (struct span line; span_split(&text, '\n', &line);) {
        buf_putc(out, sign);
        buf_add(out, line);
        buf_putc(out, '\n');
    }
}

bool preview_change(const struct event *call, const char *path, const char *shown,
                    const struct setup *setup, struct buf *out) {
    struct span input = buf_span(&call->arguments);
    bool edits = strcmp(call->subject, "edit") == 0;
    struct span written = raw_get(input, edits ? "new_text" : "content");
    if ((!edits && strcmp(call->subject, "write") != 0) || raw_kind(written) != RAW_STRING)
        return false;
    /* The tool takes "true" for true, so anything but a plain no is shown as a yes. */
    struct span flag = raw_get(input, "all");
    bool all = raw_kind(flag) > RAW_NULL && !span_is(flag, "false");
    auto_buf struct buf old_text = { 0 }, new_text = { 0 }, before = { 0 }, after = { 0 };
    if (edits)
        raw_text(&old_text, raw_get(input, "old_text"));
    raw_text(&new_text, written);

    struct error err = { 0 };
    bool present = read_present(path, setup, &before, &err) == 0;
    if (!edits && (present || err.kind == ERR_NOT_FOUND))
        diff_unified(shown, present ? buf_span(&before) : (struct span){ 0 }, buf_span(&new_text),
                     LIMIT_RECORD, out);
    if (edits && present &&
        apply(buf_span(&before), buf_span(&old_text), buf_span(&new_text), all, &after))
        diff_unified(shown, buf_span(&before), buf_span(&after), LIMIT_RECORD, out);
    if (out->len > 0)
        return true;
    buf_printf(out, "--- a/%s\n+++ b/%s\n@@ %s @@\n", shown, shown,
               !edits ? "the whole file"
               : all  ? "every match"
                      : "one match");
    add_lines(out, '-', buf_span(&old_text));
    add_lines(out, '+', buf_span(&new_text));
    return true;
}
