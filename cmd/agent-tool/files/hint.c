#include "files/hint.h"

#include "base/mem.h"
#include "text/text.h"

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

void hint_nearest(struct span text, struct span wanted, struct buf *out) {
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
