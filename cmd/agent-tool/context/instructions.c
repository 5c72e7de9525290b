#include "context/instructions.h"

#include <ctype.h>
#include <libgen.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "config/foreign.h"
#include "context/source.h"
#include "files/seen.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/paths.h"
#include "record/call.h"

enum { MOST_HOPS = 4 };

/* An import is not masked, so the usual homes of secrets are never one. */
#define SECRET_NAMES                                                                               \
    ".env|.env.local|.env.*.local|.env.dev*|.env.prod*|.env.stag*|.env.test|*.env|.envrc|.npmrc|." \
    "netrc|.pypirc|*.pem|*.key"

struct gathering {
    struct context *context;
    jv *given;
    struct buf *out;
    jv texts; /* by hash, since one text is often copied to each agent's file */
};

static bool matches_any(jv globs, const char *path) {
    for (size_t i = 0; json_str_at(globs, i); i++) {
        const char *glob = json_str_at(globs, i);
        auto_jv jv compiled = jv_invalid();
        glob += span_starts(span_of(glob), "./") ? strlen("./") : 0;
        if (glob_compile(glob, &compiled, &(struct error){ 0 }) == 0 &&
            glob_matches(compiled, path))
            return true;
    }
    return false;
}

/* Adds each @word that stands outside a code span. */
static void find_imports(struct span line, jv *imports) {
    bool in_code = false;
    for (size_t i = 0; i < line.len; i++) {
        in_code ^= line.ptr[i] == '`';
        if (in_code || line.ptr[i] != '@' || (i && !strchr(" \t(*", line.ptr[i - 1])))
            continue;
        size_t end = i + 1;
        while (end < line.len && !isspace((unsigned char)line.ptr[end]) && line.ptr[end] != '`')
            end++;
        struct span word = span_between(line.ptr + i + 1, line.ptr + end);
        while (word.len && strchr(".,;:!?)]*'\"", word.ptr[word.len - 1]))
            word.len--;
        if (word.len)
            json_push(imports, json_of_text(word));
        i = end - 1;
    }
}

/* Appends text without the comments that start a line, and lists its imports. Fenced code has
 * neither. */
static void scan(struct span text, struct buf *out, jv *imports) {
    const char *fence = NULL;
    bool may_close = true;
    for (struct span line; span_split(&text, '\n', &line);) {
        struct span bare = span_trim(line);
        if (fence ? span_starts(bare, fence) : span_starts(bare, "```") || span_starts(bare, "~~~"))
            fence = fence ? NULL : bare.ptr[0] == '`' ? "```" : "~~~";
        if (!fence && may_close && span_starts(bare, "<!--")) {
            const char *end = text.len ? text.ptr + text.len : line.ptr + line.len;
            const char *close = memmem(bare.ptr, (size_t)(end - bare.ptr), "-->", 3);
            if ((may_close = close != NULL)) {
                text = span_between(close + 3, end);
                text = span_skip(text, span_starts(text, "\n"));
                continue;
            }
        }
        if (!fence)
            find_imports(line, imports);
        buf_printf(out, "%.*s\n", SPAN_ARG(line));
    }
}

static void add_file(struct gathering *g, const char *path, enum origin origin, int hops);

/* A word that names no file is only a word, such as a package's name. */
static void add_import(struct gathering *g, const char *from, const char *word, enum origin origin,
                       int hops) {
    struct context *c = g->context;
    auto_mem char *folder = mem_strdup(from), *named = paths_resolve(dirname(folder), word);
    auto_mem char *path = file_exists(named) ? realpath(named, NULL) : NULL;
    if (!path && span_ends(span_of(word), ".md"))
        source_skipped(c, from, "@%s: there is no such file", word);
    if (!path)
        return;
    if (glob_any(SECRET_NAMES, strrchr(path, '/') + 1) || strstr(path, "/.git/"))
        source_skipped(c, from, "@%s: it may hold secrets", word);
    else if (hops > MOST_HOPS)
        source_skipped(c, from, "@%s: it is more than %d imports away", word, MOST_HOPS);
    else if (origin == ORIGIN_USER || paths_within(path, c->setup->workspace))
        add_file(g, path, origin, hops);
    else if (!span_ends(span_of(path), ".md"))
        source_skipped(c, from, "@%s: from outside the workspace, only .md files are imported",
                       word);
    else
        add_file(g, path, ORIGIN_OUTSIDE, hops);
}

static bool is_due(struct gathering *g, const char *path) {
    auto_mem char *real = realpath(path, NULL);
    auto_jv jv excludes = settings_get(g->context->setup->settings, "context_excludes");
    if (!real || json_true(*g->given, real) || json_true(g->context->instructions, real) ||
        matches_any(excludes, path + 1))
        return false;
    json_set(g->given, real, jv_true());
    return true;
}

static void add_text(struct gathering *g, const char *path, struct span text, enum origin origin,
                     int hops) {
    auto_buf struct buf shown = { 0 };
    auto_jv jv imports = jv_array();
    scan(text, &shown, &imports);
    text = span_trim(buf_span(&shown));
    auto_mem char *hash = mem_format("%llx", (unsigned long long)span_hash(text));
    if (text.len && !span_is(text, json_str(g->texts, hash) ? json_str(g->texts, hash) : ""))
        source_quote(g->out, "project_instructions", path, text);
    json_set(&g->texts, hash, json_of_text(text));
    const char *name = strrchr(path, '/') + 1;
    bool is_ours = !hops && strcasecmp(name, "AGENTS.md") == 0 && !strstr(path, "/.codex/");
    if (text.len && !is_ours && g->given == &g->context->instructions)
        source_taken(g->context, path, "instruction file");
    for (size_t i = 0; json_str_at(imports, i); i++)
        add_import(g, path, json_str_at(imports, i), origin, hops + 1);
}

static void add_file(struct gathering *g, const char *path, enum origin origin, int hops) {
    struct error err = { 0 };
    auto_buf struct buf text = { 0 };
    if (!is_due(g, path))
        return;
    if (source_text(g->context, path, origin, &text, &err) < 0)
        source_warn(g->context, "%s; it is left out of the prompt%s", err.message,
                    origin == ORIGIN_OUTSIDE ? ", unless --allow-read names it" : "");
    else
        add_text(g, path, buf_span(&text), origin, hops);
}

/* The first of the names, which have spaces between, that is a file in the folder; or NULL. */
static char *first_in(const char *folder, const char *names) {
    for (struct span rest = span_of(names), name; span_split(&rest, ' ', &name);) {
        auto_mem char *path = mem_format("%s/%.*s", folder, SPAN_ARG(name));
        if (file_exists(path))
            return take_mem(&path);
    }
    return NULL;
}

static char *codex_file(const char *folder) {
    auto_mem char *override = mem_format("%s/AGENTS.override.md", folder);
    struct stat st;
    if (stat(override, &st) == 0 && S_ISREG(st.st_mode) && st.st_size)
        return take_mem(&override);
    return first_in(folder, "AGENTS.md AGENTS.MD agents.md Agents.md");
}

/* A CLAUDE.md beside an AGENTS.md is often its twin, which would double the prompt. It counts where
 * Claude Code is plainly in use, or where it adds to the other. */
static void add_claudes_too(struct gathering *g, const char *folder, const char *path,
                            const char *other, enum origin origin) {
    auto_mem char *own = mem_format("%s/.claude", folder);
    auto_mem char *real = realpath(path, NULL);
    auto_buf struct buf text = { 0 };
    if (!real || json_true(*g->given, real))
        return;
    if (access(own, F_OK) == 0 ||
        (source_text(g->context, path, origin, &text, &(struct error){ 0 }) == 0 &&
         (strstr(buf_str(&text), "@AGENTS.md") || strstr(buf_str(&text), "@./AGENTS.md"))))
        add_file(g, path, origin, 0);
    else
        source_skipped(g->context, path, "%s is read in its place; write @AGENTS.md in it for both",
                       strrchr(other, '/') + 1);
}

/* Those with paths wait for instructions_near(). root is where the paths start. */
static void add_rules(struct gathering *g, const char *folder, const char *root,
                      enum origin origin) {
    auto_jv jv files = front_files(folder);
    for (size_t i = 0; json_str_at(files, i); i++) {
        auto_mem char *path = paths_resolve(folder, json_str_at(files, i));
        auto_buf struct buf text = { 0 };
        auto_jv jv fields = jv_invalid();
        struct error err = { 0 };
        auto_mem char *real = realpath(path, NULL);
        if (!real || json_true(*g->given, real) || json_true(g->context->instructions, real))
            continue;
        if (source_text(g->context, path, origin, &text, &err) < 0) {
            source_warn(g->context, "%s; it is left out of the prompt", err.message);
            continue;
        }
        struct span body = buf_span(&text);
        if (front_parse(body, path, &fields, &body, &err) < 0)
            source_skipped(g->context, path, "its front matter, so it holds for all files");
        auto_jv jv globs = front_list(fields, "paths");
        source_skip_fields(g->context, path, fields, "paths name description");
        if (!json_length(globs) && is_due(g, path))
            add_text(g, path, body, origin, 0);
        auto_jv jv earlier = json_get(g->context->path_rules, real);
        if (!json_length(globs) || jv_is_valid(earlier))
            continue;
        jv rule = JV_OBJECT(jv_string("path"), jv_string(path), jv_string("root"), jv_string(root));
        json_set(&rule, "globs", take_jv(&globs));
        json_set(&rule, "body", json_of_text(body));
        json_set(&rule, "users", jv_bool(origin == ORIGIN_USER));
        json_set(&g->context->path_rules, real, rule);
        source_taken(g->context, path, "path rule");
    }
}

/* folder is "" for the root. */
static void add_folder(struct gathering *g, const char *folder, enum origin origin) {
    auto_mem char *agents = codex_file(folder);
    auto_mem char *claude = first_in(folder, "CLAUDE.md CLAUDE.MD claude.md Claude.md");
    auto_mem char *inner = first_in(folder, ".claude/CLAUDE.md");
    auto_mem char *local = first_in(folder, "CLAUDE.local.md");
    auto_mem char *rules = mem_format("%s/.claude/rules", folder);
    auto_jv jv fallbacks = settings_get(g->context->setup->settings, "context_fallbacks");
    for (size_t i = 0; !agents && !claude && json_str_at(fallbacks, i); i++)
        agents = first_in(folder, json_str_at(fallbacks, i));
    if (agents || claude)
        add_file(g, agents ? agents : claude, origin, 0);
    if (agents && claude)
        add_claudes_too(g, folder, claude, agents, origin);
    if (inner)
        add_file(g, inner, origin, 0);
    add_rules(g, rules, folder, origin);
    if (local)
        add_file(g, local, origin, 0);
}

/* The folder that the first skipped bytes of path name, and each below it down to path. */
static void add_folders(struct gathering *g, const char *path, size_t skipped) {
    for (const char *end = path + skipped;; end = strchrnul(end + 1, '/')) {
        auto_mem char *folder = span_dup(span_between(path, end));
        add_folder(g, folder, ORIGIN_PROJECT);
        if (!*end)
            break;
    }
}

static void add_users(struct gathering *g) {
    auto_mem char *codex = foreign_path(FOREIGN_CODEX, NULL), *agents = codex_file(codex);
    auto_mem char *claude = foreign_path(FOREIGN_CLAUDE, "CLAUDE.md");
    auto_mem char *rules = foreign_path(FOREIGN_CLAUDE, "rules");
    add_file(g, FOREIGN_MANAGED "/CLAUDE.md", ORIGIN_USER, 0);
    if (agents)
        add_file(g, agents, ORIGIN_USER, 0);
    add_file(g, claude, ORIGIN_USER, 0);
    add_rules(g, rules, g->context->setup->workspace, ORIGIN_USER);
}

void instructions_load(struct context *c, struct buf *out) {
    if (!settings_true(c->setup->settings, "context_files"))
        return;
    auto_buf struct buf files = { 0 };
    auto_mem char *users = paths_in(PLACE_CONFIG, NULL), *projects = source_if_trusted(c, ".agent");
    struct gathering g = { c, &c->instructions, &files };
    if (settings_true(c->setup->settings, "claude_settings"))
        add_users(&g);
    add_folder(&g, users, ORIGIN_USER);
    add_folders(&g, c->setup->cwd, 0);
    if (projects)
        add_folder(&g, projects, ORIGIN_PROJECT);
    jv_free(g.texts);
    if (files.len)
        buf_printf(out,
                   "Follow these instructions; where they differ, the later one wins.\n"
                   "<project_context>\n%s</project_context>",
                   files.data);
}

void instructions_near(struct context *c, const char *path, jv *given, struct buf *out) {
    const char *workspace = c->setup->workspace;
    auto_mem char *real = file_canonical(path);
    if (!settings_true(c->setup->settings, "context_files") || !paths_within(real, workspace))
        return;
    struct gathering g = { c, given, out };
    auto_mem char *folder = mem_strdup(real);
    if (file_exists(real) || access(real, F_OK) < 0)
        *strrchr(folder, '/') = '\0';
    if (strlen(folder) > strlen(workspace))
        add_folders(&g, folder, (size_t)(strchrnul(folder + strlen(workspace) + 1, '/') - folder));
    auto_jv jv rules = jv_copy(c->path_rules);
    for (struct json_walk w = json_walk(rules); json_next(&w);) {
        const char *root = json_str(w.value, "root"), *file = json_str(w.value, "path");
        auto_jv jv globs = json_get(w.value, "globs");
        if (paths_within(real, *root ? root : "/") && real[strlen(root)] &&
            matches_any(globs, real + strlen(root) + 1) && is_due(&g, file))
            add_text(&g, file, span_of(json_str(w.value, "body")),
                     json_true(w.value, "users") ? ORIGIN_USER : ORIGIN_PROJECT, 0);
    }
    jv_free(g.texts);
}

enum { MOST_WORDS = 32 }; /* of a command, that are tried as paths */

static void add_down_to(struct context *c, const char *typed, jv *told, struct buf *out) {
    const char *cwd = c->setup->cwd;
    auto_mem char *joined = paths_resolve(cwd, typed);
    if (access(joined, F_OK) < 0)
        return;
    auto_mem char *path = file_canonical(joined);
    /* A dependency's instructions are for those who work on it. */
    if (!paths_within(path, c->setup->workspace) || strstr(path, "/node_modules/"))
        return;
    instructions_near(c, path, told, out);
}

static void add_for_path(struct context *c, struct span input, jv *told, struct buf *out) {
    auto_mem char *path = raw_dup(raw_get(input, "path"));
    if (path)
        add_down_to(c, path, told, out);
}

static void gather(struct context *c, struct span input, jv *told, struct buf *files) {
    auto_buf struct buf parts = { 0 };
    add_for_path(c, input, told, files);
    call_parts(&parts, "edit", input);
    for (struct span rest = buf_span(&parts), part; span_split(&rest, '\n', &part);)
        add_for_path(c, raw_get(part, "input"), told, files);
    auto_mem char *command = raw_dup(raw_get(input, "command"));
    char *rest, *word;
    for (int i = 0; command && i < MOST_WORDS &&
                    (word = strtok_r(i ? NULL : command, " \t\n'\";&|<>()", &rest));
         i++)
        add_down_to(c, word, told, files);
}

/* Instructions are shown without their comments, which is not enough to overwrite the file by. So
 * they are noted under a name of their own. */
static bool is_news(struct context *c, const struct seen *seen, const char *path,
                    struct buf *notes) {
    const char *workspace = c->setup->workspace;
    auto_mem char *as_instructions = mem_format("%s#instructions", path);
    auto_buf struct buf bytes = { 0 };
    if (file_read(path, SEEN_LARGEST, &bytes, &(struct error){ 0 }) < 0)
        return true;
    if (seen_state(seen, workspace, path, buf_span(&bytes)) == SEEN_WHOLE ||
        seen_state(seen, workspace, as_instructions, buf_span(&bytes)) == SEEN_WHOLE)
        return false;
    seen_note(notes, workspace, as_instructions, buf_span(&bytes), 1, SEEN_TO_END);
    return true;
}

void nested_instructions(struct context *c, struct span input, jv *told, struct buf *notes,
                         struct buf *out) {
    if (!settings_true(c->setup->settings, "context_files"))
        return;
    if (!json_is(*told, JV_KIND_OBJECT))
        *told = jv_object();
    auto_buf struct buf files = { 0 };
    auto_jv jv due = jv_copy(*told);
    gather(c, input, &due, &files);
    if (json_length(due) == json_length(*told))
        return;
    struct seen seen = { 0 };
    for (struct span rest = buf_span(c->seen), line; span_split(&rest, '\n', &line);)
        seen_take(&seen, record_trust(line));
    for (struct json_walk w = json_walk(due); json_next(&w);)
        if (!json_true(*told, w.key) && !is_news(c, &seen, w.key, notes))
            json_set(told, w.key, jv_true());
    jv_free(seen.files);
    buf_resize(&files, 0);
    gather(c, input, told, &files);
    if (files.len)
        buf_printf(out, CALL_INSTRUCTIONS "\n%s", files.data);
}
