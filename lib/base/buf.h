/* buf.h: bytes that are borrowed (span) or owned and growing (buf). Both may hold NUL. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A NULL ptr means "absent", which is not the same as empty. */
struct span {
    const char *ptr;
    size_t len;
};

/* For printf("%.*s", SPAN_ARG(s)). */
#define SPAN_ARG(s) (int)(s).len, (s).ptr ? (s).ptr : ""

static inline struct span span_of(const char *text) {
    return (struct span){ text, text ? strlen(text) : 0 };
}

static inline struct span span_between(const char *begin, const char *end) {
    return (struct span){ begin, (size_t)(end - begin) };
}

static inline bool span_equal(struct span a, struct span b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool span_is(struct span s, const char *text) {
    return s.ptr && span_equal(s, span_of(text));
}

/* The first count bytes, and all but those. Both stop at the end of s. */
struct span span_head(struct span s, size_t count);
struct span span_skip(struct span s, size_t count);
bool span_starts(struct span s, const char *prefix);
bool span_ends(struct span s, const char *suffix);
/* In any letter case of ASCII. */
bool span_starts_folded(struct span s, const char *prefix);
/* Without ASCII white space at either end. */
struct span span_trim(struct span s);
/* Moves the text before the next separator from *rest to *field. False once *rest is empty. */
bool span_split(struct span *rest, char separator, struct span *field);
/* What follows the first count lines. */
struct span span_skip_lines(struct span text, int64_t count);
/* How many bytes at the start of s are among those characters. */
size_t span_leading(struct span s, const char *characters);
/* Whether word is one of a list that is split by spaces. */
bool span_among(struct span word, const char *list);
/* A last line counts even without its LF. */
size_t span_count_lines(struct span text);
/* FNV-1a, for tables and file names: anyone can find two that are equal. */
uint64_t span_hash(struct span s);
/* A NUL-terminated copy, which the caller owns. */
__attribute__((returns_nonnull)) char *span_dup(struct span s);
/* The same, with ASCII letters in lower case. */
__attribute__((returns_nonnull)) char *span_dup_lower(struct span s);

/* Starts as { 0 }. Once allocated, data[len] is always NUL. */
struct buf {
    char *data;
    size_t len, cap;
};

void buf_free(struct buf *b);
#define auto_buf __attribute__((cleanup(buf_free), unused))

/* One huge record should not cost its size for good. */
enum { BUF_KEPT = 300 << 10 };

/* Empties b for use again, and frees its room if that is past BUF_KEPT. */
void buf_clear(struct buf *b);
void buf_grow(struct buf *b, size_t extra);

/* Room for extra more bytes. Fill some of it, then call buf_resize(). */
static inline char *buf_room(struct buf *b, size_t extra) {
    if (!b->data || extra >= b->cap - b->len)
        buf_grow(b, extra);
    return b->data + b->len;
}

/* Cuts the contents short, or counts in what was written to buf_room(). */
static inline void buf_resize(struct buf *b, size_t len) {
    b->len = len;
    if (b->data)
        b->data[len] = '\0';
}

static inline void buf_add(struct buf *b, struct span bytes) {
    char *room = buf_room(b, bytes.len);
    if (bytes.len)
        memcpy(room, bytes.ptr, bytes.len);
    buf_resize(b, b->len + bytes.len);
}

/* Makes bytes the whole contents of b. They must not lie in it. */
static inline void buf_set(struct buf *b, struct span bytes) {
    buf_resize(b, 0);
    buf_add(b, bytes);
}

static inline void buf_puts(struct buf *b, const char *text) {
    buf_add(b, span_of(text));
}

static inline void buf_putc(struct buf *b, char c) {
    *buf_room(b, 1) = c;
    buf_resize(b, b->len + 1);
}

/* Both are lent until b changes, and never NULL. */
static inline const char *buf_str(const struct buf *b) {
    return b->data ? b->data : "";
}

static inline struct span buf_span(const struct buf *b) {
    return (struct span){ buf_str(b), b->len };
}

__attribute__((format(printf, 2, 3))) void buf_printf(struct buf *b, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buf_vprintf(struct buf *b, const char *format,
                                                       va_list args);
/* Removes the first count bytes. */
void buf_drop(struct buf *b, size_t count);
/* Hands the contents to the caller as a string, and leaves b empty. */
__attribute__((returns_nonnull)) char *buf_take(struct buf *b);
