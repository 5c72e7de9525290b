/* harmless.h: the only tags that Markdown from anyone may become. */
#pragma once

#include "base/buf.h"
#include "base/mem.h"

static inline bool is_harmless(struct span tag) {
    static const char *const bare = " p em strong del code pre ul ol li blockquote br hr a table "
                                    "thead tbody tr th td h1 h2 h3 h4 h5 h6 ";
    static const char *const openings[] = {
        "a href=\"http", "a href=\"mailto:", "a title=\"",
        "code class=\"", "ol start=\"",      "li class=\"",
        "th align=\"",   "td align=\"",      "input type=\"checkbox\"",
    };
    size_t quotes = 0;
    for (size_t i = 0; i < tag.len; i++)
        quotes += tag.ptr[i] == '"';
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (tag.len >= strlen(openings[i]) && /* a scheme may be in any letter case */
            strncasecmp(tag.ptr, openings[i], strlen(openings[i])) == 0)
            return quotes == (i < 2 || i == COUNT_OF(openings) - 1 ? 4 : 2);
    auto_mem char *word = mem_format(" %.*s ", SPAN_ARG(span_skip(tag, span_starts(tag, "/"))));
    return strstr(bare, word) != NULL;
}
