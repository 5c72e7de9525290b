#include "trust/launchers.h"

#include <fnmatch.h>

#include "base/mem.h"
#include "io/paths.h"
#include "trust/named.h"

static void add(jv *files, const char *folder, const char *name) {
    auto_mem char *path = paths_resolve(folder, name);
    json_set(files, path, jv_true());
}

/* Any word may be the package, as in "-y -p @scope/name@1 tool". */
static void add_packages(jv *files, jv words, size_t first, const char *folder) {
    static const char option[] = "--package=";
    for (const char *word; (word = json_str_at(words, first)); first++) {
        word += strncmp(word, option, strlen(option)) == 0 ? strlen(option) : 0;
        if (!*word || strchr("-./", *word))
            continue;
        auto_mem char *tree =
            mem_format("node_modules/%.*s" NAMED_TREE, (int)strcspn(word + 1, "@") + 1, word);
        add(files, folder, tree);
    }
}

static void add_module(jv *files, jv words, size_t first, const char *folder) {
    for (size_t i = first; span_starts(span_of(json_str_at(words, i)), "-"); i++) {
        const char *word = json_str_at(words, i), *m = word + 1 + strspn(word + 1, "bBdEOqsSuv");
        i += strcmp(word, "-W") == 0 || strcmp(word, "-X") == 0;
        const char *name = *m != 'm' ? NULL : m[1] ? m + 1 : json_str_at(words, i + 1);
        if (!name || !*name || strchr("./", *name))
            continue;
        int top = (int)strcspn(name, "./");
        auto_mem char *file = mem_format("%.*s.py", top, name);
        auto_mem char *package = mem_format("%.*s" NAMED_PACKAGE, top, name);
        add(files, folder, file);
        add(files, folder, package);
        return;
    }
}

static const char *const for_node[] = {
    "package.json",         ".npmrc", ".yarnrc.yml", ".pnpmfile.cjs", "bunfig.toml",
    "node_modules/.bin/**", NULL
};
static const char *const for_uv[] = { "pyproject.toml", "uv.toml", ".python-version", NULL };

static const struct {
    const char *program, *verb; /* a pattern, and the next word */
    const char *const *files;
    void (*more)(jv *files, jv words, size_t first, const char *folder);
} launchers[] = {
    { "npx", NULL, for_node, add_packages },
    { "pnpx", NULL, for_node, add_packages },
    { "bunx", NULL, for_node, add_packages },
    { "*npm", "exec", for_node, add_packages },
    { "pnpm", "dlx", for_node, add_packages },
    { "yarn", "dlx", for_node, add_packages },
    { "uvx", NULL, for_uv },
    { "uv", NULL, for_uv },
    { "python*", NULL, NULL, add_module },
};

void launchers_add(jv *files, jv words, const char *folder) {
    /* At any place: it may follow env, timeout or uv run. */
    for (size_t at = 0; json_str_at(words, at); at++) {
        const char *word = json_str_at(words, at), *slash = strrchr(word, '/');
        for (size_t i = 0; i < COUNT_OF(launchers); i++) {
            const char *verb = launchers[i].verb;
            if (fnmatch(launchers[i].program, slash ? slash + 1 : word, 0) != 0 ||
                (verb && !span_is(span_of(json_str_at(words, at + 1)), verb)))
                continue;
            for (const char *const *name = launchers[i].files; name && *name; name++)
                add(files, folder, *name);
            if (launchers[i].more)
                launchers[i].more(files, words, at + (verb ? 2 : 1), folder);
        }
    }
}
