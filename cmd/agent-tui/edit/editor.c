#include "edit/editor.h"

#include <ctype.h>

#include "base/mem.h"
#include "text/text.h"

enum { PROMPT_CELLS = 2, NEAR_BYTES = 16384 };

size_t editor_before(const struct editor *e, size_t at) {
    at -= text_last(span_head(buf_span(&e->text), at));
    struct span label = pastes_label_at(&e->pastes, buf_span(&e->text), at);
    return label.ptr ? (size_t)(label.ptr - e->text.data) : at;
}

size_t editor_after(const struct editor *e, size_t at) {
    struct span label = pastes_label_at(&e->pastes, buf_span(&e->text), at);
    at = label.ptr ? (size_t)(label.ptr - e->text.data) + label.len - 1 : at;
    int cells;
    return at + text_next(span_skip(buf_span(&e->text), at), &cells);
}

static bool is_word(char c, enum motion motion) {
    return motion == MOVE_FIELD_LEFT ? c != ' ' && c != '\n' && c != '\t'
                                     : isalnum((unsigned char)c) || c == '_' || (signed char)c < 0;
}

/* Words are found by their bytes, and a space may carry an accent. */
static size_t boundary_from(const struct editor *e, size_t at) {
    return at ? editor_after(e, editor_before(e, at)) : 0;
}

static size_t target(const struct editor *e, enum motion motion) {
    const char *text = buf_str(&e->text), *found;
    size_t at = e->cursor;
    switch (motion) {
    case MOVE_LEFT:
        return editor_before(e, at);
    case MOVE_RIGHT:
        return editor_after(e, at);
    case MOVE_WORD_LEFT:
    case MOVE_FIELD_LEFT:
        while (at > 0 && !is_word(text[at - 1], motion))
            at--;
        while (at > 0 && is_word(text[at - 1], motion))
            at--;
        return boundary_from(e, at) == at ? at : editor_before(e, at);
    case MOVE_WORD_RIGHT:
        while (text[at] && !is_word(text[at], motion))
            at++;
        while (is_word(text[at], motion))
            at++;
        return boundary_from(e, at);
    case MOVE_LINE_START:
        found = memrchr(text, '\n', at);
        return found ? (size_t)(found + 1 - text) : 0;
    case MOVE_LINE_END:
        return at + strcspn(text + at, "\n");
    }
    return at;
}

void editor_move(struct editor *e, enum motion motion) {
    e->cursor = target(e, motion);
    e->last = DID_OTHER;
}

void editor_place(struct editor *e, size_t at) {
    e->cursor = boundary_from(e, at);
    e->last = DID_OTHER;
}

void editor_group(struct editor *e, bool joins) {
    e->group = joins ? GROUP_OPEN : GROUP_EMPTY;
}

void editor_ungroup(struct editor *e) {
    e->group = GROUP_NONE;
}

static void remember(struct editor *e) {
    if (e->group == GROUP_OPEN && e->steps)
        return;
    e->group = e->group ? GROUP_OPEN : GROUP_NONE;
    e->edits++;
    if (e->steps == EDITOR_UNDO_STEPS)
        buf_free(&e->undo[--e->steps].text);
    memmove(e->undo + 1, e->undo, e->steps++ * sizeof e->undo[0]);
    e->undo[0] = (struct editor_step){ { 0 }, e->cursor, e->text.len - e->cursor, e->cursor };
}

/* Makes the step cover what lies between start and end too. */
static void widen(struct editor_step *step, struct span text, size_t start, size_t end) {
    if (start < step->head) {
        struct buf wider = { 0 };
        buf_add(&wider, span_skip(span_head(text, step->head), start));
        buf_add(&wider, buf_span(&step->text));
        buf_free(&step->text);
        step->text = wider;
        step->head = start;
    }
    if (text.len - end < step->tail) {
        buf_add(&step->text, span_skip(span_head(text, end), text.len - step->tail));
        step->tail = text.len - end;
    }
}

static void put(struct editor *e, size_t start, size_t end, struct span text) {
    size_t after = e->text.len - end;
    buf_room(&e->text, text.len);
    memmove(e->text.data + start + text.len, e->text.data + end, after);
    if (text.len)
        memcpy(e->text.data + start, text.ptr, text.len);
    buf_resize(&e->text, start + text.len + after);
}

static void splice(struct editor *e, size_t start, size_t end, struct span text) {
    if (e->steps)
        widen(e->undo, buf_span(&e->text), start, end);
    put(e, start, end, text);
    e->cursor = boundary_from(e, start + text.len);
}

void editor_delete(struct editor *e, enum motion motion) {
    size_t to = target(e, motion);
    if (to == e->cursor && (motion == MOVE_LINE_END || motion == MOVE_LINE_START))
        to = target(e, motion == MOVE_LINE_END ? MOVE_RIGHT : MOVE_LEFT);
    size_t start = to < e->cursor ? to : e->cursor, end = to < e->cursor ? e->cursor : to;
    bool kills = motion != MOVE_LEFT && motion != MOVE_RIGHT;
    if (start == end)
        return;
    if (kills || e->last != DID_DELETE)
        remember(e);
    if (kills) {
        auto_mem char *before = buf_take(&e->killed);
        const char *kept = e->last == DID_KILL ? before : "";
        buf_printf(&e->killed, "%s%.*s%s", to > e->cursor ? kept : "", (int)(end - start),
                   e->text.data + start, to > e->cursor ? "" : kept);
    }
    splice(e, start, end, span_of(""));
    e->last = kills ? DID_KILL : DID_DELETE;
}

void editor_yank(struct editor *e) {
    editor_paste(e, e->cursor, buf_span(&e->killed));
}

void editor_type(struct editor *e, struct span text) {
    bool starts_word = !span_is(text, " ") && e->cursor > 0 &&
                       !is_word(e->text.data[e->cursor - 1], MOVE_FIELD_LEFT);
    if (e->last != DID_TYPE || starts_word)
        remember(e);
    splice(e, e->cursor, e->cursor, text);
    e->last = DID_TYPE;
}

static void add_clean(struct buf *out, struct span text) {
    auto_buf struct buf lines = { 0 };
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '\r')
            buf_putc(&lines, text.ptr[i]);
        else if (i + 1 == text.len || text.ptr[i + 1] != '\n')
            buf_putc(&lines, '\n');
    }
    plain_add(out, buf_span(&lines));
}

void editor_replace(struct editor *e, size_t start, size_t end, struct span text) {
    auto_buf struct buf clean = { 0 };
    add_clean(&clean, text);
    if (start < end || clean.len)
        remember(e);
    splice(e, start, end, buf_span(&clean));
    e->last = DID_OTHER;
}

void editor_paste(struct editor *e, size_t start, struct span text) {
    editor_replace(e, start, e->cursor, text);
}

void editor_paste_folded(struct editor *e, struct span text) {
    auto_buf struct buf clean = { 0 };
    add_clean(&clean, text);
    editor_paste(e, e->cursor, pastes_fold(&e->pastes, buf_span(&clean)));
}

bool editor_unfold(struct editor *e) {
    struct span label =
        pastes_label_at(&e->pastes, buf_span(&e->text), editor_before(e, e->cursor));
    if (!label.ptr)
        return false;
    auto_buf struct buf text = { 0 };
    size_t start = (size_t)(label.ptr - e->text.data);
    pastes_unfold(&e->pastes, label, &text);
    editor_replace(e, start, start + label.len, buf_span(&text));
    return true;
}

void editor_contents(const struct editor *e, struct buf *out) {
    pastes_unfold(&e->pastes, buf_span(&e->text), out);
}

void editor_set(struct editor *e, struct span text) {
    editor_replace(e, 0, e->text.len, text);
}

void editor_undo(struct editor *e) {
    if (e->steps == 0)
        return;
    struct editor_step *step = e->undo;
    put(e, step->head, e->text.len - step->tail, buf_span(&step->text));
    e->cursor = step->cursor;
    buf_free(&step->text);
    memmove(e->undo, e->undo + 1, --e->steps * sizeof e->undo[0]);
    e->last = DID_OTHER;
}

void editor_clear(struct editor *e) {
    for (size_t i = 0; i < e->steps; i++)
        buf_free(&e->undo[i].text);
    buf_free(&e->text);
    *e = (struct editor){ .killed = e->killed, .pastes = e->pastes };
}

void editor_free(struct editor *e) {
    editor_clear(e);
    buf_free(&e->killed);
    pastes_free(&e->pastes);
}

/* The text near the cursor, in rows. The last cell of each is left for the cursor, or for a space
 * that hangs. */
struct folded_text {
    struct span *rows;
    size_t count, cursor_row;
    bool partial;
};

/* The text around the cursor. Its start moves only in strides, so that a very long line is not
 * folded anew at each key. */
static struct span near_cursor(const struct editor *e) {
    struct span text = buf_span(&e->text);
    size_t stride = e->cursor / NEAR_BYTES, start = stride ? (stride - 1) * NEAR_BYTES : 0;
    size_t end = boundary_from(e, utf8_head(text, e->cursor + NEAR_BYTES).len);
    return span_skip(span_head(text, end), boundary_from(e, utf8_head(text, start).len));
}

static struct folded_text lay_out(const struct editor *e, int width) {
    struct span near = near_cursor(e);
    struct folded_text l = { .partial = near.len < e->text.len };
    int room = width - PROMPT_CELLS - 1;
    const char *text = buf_str(&e->text), *end = near.ptr + near.len;
    for (const char *at = near.ptr; l.count == 0 || at <= end; at++) {
        const char *lf = memchr(at, '\n', (size_t)(end - at));
        struct span line = span_between(at, lf ? lf : end);
        do {
            l.cursor_row = at <= text + e->cursor ? l.count : l.cursor_row;
            l.rows = mem_grow(l.rows, l.count, sizeof *l.rows);
            struct span row = span_head(line, text_fit_words(line, room < 2 ? 2 : room));
            l.rows[l.count++] = row;
            line = span_skip(line, row.len);
            at += row.len;
        } while (line.len);
    }
    return l;
}

bool editor_move_row(struct editor *e, int step, int width) {
    struct folded_text l = lay_out(e, width);
    auto_mem struct span *rows = l.rows;
    size_t to = l.cursor_row + (size_t)step;
    if (to >= l.count)
        return false;
    const char *text = buf_str(&e->text);
    int column = text_width(span_between(rows[l.cursor_row].ptr, text + e->cursor));
    e->cursor = (size_t)(rows[to].ptr - text) + text_fit(rows[to], column);
    /* The end of a folded row is the start of the next. */
    if (to + 1 < l.count && text + e->cursor == rows[to + 1].ptr)
        e->cursor = editor_before(e, e->cursor);
    struct span label = pastes_label_at(&e->pastes, buf_span(&e->text), e->cursor);
    if (label.ptr)
        e->cursor =
            (size_t)(label.ptr - text) + (step > 0 && label.ptr < rows[to].ptr ? label.len : 0);
    e->last = DID_OTHER;
    return true;
}

/* A tab is a faint arrow, and a paste's label stands out. */
static void add_shown(const struct editor *e, struct span text, struct buf *out) {
    const char *set = NORMAL;
    for (size_t i = 0; i < text.len; i++) {
        size_t offset = (size_t)(text.ptr - e->text.data) + i;
        const char *style = text.ptr[i] == '\t'                                           ? FAINT
                            : pastes_label_at(&e->pastes, buf_span(&e->text), offset).ptr ? ACCENT
                                                                                          : NORMAL;
        if (strcmp(style, set) != 0)
            buf_puts(out, set = style);
        buf_add(out, text.ptr[i] == '\t' ? span_of("→") : (struct span){ text.ptr + i, 1 });
    }
    buf_puts(out, strcmp(set, NORMAL) == 0 ? "" : NORMAL);
}

struct editor_window editor_render(const struct editor *e, const char *prompt, int width,
                                   size_t most, struct rows *out) {
    struct folded_text l = lay_out(e, width);
    auto_mem struct span *rows = l.rows;
    size_t shown = l.count < most ? l.count : most;
    size_t first = l.cursor_row > shown / 2 ? l.cursor_row - shown / 2 : 0;
    first = first + shown > l.count ? l.count - shown : first;
    for (size_t i = first; i < first + shown; i++) {
        size_t before =
            i == l.cursor_row ? (size_t)(buf_str(&e->text) + e->cursor - rows[i].ptr) : rows[i].len;
        buf_printf(&out->text, "%s" NORMAL, rows[i].ptr == buf_str(&e->text) ? prompt : "  ");
        add_shown(e, span_head(rows[i], before), &out->text);
        buf_puts(&out->text, i == l.cursor_row ? CURSOR : "");
        add_shown(e, span_skip(rows[i], before), &out->text);
        rows_end(out);
    }
    if (!l.partial)
        return (struct editor_window){ first, l.count - first - shown };
    struct span last = rows[first + shown - 1];
    return (struct editor_window){ (size_t)(rows[first].ptr - e->text.data),
                                   e->text.len - (size_t)(last.ptr - e->text.data) - last.len,
                                   true };
}
