#include "rules/preview.h"

static void add_lines(struct buf *out, char sign, struct span raw) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    for (struct span rest = buf_span(&text), line; span_split(&rest, '\n', &line);) {
        buf_putc(out, sign);
        buf_add(out, line);
        buf_putc(out, '\n');
    }
}

bool preview_change(const struct event *call, const char *path, const char *shown,
                    const struct setup *setup, struct buf *out) {
    (void)path;
    (void)setup;
    struct span input = buf_span(&call->arguments);
    bool edits = strcmp(call->subject, "edit") == 0;
    struct span after = raw_get(input, edits ? "new_text" : "content");
    if ((!edits && strcmp(call->subject, "write") != 0) || raw_kind(after) != RAW_STRING)
        return false;
    buf_printf(out, "--- a/%s\n+++ b/%s\n@@ %s @@\n", shown, shown,
               !edits                            ? "the whole file"
               : raw_true(raw_get(input, "all")) ? "every match"
                                                 : "one match");
    if (edits)
        add_lines(out, '-', raw_get(input, "old_text"));
    add_lines(out, '+', after);
    return true;
}
