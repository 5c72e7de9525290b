#include "checkpoints/ignore.h"

#include <fnmatch.h>

#include "base/mem.h"
#include "text/text.h"

struct ignore_rule {
    char *parts; /* the pattern, with a NUL for each slash and two at its end */
    size_t base;
    bool negated, folders_only, anchored;
};

static struct span without_last(struct span s) {
    return span_head(s, s.len - 1);
}

static void add_rule(struct ignore *g, size_t base, struct span line) {
    line = span_ends(line, "\r") ? without_last(line) : line;
    while (span_ends(line, " ") && !span_ends(line, "\\ "))
        line = without_last(line);
    if (span_starts(line, "#") || memchr(line.ptr, '\0', line.len) ||
        memmem(line.ptr, line.len, "//", 2))
        return;
    struct ignore_rule rule = { .base = base,
                                .negated = span_starts(line, "!"),
                                .folders_only = span_ends(line, "/") };
    line = span_skip(rule.folders_only ? without_last(line) : line, rule.negated);
    rule.anchored = memchr(line.ptr, '/', line.len) != NULL;
    line = span_skip(line, span_starts(line, "/"));
    if (line.len == 0)
        return;
    rule.parts = mem_new(line.len + 2);
    for (size_t i = 0; i < line.len; i++)
        rule.parts[i] = (char)(line.ptr[i] == '/' ? '\0' : line.ptr[i]);
    g->rules = mem_resize(g->rules, g->count + 1, sizeof rule);
    g->rules[g->count++] = rule;
}

void ignore_add(struct ignore *g, size_t base, struct span text) {
    text = utf8_without_bom(text);
    for (struct span line; span_split(&text, '\n', &line);)
        add_rule(g, base, line);
}

void ignore_cut(struct ignore *g, size_t count) {
    while (g->count > count)
        free(g->rules[--g->count].parts);
}

static bool name_matches(const char *pattern, const char *name) {
    /* Most patterns end in plain text, which turns nearly every name down. */
    size_t length = strlen(pattern), size = strlen(name);
    if (!size || (!strchr("*?]", pattern[length - 1]) && pattern[length - 1] != name[size - 1]))
        return false;
    return fnmatch(pattern, name, 0) == 0;
}

static const char *next_part(const char *part) {
    return part + strlen(part) + 1;
}

/* Going back only to the last "**" is enough, and keeps any pattern from taking long. */
static bool path_matches(const char *part, const char *path) {
    const char *retry_part = NULL, *retry_path = NULL;
    while (*path) {
        const char *end = strchrnul(path, '/');
        if (strcmp(part, "**") == 0) {
            retry_part = part = next_part(part);
            retry_path = path;
            if (!*part)
                return true;
            continue;
        }
        auto_mem char *name = span_dup(span_between(path, end));
        if (*part && name_matches(part, name)) {
            part = next_part(part);
            path = end + (*end == '/');
        } else if (retry_part && strchr(retry_path, '/')) {
            part = retry_part;
            path = retry_path = strchr(retry_path, '/') + 1;
        } else {
            return false;
        }
    }
    return !*part;
}

bool ignore_matches(const struct ignore *g, const char *path, bool is_folder) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    for (size_t i = g->count; i-- > 0;) {
        const struct ignore_rule *r = &g->rules[i];
        if ((is_folder || !r->folders_only) &&
            (r->anchored ? path_matches(r->parts, path + r->base) : name_matches(r->parts, name)))
            return !r->negated;
    }
    return false;
}

void ignore_free(struct ignore *g) {
    ignore_cut(g, 0);
    free(g->rules);
}
