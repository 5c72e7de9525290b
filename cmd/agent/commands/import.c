/* agent import: brings over Codex's config, and Claude Code's and Codex's past sessions. */
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "commands/commands.h"
#include "config/edit.h"
#include "config/foreign.h"
#include "consult.h"
#include "import/codex.h"
#include "import/toml.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/lines.h"
#include "io/paths.h"
#include "text/text.h"
#include "json/raw.h"

enum { MOST_LINES = 200, UUID_SIZE = 36 };

static bool everywhere, dry_run;

struct import {
    struct buf out;
    size_t failures;
};

__attribute__((format(printf, 2, 3))) static void say(struct import *im, const char *format, ...) {
    auto_buf struct buf line = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    plain_add(&im->out, buf_span(&line));
    buf_putc(&im->out, '\n');
}

static bool has_setting(jv own, const char *name) {
    auto_jv jv path = jv_invalid();
    auto_jv jv value =
        address_parse(name, &path, &(struct error){ 0 }) ? address_get(own, path) : jv_invalid();
    /* A model's name belongs with the address and the key that it is asked at. */
    bool has_target = json_str(own, "base_url") || json_str(own, "provider") ||
                      json_str(own, "api") || json_str(own, "api_key_file") ||
                      json_str(own, "api_key_command");
    return jv_is_valid(value) || (has_target && strcmp(name, "model") == 0);
}

/* One at a time, so that a value which does not fit costs only itself. */
static void save_settings(struct import *im, jv changes, jv own) {
    for (struct json_walk w = json_walk(changes); json_next(&w);) {
        auto_jv jv change = JV_OBJECT(jv_string(w.key), jv_copy(w.value));
        struct error why = { 0 };
        if (has_setting(own, w.key)) {
            say(im, "  kept yours: %s", w.key);
        } else if (!dry_run && edit_settings(LAYER_USER, NULL, change, &why) < 0) {
            say(im, "  failed: %s: %s", w.key, why.message);
            im->failures++;
        } else {
            say(im, "  %s: %s", dry_run ? "would set" : "set", w.key);
        }
    }
}

static int import_config(struct import *im, struct error *err) {
    auto_mem char *path = foreign_path(FOREIGN_CODEX, "config.toml");
    auto_buf struct buf text = { 0 };
    auto_jv jv config = jv_invalid(), skipped = jv_array(),
               flags = JV_OBJECT(jv_string("distrust"), jv_true());
    auto_layers struct layers layers = { 0 };
    if (access(path, F_OK) < 0)
        return 0;
    if (file_read_text(path, &text, err) < 0 || layers_read(".", flags, &layers, err) < 0)
        return -1;
    if (toml_parse(buf_span(&text), &config, err) < 0)
        return fail_context(err, "%s", path);
    auto_jv jv changes = codex_settings(config, &skipped);
    say(im, "%s:", path);
    save_settings(im, changes, layers.values[LAYER_USER]);
    for (size_t i = 0; json_str_at(skipped, i); i++)
        say(im, "  not used: %s", json_str_at(skipped, i));
    return 0;
}

/* The folder that a session was held in, which one of its first lines names; or NULL. */
static char *folder_of(const char *path) {
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    auto_lines struct lines in = { .fd = fd };
    struct span line;
    while (fd >= 0 && in.number < MOST_LINES && lines_read(&in, &line, &(struct error){ 0 }) > 0) {
        line = span_trim(utf8_without_bom(line));
        struct span inner = raw_get(raw_get(line, "payload"), "cwd");
        char *folder = raw_dup(inner.ptr ? inner : raw_get(line, "cwd"));
        if (folder)
            return folder;
    }
    return NULL;
}

struct session_counts {
    size_t imported, known, elsewhere, lost;
};

/* A session keeps the id that ends its file's name, by which a second import knows it. */
static void import_session(struct import *im, const char *path, const char *workspace,
                           struct session_counts *t) {
    auto_mem char *named = folder_of(path), *folder = named ? realpath(named, NULL) : NULL;
    struct span name = span_of(strrchr(path, '/') + 1);
    name.len -= strlen(".jsonl");
    auto_mem char *id = span_dup(span_skip(name, name.len > UUID_SIZE ? name.len - UUID_SIZE : 0));
    if (!named || span_starts(name, "agent-")) /* no conversation, or a subagent's */
        return;
    if (!everywhere && (!folder || !paths_within(folder, workspace))) {
        t->elsewhere++;
        return;
    }
    if (!folder || chdir(folder) < 0) {
        t->lost++;
        return;
    }
    auto_jv jv words =
        consult_words((const char *[]){ "agent-session", "import", "--id", id, path, NULL });
    auto_buf struct buf ignored = { 0 };
    struct error why = { 0 };
    if (dry_run || consult(words, jv_invalid(), &ignored, &why) == 0) {
        t->imported++;
    } else if (strstr(why.message, "' already; ")) {
        t->known++;
    } else if (!strstr(why.message, "holds no conversation")) {
        say(im, "failed: %s", why.message);
        im->failures++;
    }
}

static int by_age(const void *a, const void *b) {
    struct stat first = { 0 }, second = { 0 };
    stat(*(char *const *)a, &first);
    stat(*(char *const *)b, &second);
    return (first.st_mtime > second.st_mtime) - (first.st_mtime < second.st_mtime);
}

static const struct other_agent {
    const char *title;
    enum foreign agent;
    const char *folders[3], *sessions, *compressed; /* patterns; musl's glob() has no braces */
} programs[] = {
    { "Claude Code", FOREIGN_CLAUDE, { "projects/*" }, "*.jsonl" },
    { "Codex",
      FOREIGN_CODEX,
      { "sessions/*/*/*", "archived_sessions" },
      "rollout-*.jsonl",
      "rollout-*.zst" },
};

static void find_files(const struct other_agent *p, const char *name, glob_t *found) {
    auto_mem char *folder = foreign_path(p->agent, NULL);
    auto_buf struct buf escaped = { 0 };
    for (const char *c = folder; *c; c++)
        buf_printf(&escaped, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    for (const char *const *within = p->folders; *within; within++) {
        auto_mem char *pattern = mem_format("%s/%s/%s", buf_str(&escaped), *within, name);
        glob(pattern, found->gl_pathc ? GLOB_APPEND : 0, NULL, found);
    }
}

/* The oldest first, so that ours are listed in the same order. */
static void import_sessions(struct import *im, const struct other_agent *p, const char *workspace) {
    __attribute__((cleanup(globfree))) glob_t found = { 0 }, compressed = { 0 };
    struct session_counts t = { 0 };
    find_files(p, p->sessions, &found);
    if (found.gl_pathc)
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_age);
    for (size_t i = 0; i < found.gl_pathc; i++)
        import_session(im, found.gl_pathv[i], workspace, &t);
    say(im, "%s's sessions: %zu %s", p->title, t.imported, dry_run ? "found" : "imported");
    if (t.known)
        say(im, "  %zu imported before", t.known);
    if (t.elsewhere)
        say(im, "  %zu of other folders; --all imports those too", t.elsewhere);
    if (t.lost)
        say(im, "  %zu of folders that are gone; 'agent-session import FILE' takes one here",
            t.lost);
    if (p->compressed)
        find_files(p, p->compressed, &compressed);
    if (compressed.gl_pathc)
        say(im, "  %zu compressed; run 'zstdcat FILE | agent-session import -'",
            compressed.gl_pathc);
}

static int import(const struct cli_args *args, struct error *err) {
    (void)args;
    struct import im = { 0 };
    struct error why = { 0 };
    auto_mem char *workspace = folder_workspace(".");
    if (import_config(&im, &why) < 0) {
        say(&im, "failed: %s", why.message);
        im.failures++;
    }
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(programs) && result == 0; i++) {
        import_sessions(&im, &programs[i], workspace);
        result = fd_flush(STDOUT_FILENO, &im.out, err);
    }
    buf_free(&im.out);
    return result < 0 ? -1 : im.failures > 0;
}

static const struct cli_option options[] = {
    { "all", "take the sessions of every folder, not only this project's", .on = &everywhere },
    { "dry-run", "say what would be taken, and change nothing", .on = &dry_run },
    { 0 },
};

const struct cli_command command_import = {
    .name = "import",
    .help = "Bring over Codex's config, and Claude Code's and Codex's past sessions.",
    .run = import,
    .options = options,
    .stands_alone = true,
};
