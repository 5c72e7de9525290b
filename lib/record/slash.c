#include "record/slash.h"

#include "base/embed.h"
#include "base/mem.h"

EMBED(init_prompt, "lib/record/init.txt");
EMBED(review_prompt, "lib/record/review.txt");

struct span slash_name(struct span text) {
    size_t end = 1;
    while (end < text.len && !strchr(" \t\n", text.ptr[end]))
        end++;
    struct span name = span_skip(span_head(text, end), 1);
    return span_starts(text, "/") && !memchr(name.ptr, '/', name.len) ? name : span_of(NULL);
}

char *slash_prompt(const char *name, const char *words) {
    bool reviews = strcmp(name, "review") == 0;
    if (!reviews && strcmp(name, "init") != 0)
        return NULL;
    auto_mem char *text = reviews ? mem_format("%s/review %s", review_prompt, words)
                                  : mem_format("%s%s", init_prompt, words);
    return span_dup(span_trim(span_of(text)));
}
