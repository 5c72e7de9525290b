#include "clearing/standins.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/embed.h"
#include "base/limits.h"
#include "base/mem.h"
#include "clearing/mentions.h"
#include "clearing/outline.h"
#include "core/reminder.h"
#include "record/call.h"
#include "text/text.h"

EMBED(digest_preface, "cmd/agent-loop/clearing/digest.txt");

/* How many bytes stay of a command, of a path, of a remark between calls, and of an answer to the
 * user. */
enum { SUBJECT_BYTES = 72, PATH_BYTES = 288, REMARK_BYTES = 160, ANSWER_BYTES = 600 };
enum { MOST_NAMES = 60, OUTLINE_BYTES = 8 * KIB }; /* of one file; of all, after a summary */

#define OPEN "<environment>"
#define CLOSE "</environment>"
#define OUTLINES "Declared in the cleared files:\n"

struct writer {
    struct standins *out;
    const char *folder;
    int64_t now;     /* the number of the last turn */
    struct buf note; /* lines of the digest that are yet to become a message */
};

static void writer_free(struct writer *w) {
    buf_free(&w->note);
}

#define auto_writer __attribute__((cleanup(writer_free)))

static void begin(struct standins *s, const char *type) {
    s->count++;
    emit_object(&s->records, NULL);
    emit_str(&s->records, "type", type);
}

static void copy(struct standins *s, struct record standin) {
    s->count++;
    emit_raw(&s->records, NULL, standin.json);
}

/* kind is a member that says what it is to later cuts. */
static void add_note(struct writer *w, const char *kind, struct span text) {
    auto_mem char *whole = mem_format(OPEN "\n%.*s\n" CLOSE, SPAN_ARG(span_trim(text)));
    begin(w->out, "user");
    emit_int(&w->out->records, kind, w->now);
    emit_str(&w->out->records, "text", whole);
    emit_object_end(&w->out->records);
}

static void flush_digest(struct writer *w) {
    if (w->note.len)
        add_note(w, "digest", buf_span(&w->note));
    buf_resize(&w->note, 0);
}

/* On one line, and with nothing that could close the note. */
static void add_excerpt(struct buf *out, struct span text, size_t most) {
    text = span_trim(text);
    struct span head = utf8_head(text, most);
    for (size_t i = 0; i < head.len; i++) {
        bool blank = (unsigned char)head.ptr[i] <= ' ';
        if (span_starts(span_skip(head, i), "</"))
            buf_puts(out, "< ");
        else if (!blank || (unsigned char)head.ptr[i - (i > 0)] > ' ')
            buf_putc(out, (char)(blank ? ' ' : head.ptr[i]));
    }
    buf_puts(out, head.len < text.len ? "…" : "");
}

static void add_relative(struct buf *out, struct span path, const char *folder, size_t most) {
    if (span_starts(path, folder) && span_starts(span_skip(path, strlen(folder)), "/"))
        path = span_skip(path, strlen(folder) + 1);
    add_excerpt(out, path, most);
}

static void add_subject(struct buf *out, const struct past_call *call, const char *folder) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, call->kind == CALL_OTHER ? call_subject(call->input) : call->path);
    /* Many models start each command so, which would leave no room for the rest. */
    auto_mem char *idle_cd = mem_format("cd %s && ", folder);
    size_t skipped = span_starts(buf_span(&text), idle_cd) ? strlen(idle_cd) : 0;
    add_relative(out, text.len ? span_skip(buf_span(&text), skipped) : call->input, folder,
                 call->kind == CALL_OTHER ? SUBJECT_BYTES : PATH_BYTES);
}

static void add_range(struct buf *out, const struct past_call *call) {
    if ((call->kind != CALL_READ && call->kind != CALL_REREAD) ||
        call_reads_whole_file(call->input))
        return;
    int64_t first = MAX(1, raw_int(raw_get(call->input, "offset"), 1));
    int64_t count = raw_int(raw_get(call->input, "limit"), 0);
    buf_printf(out, ":%" PRId64 "-", first);
    if (count > 0 && count <= INT64_MAX - first)
        buf_printf(out, "%" PRId64, first + count - 1);
}

/* The result keeps only what later cuts look at. */
static void add_call(struct standins *s, const struct past_call *call) {
    struct buf *out = &s->records;
    begin(s, "assistant");
    emit_int(out, "turn", call->turn);
    emit_array(out, "content");
    emit_object(out, NULL);
    emit_str(out, "type", "tool_call");
    emit_raw(out, "id", call->id);
    emit_raw(out, "name", call->name);
    emit_raw(out, "input", call->input);
    emit_object_end(out);
    emit_array_end(out);
    emit_object_end(out);
    begin(s, "tool_result");
    emit_raw(out, "id", call->id);
    emit_raw(out, "name", raw_get(call->result, "name"));
    emit_bool(out, "is_error", call->failed);
    emit_object(out, "details");
    emit_raw(out, "seen", raw_get(raw_get(call->result, "details"), "seen"));
    emit_object_end(out);
    auto_buf struct buf text = { 0 };
    auto_mem char *part = mem_format("\"[cleared]\\n%.*s\"", SPAN_ARG(call->pinned_part));
    raw_text(&text, call->pinned_part.ptr ? span_of(part) : call->content);
    emit_text(out, "content", reminder_strip(buf_span(&text)));
    emit_object_end(out);
}

static void add_calls(struct standins *s, const struct past_calls *calls, unsigned fate) {
    for (size_t i = 0; i < calls->count; i++)
        if (calls->all[i].fate == fate)
            add_call(s, &calls->all[i]);
}

/* The closing note makes the replies that follow a turn of their own, which is where vendors look
 * for the signatures that these calls lack. */
static void add_carried(struct writer *w, const struct past_calls *calls) {
    w->out->settled = w->out->count;
    add_calls(w->out, calls, FATE_CARRIED);
    if (w->out->count > w->out->settled)
        add_note(w, "frame",
                 span_of("Those calls are older ones, kept as their files are in use. They show "
                         "them as they were then."));
}

/* Both are raw strings. environment is the note that came before the text, or missing. */
static void add_words(struct standins *s, struct span text, struct span environment) {
    begin(s, "user");
    emit_raw(&s->records, "environment", environment);
    emit_raw(&s->records, "text", text);
    emit_object_end(&s->records);
}

/* The note that opens a session describes the project. Later ones tell of what has passed. */
static struct span lasting_note(struct record user, int64_t turn) {
    return turn == 0 ? record_get(user, "environment") : (struct span){ 0 };
}

/* Whether the user wrote the message: a shell command's output or a nudge does not last. */
static bool is_lasting(struct record user) {
    struct span from = record_get(user, "from");
    return !raw_blank(record_get(user, "text")) && !raw_is(from, "shell") &&
           !raw_is(from, "agent-loop");
}

/* turn is the number of the reply before it. */
static void digest_user(struct writer *w, struct record user, int64_t turn) {
    auto_buf struct buf text = { 0 };
    if (is_lasting(user)) {
        flush_digest(w);
        add_words(w->out, record_get(user, "text"), lasting_note(user, turn));
    } else if (!raw_blank(record_get(user, "text"))) {
        raw_text(&text, record_get(user, "text"));
        struct span said = buf_span(&text);
        buf_printf(&w->note, "%" PRId64 " you were told: ", turn + 1);
        if (span_starts(said, OPEN) && span_ends(said, CLOSE))
            said = span_skip(span_head(said, said.len - strlen(CLOSE)), strlen(OPEN));
        add_excerpt(&w->note, said, REMARK_BYTES);
        buf_putc(&w->note, '\n');
    }
    if (record_get(user, "images").len > 2)
        buf_printf(&w->note, "%" PRId64 " the user's images\n", turn + 1);
}

static void digest_answer(struct writer *w, struct span text, int64_t turn, bool is_plan) {
    struct span head = is_plan ? text : utf8_head(text, ANSWER_BYTES);
    flush_digest(w);
    begin(w->out, "assistant");
    emit_int(&w->out->records, "digest", w->now);
    emit_array(&w->out->records, "content");
    emit_object(&w->out->records, NULL);
    emit_str(&w->out->records, "type", "text");
    emit_text(&w->out->records, "text", head);
    emit_object_end(&w->out->records);
    emit_array_end(&w->out->records);
    emit_object_end(&w->out->records);
    if (head.len < text.len)
        buf_printf(&w->note, "%" PRId64 " the rest of that answer\n", turn);
}

/* The reply's calls are those from first up to end. */
static void digest_reply(struct writer *w, struct record reply, int64_t turn,
                         const struct past_call *first, const struct past_call *end) {
    auto_buf struct buf text = { 0 };
    record_reply_text(&text, reply);
    struct span said = span_trim(buf_span(&text)), stop = record_get(reply, "stop");
    if (raw_is(stop, "cancelled"))
        buf_printf(&w->note, "%" PRId64 " interrupted by the user\n", turn);
    if (first == end) {
        if (said.len && !reply_is_broken(stop))
            digest_answer(w, said, turn, raw_true(record_get(reply, "plan")));
        return;
    }
    buf_printf(&w->note, "%" PRId64 " %s", turn, said.len ? "\"" : "");
    add_excerpt(&w->note, said, REMARK_BYTES);
    buf_puts(&w->note, said.len ? "\" " : "");
    for (const struct past_call *call = first; call < end; call++) {
        add_excerpt(&w->note, raw_inside(call->name), SUBJECT_BYTES);
        buf_putc(&w->note, ' ');
        add_subject(&w->note, call, w->folder);
        add_range(&w->note, call);
        buf_printf(&w->note, "%s%s", call->failed ? " (failed)" : "", call + 1 < end ? "; " : "\n");
    }
}

/* Outlines are lines of "PATH: NAME NAME". Appends those that the context has. */
static void read_outlines(struct buf *out, const struct context *c) {
    for (size_t i = 0; i < c->cut.settled; i++) {
        auto_buf struct buf text = { 0 };
        if (record_get(c->cut.standins[i], "outlines").ptr)
            raw_text(&text, record_get(c->cut.standins[i], "text"));
        for (struct span rest = buf_span(&text), line; span_split(&rest, '\n', &line);)
            if (memmem(line.ptr, line.len, ": ", 2))
                buf_printf(out, "%.*s\n", SPAN_ARG(line));
    }
}

static bool is_outlined(struct span outlines, const char *prefix, struct span name) {
    for (struct span line, word; span_split(&outlines, '\n', &line);)
        for (bool ours = span_starts(line, prefix); ours && span_split(&line, ' ', &word);)
            if (span_equal(word, name))
                return true;
    return false;
}

static void add_outline(struct buf *outlines, struct span path, struct span code,
                        const char *folder) {
    auto_buf struct buf prefix = { 0 };
    add_relative(&prefix, path, folder, PATH_BYTES);
    buf_putc(&prefix, ':');
    size_t names = 0;
    struct outline o = { .text = code };
    for (struct span name; names < MOST_NAMES && (name = outline_next(&o)).len;)
        if (!is_outlined(buf_span(outlines), buf_str(&prefix), name))
            buf_printf(outlines, "%s %.*s", names++ ? "" : buf_str(&prefix), SPAN_ARG(name));
    buf_puts(outlines, names ? "\n" : "");
}

static void outline_call(struct buf *outlines, const struct past_call *call, const char *folder) {
    auto_buf struct buf code = { 0 }, path = { 0 };
    if (call->kind == CALL_READ)
        raw_text(&code, call->content);
    past_call_code(&code, call);
    raw_text(&path, call->path);
    if (call->kind != CALL_OTHER) {
        add_outline(outlines, buf_span(&path), buf_span(&code), folder);
    } else if (call_runs_commands(call->name)) {
        struct span rest = buf_span(&code), target, body;
        while (mentions_next_document(&rest, &target, &body))
            add_outline(outlines, target, body, folder);
    }
}

/* Adds what the cleared calls declare, and with all set the newest of the earlier outlines too. */
static void add_outlines(struct writer *w, const struct context *c, const struct past_calls *calls,
                         bool all) {
    auto_buf struct buf outlines = { 0 }, text = { 0 };
    read_outlines(&outlines, c);
    size_t known = all ? 0 : outlines.len;
    for (size_t i = 0; i < calls->count; i++)
        if (calls->all[i].fate == FATE_CLEARED)
            outline_call(&outlines, &calls->all[i], w->folder);
    struct span fresh = span_skip(buf_span(&outlines), known), line;
    while (fresh.len > OUTLINE_BYTES)
        span_split(&fresh, '\n', &line);
    buf_printf(&text, OUTLINES "%.*s", SPAN_ARG(fresh));
    if (fresh.len)
        add_note(w, "outlines", buf_span(&text));
}

void standins_for_clearing(struct standins *s, struct context *c, size_t cut,
                           const struct past_calls *calls, const char *folder, struct span todos) {
    auto_writer struct writer w = { s, folder, context_turns(c, c->count) };
    bool prefaced = false;
    for (size_t i = 0; i < c->cut.settled; i++) {
        copy(s, c->cut.standins[i]);
        prefaced |= standin_digested_at(c->cut.standins[i]) > 0;
    }
    s->settled_before = s->count;
    size_t old_bytes = s->records.len, first = 0;
    int64_t turn = c->cut.turns;
    while (first < calls->count && calls->all[first].is_standin)
        first++;
    for (size_t i = 0; i < cut; i++) {
        const struct context_message *m = &c->messages[i];
        if (m->type == RECORD_USER)
            digest_user(&w, m->record, turn);
        if (m->type != RECORD_ASSISTANT)
            continue;
        buf_puts(&w.note, prefaced ? "" : digest_preface);
        prefaced = true;
        size_t end = first;
        while (end < calls->count && calls->all[end].position == i)
            end++;
        digest_reply(&w, m->record, ++turn, end > first ? &calls->all[first] : NULL,
                     end > first ? &calls->all[end] : NULL);
        first = end;
    }
    flush_digest(&w);
    add_calls(s, calls, FATE_PINNED);
    add_outlines(&w, c, calls, false);
    buf_printf(&w.note, "Cleared up to turn %" PRId64 ".%.*s", turn, SPAN_ARG(todos));
    flush_digest(&w);
    add_carried(&w, calls);
    s->new_tokens = tokens_in(s->records.len - old_bytes);
}

int64_t standin_digested_at(struct record standin) {
    return raw_int(record_get(standin, "digest"), 0);
}

/* What a summary does not replace: a message of the user's, or a pinned call with its result. */
struct lasting {
    struct span words, note;   /* raw strings */
    const struct record *pair; /* among the stand-ins */
    const struct past_call *call;
    int64_t tokens;
    bool chosen;
};

static void list(struct lasting **all, size_t *count, struct lasting one) {
    one.tokens += tokens_in(one.words.len + one.note.len);
    *all = mem_grow(*all, *count, sizeof **all);
    (*all)[(*count)++] = one;
}

static size_t list_lasting(struct lasting **all, const struct context *c, size_t cut,
                           const struct past_calls *calls) {
    size_t count = 0;
    for (size_t i = 0; i < c->cut.settled; i++) {
        const struct record *r = &c->cut.standins[i];
        if (record_is(*r, "tool_result") && i > 0)
            list(all, &count, (struct lasting){ .pair = r - 1, .tokens = tokens_in_message(*r) });
        else if (record_is(*r, "user") && !standin_digested_at(*r) &&
                 !record_get(*r, "outlines").ptr && !record_get(*r, "frame").ptr)
            list(all, &count,
                 (struct lasting){ record_get(*r, "text"), record_get(*r, "environment") });
    }
    int64_t turn = c->cut.turns;
    for (size_t i = 0; i < cut; i++) {
        const struct context_message *m = &c->messages[i];
        turn += m->type == RECORD_ASSISTANT;
        if (m->type == RECORD_USER && is_lasting(m->record))
            list(all, &count,
                 (struct lasting){ record_get(m->record, "text"), lasting_note(m->record, turn) });
    }
    for (size_t i = 0; i < calls->count; i++)
        if (calls->all[i].fate == FATE_PINNED)
            list(all, &count,
                 (struct lasting){ .call = &calls->all[i], .tokens = calls->all[i].tokens });
    return count;
}

/* For the latest request, if even that is too long. */
static void add_both_ends(struct standins *s, struct span raw, int64_t room) {
    auto_buf struct buf text = { 0 }, ends = { 0 }, quoted = { 0 };
    raw_text(&text, raw);
    size_t half = tokens_room(room) / 2;
    buf_add(&ends, utf8_head(buf_span(&text), half < text.len / 2 ? half : text.len / 2));
    buf_puts(&ends, "\n[... left out ...]\n");
    buf_add(&ends, utf8_tail(buf_span(&text), half < text.len / 2 ? half : text.len / 2));
    emit_text(&quoted, NULL, buf_span(&ends));
    add_words(s, buf_span(&quoted), (struct span){ 0 });
}

void standins_for_summary(struct standins *s, struct context *c, size_t cut,
                          const struct past_calls *calls, const char *folder, int64_t room) {
    auto_writer struct writer w = { s, folder, context_turns(c, c->count) };
    auto_mem struct lasting *all = NULL;
    size_t count = list_lasting(&all, c, cut, calls), latest = count;
    int64_t for_latest = room / 2;
    for (size_t i = count; i-- > 0;) {
        if (!all[i].words.ptr)
            continue;
        all[i].chosen = all[i].tokens <= room;
        latest = latest == count ? i : latest;
        room -= all[i].chosen ? all[i].tokens : i == latest ? for_latest : 0;
    }
    for (size_t i = count; i-- > 0;)
        if (!all[i].words.ptr && (all[i].chosen = all[i].tokens <= room))
            room -= all[i].tokens;
    if (latest < count)
        add_note(&w, "frame",
                 span_of("The user's earlier messages follow, word for word. The summary says what "
                         "has been done about them."));
    for (size_t i = 0; i < count; i++) {
        if (all[i].chosen && all[i].pair) {
            copy(s, all[i].pair[0]);
            copy(s, all[i].pair[1]);
        } else if (all[i].chosen && all[i].call) {
            add_call(s, all[i].call);
        } else if (all[i].chosen) {
            add_words(s, all[i].words, all[i].note);
        } else if (i == latest) {
            add_both_ends(s, all[i].words, for_latest);
        } else if (!all[i].words.ptr) {
            s->forgot = true;
        }
    }
    if (room > tokens_in(OUTLINE_BYTES))
        add_outlines(&w, c, calls, true);
    if (latest < count)
        add_note(&w, "frame", span_of("That is the end of what the summary covers."));
    add_carried(&w, calls);
    s->new_tokens = tokens_in(s->records.len);
}

void standins_emit(struct buf *out, const struct standins *s) {
    emit_int(out, "settled", (int64_t)s->settled);
    emit_int(out, "settled_before", (int64_t)s->settled_before);
    if (s->forgot)
        emit_bool(out, "forgot", true);
    emit_array(out, "records");
    buf_add(out, buf_span(&s->records));
    emit_array_end(out);
}

void standins_free(struct standins *s) {
    buf_free(&s->records);
    *s = (struct standins){ 0 };
}
