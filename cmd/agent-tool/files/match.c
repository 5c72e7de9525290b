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

static struct span indent_of(struct span line) {
    size_t len = 0;
    while (len < line.len && (line.ptr[len] == ' ' || line.ptr[len] == '\t'))
        len++;
    return span_head(line, len);
}

static char step(struct cursor *c) {
    const char *bytes = c->text.ptr;
    if (c->level == MATCH_INDENT && (c->at == 0 || bytes[c->at - 1] == '\n'))
        c->at += indent_of(span_head(span_skip(c->text, c->at), c->text.len - c->at - 1)).len;
    char byte = bytes[c->at];
    c->folded++;
    if (c->level == MATCH_BYTES || (byte > ' ' && byte <= '~')) {
        c->at++;
        return byte;
    }
    size_t end = c->at;
    if (c->level >= MATCH_LOOSE && end >= c->blanks_end) {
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
    size = c->level >= MATCH_LOOSE ? utf8_decode(span_skip(c->text, c->at), &code) : 0;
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

/* How the file's indentation differs from an edit's. */
struct shift {
    long columns;
    long tab; /* its width */
    bool tabs;
};

static long columns_of(struct span line, long tab) {
    long columns = 0;
    for (struct span indent = indent_of(line); indent.len; indent = span_skip(indent, 1))
        columns += *indent.ptr == '\t' ? tab - columns % tab : 1;
    return columns;
}

/* Whether, with tabs of that width, each line of real is indented by the same more than quoted's.
 */
static bool fits_shift(struct span real, struct span quoted, struct shift *s) {
    bool first = true;
    for (struct span ours, theirs;
         span_split(&real, '\n', &ours) && span_split(&quoted, '\n', &theirs);) {
        long columns = columns_of(ours, s->tab) - columns_of(theirs, s->tab);
        if (span_trim(ours).len == 0)
            continue;
        if (!first && columns != s->columns)
            return false;
        s->columns = columns;
        first = false;
    }
    return true;
}

/* real lies in text. A width of tab that leaves no shift at all is the likeliest. */
static bool find_shift(struct span text, struct span real, struct span quoted,
                       struct shift *found) {
    static const long widths[] = { 4, 8, 2, 3 };
    bool tabs = span_starts(real, "\t") || search(real, 0, span_of("\n\t")) ||
                (!span_starts(real, " ") && !search(real, 0, span_of("\n ")) &&
                 search(text, 0, span_of("\n\t")));
    found->tab = 0;
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        struct shift s = { 0, widths[i], tabs };
        if (fits_shift(real, quoted, &s) && (!found->tab || (found->columns && !s.columns)))
            *found = s;
    }
    return found->tab != 0;
}

/* False if a line would have to start left of the margin. */
static bool add_shifted(struct buf *out, struct span text, struct shift s) {
    for (struct span line; (line = first_line(text)).len; text = span_skip(text, line.len)) {
        long columns = span_trim(line).len ? columns_of(line, s.tab) + s.columns : 0;
        if (columns < 0)
            return false;
        for (; s.tabs && columns >= s.tab; columns -= s.tab)
            buf_putc(out, '\t');
        buf_printf(out, "%*s", (int)columns, "");
        buf_add(out, span_skip(line, indent_of(line).len));
    }
    return true;
}

/* Makes an edit that matches folded[at], but for its indentation, as if it had the file's. */
static int splice_shifted(struct cursor c, struct span folded, size_t at, struct span wanted,
                          struct match_edit edit, struct buf *out, struct match_report *report,
                          struct error *err) {
    auto_buf struct buf old_text = { 0 }, new_text = { 0 };
    struct cursor ahead = c;
    const char *begin = c.text.ptr + unfold(&ahead, at);
    struct span real = span_between(begin, c.text.ptr + unfold(&ahead, at + wanted.len));
    struct shift shift;
    if ((at > 0 && folded.ptr[at - 1] != '\n') ||
        !find_shift(c.text, real, edit.old_text, &shift) ||
        !add_shifted(&old_text, edit.old_text, shift) ||
        !add_shifted(&new_text, edit.new_text, shift) ||
        span_equal(buf_span(&old_text), buf_span(&new_text)))
        return 0;
    edit = (struct match_edit){ buf_span(&old_text), buf_span(&new_text) };
    return splice(c, folded, wanted, edit, out, report, err) < 0 ? -1 : 1;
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
    size_t at = (size_t)(first - folded.ptr);
    if ((!edit.all || level == MATCH_INDENT) && search(folded, at + 1, wanted))
        return edit.all ? 0 : ambiguous(folded, wanted, err);
    *report = (struct match_report){ .level = level };
    if (level == MATCH_INDENT)
        return splice_shifted((struct cursor){ text, level }, folded, at, wanted, edit, out, report,
                              err);
    return splice((struct cursor){ text, level }, folded, wanted, edit, out, report, err) < 0 ? -1
                                                                                              : 1;
}

int match_apply(struct span text, struct match_edit edit, struct buf *out,
                struct match_report *report, struct error *err) {
    size_t start = out->len;
    edit.all |= edit.count > 1;
    if (span_starts(text, UTF8_BOM)) {
        buf_puts(out, UTF8_BOM);
        text = utf8_without_bom(text);
        edit.old_text = utf8_without_bom(edit.old_text);
        edit.new_text = utf8_without_bom(edit.new_text);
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
    if (made == 0 && span_trim(edit.old_text).len)
        made = try_level(text, edit, MATCH_INDENT, out, report, err);
    if (made > 0 && edit.count && report->count != (size_t)edit.count)
        made = fail(err, ERR_INPUT, "%zu places match, and not %zu", report->count,
                    (size_t)edit.count);
    if (made > 0)
        return 0;
    buf_resize(out, start);
    return made < 0 ? -1 : fail(err, ERR_NOT_FOUND, "old_text was not found");
}

/* Chunks of a patch. Here every line of a text has its LF. */

static size_t size_of_lines(struct span text, size_t count) {
    size_t size = 0;
    for (; count > 0; count--)
        size += first_line(span_skip(text, size)).len;
    return size;
}

int match_insert(struct span text, size_t count, struct span lines, struct buf *out,
                 struct error *err) {
    struct span body = utf8_without_bom(text);
    if (count > span_count_lines(body))
        return fail(err, ERR_INPUT, "it ends at line %zu", span_count_lines(body));
    struct span rest = span_skip(body, size_of_lines(body, count));
    auto_buf struct buf added = { 0 };
    if (count && !span_ends(body, "\n") && !rest.len)
        buf_putc(&added, '\n');
    buf_add(&added, lines);
    if (!span_ends(lines, "\n"))
        buf_putc(&added, '\n');
    buf_add(out, span_head(text, text.len - rest.len));
    if (match_needs_crlf(body, buf_span(&added)))
        match_add_crlf(out, buf_span(&added));
    else
        buf_add(out, buf_span(&added));
    buf_add(out, rest);
    return 0;
}

/* The first lines of text that are those of wanted or, with at_end, the last lines if they are.
 * Absent if there are none. */
static struct span seek_lines(struct span text, struct span wanted, bool at_end,
                              enum match_level *level) {
    for (*level = MATCH_LINE_ENDS; *level <= MATCH_INDENT; (*level)++) {
        auto_buf struct buf ours = { 0 }, theirs = { 0 };
        buf_putc(&ours, '\n');
        buf_putc(&theirs, '\n');
        match_fold(text, *level, &ours);
        match_fold(wanted, *level, &theirs);
        size_t from = at_end && ours.len > theirs.len ? ours.len - theirs.len : 0;
        const char *hit = search(buf_span(&ours), from, buf_span(&theirs));
        if (!hit)
            continue;
        text = span_skip(
            text, size_of_lines(text, span_count_lines(span_between(ours.data + 1, hit + 1))));
        return span_head(text, size_of_lines(text, span_count_lines(wanted)));
    }
    return (struct span){ 0 };
}

/* Moves the start of *text to the line that each anchor names, in turn. */
static int seek_anchors(struct span *text, struct span anchors, struct error *err) {
    for (struct span line; span_split(&anchors, '\n', &line);) {
        line = span_trim(span_skip(line, 2));
        const char *numbers_end = span_starts(line, "-") ? search(line, 0, span_of("@@")) : NULL;
        if (numbers_end || line.len == 0) /* as in a unified diff */
            continue;
        auto_mem char *whole = mem_format("%.*s\n", SPAN_ARG(line));
        const char *hit = seek_lines(*text, span_of(whole), false, &(enum match_level){ 0 }).ptr;
        hit = hit ? hit : search(*text, 0, line);
        if (!hit)
            return fail(err, ERR_INPUT, "no line is like '@@ %.*s'",
                        SPAN_ARG(utf8_head(line, 100)));
        *text =
            span_skip(*text, (size_t)(last_line(span_between(text->ptr, hit + 1)).ptr - text->ptr));
    }
    return 0;
}

/* The lines of text that the chunk replaces, looking from the offset from. */
static int locate(struct span text, size_t from, const struct apply_patch *chunk,
                  struct span wanted, struct span *real, enum match_level *level,
                  struct error *err) {
    struct span rest = span_skip(text, from);
    if (wanted.len == 0) {
        *real = span_skip(text, text.len);
        return 0;
    }
    if (seek_anchors(&rest, chunk->anchors, err) < 0)
        return -1;
    *real = seek_lines(rest, wanted, chunk->at_end, level);
    return real->ptr ? 0 : fail(err, ERR_NOT_FOUND, "no match");
}

int match_chunk(struct span text, const struct apply_patch *chunk, size_t *from, struct buf *out,
                struct match_report *report, struct error *err) {
    auto_buf struct buf ended = { 0 }, wanted = { 0 }, added = { 0 };
    bool unended = text.len && !span_ends(text, "\n");
    if (unended) {
        buf_add(&ended, text);
        buf_puts(&ended,
                 ends_in_crlf(&(struct ending){ text }, text.ptr + text.len) ? "\r\n" : "\n");
        text = buf_span(&ended);
    }
    apply_patch_side(chunk, " -", &wanted);
    struct span real, lines = chunk->lines, line;
    enum match_level level = MATCH_BYTES;
    if (locate(text, *from, chunk, buf_span(&wanted), &real, &level, err) < 0 &&
        (*from == 0 || locate(text, 0, chunk, buf_span(&wanted), &real, &level, err) < 0))
        return -1;
    struct shift shift;
    bool shifts = level == MATCH_INDENT && find_shift(text, real, buf_span(&wanted), &shift);
    bool crlf = ends_in_crlf(&(struct ending){ text }, real.ptr);
    size_t start = out->len, number = span_count_lines(span_between(text.ptr, real.ptr));
    *report = (struct match_report){ 1, 0, level };
    buf_add(out, span_between(text.ptr, real.ptr));
    for (char sign; (sign = apply_patch_line(&lines, &line));) {
        struct span present = sign == '+' ? span_head(real, 0) : first_line(real);
        real = span_skip(real, present.len);
        number++;
        if (sign == ' ') {
            buf_add(out, present);
            continue;
        }
        report->line = report->line ? report->line : number;
        if (sign == '-')
            continue;
        buf_resize(&added, 0);
        buf_add(out, shifts && add_shifted(&added, line, shift) ? buf_span(&added) : line);
        buf_puts(out, crlf ? "\r\n" : "\n");
    }
    report->line = report->line ? report->line : number;
    *from = out->len - start;
    buf_add(out, span_between(real.ptr, text.ptr + text.len));
    if (unended && out->len > start)
        buf_resize(out, out->len - 1 - span_ends(buf_span(out), "\r\n"));
    return 0;
}

/* The hint for an edit that matches nothing. */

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
