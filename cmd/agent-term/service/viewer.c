#include "service/viewer.h"

#include "base/clock.h"
#include "service/request.h"

enum {
    FRAME_MS = 16,
    MOST_SHARE = 4 /* drawing takes at most one part in this many of our time */
};

bool viewer_announce(struct buf *out, const struct terminal *t, enum change change) {
    const char *type = change == CHANGE_CREATED   ? "terminal_created"
                       : change == CHANGE_REMOVED ? "terminal_killed"
                       : change == CHANGE_EXIT && !t->removed && !terminal_finished(t) ? "exit"
                                                                                       : NULL;
    if (type) {
        emit_record(out, type);
        describe_terminal(t, out);
        emit_end(out);
    }
    return type;
}

static void send_frame(struct viewer *v) {
    struct terminal *t = v->terminal;
    auto_buf struct buf frame = { 0 };
    int64_t began = clock_ms();
    emit_record(&frame, "screen");
    emit_str(&frame, "terminalId", t->id.text);
    emit_bool(&frame, "cursorHidden", t->modes.cursor_hidden || !terminal_alive(t));
    emit_bool(&frame, "cursorKeys", t->modes.cursor_keys);
    emit_bool(&frame, "bracketedPaste", t->modes.bracketed_paste);
    emit_bool(&frame, "fullScreen", t->modes.full_screen);
    emit_int(&frame, "mouse", t->modes.mouse);
    emit_bool(&frame, "mouseSgr", t->modes.mouse_sgr);
    v->owed = screen_emit(&t->screen, &v->seen, &frame);
    emit_end(&frame);
    v->sent_at = began + (clock_ms() - began) * MOST_SHARE;
    v->send(v->context, buf_span(&frame));
    viewer_resume(v);
}

static void on_timer(void *context) {
    struct viewer *v = context;
    if (v->owed && !v->busy(v->context))
        send_frame(v);
}

void viewer_resume(struct viewer *v) {
    if (v->terminal && v->owed)
        http_timer(v->terminal->loop, &v->timer, v->sent_at + FRAME_MS);
}

static void on_change(void *context, struct terminal *t, enum change change) {
    struct viewer *v = context;
    auto_buf struct buf news = { 0 };
    v->owed = true;
    if (viewer_announce(&news, t, change)) {
        send_frame(v);
        v->send(v->context, buf_span(&news));
    }
    if (change == CHANGE_REMOVED)
        viewer_stop(v);
    viewer_resume(v);
}

void viewer_start(struct viewer *v, struct terminal *t) {
    viewer_stop(v);
    v->terminal = t;
    v->observer = (struct observer){ on_change, v };
    v->timer = (struct http_timer){ on_timer, v };
    v->seen = BOOKMARK_NONE;
    observer_join(&t->observers, &v->observer);
    send_frame(v);
}

void viewer_stop(struct viewer *v) {
    struct terminal *t = v->terminal;
    if (!t)
        return;
    observer_leave(&t->observers, &v->observer);
    http_timer(t->loop, &v->timer, CLOCK_NEVER);
    v->terminal = NULL;
}
