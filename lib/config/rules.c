#include "config/rules.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/mem.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/paths.h"
#include "record/call.h"

enum { MOST_LINKS = 40 };

struct path_glob {
    char *base;    /* canonical */
    char *glob;    /* for what lies below base; empty for all */
    bool anywhere; /* it holds outside base too */
    bool negated;  /* it takes back what its rule's earlier globs named */
    bool ends_rule;
};

bool rules_name_tool(jv patterns, const char *name) {
    for (size_t i = 0; json_str_at(patterns, i); i++) {
        for (struct span rest = span_of(json_str_at(patterns, i)), word;
             span_split(&rest, '|', &word);) {
            auto_mem char *pattern = span_dup(span_trim(word));
            const char *ours = call_builtin_name(span_of(pattern));
            if (fnmatch(ours ? ours : pattern, name, FNM_CASEFOLD) == 0)
                return true;
        }
    }
    return false;
}

static void add(struct path_set *set, struct path_glob glob) {
    set->globs = mem_grow(set->globs, set->count, sizeof *set->globs);
    set->globs[set->count++] = glob;
}

/* The part before the first wildcard is resolved, as the paths to be judged are. */
static void add_anchored(struct path_set *set, const char *pattern, const char *folder,
                         bool negated) {
    size_t fixed = strcspn(pattern, "*?[\\");
    while (pattern[fixed] && fixed > 0 && pattern[fixed - 1] != '/')
        fixed--;
    auto_mem char *head = span_dup(span_head(span_of(pattern), fixed));
    auto_mem char *absolute = paths_resolve(folder, head);
    const char *rest = pattern + fixed;
    add(set,
        (struct path_glob){ file_canonical(absolute),
                            *rest ? mem_format("/%s", rest) : mem_strdup(""), .negated = negated });
}

static void add_pattern(struct path_set *set, const char *pattern, const struct setup *setup,
                        bool restricts, bool negated) {
    bool in_home = strcmp(pattern, "~") == 0 || span_starts(span_of(pattern), "~/");
    bool is_dots = strspn(pattern, "./") == strlen(pattern);
    if (!in_home && !is_dots && glob_is_unanchored(pattern)) {
        add(set, (struct path_glob){ file_canonical(setup->workspace), mem_strdup(pattern),
                                     restricts, negated });
        if (restricts && !negated && !strpbrk(pattern, "*?[\\"))
            add_anchored(set, pattern, setup->project, false); /* the name may be a link */
        return;
    }
    add_anchored(set, pattern, setup->project, negated);
    if (restricts && pattern[0] == '/' && pattern[1]) /* as git would read it */
        add_anchored(set, pattern + 1, setup->project, negated);
    else if (restricts && !negated && strcmp(setup->cwd, setup->project) != 0)
        add_anchored(set, pattern, setup->cwd, false);
}

void path_set_add(struct path_set *set, jv patterns, const struct setup *setup, bool restricts) {
    for (size_t i = 0; json_str_at(patterns, i); i++) {
        const char *text = json_str_at(patterns, i);
        bool negated = text[0] == '!';
        auto_jv jv choices = jv_invalid();
        /* The config's reader has refused a faulty one; a configure record may still bring it. */
        if (glob_compile(text + negated, &choices, &(struct error){ 0 }) < 0)
            json_push(&choices, jv_string(text + negated));
        for (size_t n = 0; json_str_at(choices, n); n++)
            if (*json_str_at(choices, n))
                add_pattern(set, json_str_at(choices, n), setup, restricts, negated);
    }
    if (set->count)
        set->globs[set->count - 1].ends_rule = true;
}

static void add_unreadable(struct path_set *set, const struct setup *setup, const char *setting,
                           bool for_all_programs) {
    auto_jv jv rules = settings_get(setup->settings, setting);
    for (size_t i = 0; i < json_length(rules); i++) {
        auto_jv jv rule = json_at(rules, i), tools = json_get(rule, "tool");
        auto_jv jv patterns = json_get(rule, "path");
        if (rules_name_tool(tools, "read") && !json_str(rule, "when") &&
            !(for_all_programs && span_is(span_of(json_str(rule, "programs")), "viewers")))
            path_set_add(set, patterns, setup, true);
    }
}

void path_set_add_unreadable(struct path_set *set, const struct setup *setup, bool asked) {
    add_unreadable(set, setup, "permissions.deny", false);
    if (asked)
        add_unreadable(set, setup, "permissions.ask", false);
}

void path_set_add_for_commands(struct path_set *set, const struct setup *setup, bool viewers) {
    size_t first = set->count;
    add_unreadable(set, setup, "permissions.deny", !viewers);
    for (size_t i = first; i < set->count; i++)
        set->globs[i].anywhere &= viewers;
}

void path_set_copy(struct path_set *to, const struct path_set *from) {
    for (size_t i = 0; i < from->count; i++) {
        struct path_glob glob = from->globs[i];
        glob.base = mem_strdup(glob.base);
        glob.glob = mem_strdup(glob.glob);
        add(to, glob);
    }
}

static bool fits(const struct path_glob *g, const char *path) {
    bool inside = paths_within(path, g->base);
    if (!inside && !g->anywhere)
        return false;
    const char *below = path + (inside ? strlen(g->base) : 0);
    return !*g->glob || glob_covers(g->glob, below + (*below == '/'));
}

bool path_set_has(const struct path_set *set, const char *path) {
    bool named = false;
    for (size_t i = 0; i < set->count; i++) {
        const struct path_glob *g = &set->globs[i];
        if (named == g->negated && fits(g, path))
            named = !named;
        if (named && g->ends_rule)
            return true;
    }
    return false;
}

bool path_set_loses(const struct path_set *set, const char *from, const char *to) {
    bool holds = path_set_has(set, from);
    for (size_t i = 0; i < set->count && !holds; i++)
        holds = !set->globs[i].negated && paths_within(set->globs[i].base, from) &&
                access(set->globs[i].base, F_OK) == 0;
    return holds && !path_set_has(set, to);
}

bool path_set_reaches(const struct path_set *set, const char *path) {
    if (!set->count)
        return false;
    if (!strstr(path, "/../") && path_set_has(set, path))
        return true;
    auto_mem char *at = mem_strdup(path), *real = file_canonical(path);
    for (int i = 0; i < MOST_LINKS; i++) {
        char target[PATH_MAX] = "", *slash = strrchr(at, '/');
        if (!slash || readlink(at, target, sizeof target - 1) < 0)
            break;
        *slash = '\0';
        auto_mem char *folder = file_canonical(*at ? at : "/");
        auto_mem char *link = mem_format("%s/%s", folder, slash + 1);
        if (path_set_has(set, link))
            return true;
        free(at);
        at = target[0] == '/' ? mem_strdup(target) : mem_format("%s/%s", folder, target);
    }
    return path_set_has(set, real);
}

void path_set_free(struct path_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        free(set->globs[i].base);
        free(set->globs[i].glob);
    }
    free(set->globs);
    *set = (struct path_set){ 0 };
}

int rules_check_readable(const struct setup *setup, const char *path, struct error *err) {
    auto_path_set struct path_set denied = { 0 };
    path_set_add_unreadable(&denied, setup, false);
    if (!path_set_reaches(&denied, path))
        return 0;
    return fail(err, ERR_POLICY, "a rule in permissions.deny keeps '%s' from being read", path);
}

bool matcher_takes_all(const char *text) {
    return !text || !*text || strcmp(text, "*") == 0;
}

int matcher_compile(const char *text, regex_t *out, struct error *err) {
    /* regcomp() would take \d for the letter, and the guard would quietly never match. */
    auto_buf struct buf pattern = { 0 };
    for (struct span rest = span_of(text); rest.len;) {
        size_t size = rest.ptr[0] == '\\' ? 2 : 1;
        buf_add(&pattern, span_starts(rest, "\\d") ? span_of("[0-9]") : span_head(rest, size));
        rest = span_skip(rest, size);
    }
    int code = regcomp(out, buf_str(&pattern), REG_EXTENDED | REG_ICASE | REG_NOSUB);
    if (code == 0)
        return 0;
    char reason[128];
    regerror(code, out, reason, sizeof reason);
    return fail(err, ERR_CONFIG, "'%s' is not a regular expression (%s); write one as for grep -E",
                text, reason);
}
