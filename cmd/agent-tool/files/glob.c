#include "files/glob.h"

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

static const char *next_part(const char *path) {
    const char *slash = strchrnul(path, '/');
    return *slash ? slash + 1 : slash;
}

static bool part_matches(const char *pattern, const char *path) {
    auto_mem char *wanted = span_dup(span_between(pattern, strchrnul(pattern, '/')));
    auto_mem char *name = span_dup(span_between(path, strchrnul(path, '/')));
    return fnmatch(wanted, name, 0) == 0;
}

static bool is_any_folders(const char *pattern) {
    return strncmp(pattern, "**/", 3) == 0 || strcmp(pattern, "**") == 0;
}

/* Only the last ** need ever give way, so this takes no more than parts times parts. */
static bool path_matches(const char *pattern, const char *path) {
    const char *again = NULL, *from = NULL;
    while (*path) {
        if (is_any_folders(pattern)) {
            again = pattern = next_part(pattern);
            from = path;
        } else if (*pattern && part_matches(pattern, path)) {
            pattern = next_part(pattern);
            path = next_part(path);
        } else if (again) {
            pattern = again;
            path = from = next_part(from);
        } else {
            return false;
        }
    }
    return !*pattern;
}

bool glob_matches(jv compiled, const char *path) {
    const char *slash = strrchr(path, '/'), *pattern;
    for (size_t i = 0; (pattern = json_str_at(compiled, i)); i++) {
        bool named = !strchr(pattern, '/');
        if (named ? fnmatch(pattern, slash ? slash + 1 : path, 0) == 0
                  : path_matches(pattern + (strncmp(pattern, "./", 2) == 0 ? 2 : 0), path))
            return true;
    }
    return false;
}
