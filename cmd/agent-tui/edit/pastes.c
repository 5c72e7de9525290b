#include "edit/pastes.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/mem.h"

#define OPENING "[paste "

enum { MOST_LINES = 10, MOST_BYTES = 1000, LONGEST_LABEL = 48 };

struct span pastes_fold(struct pastes *p, struct span text) {
    size_t lines = span_count_lines(text);
    if (lines <= MOST_LINES && text.len <= MOST_BYTES)
        return text;
    buf_printf(&p->labels.text, OPENING "%zu: ", p->labels.count + 1);
    if (lines > 1)
        buf_printf(&p->labels.text, "%zu lines]", lines);
    else
        buf_printf(&p->labels.text, "%s bytes]", text_count((int64_t)text.len).text);
    rows_end(&p->labels);
    rows_add(&p->texts, text);
    return rows_at(&p->labels, p->labels.count - 1);
}

/* The number of the label that text starts with, from 1; or 0. */
static size_t number_at(const struct pastes *p, struct span text) {
    size_t number = 0;
    if (!span_starts(text, OPENING))
        return 0;
    for (size_t i = strlen(OPENING);
         i < text.len && isdigit(text.ptr[i] & 0x7f) && number <= p->labels.count; i++)
        number = number * 10 + (size_t)(text.ptr[i] - '0');
    struct span label = rows_at(&p->labels, number - 1);
    return label.len && span_equal(span_head(text, label.len), label) ? number : 0;
}

struct span pastes_label_at(const struct pastes *p, struct span text, size_t offset) {
    for (size_t back = 0; p->labels.count && back <= offset && back < LONGEST_LABEL; back++) {
        struct span rest = span_skip(text, offset - back);
        size_t size = rows_at(&p->labels, number_at(p, rest) - 1).len;
        if (size > back)
            return span_head(rest, size);
    }
    return span_of(NULL);
}

void pastes_unfold(const struct pastes *p, struct span text, struct buf *out) {
    for (const char *at; (at = memmem(text.ptr, text.len, OPENING, strlen(OPENING)));) {
        buf_add(out, span_between(text.ptr, at));
        text = span_skip(text, (size_t)(at - text.ptr));
        size_t number = number_at(p, text);
        buf_add(out, number ? rows_at(&p->texts, number - 1) : span_head(text, 1));
        text = span_skip(text, number ? rows_at(&p->labels, number - 1).len : 1);
    }
    buf_add(out, text);
}

void pastes_free(struct pastes *p) {
    rows_free(&p->labels);
    rows_free(&p->texts);
}

/* Takes a word as a shell would, or a file: address. */
static void take_path(struct span *rest, struct buf *path) {
    bool address = span_starts(*rest, "file://");
    *rest = span_skip(*rest, address ? strlen("file://") : 0);
    for (char quote = 0; rest->len && (quote || !isspace((unsigned char)*rest->ptr));) {
        char c = *rest->ptr;
        size_t size = 1;
        if (address && c == '%' && rest->len > 2) {
            buf_putc(path, (char)strtol((char[]){ rest->ptr[1], rest->ptr[2], 0 }, NULL, 16));
            size = 3;
        } else if (!address && (quote ? c == quote : c == '\'' || c == '"')) {
            quote = (char)(quote ^ c);
        } else {
            size += c == '\\' && !quote && rest->len > 1;
            buf_putc(path, rest->ptr[size - 1]);
        }
        *rest = span_skip(*rest, size);
    }
    *rest = span_trim(*rest);
}

static bool add_image(struct buf *out, const char *path) {
    static const char *const extensions[] = { ".png", ".jpg", ".jpeg", ".gif", ".webp" };
    const char *dot = strrchr(path, '.'), *quote = strchr(path, ' ') ? "\"" : "";
    bool named = false;
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        named = named || strcasecmp(dot, extensions[i]) == 0;
    struct stat st;
    if (!named || path[0] != '/' || stat(path, &st) < 0 || !S_ISREG(st.st_mode))
        return false;
    buf_printf(out, "@%s%s%s ", quote, path, quote);
    return true;
}

bool pastes_take_images(struct span text, struct buf *out) {
    text = span_trim(text);
    if (text.len == 0 || text.len > 4 * (size_t)PATH_MAX)
        return false;
    auto_mem char *whole = span_dup(text); /* some terminals quote nothing */
    if (add_image(out, whole))
        return true;
    auto_buf struct buf words = { 0 };
    while (text.len) {
        auto_buf struct buf path = { 0 };
        take_path(&text, &path);
        if (!add_image(&words, buf_str(&path)))
            return false;
    }
    buf_add(out, buf_span(&words));
    return true;
}
