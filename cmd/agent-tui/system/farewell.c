#include "system/farewell.h"

#include "base/mem.h"
#include "system/external.h"

static void keep_draft(struct app *a, struct span text, struct buf *out) {
    struct error ignored;
    bool saves = app_may_save_typed(a), fits = text.len <= HISTORY_LONGEST;
    if (span_trim(text).len == 0)
        return;
    if (saves && fits && history_add(&a->history, text, true, &ignored) == 0) {
        buf_puts(out, "What you had typed is in the history; Up brings it back.\n");
        return;
    }
    auto_mem char *path = saves ? external_write(text, &ignored) : NULL;
    if (path)
        buf_printf(out, "What you had typed is in %s\n", path);
    else
        buf_printf(out, "What you had typed:\n%.*s\n", SPAN_ARG(text));
}

static void return_queued(const struct chat *c, struct buf *out) {
    for (struct raw_walk w = raw_walk(buf_span(&c->queued)); raw_next(&w);) {
        auto_buf struct buf text = { 0 };
        raw_text(&text, w.value);
        buf_puts(out, "Not sent: ");
        plain_add(out, buf_span(&text));
        buf_putc(out, '\n');
    }
}

void farewell_say(struct app *a) {
    const struct chat *c = &a->chat;
    const char *server = json_str(a->setup.flags, "server");
    auto_buf struct buf said = { 0 };
    const char *set_aside = a->history.back ? a->history.draft : "";
    if (!history_is_recalled(&a->history, buf_span(&a->editor.text)) && a->view->keyboard)
        keep_draft(a, buf_span(&a->editor.text), &said);
    keep_draft(a, span_of(set_aside), &said);
    if (a->leaving != DETACHING)
        return_queued(c, &said);
    if (c->session_id && a->leaving == DETACHING && chat_busy(c) && !c->connection)
        buf_printf(&said, "The run goes on. Watch it with: agent attach %s\n", c->session_id);
    if (c->session_id && c->saved && c->prompts.count && settings_true(a->setup.settings, "save"))
        buf_printf(&said, "Resume with: agent %s%s%s--resume %s\n", server ? "--server " : "",
                   server ? server : "", server ? " " : "", c->session_id);
    buf_printf(&a->out, "%s%s", said.len && a->view == &view_inline ? "\n" : "", buf_str(&said));
}
