/* Selection reads backwards. These tests set it against the plainest reader that goes forwards. */
#include "store/selection.h"

#include "base/mem.h"
#include "check.h"
#include "store/history.h"
#include "transcript/context.h"

enum { ROUNDS = 400, STEPS = 40, MOST = 4096 };

/* Each record has a serial number, "n"; 0 is none. */
struct reader {
    int64_t messages[MOST], summary, todos;
    size_t count;
};

static void keep_last(struct reader *f, size_t kept) {
    kept = kept < f->count ? kept : f->count;
    memmove(f->messages, f->messages + f->count - kept, kept * sizeof *f->messages);
    f->count = kept;
}

static int64_t first_task(struct span tasks) {
    struct raw_walk w = raw_walk(tasks);
    return raw_next(&w) ? raw_int(w.value, 0) : 0;
}

static void take(struct reader *f, struct record r) {
    int64_t n = raw_int(record_get(r, "n"), 0);
    if (record_is_message(r)) {
        f->messages[f->count++] = n;
    } else if (record_is(r, "todos")) {
        f->todos = first_task(record_get(r, "tasks"));
    } else if (record_is(r, "compaction")) {
        keep_last(f, (size_t)raw_int(record_get(r, "kept"), 0));
        f->summary = n;
    } else if (record_is(r, "rewind")) {
        f->count -= (size_t)raw_int(record_get(r, "drop"), 0);
        if (raw_true(record_get(r, "clear")))
            *f = (struct reader){ 0 };
        for (struct raw_walk w = raw_walk(record_get(r, "records")); raw_next(&w);)
            take(f, record_trust(w.value));
        f->todos = first_task(raw_get(record_get(r, "state"), "todos"));
    }
}

static void read_forwards(struct reader *f, struct span text) {
    *f = (struct reader){ 0 };
    for (struct span line; span_split(&text, '\n', &line);)
        take(f, record_trust(line));
}

static size_t read_backwards(struct reader *f, struct span text) {
    auto_selection struct selection c = { 0 };
    auto_sink struct sink out = { .fd = -1 }; /* it never holds enough to spill */
    struct damage damage = { 0 };
    selection_read(&c, text, &damage);
    if (selection_write(&c, &out, &damage, &(struct error){ 0 }) < 0)
        abort();
    read_forwards(f, buf_span(&out.data));
    return damage.skipped;
}

static void read_history(struct reader *f, struct span text) {
    auto_history struct history h = { 0 };
    history_read(&h, text, &(struct damage){ 0 });
    *f = (struct reader){ 0 };
    for (size_t i = 0; i < h.count; i++)
        take(f, h.records[i]);
}

/* The fold that the supervisor and the stream stage use. It knows no todos. */
static void read_folding(struct reader *f, struct span text) {
    auto_context struct context c = { 0 };
    for (struct span line; span_split(&text, '\n', &line);)
        context_take(&c, record_trust(line));
    f->summary = c.summary.len ? strtol(c.summary.data + 1, NULL, 10) : 0;
    for (f->count = 0; f->count < c.count; f->count++)
        f->messages[f->count] = raw_int(record_get(c.messages[f->count].record, "n"), 0);
}

static bool same(const struct reader *a, const struct reader *b) {
    return a->count == b->count && a->summary == b->summary && a->todos == b->todos &&
           memcmp(a->messages, b->messages, a->count * sizeof *a->messages) == 0;
}

static bool holds(const struct reader *f, int64_t n) {
    for (size_t i = 0; i < f->count; i++)
        if (f->messages[i] == n)
            return true;
    return false;
}

/* Appends one record as the store would. */
static void grow(struct buf *file, struct state *state, int n) {
    static const char *const messages[] = { "\"user\",\"text\":\"\"",
                                            "\"assistant\",\"content\":[]",
                                            "\"tool_result\",\"id\":\"\"" };
    auto_buf struct buf line = { 0 };
    size_t choice = random_below(12);
    if (choice < 7)
        buf_printf(&line, "{\"n\":%d,\"type\":%s}", n, RANDOM_OF(messages));
    else if (choice == 7)
        buf_printf(&line, "{\"type\":\"todos\",\"tasks\":[%d]}", n);
    else if (choice == 8)
        buf_printf(&line, "{\"type\":\"compaction\",\"n\":%d,\"summary\":\"%d\",\"kept\":%zu}", n,
                   n, random_below(8));
    else if (rewind_emit(&line, buf_span(file), (struct rewind){ .back = (int)random_below(6) - 2 },
                         &(struct error){ 0 }) < 0 ||
             line.len == 0)
        return;
    size_t start = file->len;
    stored_emit(file, record_trust(buf_span(&line)), state);
    state_follow(state, record_trust(span_skip(buf_span(file), start)));
}

static void random_session(struct buf *file) {
    struct state state = { 0 };
    for (int n = 1, steps = 1 + (int)random_below(STEPS); n <= steps; n++)
        grow(file, &state, n);
    state_free(&state);
}

static struct reader forwards, other;

static void every_reader_finds_the_same_context_across_compactions_and_rewinds(void) {
    for (int round = 0; round < ROUNDS * 5; round++) {
        auto_buf struct buf file = { 0 };
        random_session(&file);
        read_forwards(&forwards, buf_span(&file));
        CHECK(read_backwards(&other, buf_span(&file)) == 0);
        CHECK(same(&forwards, &other), "%s", buf_str(&file));
        read_history(&other, buf_span(&file));
        CHECK(same(&forwards, &other), "%s", buf_str(&file));
        read_folding(&other, buf_span(&file));
        CHECK(same(&forwards, &other), "%s", buf_str(&file));
    }
}

static void a_redo_restores_what_an_undo_took(void) {
    for (int round = 0; round < ROUNDS; round++) {
        auto_buf struct buf file = { 0 };
        auto_buf struct buf line = { 0 };
        random_session(&file);
        read_forwards(&forwards, buf_span(&file));
        int64_t back = 1 + (int64_t)random_below(3);
        struct error err;
        if (rewind_emit(&line, buf_span(&file), (struct rewind){ .back = back }, &err) < 0)
            continue;
        buf_add(&file, buf_span(&line));
        buf_resize(&line, 0);
        CHECK(rewind_emit(&line, buf_span(&file), (struct rewind){ .back = -back }, &err) == 0);
        buf_add(&file, buf_span(&line));
        read_backwards(&other, buf_span(&file));
        CHECK(same(&forwards, &other), "%s", buf_str(&file));
    }
}

static void a_damaged_message_or_a_stray_line_costs_no_other_message(void) {
    for (int round = 0; round < ROUNDS * 5; round++) {
        auto_buf struct buf file = { 0 };
        auto_buf struct buf damaged = { 0 };
        random_session(&file);
        read_forwards(&forwards, buf_span(&file));
        bool lost[STEPS + 1] = { false }, live_one_lost = false;
        for (struct span rest = buf_span(&file), line; span_split(&rest, '\n', &line);) {
            struct record r = record_trust(line);
            if (random_below(10) == 0)
                buf_puts(&damaged, "\x01stray\n");
            if (record_is_message(r) && random_below(10) == 0) {
                lost[raw_int(record_get(r, "n"), 0)] = true;
                line.len = 1 + random_below(line.len - 1);
            }
            buf_add(&damaged, line);
            buf_putc(&damaged, '\n');
        }
        size_t reported = read_backwards(&other, buf_span(&damaged));
        for (size_t i = 0; i < forwards.count; i++) {
            bool present = holds(&other, forwards.messages[i]);
            CHECK(present || lost[forwards.messages[i]], "%s", buf_str(&damaged));
            live_one_lost |= !present;
        }
        CHECK(reported || !live_one_lost, "%s", buf_str(&damaged));
        CHECK(other.summary == forwards.summary && other.todos == forwards.todos);
    }
}

static void any_bytes_at_all_give_only_sound_records(void) {
    for (int round = 0; round < ROUNDS; round++) {
        auto_buf struct buf file = { 0 };
        auto_buf struct buf scratch = { 0 };
        random_session(&file);
        for (size_t hits = random_below(20); hits > 0 && file.len; hits--)
            file.data[random_below(file.len)] = (char)random_below(256);
        struct span text = span_head(buf_span(&file), random_below(file.len + 1));
        auto_selection struct selection c = { 0 };
        auto_sink struct sink out = { .fd = -1 };
        struct error err;
        struct damage damage = { 0 };
        selection_read(&c, text, &damage);
        CHECK(selection_write(&c, &out, &damage, &err) == 0);
        rewind_emit(&out.data, text, (struct rewind){ .back = 1 }, &err);
        damage_report(&out.data, damage, text, "file");
        damage = (struct damage){ 0 };
        struct record r;
        for (struct span rest = buf_span(&out.data), line; span_split(&rest, '\n', &line);)
            CHECK(stored_parse(line, &scratch, &r, &damage) == 1 && !damage.repaired, "%.*s",
                  SPAN_ARG(line));
    }
}

int main(void) {
    RUN(every_reader_finds_the_same_context_across_compactions_and_rewinds);
    RUN(a_redo_restores_what_an_undo_took);
    RUN(a_damaged_message_or_a_stray_line_costs_no_other_message);
    RUN(any_bytes_at_all_give_only_sound_records);
    return check_status();
}
