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
#include "shell/command.h"
#include "text/text.h"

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

struct file_names {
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
static int list_file(struct file_names *l, const char *path, struct error *err) {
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
static int list_folder(struct file_names *l, const char *path, bool is_top, struct error *err) {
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
    struct file_names l = { ending_of(path) };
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

#define RUN_NOTHING "[ [[ cp echo grep mkdir mv printf rm tee test touch wc"
#define RUN_NEXT_WORD "command env exec nohup"
#define SCRIPTS ".awk .bash .cjs .js .lua .mjs .php .pl .py .rb .sh .ts .zsh"
/* A server's own data changes as it works, and is no code. */
#define DATA ".csv .db .duckdb .jsonl .log .sqlite .sqlite3"

struct command_scan {
    const char *workspace, *start;
    jv *files;
    int nesting;
    char *folder; /* where a cd has led */
};

static void add_file(struct command_scan *s, const char *word, bool is_program) {
    const char *extension = strrchr(word, '.');
    is_program |= word_among(extension, SCRIPTS);
    if (!*word || (!is_program && word_among(extension, DATA)))
        return;
    const char *const bases[] = { s->start, s->folder }; /* a cd may fail, or be in a subshell */
    for (size_t i = 0; i < COUNT_OF(bases) && bases[i]; i++) {
        auto_mem char *path = paths_resolve(bases[i], word + (strncmp(word, "./", 2) ? 0 : 2));
        if (!sets_is_one(path)) /* that is a glob of the shell's */
            json_set(s->files, path, jv_bool(is_program || json_true(*s->files, path)));
    }
}

static void scan_line(struct command_scan s, const char *line);

static void scan_operand(struct command_scan *s, const char *word) {
    const char *equals = strchr(word, '=');
    add_file(s, word, false);
    if (equals)
        add_file(s, equals + 1, false);
    if (s->nesting < MAX_NESTING && strpbrk(word, " \t\n;"))
        scan_line(*s, word); /* as for bash -c */
}

static void scan_words(struct command_scan *s, jv words) {
    size_t i = 0;
    const char *word;
    while ((word = json_str_at(words, i++)) &&
           (strchr(word, '=') || word_among(word, RUN_NEXT_WORD)))
        if (strchr(word, '='))
            scan_operand(s, word);
    if (!word || word_among(word, RUN_NOTHING))
        return;
    if (strcmp(word, "cd") == 0 && json_str_at(words, i)) {
        auto_mem char *before = s->folder;
        s->folder = paths_resolve(before ? before : s->start, json_str_at(words, i));
        return;
    }
    if (strchr(word, '/'))
        add_file(s, word, true);
    while ((word = json_str_at(words, i++)))
        scan_operand(s, word);
    launchers_add(s->files, words, s->start);
    if (s->folder)
        launchers_add(s->files, words, s->folder);
}

/* What a substitution prints is not known. Before a slash it is most often the project's root. */
static jv expand(const struct command_scan *s, const char *p) {
    auto_buf struct buf word = { 0 };
    if (strncmp(p, COMMAND_OUTPUT "/", strlen(COMMAND_OUTPUT) + 1) == 0 ||
        strcmp(p, COMMAND_OUTPUT) == 0) {
        buf_puts(&word, s->workspace);
        p += strlen(COMMAND_OUTPUT);
    }
    while (*p) {
        bool braced = p[0] == '$' && p[1] == '{';
        const char *start = p + 1 + braced, *end = start;
        while (*p == '$' && (isalnum((unsigned char)*end) || *end == '_'))
            end++;
        if (end == start) {
            buf_putc(&word, *p++);
            continue;
        }
        auto_mem char *name = span_dup(span_between(start, end));
        buf_puts(&word, strcmp(name, "PWD") == 0                           ? s->start
                        : word_among(name, "AGENT_CWD CLAUDE_PROJECT_DIR") ? s->workspace
                                                                           : getenv(name));
        p = braced && strchr(end, '}') ? strchr(end, '}') + 1 : end;
    }
    return json_of_text(buf_span(&word));
}

static void scan_line(struct command_scan s, const char *line) {
    auto_jv jv commands = command_split(line);
    s.nesting++;
    s.folder = s.folder ? mem_strdup(s.folder) : NULL;
    for (size_t i = 0; i < json_length(commands); i++) {
        auto_jv jv command = json_at(commands, i), words = jv_array();
        auto_jv jv typed = json_get(command, "words"), inputs = json_get(command, "inputs");
        for (size_t n = 0; json_str_at(typed, n); n++)
            json_push(&words, expand(&s, json_str_at(typed, n)));
        for (size_t n = 0; json_length(words) && json_str_at(inputs, n); n++)
            json_push(&words, expand(&s, json_str_at(inputs, n)));
        scan_words(&s, words);
    }
    free(s.folder);
}

jv named_files(jv command, const char *workspace, const char *folder) {
    jv files = jv_object();
    struct command_scan s = { workspace, folder, &files };
    const char *line = json_span(command).ptr;
    if (line)
        scan_line(s, line);
    if (line && strchr(line, '/')) /* a bare path, with a space in it */
        add_file(&s, line, false);
    scan_words(&s, command);
    free(s.folder);
    return files;
}
