#include "markdown/highlight.h"

#include <ctype.h>

#include "base/mem.h"

/* Lists of words have a space at each end. */
struct language {
    const char *names, *quotes, *comment, *opener, *closer, *keywords;
    bool any_case, is_diff;
};

static const struct language languages[] = {
    { " c h cpp c++ cc cxx hh hpp objc java cs csharp kotlin kt swift scala dart zig ", "\"'", "//",
      "/*", "*/",
      " auto bool break case catch char class const continue default do double else enum extends "
      "extern false final float fn for fun func goto if implements import inline int interface let "
      "long namespace new null NULL nullptr override package private protected pub public return "
      "short signed sizeof static struct switch template this throw true try typedef union "
      "unsigned using val var virtual void volatile while #include #define #if #ifdef #ifndef "
      "#else #endif #pragma " },
    { " js javascript jsx mjs cjs mts ts typescript tsx php ", "\"'`", "//", "/*", "*/",
      " as async await break case catch class const continue default delete do else enum export "
      "extends false finally for from function if import in instanceof interface let new null of "
      "return static switch this throw true try type typeof undefined var void while yield " },
    { " go golang ", "\"'`", "//", "/*", "*/",
      " break case chan const continue default defer else false for func go goto if import "
      "interface map nil package range return select struct switch true type var " },
    { " rust rs ", "\"", "//", "/*", "*/",
      " as async await break const continue crate dyn else enum false fn for if impl in let loop "
      "match mod move mut pub ref return self Self static struct trait true type unsafe use where "
      "while " },
    { " python py pyi python3 ", "\"'", "#", "\"\"\"", "\"\"\"",
      " and as assert async await break class continue def del elif else except False finally for "
      "from global if import in is lambda None not or pass raise return True try while with "
      "yield " },
    { " ruby rb perl pl elixir ex ", "\"'", "#", NULL, NULL,
      " begin case class def defmodule do else elsif end ensure false if module my nil require "
      "rescue return self sub true unless use when while yield " },
    { " sh bash zsh shell console bats fish make mk makefile dockerfile ", "\"'", "#", NULL, NULL,
      " case do done elif else esac exit export fi for function if in local return set then until "
      "while CMD COPY ENV FROM RUN WORKDIR " },
    { " lua haskell hs ", "\"'", "--", NULL, NULL,
      " and case data do else elseif end false for function if import in let local module nil not "
      "of or return then true where while " },
    { " sql ", "'", "--", "/*", "*/",
      " alter and as by create delete distinct drop from group having in index insert into is join "
      "key left limit not null on or order primary select set table union update values where "
      "with ",
      .any_case = true },
    { " json jsonc jsonl ndjson jq css scss ", "\"", NULL, "/*", "*/", " true false null " },
    { " yaml yml toml ini conf ", "\"", "#", NULL, NULL, " true false null " },
    { " html xml svg vue ", "\"", NULL, "<!--", "-->", " " },
    { " diff patch ", .is_diff = true },
};

static bool listed(const char *list, struct span word, bool any_case) {
    char padded[24] = " ";
    if (word.len == 0 || word.len > sizeof padded - 3)
        return false;
    memcpy(padded + 1, word.ptr, word.len);
    padded[word.len + 1] = ' ';
    return (any_case ? strcasestr(list, padded) : strstr(list, padded)) != NULL;
}

struct highlight highlight_begin(struct span name) {
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (listed(languages[i].names, name, true))
            return (struct highlight){ &languages[i] };
    return (struct highlight){ 0 };
}

struct highlight highlight_file(struct span path) {
    size_t start = path.len;
    while (start > 0 && path.ptr[start - 1] != '.' && path.ptr[start - 1] != '/')
        start--;
    return highlight_begin(span_skip(path, start));
}

static bool is_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || (signed char)c < 0;
}

static size_t up_to_closer(struct highlight *h, struct span text, size_t from) {
    const char *end = memmem(text.ptr + from, text.len - from, h->closer, strlen(h->closer));
    if (!end)
        return text.len;
    size_t size = (size_t)(end - text.ptr) + strlen(h->closer);
    h->closer = NULL;
    return size;
}

/* 0 if the quote is not closed on its line: then it is more likely an apostrophe. */
static size_t string_size(struct span text) {
    for (size_t at = 1; at < text.len; at += text.ptr[at] == '\\' ? 2 : 1)
        if (text.ptr[at] == text.ptr[0])
            return at + 1;
    return 0;
}

/* The size of the token that text starts with, whose style goes in h. */
static size_t token(struct highlight *h, struct span text, char before) {
    const struct language *l = h->language;
    if (h->closer)
        return up_to_closer(h, text, 0);
    h->style = MUTED;
    if (l->comment && span_starts(text, l->comment) && (l->comment[1] || isspace(before)))
        return text.len;
    if (l->opener && span_starts(text, l->opener)) {
        h->closer = l->closer;
        h->style = l->opener[0] == '"' ? STRING : MUTED;
        return up_to_closer(h, text, strlen(l->opener));
    }
    size_t size = strchr(l->quotes, text.ptr[0]) ? string_size(text) : 0;
    h->style = size ? STRING : NORMAL;
    if (size || (!is_word(text.ptr[0]) && text.ptr[0] != '#'))
        return size ? size : 1;
    for (size = 1; size < text.len && is_word(text.ptr[size]);)
        size++;
    if (isdigit((unsigned char)text.ptr[0]))
        h->style = NUMBER;
    else if (listed(l->keywords, span_head(text, size), l->any_case))
        h->style = KEYWORD;
    else if (span_starts(span_skip(text, size), "("))
        h->style = CALLED;
    return size;
}

void highlight_line(struct highlight *h, struct span line, struct buf *out) {
    if (!h->language || h->language->is_diff) {
        buf_puts(out, !h->language              ? NORMAL
                      : span_starts(line, "+")  ? ADDED
                      : span_starts(line, "-")  ? REMOVED
                      : span_starts(line, "@@") ? MUTED
                                                : NORMAL);
        buf_add(out, line);
        return;
    }
    const char *set = NULL;
    for (char before = ' '; line.len;) {
        size_t size = token(h, line, before);
        if (h->style != set)
            buf_puts(out, set = h->style);
        buf_add(out, span_head(line, size));
        before = (char)(line.ptr[size - 1] & 0x7f);
        line = span_skip(line, size);
    }
}
