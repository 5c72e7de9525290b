#include "checkpoints/ignore.h"

#include "base/limits.h"
#include "base/mem.h"
#include "glob/glob.h"
#include "text/text.h"

struct ignore_rule {
    char *pattern;
    size_t base; /* the length of its folder's path, with the slash */
    bool negated, folders_only;
};

static void add_rule(struct ignore *g, struct span line) {
    line = span_head(line, line.len - span_ends(line, "\r"));
    while (span_ends(line, " ") && !span_ends(line, "\\ "))
        line.len--;
    bool negated = span_starts(line, "!");
    if (line.len == negated || span_starts(line, "#"))
        return;
    g->rules = mem_resize(g->rules, g->count + 1, sizeof *g->rules);
    g->rules[g->count++] = (struct ignore_rule){ span_dup(span_skip(line, negated)), g->folder.len,
                                                 negated, span_ends(line, "/") };
}

static void read_rules(struct ignore *g, const char *name) {
    auto_mem char *file = mem_format("%s%s", g->folder.data, name);
    auto_buf struct buf bytes = { 0 };
    struct state s;
    trail_look(&g->trail, file, &s);
    if (!S_ISREG(s.mode) || s.size > LIMIT_TEXT_FILE || !trail_read(&g->trail, file, &s, &bytes))
        return;
    struct span text = utf8_without_bom(buf_span(&bytes));
    for (struct span line; span_split(&text, '\n', &line);)
        add_rule(g, line);
}

static bool matches(const struct ignore *g, const char *path, bool is_folder) {
    for (size_t i = g->count; i-- > 0;) {
        const struct ignore_rule *r = &g->rules[i];
        if ((is_folder || !r->folders_only) && glob_names(r->pattern, path + r->base))
            return !r->negated;
    }
    return false;
}

size_t ignore_length(struct ignore *g, const char *path, bool is_folder) {
    if (g->folder.len == 0) {
        buf_printf(&g->folder, "%s/", g->workspace[1] ? g->workspace : "");
        read_rules(g, ".git/info/exclude");
        read_rules(g, ".gitignore");
    }
    while (!span_starts(span_of(path), g->folder.data)) {
        const char *slash = memrchr(g->folder.data, '/', g->folder.len - 1);
        buf_resize(&g->folder, (size_t)(slash + 1 - g->folder.data));
    }
    while (g->count && g->rules[g->count - 1].base > g->folder.len)
        free(g->rules[--g->count].pattern);
    g->ignored = g->ignored < g->folder.len ? g->ignored : 0;
    for (const char *slash; !g->ignored && (slash = strchr(path + g->folder.len, '/'));) {
        buf_add(&g->folder, span_between(path + g->folder.len, slash));
        g->ignored = matches(g, g->folder.data, true) ? g->folder.len : 0;
        buf_putc(&g->folder, '/');
        if (!g->ignored)
            read_rules(g, ".gitignore");
    }
    return g->ignored ? g->ignored : matches(g, path, is_folder) ? strlen(path) : 0;
}

void ignore_free(struct ignore *g) {
    while (g->count)
        free(g->rules[--g->count].pattern);
    free(g->rules);
    buf_free(&g->folder);
    trail_free(&g->trail);
}
