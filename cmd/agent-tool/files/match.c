#include "files/match.h"

#include "base/mem.h"
#include "output/clip.h"
#include "text/text.h"

static const struct {
    uint32_t first, last;
    char plain;
} lookalikes[] = {
    { 0x00a0, 0x00a0, ' ' },  { 0x2000, 0x200a, ' ' }, { 0x2010, 0x2015, '-' },
    { 0x2018, 0x201b, '\'' }, { 0x201c, 0x201f, '"' }, { 0x202f, 0x202f, ' ' },
    { 0x205f, 0x205f, ' ' },  { 0x2212, 0x2212, '-' }, { 0x3000, 0x3000, ' ' },
};

/* Reads text one folded byte at a time, so a place in the folded text can be found again. */
struct cursor {
    struct span text;
    enum match_level level;
    size_t at, folded;
    size_t blanks_end; /* of a run that is known not to end its line */
};

static size_t line_end_size(struct span rest) {
    if (rest.len && rest.ptr[0] == '\n')
        return 1;
    return rest.len > 1 && rest.ptr[0] == '\r' && rest.ptr[1] == '\n' ? 2 : 0;
}

static char step(struct cursor *c) {
    const char *bytes = c->text.ptr;
    char byte = bytes[c->at];
    c->folded++;
    if (c->level == MATCH_BYTES || (byte > ' ' && byte <= '~')) {
        c->at++;
        return byte;
    }
    size_t end = c->at;
    if (c->level == MATCH_LOOSE && end >= c->blanks_end) {
        while (end < c->text.len && (bytes[end] == ' ' || bytes[end] == '\t'))
            end++;
        c->blanks_end = end;
    }
    size_t size = line_end_size(span_skip(c->text, end));
    if (size) {
        c->at = end + size;
        return '\n';
    }
    uint32_t code = 0;
    size = c->level == MATCH_LOOSE ? utf8_decode(span_skip(c->text, c->at), &code) : 0;
    for (size_t i = 0; size > 1 && i < COUNT_OF(lookalikes); i++)
        if (code >= lookalikes[i].first && code <= lookalikes[i].last) {
            c->at += size;
            return lookalikes[i].plain;
        }
    c->at++;
    return byte;
}

void match_fold(struct span text, enum match_level level, struct buf *out) {
    char *room = buf_room(out, text.len);
    struct cursor c = { text, level };
    while (c.at < text.len)
        *room++ = step(&c);
    buf_resize(out, out->len + c.folded);
}

/* Only forwards. */
static size_t unfold(struct cursor *c, size_t folded) {
    if (c->level == MATCH_BYTES)
        return folded;
    while (c->folded < folded)
        step(c);
    return c->at;
}

static const char *search(struct span text, size_t from, struct span wanted) {
    return memmem(text.ptr + from, text.len - from, wanted.ptr, wanted.len);
}

/* Lines with their ends. What follows the last LF is a line too, even if it is empty. */
static struct span first_line(struct span text) {
    const char *lf = memchr(text.ptr, '\n', text.len);
    return lf ? span_between(text.ptr, lf + 1) : text;
}

static struct span last_line(struct span text) {
    const char *lf = text.len > 1 ? memrchr(text.ptr, '\n', text.len - 1) : NULL;
    return lf ? span_between(lf + 1, text.ptr + text.len) : text;
}

/* Lines that the edit only quotes keep their real bytes: this takes them off all three texts. */
static void narrow(struct span *real, struct span *old_text, struct span *new_text) {
    while (old_text->len && span_equal(first_line(*old_text), first_line(*new_text))) {
        *real = span_skip(*real, first_line(*real).len);
        *new_text = span_skip(*new_text, first_line(*new_text).len);
        *old_text = span_skip(*old_text, first_line(*old_text).len);
    }
    while (old_text->len && span_equal(last_line(*old_text), last_line(*new_text))) {
        real->len -= last_line(*real).len;
        new_text->len -= last_line(*new_text).len;
        old_text->len -= last_line(*old_text).len;
    }
}

/* How the line around a place ends. Places must not go back, so that the cost stays linear. */
struct ending {
    struct span text;
    const char *lf; /* NULL at first */
    bool last;
};

static bool ends_in_crlf(struct ending *e, const char *place) {
    if (!e->last && (!e->lf || e->lf < place)) {
        e->lf = memchr(place, '\n', (size_t)(e->text.ptr + e->text.len - place));
        e->last = !e->lf;
        if (e->last)
            e->lf = memrchr(e->text.ptr, '\n', e->text.len);
    }
    return e->lf && e->lf > e->text.ptr && e->lf[-1] == '\r';
}

void match_add_crlf(struct buf *out, struct span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\n' && (i == 0 || text.ptr[i - 1] != '\r'))
            buf_putc(out, '\r');
        buf_putc(out, text.ptr[i]);
    }
}

static bool has_cr(struct span text) {
    return memchr(text.ptr, '\r', text.len) != NULL;
}

bool match_needs_crlf(struct span old, struct span text) {
    size_t ends = 0;
    for (size_t i = 0; i < old.len; i++)
        if (old.ptr[i] == '\n' && (ends++, i == 0 || old.ptr[i - 1] != '\r'))
            return false;
    return ends > 0 && !has_cr(text) && memchr(text.ptr, '\n', text.len);
}

static int splice(struct cursor c, struct span folded, struct span wanted, struct match_edit edit,
                  struct buf *out, struct match_report *report, struct error *err) {
    struct ending ending = { c.text };
    const char *copied = c.text.ptr;
    bool verbatim = c.level == MATCH_BYTES;
    size_t from = 0, start = out->len;
    for (const char *hit; (hit = search(folded, from, wanted)); report->count++) {
        from = (size_t)(hit - folded.ptr) + wanted.len;
        const char *begin = c.text.ptr + unfold(&c, from - wanted.len);
        struct span real = span_between(begin, c.text.ptr + unfold(&c, from));
        struct span old_text = edit.old_text, new_text = edit.new_text;
        narrow(&real, &old_text, &new_text);
        if (report->count == 0)
            report->line = span_count_lines(span_head(c.text, (size_t)(real.ptr - c.text.ptr) + 1));
        buf_add(out, span_between(copied, real.ptr));
        if (!verbatim && ends_in_crlf(&ending, real.ptr))
            match_add_crlf(out, new_text);
        else
            buf_add(out, new_text);
        copied = real.ptr + real.len;
        if (out->len - start > LIMIT_EDITED_FILE)
            return fail(err, ERR_TOO_BIG, "the file would grow past the limit of %zu MiB",
                        LIMIT_EDITED_FILE / MIB);
    }
    buf_add(out, span_between(copied, c.text.ptr + c.text.len));
    return 0;
}

static int ambiguous(struct span folded, struct span wanted, struct error *err) {
    enum { LISTED = 10 };
    auto_buf struct buf lines = { 0 };
    size_t count = 0, from = 0;
    for (const char *hit; (hit = search(folded, from, wanted)); count++) {
        size_t at = (size_t)(hit - folded.ptr);
        if (count < LISTED)
            buf_printf(&lines, "%s%zu", count ? ", " : "",
                       span_count_lines(span_head(folded, at + 1)));
        from = at + (count < LISTED ? 1 : wanted.len);
    }
    return fail(err, ERR_INPUT,
                "old_text matches %zu places; include more surrounding lines, or set all to "
                "replace each one (lines %s%s)",
                count, buf_str(&lines), count > LISTED ? ", ..." : "");
}

/* 1 if the edit was made, 0 if nothing matches at this level, or -1. */
static int try_level(struct span text, struct match_edit edit, enum match_level level,
                     struct buf *out, struct match_report *report, struct error *err) {
    auto_buf struct buf folded_text = { 0 }, folded_old = { 0 };
    struct span folded = text;
    if (level != MATCH_BYTES) {
        match_fold(text, level, &folded_text);
        folded = buf_span(&folded_text);
    }
    match_fold(edit.old_text, level, &folded_old);
    struct span wanted = buf_span(&folded_old);
    const char *first = search(folded, 0, wanted);
    if (!first)
        return 0;
    if (!edit.all && search(folded, (size_t)(first - folded.ptr) + 1, wanted))
        return ambiguous(folded, wanted, err);
    *report = (struct match_report){ .loose = level == MATCH_LOOSE };
    return splice((struct cursor){ text, level }, folded, wanted, edit, out, report, err) < 0 ? -1
                                                                                              : 1;
}

int match_apply(struct span text, struct match_edit edit, struct buf *out,
                struct match_report *report, struct error *err) {
    size_t start = out->len;
    if (span_starts(text, UTF8_BOM)) {
        buf_puts(out, UTF8_BOM);
        text = utf8_without_bom(text);
        edit = (struct match_edit){ utf8_without_bom(edit.old_text),
                                    utf8_without_bom(edit.new_text), edit.all };
    }
    int made = 0;
    if (edit.old_text.len == 0)
        made = fail(err, ERR_INPUT, "old_text is empty; quote the text to replace, or use write");
    else if (span_equal(edit.old_text, edit.new_text))
        made = fail(err, ERR_INPUT, "old_text and new_text are the same");
    /* An edit that spells out CR means its bytes. */
    else if (has_cr(edit.old_text) || !has_cr(text))
        made = try_level(text, edit, MATCH_BYTES, out, report, err);
    if (made == 0 && (has_cr(edit.old_text) || has_cr(text)))
        made = try_level(text, edit, MATCH_LINE_ENDS, out, report, err);
    if (made == 0)
        made = try_level(text, edit, MATCH_LOOSE, out, report, err);
    if (made > 0)
        return 0;
    buf_resize(out, start);
    return made < 0 ? -1 : fail(err, ERR_NOT_FOUND, "old_text was not found");
}

enum { MOST_LINES = 4, MOST_BYTES = 160, MOST_COMPARED = 64, PAIRS = 1 << 16 };

static size_t pair_at(struct span text, size_t i) {
    return (size_t)(unsigned char)text.ptr[i] << 8 | (unsigned char)text.ptr[i + 1];
}

/* Where the run of lines most like wanted starts, by the pairs of bytes that they share with its
 * longest line. NULL if none is half alike. */
static const char *most_alike(struct span text, struct span wanted) {
    struct span anchor = { 0 }, line;
    size_t above = 0;
    for (size_t i = 0; i < MOST_COMPARED && span_split(&wanted, '\n', &line); i++)
        if (span_trim(line).len > anchor.len) {
            anchor = span_trim(line);
            above = i;
        }
    auto_mem bool *known = mem_new(PAIRS);
    for (size_t i = 0; i + 1 < anchor.len; i++)
        known[pair_at(anchor, i)] = true;
    const char *best = NULL;
    double best_score = 0.49;
    for (struct span rest = text; span_split(&rest, '\n', &line);) {
        struct span words = span_trim(line);
        size_t shared = 1;
        for (size_t i = 0; i + 1 < words.len; i++)
            shared += known[pair_at(words, i)];
        double score = (double)shared / (double)(words.len > anchor.len ? words.len : anchor.len);
        if (words.len && score > best_score) {
            best_score = score;
            best = line.ptr;
        }
    }
    for (; best && best > text.ptr && above > 0; above--) {
        const char *lf = memrchr(text.ptr, '\n', (size_t)(best - text.ptr) - 1);
        best = lf ? lf + 1 : text.ptr;
    }
    return best;
}

static struct span without_cr(struct span line) {
    return span_ends(line, "\r") ? span_head(line, line.len - 1) : line;
}

static void add_visible(struct buf *out, struct span line) {
    struct span words = span_trim(line), head = utf8_head(line, MOST_BYTES);
    auto_buf struct buf all = { 0 };
    for (const char *p = head.ptr; p < head.ptr + head.len; p++) {
        bool edge = p < words.ptr || p >= words.ptr + words.len;
        if (*p == '\t' || (*p == ' ' && edge))
            buf_puts(&all, *p == '\t' ? "→" : "·");
        else
            buf_putc(&all, *p);
    }
    struct span shown = utf8_head(buf_span(&all), MOST_BYTES); /* a mark is wider than its blank */
    buf_add(out, shown);
    buf_puts(out, head.len < line.len || shown.len < all.len ? "...\n" : "\n");
}

void match_nearest(struct span text, struct span wanted, struct buf *out) {
    const char *start = most_alike(text, wanted);
    if (!start) {
        buf_puts(out, "nothing is like it, so read the file again");
        return;
    }
    size_t number = span_count_lines(span_between(text.ptr, start)) + 1;
    struct span rest = span_between(start, text.ptr + text.len), theirs, ours;
    /* Show from the first line that differs. */
    for (struct span file = rest, left = wanted;
         span_split(&file, '\n', &ours) && span_split(&left, '\n', &theirs) && file.len &&
         left.len && span_equal(without_cr(ours), without_cr(theirs));
         number++) {
        rest = file;
        wanted = left;
    }
    buf_puts(out, "the nearest text differs from this line on (→ is a tab, · a space):\n");
    for (int i = 0;
         i < MOST_LINES && span_split(&wanted, '\n', &theirs) && span_split(&rest, '\n', &ours);
         i++) {
        buf_printf(out, "%zu|", number++);
        add_visible(out, without_cr(ours));
    }
}
