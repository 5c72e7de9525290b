#include "edit/vi.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/mem.h"
#include "edit/vi_motions.h"

enum { MOST_COUNT = 9999, LONGEST_COMMAND = 32 };

/* The commands that are short for others. */
static const char *const short_forms[][2] = {
    { "x", "dl" }, { "X", "dh" }, { "D", "d$" }, { "C", "c$" },
    { "s", "cl" }, { "S", "cc" }, { "Y", "yy" },
};

static void set(struct buf *b, struct span text) {
    buf_set(b, text);
}

/* 0 if there is none. */
static size_t take_count(struct span *keys) {
    size_t count = 0;
    for (; keys->len && isdigit((unsigned char)*keys->ptr) && (count || *keys->ptr != '0');
         *keys = span_skip(*keys, 1))
        count = count > MOST_COUNT / 10 ? MOST_COUNT : count * 10 + (size_t)(*keys->ptr - '0');
    return count;
}

static void insert_at(struct vi *v, struct editor *e, size_t at) {
    editor_place(e, at);
    v->insert_start = e->cursor;
    v->commanding = false;
    v->records = true;
}

/* A motion, with ; and , taken for the search that they repeat. */
static enum vi_outcome reach(struct vi *v, const struct editor *e, struct span keys, size_t count,
                             struct vi_range *out) {
    if (keys.len > 1 && strchr("fFtT", keys.ptr[0]))
        set(&v->search, keys);
    if (!strchr(";,", keys.ptr[0]) || v->search.len == 0)
        return vi_motion(e, keys, count, out);
    auto_mem char *search = span_dup(buf_span(&v->search));
    search[0] = (char)(search[0] ^ (keys.ptr[0] == ',' ? 'a' ^ 'A' : 0));
    enum vi_outcome outcome = vi_motion(e, span_of(search), count, out);
    return outcome == VI_DONE && out->to == e->cursor ? vi_motion(e, span_of(search), 2, out)
                                                      : outcome;
}

static void apply(struct vi *v, struct editor *e, char verb, struct vi_range r) {
    size_t start = r.from < r.to ? r.from : r.to, end = r.from < r.to ? r.to : r.from;
    bool lines = r.kind == VI_LINES;
    start = lines ? vi_line_start(e, start) : start;
    end = lines ? vi_line_end(e, end) : r.kind == VI_INCLUSIVE ? editor_after(e, end) : end;
    if (start < end || lines) {
        set(&e->killed, span_skip(span_head(buf_span(&e->text), end), start));
        v->whole_lines = lines;
    }
    if (verb == 'y') {
        editor_place(e, lines ? e->cursor : start);
        return;
    }
    if (lines && verb == 'd' && end < e->text.len)
        end++;
    else if (lines && verb == 'd' && start > 0)
        start--;
    editor_replace(e, start, end, span_of(""));
    if (verb == 'c')
        insert_at(v, e, e->cursor);
    else if (lines)
        editor_place(e, vi_line_text(e, e->cursor));
}

/* A w takes no more than the rest of its line, and for c leaves the blanks after the word. */
static size_t end_of_words(const struct editor *e, char verb, struct vi_range r) {
    const char *text = buf_str(&e->text);
    size_t end = r.to;
    while (end > r.from && isspace((unsigned char)text[end - 1]))
        end--;
    size_t line_end = vi_line_end(e, end);
    return verb == 'c' && end > r.from ? end : line_end < r.to ? line_end : r.to;
}

static enum vi_outcome operate(struct vi *v, struct editor *e, struct span keys, size_t count) {
    char verb = keys.ptr[0];
    keys = span_skip(keys, 1);
    size_t inner = take_count(&keys);
    count = count && inner ? count * inner : count + inner;
    if (keys.len == 0)
        return VI_PARTIAL;
    struct vi_range r = { e->cursor, e->cursor, VI_LINES };
    enum vi_outcome outcome = VI_DONE;
    if (strchr("ia", keys.ptr[0]))
        outcome = vi_object(e, keys, &r);
    else if (keys.ptr[0] != verb)
        outcome = reach(v, e, keys, count, &r);
    else if (count > 1)
        vi_motion(e, span_of("j"), count - 1, &r);
    if (outcome == VI_DONE && strchr("wW", keys.ptr[0]))
        r.to = end_of_words(e, verb, r);
    if (outcome == VI_DONE)
        apply(v, e, verb, r);
    return outcome;
}

static void put(const struct vi *v, struct editor *e, bool after, size_t times) {
    auto_buf struct buf text = { 0 };
    size_t end = vi_line_end(e, e->cursor), at = e->cursor;
    if (v->whole_lines)
        at = after ? end : vi_line_start(e, at);
    else if (after && at < end)
        at = editor_after(e, at);
    for (; times && text.len < MIB; times--)
        buf_printf(&text, "%s%s%s", v->whole_lines && after ? "\n" : "", buf_str(&e->killed),
                   v->whole_lines && !after ? "\n" : "");
    editor_replace(e, at, at, buf_span(&text));
    if (text.len)
        editor_place(e, v->whole_lines ? vi_line_text(e, at + after) : editor_before(e, e->cursor));
}

/* Puts with in place of each of some characters; or, if it is empty, changes their case. */
static void overwrite(struct editor *e, struct span with, size_t times) {
    auto_buf struct buf text = { 0 };
    size_t end = e->cursor;
    for (size_t edge = vi_line_end(e, end), next; times && end < edge; times--, end = next) {
        next = editor_after(e, end);
        size_t first = text.len;
        buf_add(&text, with.len ? with : (struct span){ e->text.data + end, next - end });
        if (!with.len && next == end + 1 && isalpha((unsigned char)text.data[first]))
            text.data[first] ^= 'a' ^ 'A';
    }
    editor_replace(e, e->cursor, end, buf_span(&text));
    if (with.len && text.len)
        editor_place(e, editor_before(e, e->cursor));
}

/* VI_WRONG if keys are no command that changes the text. */
static enum vi_outcome change(struct vi *v, struct editor *e, struct span keys, size_t count) {
    for (size_t i = 0; i < COUNT_OF(short_forms); i++)
        keys = span_is(keys, short_forms[i][0]) ? span_of(short_forms[i][1]) : keys;
    size_t times = count ? count : 1, at = e->cursor, end = vi_line_end(e, at);
    char key = keys.ptr[0];
    if (strchr("dcy", key))
        return operate(v, e, keys, count);
    if (key == 'r' && keys.len == 1)
        return VI_PARTIAL;
    if (key == 'i' || key == 'a') {
        insert_at(v, e, key == 'a' && at < end ? editor_after(e, at) : at);
    } else if (key == 'I' || key == 'A') {
        insert_at(v, e, key == 'I' ? vi_line_text(e, at) : end);
    } else if (key == 'o' || key == 'O') {
        at = key == 'o' ? end : vi_line_start(e, at);
        editor_replace(e, at, at, span_of("\n"));
        insert_at(v, e, at + (key == 'o'));
    } else if (key == 'p' || key == 'P') {
        put(v, e, key == 'p', times);
    } else if (key == 'r' || key == '~') {
        overwrite(e, span_skip(keys, 1), times);
    } else if (key == 'J' && end < e->text.len) {
        editor_replace(e, end, vi_line_text(e, end + 1), span_of(" "));
        editor_place(e, end);
    } else {
        return VI_WRONG;
    }
    return VI_DONE;
}

static void repeat(struct vi *v, struct editor *e, size_t count) {
    struct span keys = buf_span(&v->change);
    size_t former = take_count(&keys), edits = e->edits;
    if (keys.len == 0 || change(v, e, keys, count ? count : former) != VI_DONE || v->commanding)
        return;
    editor_group(e, e->edits != edits);
    editor_type(e, buf_span(&v->entered));
    vi_escape(v, e);
}

int vi_type(struct vi *v, struct editor *e, struct span character) {
    buf_add(&v->typed, character);
    struct span keys = buf_span(&v->typed);
    size_t count = take_count(&keys), steps = e->edits;
    enum vi_outcome outcome = keys.len ? VI_DONE : VI_PARTIAL;
    struct vi_range r;
    int leaves = 0;
    if (span_is(keys, "u")) {
        for (size_t i = 0; i == 0 || i < count; i++)
            editor_undo(e);
    } else if (span_is(keys, ".")) {
        repeat(v, e, count);
    } else if (keys.len && (outcome = change(v, e, keys, count)) == VI_WRONG) {
        if ((outcome = reach(v, e, keys, count, &r)) == VI_DONE)
            editor_place(e, r.to);
        else
            leaves = span_is(keys, "j") - span_is(keys, "k");
    } else if (outcome == VI_DONE && !strchr("yY", keys.ptr[0])) {
        set(&v->change, buf_span(&v->typed));
    }
    if (!v->commanding)
        editor_group(e, e->edits != steps);
    if (outcome != VI_PARTIAL || v->typed.len > LONGEST_COMMAND)
        buf_resize(&v->typed, 0);
    vi_settle(v, e);
    return leaves;
}

bool vi_escape(struct vi *v, struct editor *e) {
    bool busy = !v->commanding || v->typed.len;
    if (!v->commanding && v->records)
        set(&v->entered, span_skip(span_head(buf_span(&e->text), e->cursor), v->insert_start));
    if (!v->commanding && e->cursor > vi_line_start(e, e->cursor))
        editor_place(e, editor_before(e, e->cursor));
    editor_ungroup(e);
    buf_resize(&v->typed, 0);
    v->commanding = true;
    return busy;
}

void vi_settle(const struct vi *v, struct editor *e) {
    if (v->commanding && e->cursor == vi_line_end(e, e->cursor) &&
        e->cursor > vi_line_start(e, e->cursor))
        editor_place(e, editor_before(e, e->cursor));
}

void vi_reset(struct vi *v) {
    v->commanding = v->records = false;
    buf_resize(&v->typed, 0);
}

void vi_free(struct vi *v) {
    buf_free(&v->typed);
    buf_free(&v->search);
    buf_free(&v->change);
    buf_free(&v->entered);
}
