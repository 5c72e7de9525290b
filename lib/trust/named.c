#include "trust/named.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"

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

/* Adds to files, as named_files() returns them. words is one simple command, and folder its own. */
static void launchers_add(jv *files, jv words, const char *folder) {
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

enum { MOST_HASHED = 64 * 1024 };

static const char *const endings[] = { NAMED_MODULES, NAMED_PACKAGE, NAMED_TREE };

struct listing {
    const char *ending;
    struct buf text;
    size_t count;
};

static const char *ending_of(const char *path) {
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (span_ends(span_of(path), endings[i]))
            return endings[i];
    return "";
}

bool sets_is_one(const char *path) {
    return *ending_of(path);
}

char *sets_folder(const char *set) {
    return span_dup(span_head(span_of(set), strlen(set) - strlen(ending_of(set))));
}

static bool is_module(const char *path) {
    struct span s = span_of(path);
    return span_ends(s, ".py") || span_ends(s, ".pyc") || span_ends(s, ".so");
}

/* A large file goes by the time of its last change, which no program can set. */
static int list_file(struct listing *l, const char *path, struct error *err) {
    struct stat st;
    struct digest content;
    if (stat(path, &st) < 0)
        return 0;
    if (st.st_size > MOST_HASHED)
        buf_printf(&l->text, "%lld.%ld", (long long)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
    else if (digest_file(path, &(size_t){ MOST_HASHED }, NULL, &content, err) < 0)
        return -1;
    else
        buf_puts(&l->text, content.hex);
    buf_printf(&l->text, "%s%c", path, 0);
    return 0;
}

/* A loop of links ends where the kernel stops following them, or at the limit. */
static int list_folder(struct listing *l, const char *path, bool is_top, struct error *err) {
    bool takes_all = strcmp(l->ending, NAMED_TREE) == 0;
    bool is_deep = strcmp(l->ending, NAMED_MODULES) != 0;
    auto_folder struct folder f = { 0 };
    folder_read(path, true, &f, &(struct error){ 0 });
    for (size_t i = 0; i < f.count; i++) {
        const char *name = f.entries[i].name;
        auto_mem char *inner = mem_format("%s/%s", path, name);
        if (++l->count > LIMIT_TRUSTED_FILES)
            return fail(err, ERR_TOO_BIG, "'%s' takes the files to be pinned past the limit of %d",
                        path, LIMIT_TRUSTED_FILES);
        bool enters = (is_deep || is_top) && strcmp(name, "__pycache__") != 0;
        bool counts = takes_all || (is_module(name) &&
                                    (is_deep || is_top || span_starts(span_of(name), "__init__.")));
        if (f.entries[i].is_folder ? enters && list_folder(l, inner, false, err) < 0
                                   : counts && list_file(l, inner, err) < 0)
            return -1;
    }
    return 0;
}

int sets_digest(const char *path, struct digest *out, struct error *err) {
    auto_mem char *folder = sets_folder(path);
    struct listing l = { ending_of(path) };
    int result = list_folder(&l, folder, true, err);
    if (result == 0)
        *out = digest_of(buf_span(&l.text));
    buf_free(&l.text);
    return result;
}

static bool is_python(const char *path) {
    struct stat st;
    if (stat(path, &st) < 0 || !S_ISREG(st.st_mode))
        return false;
    if (span_ends(span_of(path), ".py"))
        return true;
    char head[128] = "";
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && read(fd, head, sizeof head - 1) > 0 && span_starts(span_of(head), "#!") &&
           memmem(head, strcspn(head, "\n"), "python", strlen("python"));
}

static bool holds_modules(const char *package) {
    struct digest content;
    return sets_digest(package, &content, &(struct error){ 0 }) < 0 ||
           strcmp(content.hex, digest_of(span_of("")).hex) != 0;
}

void sets_add_modules(jv *files) {
    auto_jv jv named = jv_copy(*files);
    for (struct json_walk w = json_walk(named); json_next(&w);) {
        bool is_package = span_ends(span_of(w.key), NAMED_PACKAGE);
        if (is_package ? !holds_modules(w.key) : !is_python(w.key))
            continue;
        auto_mem char *member = is_package ? sets_folder(w.key) : file_canonical(w.key);
        auto_mem char *modules = mem_format("%s" NAMED_MODULES, dirname(member));
        json_set(files, modules, jv_true());
    }
}

enum { MAX_NESTING = 3 };

static const char *const inert[] = { "[",      "[[", "cp",  "echo", "grep",  "mkdir", "mv",
                                     "printf", "rm", "tee", "test", "touch", "wc" };
static const char *const preludes[] = { "!",    "{",  "command", "do",   "elif", "else",  "env",
                                        "exec", "if", "nohup",   "then", "time", "until", "while" };
static const char *const scripts[] = { ".awk", ".bash", ".cjs", ".js", ".lua", ".mjs", ".php",
                                       ".pl",  ".py",   ".rb",  ".sh", ".ts",  ".zsh" };

struct scan {
    const char *workspace, *start;
    jv files;
    int nesting;
    char *folder; /* where a cd has led */
    enum { AT_COMMAND, AT_OPERAND, AT_INERT, AT_FOLDER } at;
    bool redirected; /* the next word is written to */
    jv words;        /* of this simple command */
};

static bool is_among(const char *word, const char *const list[], size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, list[i]) == 0)
            return true;
    return false;
}

static void add_file(struct scan *s, const char *word, bool is_program) {
    const char *extension = strrchr(word, '.');
    is_program |= extension && is_among(extension, scripts, COUNT_OF(scripts));
    const char *const bases[] = { s->start, s->folder }; /* a cd may fail, or be in a subshell */
    for (size_t i = 0; i < COUNT_OF(bases) && bases[i]; i++) {
        auto_mem char *path = paths_resolve(bases[i], word + (strncmp(word, "./", 2) ? 0 : 2));
        if (!sets_is_one(path)) /* that is a glob of the shell's */
            json_set(&s->files, path, jv_bool(is_program || json_true(s->files, path)));
    }
}

static void end_command(struct scan *s) {
    auto_jv jv words = take_jv(&s->words);
    launchers_add(&s->files, words, s->start);
    if (s->folder)
        launchers_add(&s->files, words, s->folder);
    s->at = AT_COMMAND;
    s->redirected = false;
}

static void scan_line(struct scan *outer, const char *line);

static void take_word(struct scan *s, const char *word) {
    const char *equals = strchr(word, '=');
    if (!s->redirected && s->at != AT_INERT)
        json_push(&s->words, jv_string(word));
    if (s->redirected || s->at == AT_INERT || !*word) {
        s->redirected = false;
    } else if (s->at == AT_FOLDER) {
        char *next = paths_resolve(s->folder ? s->folder : s->start, word);
        free(s->folder);
        s->folder = next;
        s->at = AT_INERT;
    } else if (s->at == AT_COMMAND && !equals) {
        if (strchr(word, '/'))
            add_file(s, word, true);
        s->at = is_among(word, preludes, COUNT_OF(preludes)) ? AT_COMMAND
                : is_among(word, inert, COUNT_OF(inert))     ? AT_INERT
                : strcmp(word, "cd") == 0                    ? AT_FOLDER
                                                             : AT_OPERAND;
    } else {
        add_file(s, word, false);
        if (equals && equals[1])
            add_file(s, equals + 1, false);
        if (s->nesting < MAX_NESTING && strpbrk(word, " \t\n;"))
            scan_line(s, word); /* as for bash -c */
    }
}

/* p is just past a $. Returns what follows the variable. */
static const char *expand(const struct scan *s, const char *p, struct buf *word) {
    bool braced = *p == '{';
    const char *start = p + braced, *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    auto_mem char *name = span_dup(span_between(start, end));
    bool is_project = strcmp(name, "AGENT_CWD") == 0 || strcmp(name, "CLAUDE_PROJECT_DIR") == 0;
    buf_puts(word, strcmp(name, "PWD") == 0 ? s->start : is_project ? s->workspace : getenv(name));
    const char *close = braced ? strchr(end, '}') : NULL;
    return close ? close + 1 : end;
}

static void scan_line(struct scan *outer, const char *line) {
    struct scan s = { outer->workspace, outer->start, take_jv(&outer->files), outer->nesting + 1,
                      outer->folder ? mem_strdup(outer->folder) : NULL };
    auto_buf struct buf word = { 0 };
    char quote = 0;
    for (const char *p = line;;) {
        char c = *p++;
        bool substitutes = quote != '\'' && (c == '`' || (c == '$' && *p == '('));
        if (!c || substitutes || (!quote && strchr(" \t\n;&|()<>", c))) {
            if (word.len)
                take_word(&s, buf_str(&word));
            buf_resize(&word, 0);
            if (!c)
                break;
            if (substitutes)
                quote = 0;
            if (c == '>' || (c == '&' && s.redirected))
                s.redirected = true;
            else if (substitutes || strchr("\n;&|(", c))
                end_command(&s);
        } else if (c == quote || (!quote && (c == '\'' || c == '"'))) {
            quote = (char)(quote ? 0 : c);
        } else if (c == '$' && quote != '\'') {
            p = expand(&s, p, &word);
        } else {
            buf_putc(&word, (char)(c == '\\' && quote != '\'' && *p ? *p++ : c));
        }
    }
    end_command(&s);
    free(s.folder);
    outer->files = s.files;
}

jv named_files(jv command, const char *workspace, const char *folder) {
    struct scan s = { workspace, folder, jv_object() };
    if (json_is(command, JV_KIND_STRING)) {
        scan_line(&s, jv_string_value(command));
        if (strchr(jv_string_value(command), '/')) /* a bare path, with a space in it */
            add_file(&s, jv_string_value(command), false);
    }
    for (size_t i = 0; i < json_length(command) && json_str_at(command, i); i++)
        take_word(&s, json_str_at(command, i));
    end_command(&s);
    free(s.folder);
    return s.files;
}
