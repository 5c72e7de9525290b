#include "context/context.h"

#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/embed.h"
#include "base/mem.h"
#include "call/tool.h"
#include "context/skills.h"
#include "context/source.h"
#include "context/templates.h"
#include "files/place.h"
#include "files/seen.h"
#include "io/file.h"
#include "io/paths.h"
#include "output/clip.h"
#include "output/image.h"
#include "text/text.h"

EMBED(own_prompt, "cmd/agent-tool/context/system.txt");

/* The parts of the system prompt that people write. */

static bool is_file(const char *path) {
    struct stat st;
    return stat(path, &st) == 0 && !S_ISDIR(st.st_mode);
}

static int file_or_text(struct context *c, const char *given, struct buf *out, struct error *err) {
    auto_mem char *path = paths_resolve(c->setup->cwd, given);
    if (is_file(path))
        return source_text(c, path,
                           paths_within(path, c->setup->workspace) ? ORIGIN_PROJECT : ORIGIN_USER,
                           out, err);
    buf_puts(out, given);
    return 0;
}

/* The project's file of that name, else the user's: 1 if there is one, 0 or -1. */
static int nearest_file(struct context *c, const char *name, struct buf *out, struct error *err) {
    auto_mem char *below = mem_format(".agent/%s", name), *projects = source_if_trusted(c, below);
    auto_mem char *users = paths_in(PLACE_CONFIG, name);
    if (projects && is_file(projects))
        return source_text(c, projects, ORIGIN_PROJECT, out, err) < 0 ? -1 : 1;
    if (is_file(users))
        return source_text(c, users, ORIGIN_USER, out, err) < 0 ? -1 : 1;
    return 0;
}

/* --system-prompt, else a SYSTEM.md, else our own. */
static int instructions_base(struct context *c, struct buf *out, struct error *err) {
    const char *given = settings_str(c->setup->settings, "system_prompt");
    if (given)
        return file_or_text(c, given, out, err);
    int found = nearest_file(c, "SYSTEM.md", out, err);
    if (found == 0)
        buf_puts(out, own_prompt);
    return found < 0 ? -1 : 0;
}

/* Each --append-system-prompt, else an APPEND_SYSTEM.md. */
static int instructions_appended(struct context *c, struct buf *out, struct error *err) {
    auto_jv jv given = settings_get(c->setup->settings, "append_system_prompt");
    for (size_t i = 0; i < json_length(given); i++) {
        auto_buf struct buf text = { 0 };
        if (file_or_text(c, json_str_at(given, i), &text, err) < 0)
            return -1;
        buf_puts(out, i ? "\n\n" : "");
        buf_add(out, span_trim(buf_span(&text)));
    }
    return json_length(given) || nearest_file(c, "APPEND_SYSTEM.md", out, err) >= 0 ? 0 : -1;
}

static void add_folder(struct context *c, struct span folder, enum origin origin, jv *seen,
                       struct buf *out) {
    static const char *const names[] = { "AGENTS.md", "AGENTS.MD", "agents.md", "Agents.md",
                                         "CLAUDE.md", "CLAUDE.MD", "claude.md", "Claude.md" };
    auto_buf struct buf place = { 0 };
    buf_add(&place, folder);
    buf_putc(&place, '/');
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        buf_resize(&place, folder.len + 1);
        buf_puts(&place, names[i]);
        const char *path = buf_str(&place);
        auto_mem char *real = is_file(path) ? realpath(path, NULL) : NULL;
        if (!real)
            continue;
        struct error err = { 0 };
        auto_buf struct buf text = { 0 };
        if (!json_true(*seen, real) && source_text(c, path, origin, &text, &err) < 0)
            source_warn(c, "%s; it is left out of the prompt", err.message);
        json_set(seen, real, jv_true());
        if (span_trim(buf_span(&text)).len)
            source_quote(out, "project_instructions", path, span_trim(buf_span(&text)));
        return;
    }
}

void context_folder(struct context *c, struct span folder, jv *seen, struct buf *out) {
    add_folder(c, folder, ORIGIN_PROJECT, seen, out);
}

/* AGENTS.md or CLAUDE.md from the config folder, then from each folder down to the workspace. */
static void instructions_project(struct context *c, struct buf *out) {
    if (!settings_true(c->setup->settings, "context_files"))
        return;
    auto_jv jv seen = jv_object();
    auto_buf struct buf files = { 0 };
    auto_mem char *users = paths_in(PLACE_CONFIG, NULL), *projects = source_if_trusted(c, ".agent");
    add_folder(c, span_of(users), ORIGIN_USER, &seen, &files);
    const char *cwd = c->setup->cwd;
    for (const char *end = cwd;; end = strchrnul(end + 1, '/')) {
        add_folder(c, span_between(cwd, end), ORIGIN_PROJECT, &seen, &files);
        if (!*end)
            break;
    }
    if (projects)
        add_folder(c, span_of(projects), ORIGIN_PROJECT, &seen, &files);
    if (files.len == 0)
        return;
    buf_puts(out, "Follow these instructions; where they differ, the later one wins.\n"
                  "<project_context>\n");
    buf_add(out, buf_span(&files));
    buf_puts(out, "</project_context>");
}

/* The files that a message names as @PATH or @"PATH". */

#define MOST_TEXT (256 * KIB) /* of one file */
#define MOST_IN_ALL (LIMIT_RECORD / 8)

/* Lines of a file, from 1. With a first of 0, all of it. */
struct line_range {
    int64_t first, last;
};

static int64_t take_number(const char **at) {
    *at += **at == 'L';
    char *end = (char *)*at;
    int64_t number = isdigit((unsigned char)**at) ? strtoll(*at, &end, 10) : 0;
    *at = end;
    return number;
}

/* Reads ":2", ":2-3", ":2-" or "#L2-L3", and a compiler's ":2:7". Returns what follows. */
static const char *read_range(const char *text, struct line_range *out) {
    const char *at = text + 1;
    int64_t first = *text == ':' || *text == '#' ? take_number(&at) : 0, last = first;
    if (first == 0)
        return text;
    if (*at == '-') {
        at++;
        last = take_number(&at);
    } else if (*at == ':' && isdigit((unsigned char)at[1])) {
        at++;
        take_number(&at);
    }
    *out = last && last < first ? (struct line_range){ last, first }
                                : (struct line_range){ first, last ? last : INT64_MAX };
    return at;
}

/* The file that name is, if it ends in a range of lines; or NULL. */
static char *file_before_range(const char *cwd, const char *name, struct line_range *range) {
    for (const char *mark = name; (mark = strpbrk(mark + 1, ":#"));) {
        struct line_range found = { 0 };
        if (*read_range(mark, &found))
            continue;
        auto_mem char *file = span_dup(span_between(name, mark)), *path = paths_resolve(cwd, file);
        struct stat st;
        if (stat(path, &st) == 0 && S_ISREG(st.st_mode)) {
            *range = found;
            return take_mem(&path);
        }
    }
    return NULL;
}

static struct span skip_lines(struct span text, int64_t count) {
    for (struct span line; count > 0 && span_split(&text, '\n', &line);)
        count--;
    return text;
}

/* The file that starts rest, which follows an @; or NULL. A sentence's punctuation is not its name.
 */
static char *named_file(const char *cwd, struct span rest, struct line_range *range) {
    rest = span_head(rest, PATH_MAX);
    const char *close = span_starts(rest, "\"") ? memchr(rest.ptr + 1, '"', rest.len - 1) : NULL;
    size_t len = 0;
    while (len < rest.len && !isspace((unsigned char)rest.ptr[len]))
        len++;
    struct span word = close ? span_between(rest.ptr + 1, close) : span_head(rest, len);
    if (close) {
        auto_mem char *after = span_dup(span_skip(rest, word.len + 2));
        read_range(after, range);
    }
    for (; word.len; word.len--) {
        auto_mem char *name = span_dup(word), *path = paths_resolve(cwd, name);
        struct stat st;
        if (stat(path, &st) == 0)
            return S_ISREG(st.st_mode) ? take_mem(&path) : NULL;
        char *ranged = close || !*name ? NULL : file_before_range(cwd, name, range);
        if (ranged)
            return ranged;
        if (close || !strchr(".,;:!?)]'\"", word.ptr[word.len - 1]))
            break;
    }
    return NULL;
}

static int attach(const struct context *c, const char *path, struct line_range range,
                  struct buf *text, struct buf *images, struct error *err) {
    auto_buf struct buf bytes = { 0 }, decoded = { 0 }, masked = { 0 }, notes = { 0 };
    if (source_confined(c, path, &bytes, err) < 0)
        return -1;
    struct span content = buf_span(&bytes);
    if (image_type(content))
        return image_emit(images, content, err);
    if (!saved_is_utf16(content) && clip_is_binary(content))
        return fail(err, ERR_INPUT, "it is binary, and no image; leave out the @");
    /* Text in an old encoding goes as it is, just as read would show it. */
    if (saved_to_utf8(content, &decoded, &(struct error){ 0 }) == 0)
        content = buf_span(&decoded);
    content = masks_hide(c->masks, content, &masked);
    int64_t before = range.first ? range.first - 1 : 0;
    size_t total = span_count_lines(content);
    if (range.first > (int64_t)total)
        return fail(err, ERR_INPUT, "it has only %zu lines", total);
    if (range.first) {
        content = skip_lines(content, before);
        content.len -= skip_lines(content, range.last - before).len;
    }
    struct span shown = clip_head(content, MOST_TEXT, SIZE_MAX);
    buf_puts(text, span_ends(buf_span(text), "\n") ? "\n" : "\n\n");
    source_quote(text, "file", place_shown(c->setup->cwd, path), shown);
    int64_t last = before + (int64_t)span_count_lines(shown);
    if (range.first)
        buf_printf(text, "[lines %lld-%lld of %zu]\n", (long long)range.first, (long long)last,
                   total);
    else if (shown.len < content.len)
        buf_printf(text, "[cut after line %zu; read the file for the rest]\n",
                   span_count_lines(shown));
    emit_array(&notes, NULL);
    seen_note(&notes, c->setup->workspace, path, buf_span(&bytes), before + 1,
              shown.len < content.len || last < (int64_t)total ? last : SEEN_TO_END);
    emit_array_end(&notes);
    seen_record(c->seen, buf_span(&notes));
    return 0;
}

static int check_inside(const char *workspace, const char *path, struct error *err) {
    auto_mem char *folder = file_canonical(workspace), *real = file_canonical(path);
    if (paths_within(real, folder))
        return 0;
    return fail(err, ERR_POLICY,
                "it lies outside the server's folder; pipe the file in, or upload it");
}

/* Appends each file that typed names to text or, as a list's element, to images. A word that names
 * no file is only a word; a file that cannot be attached is an error, as is one outside the
 * workspace if remote. */
static int attach_files(const struct context *c, struct span typed, bool remote, struct buf *text,
                        struct buf *images, struct error *err) {
    auto_jv jv seen = jv_object();
    size_t start = text->len;
    for (size_t i = 0; i < typed.len; i++) {
        if (typed.ptr[i] != '@' || (i > 0 && !strchr(" \t\n(", typed.ptr[i - 1])))
            continue;
        struct line_range range = { 0 };
        auto_mem char *path = named_file(c->setup->cwd, span_skip(typed, i + 1), &range);
        auto_mem char *part =
            path ? mem_format("%lld %lld %s", (long long)range.first, (long long)range.last, path)
                 : NULL;
        if (!path || json_true(seen, part))
            continue;
        json_set(&seen, part, jv_true());
        if ((remote && check_inside(c->setup->workspace, path, err) < 0) ||
            attach(c, path, range, text, images, err) < 0)
            return fail_context(err, "cannot attach @%s", place_shown(c->setup->cwd, path));
        if (text->len - start > MOST_IN_ALL || images->len > 4 * MOST_IN_ALL)
            return fail(
                err, ERR_TOO_BIG,
                "the attachments are past the limit of %zu MiB of text or %zu MiB of images",
                MOST_IN_ALL / MIB, 4 * MOST_IN_ALL / MIB);
    }
    return 0;
}

/* Putting it together. */

#define SKILL_PREFIX "skill:"

/* Empties text. */
static void add_part(struct context *c, const char *name, struct buf *text) {
    if (span_trim(buf_span(text)).len) {
        emit_record(&c->prompt, "system");
        emit_str(&c->prompt, "name", name);
        emit_text(&c->prompt, "text", span_trim(buf_span(text)));
        emit_end(&c->prompt);
    }
    buf_resize(text, 0);
}

int context_load(struct context *c, const struct setup *setup, struct confine *confine,
                 struct error *err) {
    context_free(c);
    *c = (struct context){ setup, confine };
    auto_buf struct buf text = { 0 };
    if (instructions_base(c, &text, err) < 0)
        return -1;
    add_part(c, "base", &text);
    if (instructions_appended(c, &text, err) < 0)
        return -1;
    add_part(c, "appended", &text);
    instructions_project(c, &text);
    add_part(c, "project", &text);
    skills_load(c);
    if (tool_offered(tool_named("read"), setup->settings))
        skills_describe(c, &text);
    add_part(c, "skills", &text);
    buf_printf(&text, "Working directory: %s", setup->cwd);
    if (!paths_within(setup->workspace, setup->cwd) && paths_within(setup->cwd, setup->workspace))
        buf_printf(&text, "\nRepository root: %s", setup->workspace);
    add_part(c, "workspace", &text);
    templates_load(c);
    return 0;
}

static void announce_commands(jv commands, const char *prefix, struct buf *out) {
    for (struct json_walk w = json_walk(commands); json_next(&w);) {
        auto_mem char *name = mem_format("%s%s", prefix, w.key);
        emit_record(out, "command");
        emit_str(out, "name", name);
        emit_str(out, "description", json_str(w.value, "description"));
        emit_str(out, "hint", json_str(w.value, "hint"));
        emit_str(out, "path", json_str(w.value, "location"));
        emit_bool(out, "expands", true);
        emit_end(out);
    }
}

void context_announce(const struct context *c, struct buf *out) {
    announce_commands(c->skills, SKILL_PREFIX, out);
    announce_commands(c->templates, "", out);
    for (size_t i = 0; i < json_length(c->warnings); i++)
        record_notice(out, "warning", "%s", json_str_at(c->warnings, i));
}

/* False unless typed starts with one of our commands. */
static bool expand_command(const struct context *c, struct span typed, struct buf *out) {
    if (!span_starts(typed, "/"))
        return false;
    auto_mem char *name = span_dup(span_skip(typed, 1));
    name[strcspn(name, " \t\n")] = '\0';
    struct span arguments = span_trim(span_skip(typed, 1 + strlen(name)));
    if (span_starts(span_of(name), SKILL_PREFIX))
        return skills_expand(c, name + strlen(SKILL_PREFIX), arguments, out);
    auto_jv jv template = json_get(c->templates, name);
    if (jv_is_valid(template))
        templates_fill(span_of(json_str(template, "body")), arguments, out);
    return jv_is_valid(template);
}

void context_expand(const struct context *c, struct span text, bool remote, struct buf *out) {
    struct error err = { 0 };
    auto_buf struct buf expanded = { 0 }, images = { 0 };
    if (!expand_command(c, text, &expanded))
        buf_add(&expanded, text);
    emit_record(out, "expanded");
    if (attach_files(c, text, remote, &expanded, &images, &err) < 0) {
        emit_str(out, "error", err.message);
    } else {
        emit_text(out, "text", buf_span(&expanded));
        emit_elements(out, "images", &images);
    }
    emit_end(out);
}

void context_free(struct context *c) {
    buf_free(&c->prompt);
    jv_free(c->skills);
    jv_free(c->templates);
    jv_free(c->warnings);
}
