#include "app/shell.h"

#include <signal.h>

#include "base/limits.h"
#include "base/mem.h"
#include "output/clip.h"
#include "text/text.h"
#include "json/emit.h"

#define CHUNK (64 * KIB)

static int join_streams(void *context) {
    (void)context;
    return dup2(STDOUT_FILENO, STDERR_FILENO) < 0 ? -1 : 0;
}

int shell_start(struct shell *s, struct span command, struct cards *list, int64_t now,
                struct error *err) {
    if (s->child)
        return fail(err, ERR_BUSY, "a command is still running; wait for it, or stop it");
    auto_mem char *line = span_dup(command);
    char *shell = getenv("SHELL");
    char *argv[] = { shell && *shell ? shell : "sh", "-c", line, NULL };
    struct proc_spec spec = { argv, .in.mode = PROC_NULL, .out.mode = PROC_PIPE,
                              .group = PROC_OWN_SESSION, .prepare = join_streams };
    if (!(s->child = proc_start(&spec, err)))
        return -1;
    s->command = span_dup(span_trim(command));
    s->card = cards_open(list, CARD_TOOL);
    s->card->name = mem_strdup("!");
    s->card->local = s->card->expanded = true;
    s->card->began = now;
    text_exact(&s->card->title, span_trim(command));
    return 0;
}

void shell_watch(struct shell *s, struct waits *w) {
    waits_add(w, s->child ? s->child->out : -1, POLLIN, &s->readable);
    waits_add(w, s->child ? s->child->exit_fd : -1, POLLIN, &s->exited);
}

static void read_output(struct shell *s) {
    ssize_t size = read(s->child->out, buf_room(&s->partial, CHUNK), CHUNK);
    if (size == 0)
        drop_fd(&s->child->out);
    if (size <= 0)
        return;
    buf_resize(&s->partial, s->partial.len + (size_t)size);
    struct span whole = utf8_complete(buf_span(&s->partial));
    card_output(s->card, whole);
    buf_drop(&s->partial, whole.len);
}

/* The supervisor masks the secrets in it. */
static void emit_tell(const struct shell *s, struct buf *out) {
    auto_clip struct clip clip = { 0 };
    auto_buf struct buf text = { 0 };
    auto_mem char *typed = mem_format("!%s", s->command);
    buf_printf(&text, "I ran this in my own shell:\n$ %s\n", s->command);
    clip_add(&clip, buf_span(&s->card->text));
    clip_render(&clip, &text);
    buf_printf(&text, "%s[exit code %lld]", span_ends(buf_span(&text), "\n") ? "" : "\n",
               (long long)s->card->exit_code);
    emit_record(out, "tell");
    emit_text(out, "text", buf_span(&text));
    emit_str(out, "typed", typed);
    emit_end(out);
}

/* One read after the end takes all that a pipe holds. A job left behind may keep it open. */
bool shell_serve(struct shell *s, int64_t now, struct buf *commands) {
    if (!s->child || (!s->readable && !s->exited))
        return false;
    read_output(s);
    if (!s->exited)
        return false;
    s->card->exit_code = proc_wait(s->child);
    s->card->failed = s->card->exit_code != 0;
    s->card->duration_ms = now - s->card->began;
    s->card->done = true;
    bool shared = s->shared;
    if (shared)
        emit_tell(s, commands);
    shell_free(s);
    return shared;
}

bool shell_stop(struct shell *s) {
    if (s->child)
        proc_signal(s->child, s->stopped ? SIGKILL : SIGINT);
    return s->stopped = s->child != NULL;
}

void shell_free(struct shell *s) {
    proc_free(s->child);
    free(s->command);
    buf_free(&s->partial);
    *s = (struct shell){ 0 };
}

bool shell_takes(struct span text) {
    bool is_test = span_starts(text, "![ ") || span_starts(text, "![[ ");
    return span_starts(text, "!") && (is_test || !span_starts(text, "!["));
}
