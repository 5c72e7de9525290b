#include "files/ripgrep.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "config/rules.h"
#include "files/place.h"
#include "glob/glob.h"
#include "io/paths.h"
#include "text/text.h"

enum { TIMEOUT_MS = 120 * 1000, MOST_ARGUMENTS = 32 };

/* rg's own --glob would bring ignored files back. A file type does not, and spares it most of the
 * files that ripgrep_wants() would turn down. */
static char *type_for(const struct ripgrep *rg) {
    const char *slash = rg->glob ? strrchr(rg->glob, '/') : NULL;
    const char *name = slash ? slash + 1 : rg->glob;
    if (!name || rg->negated || !*name || strpbrk(name, ":{}[\\, ") || strstr(name, "**"))
        return NULL;
    return mem_format("--type-add=wanted:%s", name);
}

/* rg's name for a language. */
static const char *type_named(const char *name) {
    static const char *const names[][2] = {
        { "python", "py" }, { "javascript", "js" }, { "typescript", "ts" }, { "golang", "go" },
        { "shell", "sh" },  { "bash", "sh" },       { "c++", "cpp" },
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i][0]) == 0)
            return names[i][1];
    return name + strspn(name, "*.");
}

static int start(struct ripgrep *rg, const char *const flags[], bool files, struct error *err) {
    const char *argv[MOST_ARGUMENTS] = { "rg",       "--no-config", "--null", "--no-require-git",
                                         "--hidden", "--glob=!.git" };
    size_t count = 6;
    argv[count++] = rg->all ? "--no-ignore" : "--glob=!node_modules";
    /* A type that rg does not know is an extension. */
    const char *name = rg->type && *rg->type ? type_named(rg->type) : NULL;
    auto_mem char *type = name    ? mem_format("--type-add=%s:*.%s", name, name)
                          : files ? NULL
                                  : type_for(rg);
    if (type) {
        argv[count++] = type;
        argv[count++] = "--type";
        argv[count++] = name ? name : "wanted";
    }
    while (*flags)
        argv[count++] = *flags++;
    auto_mem char *root = mem_format("%s%s", strchr("/.", rg->root[0]) ? "" : "./", rg->root);
    argv[count] = root;
    struct proc_spec spec = { (char **)argv, .in = { PROC_NULL }, .prepare = confine_step_down };
    if (capture_start(spec, &rg->capture, err) == 0)
        return 0;
    return err->kind == ERR_NOT_FOUND
               ? fail(err, ERR_NOT_FOUND,
                      "rg is missing, which grep and find need; install ripgrep")
               : -1;
}

static int by_path(const void *a, const void *b) {
    const struct ripgrep_row *first = a, *second = b;
    int order = strcmp(first->path, second->path);
    return order ? order : (first->path > second->path) - (first->path < second->path);
}

static bool next_row(struct span *rest, bool files, struct ripgrep_row *row) {
    struct span path;
    if (!span_split(rest, '\0', &path) || (!files && !span_split(rest, '\n', &row->rest)))
        return false;
    /* A line with no NUL, such as a remark on a binary file, runs into the next path, which
     * starts as the root does. */
    const char *lf = files ? NULL : memrchr(path.ptr, '\n', path.len);
    while (lf && lf[1] != '.' && lf[1] != '/')
        lf = memrchr(path.ptr, '\n', (size_t)(lf - path.ptr));
    const char *name = lf ? lf + 1 : path.ptr;
    row->path = name + (strncmp(name, "./", 2) ? 0 : 2);
    return true;
}

bool ripgrep_next_match(struct ripgrep_row *row, struct span *match) {
    struct span path;
    if (!span_split(&row->rest, '\n', match))
        return false;
    span_split(&row->rest, '\0', &path);
    match->len -= span_ends(*match, "\r");
    return true;
}

/* A file's matches come together, so only files need sorting. */
static void split_rows(struct ripgrep *rg, bool files) {
    struct span rest = buf_span(&rg->capture.out);
    for (struct ripgrep_row row = { 0 }, *last = NULL; next_row(&rest, files, &row);) {
        if (last && !files && strcmp(last->path, row.path) == 0) {
            last->rest = span_between(last->rest.ptr, row.rest.ptr + row.rest.len);
            continue;
        }
        rg->rows = mem_grow(rg->rows, rg->count, sizeof *rg->rows);
        last = &rg->rows[rg->count++];
        *last = row;
    }
    if (rg->count)
        qsort(rg->rows, rg->count, sizeof *rg->rows, by_path);
}

/* In silence, since to count the files would tell that they match. If a rule asks about the path
 * that was searched, the user has agreed. */
static void drop_unreadable(struct ripgrep *rg, const struct setup *setup, const char *searched) {
    auto_path_set struct path_set closed = { 0 };
    path_set_add_unreadable(&closed, setup, true);
    if (path_set_reaches(&closed, searched)) {
        path_set_free(&closed);
        path_set_add_unreadable(&closed, setup, false);
    }
    size_t kept = 0;
    for (size_t i = 0; closed.count && i < rg->count; i++) {
        auto_mem char *path = paths_resolve(setup->cwd, rg->rows[i].path);
        if (!path_set_reaches(&closed, path))
            rg->rows[kept++] = rg->rows[i];
    }
    rg->count = closed.count ? kept : rg->count;
}

/* "*.c,*.h" and "*.c *.h" are lists. */
static int compile_list(const char *text, jv *out, struct error *err) {
    auto_mem char *copy = mem_strdup(text);
    auto_buf struct buf list = { 0 };
    bool is_list = strpbrk(text, ", ") && !strpbrk(text, "{[");
    for (char *rest = NULL, *word = strtok_r(copy, ", ", &rest); is_list && word;
         word = strtok_r(NULL, ", ", &rest)) {
        is_list = strchr(word, '*');
        buf_printf(&list, "%c%s", list.len ? ',' : '{', word);
    }
    buf_putc(&list, '}');
    return glob_compile(is_list ? list.data : text, out, err);
}

/* If there is no such path and it is a glob, cuts it back to the folder that holds its matches. */
static int take_scope(struct ripgrep *rg, const char *cwd, char *path, struct error *err) {
    bool within = paths_within(path, cwd);
    char *wild = strpbrk(path + (within ? strlen(cwd) : 0), "*?{");
    if (!wild || access(path, F_OK) == 0)
        return 0;
    char *slash = memrchr(path, '/', (size_t)(wild - path));
    auto_mem char *anchored = mem_format("/%s", slash + 1);
    slash[slash == path] = '\0';
    return glob_compile(anchored, &rg->scope, err);
}

static bool covers(jv patterns, const char *path) {
    for (size_t i = 0; i < json_length(patterns); i++)
        if (glob_covers(json_str_at(patterns, i), path))
            return true;
    return false;
}

int ripgrep_run(struct ripgrep *rg, struct call *call, const char *const flags[],
                struct error *err) {
    const char *workspace = call->setup->cwd;
    auto_mem char *path = place_find(call, rg->path ? rg->path : ".");
    for (size_t len = strlen(path); len > 1 && path[len - 1] == '/';)
        path[--len] = '\0';
    if (take_scope(rg, workspace, path, err) < 0 ||
        (rg->exclude && *rg->exclude && compile_list(rg->exclude, &rg->excluded, err) < 0))
        return -1;
    struct stat st;
    if (stat(path, &st) < 0)
        return fail(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_IO, "cannot search '%s': %m", path);
    if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode))
        return fail(err, ERR_INPUT, "'%s' is neither a directory nor a regular file", path);
    rg->root = mem_strdup(place_shown(workspace, path));
    if (rg->glob && !*rg->glob)
        rg->glob = NULL;
    if (rg->glob) {
        rg->negated = rg->glob[0] == '!';
        rg->glob += rg->negated;
        rg->glob = rg->glob[0] == '/' ? place_shown(workspace, rg->glob) : rg->glob;
        if (compile_list(rg->glob, &rg->patterns, err) < 0)
            return -1;
    }
    bool files = strcmp(flags[0], "--files") == 0;
    if (!files && rules_check_readable(call->setup, path, err) < 0)
        return -1;
    rg->capture.timeout_ms = TIMEOUT_MS;
    rg->capture.limit = (call->whole ? 1024 : 256) * MIB;
    if (start(rg, flags, files, err) < 0)
        return -1;
    if (capture_wait(&rg->capture, call->cancel_fd, err) < 0)
        return err->kind == ERR_CANCELLED ? -1
                                          : fail_context(err, "narrow the pattern or the path");
    split_rows(rg, files);
    if (!files && rg->count == 0 && rg->capture.status == 0 && S_ISREG(st.st_mode))
        return fail(err, ERR_INPUT, "'%s' matches, but is binary; look at it with strings",
                    rg->root);
    struct span complaint = utf8_head(span_trim(buf_span(&rg->capture.errors)), 600);
    if (!files)
        drop_unreadable(rg, call->setup, path);
    bool met_closed =
        S_ISDIR(st.st_mode) && span_ends(complaint, "Permission denied (os error 13)");
    if (rg->capture.status > 1 && rg->count == 0 && !met_closed)
        return fail(err, ERR_IO, "rg: %.*s", SPAN_ARG(complaint));
    if (rg->capture.status > 1)
        tool_remark(call, "not everything was searched: %.*s", SPAN_ARG(complaint));
    return 0;
}

bool ripgrep_wants(const struct ripgrep *rg, const char *path) {
    bool here = strcmp(rg->root, ".") == 0;
    if (!here && !paths_within(path, rg->root))
        return false;
    const char *below = here ? path : path + strlen(rg->root);
    below = *below ? below + (*below == '/') : path;
    if ((json_length(rg->scope) && !covers(rg->scope, below)) || covers(rg->excluded, path) ||
        covers(rg->excluded, below))
        return false;
    if (rg->negated)
        return !covers(rg->patterns, path) && !covers(rg->patterns, below);
    return !rg->glob || glob_matches(rg->patterns, path) ||
           (below != path && glob_matches(rg->patterns, below));
}

const char *ripgrep_nothing(const struct ripgrep *rg) {
    return rg->all ? "no matches" : "no matches; ignored files need all=true";
}

void ripgrep_free(struct ripgrep *rg) {
    free(rg->root);
    free(rg->rows);
    jv_free(rg->patterns);
    jv_free(rg->excluded);
    jv_free(rg->scope);
    capture_free(&rg->capture);
}
