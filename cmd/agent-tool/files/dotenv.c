#include "files/dotenv.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "files/place.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"
#include "trust/trust.h"

enum {
    MOST_ENTRIES = 20000, /* in one walk, the shallowest first */
    MOST_FOLLOWED = 200,
    MOST_REMEMBERED = 1000,
    REST_PER_MS = 100, /* after a walk, for each millisecond that it took */
};

#define LARGEST (256 * KIB)

static size_t leading(struct span text, const char *set) {
    size_t len = 0;
    while (len < text.len && text.ptr[len] && strchr(set, text.ptr[len]))
        len++;
    return len;
}

/* The value that starts at the head of line. One in quotes may go on into *rest, the lines after.
 */
static struct span take_value(struct span line, struct span *rest) {
    if (leading(line, "\"'`")) {
        const char *end = rest->len ? rest->ptr + rest->len : line.ptr + line.len;
        const char *close = line.ptr + 1;
        while (close < end && *close != *line.ptr)
            close += *close == '\\' && *line.ptr == '"' && close + 1 < end ? 2 : 1;
        bool within = close < line.ptr + line.len;
        /* A quote that was never closed must not swallow the assignments after it. */
        if (within || (close < end && close[-1] != '=')) {
            *rest = within ? *rest : span_between(close + 1, end);
            return span_between(line.ptr + 1, close);
        }
        line = span_skip(line, 1);
    }
    for (size_t i = 1; i < line.len; i++)
        if (line.ptr[i] == '#' && isblank((unsigned char)line.ptr[i - 1]))
            line.len = i;
    return span_trim(line);
}

void dotenv_parse(struct span text, struct masks *masks) {
    for (struct span rest = utf8_without_bom(text), line; span_split(&rest, '\n', &line);) {
        bool comment = span_starts(span_trim(line), "#");
        line = span_skip(line, leading(line, "# \t"));
        line = span_trim(span_skip(line, span_starts(line, "export ") ? strlen("export ") : 0));
        const char *scope = span_starts(line, "//") ? memmem(line.ptr, line.len, ":_", 2) : NULL;
        line = scope ? span_between(scope + 1, line.ptr + line.len) : line; /* as in .npmrc */
        size_t len = 0;
        while (len < line.len &&
               (isalnum((unsigned char)line.ptr[len]) || leading(span_skip(line, len), "_.-")))
            len++;
        struct span after = span_trim(span_skip(line, len));
        if (len == 0 || !(span_starts(after, "=") || (!comment && span_starts(after, ": "))))
            continue;
        auto_mem char *name = span_dup(span_head(line, len));
        struct span value =
            take_value(span_trim(span_skip(after, 1)), comment ? &(struct span){ 0 } : &rest);
        if (value.len)
            masks_add(masks, name, span_between(line.ptr, value.ptr), value);
    }
}

static bool is_env_file(const char *path) {
    static const char *const samples[] = { "example", "sample", "template", ".dist", ".defaults" };
    const char *slash = strrchr(path, '/');
    struct span name = span_of(slash ? slash + 1 : path);
    bool named = span_ends(name, ".env") ||
                 word_among(name.ptr, ".envrc .flaskenv .dev.vars .npmrc") ||
                 (span_starts(name, ".env") && leading(span_skip(name, 4), "._-"));
    for (size_t i = 0; named && i < COUNT_OF(samples); i++)
        named = !strstr(name.ptr, samples[i]);
    return named;
}

/* A tool can move a secret to a file of any name, where a later process would not know it for one.
 * So the workspace's mask records, which hold only hashes, are kept in the state folder. */

static char *store_of(const struct setup *setup) {
    auto_mem char *workspace = file_canonical(setup->workspace);
    return store_path(workspace, "masks.json");
}

static jv read_remembered(const char *store) {
    auto_jv jv fact = store_read(store);
    return json_get(fact, "masks");
}

static void remember(const struct setup *setup, struct span text) {
    struct masks found = { 0 };
    dotenv_parse(text, &found);
    auto_mem char *records = buf_take(&found.records), *store = store_of(setup);
    masks_free(&found);
    auto_jv jv all = read_remembered(store);
    size_t had = json_length(all);
    for (struct span rest = span_of(records), line; span_split(&rest, '\n', &line);) {
        auto_mem char *record = span_dup(line);
        if (!json_includes(all, record))
            json_push(&all, jv_string(record));
    }
    int count = (int)json_length(all),
        first = count > MOST_REMEMBERED ? count - MOST_REMEMBERED : 0;
    if (json_length(all) > had)
        store_write(store,
                    JV_OBJECT(jv_string("masks"), jv_array_slice(take_jv(&all), first, count)),
                    &(struct error){ 0 });
}

static void recall(const struct setup *setup, struct masks *masks) {
    auto_mem char *store = store_of(setup);
    auto_jv jv all = read_remembered(store);
    for (size_t i = 0; i < json_length(all); i++) {
        auto_jv jv record = json_of_raw(span_of(json_str_at(all, i)));
        if (json_is(record, JV_KIND_OBJECT))
            masks_take(masks, record_trust(span_of(json_str_at(all, i))));
    }
}

static void load(struct dotenv *d, const struct setup *setup, const char *path,
                 struct masks *masks) {
    struct stat st;
    if (stat(path, &st) < 0 || !S_ISREG(st.st_mode))
        return;
    auto_mem char *stamp =
        mem_format("%lld %lld %lld.%ld", (long long)st.st_ino, (long long)st.st_size,
                   (long long)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
    if (span_is(span_of(json_str(d->files, path)), stamp))
        return;
    /* The file system's clock is coarse, so a file that has just changed may do so again unseen. */
    json_set(&d->files, path, jv_string(clock_wall_ms() / 1000 > st.st_ctime + 1 ? stamp : ""));
    auto_buf struct buf bytes = { 0 }, text = { 0 };
    struct error ignored;
    if (place_read(path, LARGEST, &bytes, &ignored) < 0)
        return;
    struct span plain =
        buf_span(saved_decode(buf_span(&bytes), &text, &ignored) < 0 ? &bytes : &text);
    dotenv_parse(plain, masks);
    remember(setup, plain);
}

static bool is_others_code(const char *name) {
    static const char *const names[] = { ".",      "..",    ".git", "node_modules", "vendor",
                                         "target", ".venv", "venv", "__pycache__",  ".cache" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void walk(struct dotenv *d, const struct setup *setup, struct masks *masks) {
    auto_jv jv folders = jv_array();
    json_push(&folders, jv_string(setup->workspace));
    if (strcmp(setup->cwd, setup->workspace) != 0)
        json_push(&folders, jv_string(setup->cwd));
    int64_t began = clock_ms();
    for (size_t i = 0, entries = 0; i < json_length(folders) && entries < MOST_ENTRIES; i++) {
        auto_mem char *folder = mem_strdup(json_str_at(folders, i));
        DIR *dir = opendir(folder);
        for (const struct dirent *e; dir && entries++ < MOST_ENTRIES && (e = readdir(dir));) {
            bool descends =
                (e->d_type == DT_DIR || e->d_type == DT_UNKNOWN) && !is_others_code(e->d_name);
            if (!descends && !is_env_file(e->d_name))
                continue;
            auto_mem char *path = mem_format("%s/%s", folder, e->d_name);
            if (descends)
                json_push(&folders, jv_string(path));
            if (is_env_file(path))
                load(d, setup, path, masks);
        }
        if (dir)
            closedir(dir);
    }
    recall(setup, masks); /* last, so that the values in use get the plain names */
    d->next_walk = clock_ms() + (clock_ms() - began + 1) * REST_PER_MS;
}

static bool follow(struct dotenv *d, const struct setup *setup, struct span json,
                   struct masks *masks) {
    static const char *const breaks = " \"'`\\:=<>|;&(),";
    const char *end = json.ptr + json.len, *at = json.ptr;
    int count = 0;
    while (at < end && count < MOST_FOLLOWED && (at = memmem(at, (size_t)(end - at), ".env", 4))) {
        const char *first = at;
        while (first > json.ptr && !strchr(breaks, first[-1]))
            first--;
        first += first > json.ptr && first[-1] == '\\' && first < at; /* the n of a line's end */
        while (at < end && !strchr(breaks, *at))
            at++;
        auto_mem char *word = span_dup(span_between(first, at));
        word[strcspn(word, "*?")] = '\0';
        auto_mem char *path = paths_resolve(setup->cwd, word);
        if (is_env_file(path) && ++count)
            load(d, setup, path, masks);
    }
    return count > 0;
}

void dotenv_follow(struct dotenv *d, const struct setup *setup, struct span json,
                   struct masks *masks) {
    if (json.len)
        follow(d, setup, json, masks);
}

void dotenv_refresh(struct dotenv *d, const struct setup *setup, struct span input,
                    struct masks *masks) {
    auto_jv jv known = jv_copy(d->files);
    for (struct json_walk w = json_walk(known); json_next(&w);)
        load(d, setup, w.key, masks);
    auto_mem char *usual = mem_format("%s/.env", setup->cwd);
    if (!json_str(known, usual))
        load(d, setup, usual, masks);
    if ((input.len && follow(d, setup, input, masks)) || clock_ms() >= d->next_walk)
        walk(d, setup, masks);
}

static bool names_a_revision(struct span command) {
    auto_mem char *text = raw_dup(command);
    if (!text || !strstr(text, "git "))
        return false;
    for (char *rest = text, *word; (word = strsep(&rest, " \t\n'\";&|<>()"));)
        if (strchr(word, ':') && is_env_file(strrchr(word, ':') + 1))
            return true;
    return false;
}

void dotenv_take_versions(struct span command, struct span output, struct masks *masks) {
    bool whole = names_a_revision(command), within = false;
    if (!whole && !(output.len && memmem(output.ptr, output.len, ".env", 4)))
        return;
    auto_buf struct buf text = { 0 }, lines = { 0 };
    raw_text(&text, output);
    for (struct span rest = buf_span(&text), line, name; span_split(&rest, '\n', &line);) {
        if (span_starts(line, "--- ") || span_starts(line, "+++ ")) {
            struct span header = span_skip(line, strlen("--- "));
            auto_mem char *path = span_split(&header, '\t', &name) ? span_dup(name) : NULL;
            within = (within && *line.ptr == '+') || (path && is_env_file(path));
        } else if (within && leading(line, " +-")) {
            buf_add(&lines, span_skip(line, 1));
            buf_putc(&lines, '\n');
        } else if (!leading(line, "@\\")) {
            within = false;
        }
    }
    dotenv_parse(buf_span(whole ? &text : &lines), masks);
}
