#include "trust/sets.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "trust/named.h"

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
