#include "glob/glob.h"

#include <fnmatch.h>

#include "base/mem.h"

enum { MOST_PATTERNS = 256, MOST_BYTES = 4096 };

/* The comma or closing brace that ends the choice at p, or NULL. */
static const char *choice_end(const char *p) {
    for (int depth = 0; *p; p++) {
        if (*p == '\\' && p[1])
            p++;
        else if (depth == 0 && (*p == ',' || *p == '}'))
            return p;
        else
            depth += (*p == '{') - (*p == '}');
    }
    return NULL;
}

static int expand(const char *text, jv *list, struct error *err) {
    const char *open = text;
    while (*open && *open != '{')
        open += *open == '\\' && open[1] ? 2 : 1;
    if (!*open) {
        if (json_length(*list) == MOST_PATTERNS)
            return fail(err, ERR_TOO_BIG, "the glob has more than %d alternatives", MOST_PATTERNS);
        json_push(list, jv_string(text));
        return 0;
    }
    const char *close = open;
    while ((close = choice_end(close + 1)) && *close != '}')
        ;
    if (!close)
        return fail(err, ERR_INPUT, "the glob has a '{' with no '}'");
    for (const char *at = open, *end; at < close; at = end) {
        end = choice_end(at + 1);
        auto_mem char *one = mem_format("%.*s%.*s%s", (int)(open - text), text, (int)(end - at - 1),
                                        at + 1, close + 1);
        if (expand(one, list, err) < 0)
            return -1;
    }
    return 0;
}

int glob_compile(const char *text, jv *out, struct error *err) {
    if (strlen(text) > MOST_BYTES)
        return fail(err, ERR_TOO_BIG, "the glob is past the limit of %d bytes", MOST_BYTES);
    auto_jv jv list = jv_array();
    if (expand(text, &list, err) < 0)
        return -1;
    *out = take_jv(&list);
    return 0;
}

static const char *next_name(const char *path) {
    const char *slash = strchrnul(path, '/');
    return *slash ? slash + 1 : slash;
}

static bool name_matches(const char *pattern, const char *path) {
    struct span wanted = span_between(pattern, strchrnul(pattern, '/'));
    struct span name = span_between(path, strchrnul(path, '/'));
    /* Most patterns end in plain text, which turns nearly every name down. */
    if (!wanted.len || !name.len ||
        (!strchr("*?]", pattern[wanted.len - 1]) && pattern[wanted.len - 1] != path[name.len - 1]))
        return false;
    auto_mem char *one = span_dup(wanted), *other = span_dup(name);
    return fnmatch(one, other, 0) == 0;
}

static bool is_any_folders(const char *pattern) {
    size_t stars = strspn(pattern, "*");
    return stars >= 2 && (pattern[stars] == '/' || !pattern[stars]);
}

static bool is_one_name(const char *pattern) {
    return pattern[0] != '/' && !*next_name(pattern);
}

bool glob_is_unanchored(const char *pattern) {
    return is_one_name(pattern) || is_any_folders(pattern);
}

/* Only the last ** need ever give way, so this takes no more than names times names. */
static bool match(const char *pattern, const char *path, bool or_below) {
    const char *again = is_one_name(pattern) ? pattern : NULL, *from = path;
    pattern += pattern[0] == '/' ? 1 : !again && strncmp(pattern, "./", 2) == 0 ? 2 : 0;
    if (!*pattern)
        return false;
    while (*path) {
        if (!*pattern && or_below)
            return true;
        if (is_any_folders(pattern)) {
            again = pattern = next_name(pattern);
            from = path;
        } else if (name_matches(pattern, path)) {
            pattern = next_name(pattern);
            path = next_name(path);
        } else if (again) {
            pattern = again;
            path = from = next_name(from);
        } else {
            return false;
        }
    }
    return !*pattern;
}

bool glob_names(const char *pattern, const char *path) {
    return match(pattern, path, false);
}

bool glob_covers(const char *pattern, const char *path) {
    return match(pattern, path, true);
}

bool glob_matches(jv compiled, const char *path) {
    const char *slash = strrchr(path, '/'), *pattern;
    for (size_t i = 0; (pattern = json_str_at(compiled, i)); i++) {
        bool of_folders = span_ends(span_of(pattern), "/");
        auto_mem char *folder = of_folders && slash ? span_dup(span_between(path, slash)) : NULL;
        if (of_folders ? folder && glob_covers(pattern, folder) : glob_names(pattern, path))
            return true;
    }
    return false;
}

bool glob_any(const char *patterns, const char *text) {
    for (struct span rest = span_of(patterns), each; span_split(&rest, '|', &each);) {
        auto_mem char *pattern = span_dup(each);
        if (fnmatch(pattern, text, 0) == 0)
            return true;
    }
    return false;
}
