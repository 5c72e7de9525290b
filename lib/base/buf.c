#include "base/buf.h"

#include <ctype.h>
#include <stdio.h>

#include "base/mem.h"

struct span span_head(struct span s, size_t count) {
    return (struct span){ s.ptr, count < s.len ? count : s.len };
}

struct span span_skip(struct span s, size_t count) {
    count = count < s.len ? count : s.len;
    return count ? (struct span){ s.ptr + count, s.len - count } : s;
}

bool span_starts(struct span s, const char *prefix) {
    return span_equal(span_head(s, strlen(prefix)), span_of(prefix));
}

bool span_ends(struct span s, const char *suffix) {
    size_t len = strlen(suffix);
    return len <= s.len && span_is(span_skip(s, s.len - len), suffix);
}

bool span_starts_folded(struct span s, const char *prefix) {
    size_t len = strlen(prefix);
    return len == 0 || (len <= s.len && strncasecmp(s.ptr, prefix, len) == 0);
}

struct span span_trim(struct span s) {
    while (s.len && isspace((unsigned char)s.ptr[0]))
        s = span_skip(s, 1);
    while (s.len && isspace((unsigned char)s.ptr[s.len - 1]))
        s.len--;
    return s;
}

bool span_split(struct span *rest, char separator, struct span *field) {
    if (rest->len == 0)
        return false;
    const char *end = memchr(rest->ptr, separator, rest->len);
    *field = end ? span_between(rest->ptr, end) : *rest;
    *rest = span_skip(*rest, field->len + 1);
    return true;
}

struct span span_skip_lines(struct span text, int64_t count) {
    for (struct span line; count > 0 && span_split(&text, '\n', &line);)
        count--;
    return text;
}

size_t span_leading(struct span s, const char *characters) {
    size_t count = 0;
    while (count < s.len && s.ptr[count] && strchr(characters, s.ptr[count]))
        count++;
    return count;
}

bool span_among(struct span word, const char *list) {
    for (struct span rest = span_of(list), one; span_split(&rest, ' ', &one);)
        if (span_equal(one, word))
            return true;
    return false;
}

size_t span_count_lines(struct span text) {
    size_t count = 0;
    for (struct span line; span_split(&text, '\n', &line);)
        count++;
    return count;
}

uint64_t span_hash(struct span s) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < s.len; i++)
        hash = (hash ^ (unsigned char)s.ptr[i]) * 0x100000001b3U;
    return hash;
}

char *span_dup(struct span s) {
    char *copy = mem_resize(NULL, s.len + 1, 1);
    if (s.len)
        memcpy(copy, s.ptr, s.len);
    copy[s.len] = '\0';
    return copy;
}

char *span_dup_lower(struct span s) {
    char *copy = span_dup(s);
    for (size_t i = 0; i < s.len; i++)
        copy[i] = (char)tolower((unsigned char)copy[i]);
    return copy;
}

void buf_free(struct buf *b) {
    free(b->data);
    *b = (struct buf){ 0 };
}

void buf_clear(struct buf *b) {
    if (b->cap > BUF_KEPT)
        buf_free(b);
    buf_resize(b, 0);
}

void buf_grow(struct buf *b, size_t extra) {
    size_t needed = b->len + extra + 1;
    size_t doubled = b->cap ? b->cap * 2 : 64;
    b->cap = needed > doubled ? needed : doubled;
    b->data = mem_resize(b->data, b->cap, 1);
    b->data[b->len] = '\0';
}

void buf_vprintf(struct buf *b, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    char *room = buf_room(b, strlen(format));
    int length = vsnprintf(room, b->cap - b->len, format, args);
    size_t added = length > 0 ? (size_t)length : 0;
    if (added >= b->cap - b->len)
        vsnprintf(buf_room(b, added), added + 1, format, again);
    va_end(again);
    buf_resize(b, b->len + added);
}

void buf_printf(struct buf *b, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buf_vprintf(b, format, args);
    va_end(args);
}

void buf_drop(struct buf *b, size_t count) {
    if (count == 0)
        return;
    memmove(b->data, b->data + count, b->len - count);
    buf_resize(b, b->len - count);
}

char *buf_take(struct buf *b) {
    char *text = b->data ? b->data : mem_strdup("");
    *b = (struct buf){ 0 };
    return text;
}
