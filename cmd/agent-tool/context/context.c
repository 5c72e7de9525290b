#include "context/context.h"

#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/embed.h"
#include "base/mem.h"
#include "call/tool.h"
#include "config/foreign.h"
#include "context/instructions.h"
#include "context/skills.h"
#include "context/source.h"
#include "context/templates.h"
#include "files/place.h"
#include "files/seen.h"
#include "io/file.h"
#include "io/paths.h"
#include "output/clip.h"
#include "output/image.h"
#include "record/slash.h"
#include "text/text.h"

EMBED(own_prompt, "cmd/agent-tool/context/system.txt");

/* The parts of the system prompt that people write. */

static int file_or_text(struct context *c, const char *given, struct buf *out, struct error *err) {
    auto_mem char *path = paths_resolve(c->setup->cwd, given);
    if (file_exists(path))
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
    if (projects && file_exists(projects))
        return source_text(c, projects, ORIGIN_PROJECT, out, err) < 0 ? -1 : 1;
    if (file_exists(users))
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
        content = span_skip_lines(content, before);
        content.len -= span_skip_lines(content, range.last - before).len;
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
#define COMMAND_PREFIX "command:"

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
    instructions_load(c, &text);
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

#define SLASH_NAMES(name, hint, help, ...) #name, __VA_ARGS__ __VA_OPT__(, )

/* Whether the terminal interface keeps the name for a command of its own. */
static bool is_reserved(const char *name) {
    static const char *const names[] = { SLASH_COMMANDS(SLASH_NAMES) };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

static void announce_command(const char *prefix, const char *bare, jv command, struct buf *out) {
    auto_mem char *name = mem_format("%s%s", prefix, bare);
    emit_record(out, "command");
    emit_str(out, "name", name);
    emit_str(out, "description", json_str(command, "description"));
    emit_str(out, "hint", json_str(command, "hint"));
    emit_str(out, "path", json_str(command, "location"));
    emit_bool(out, "expands", true);
    emit_end(out);
}

void context_greet(const struct context *c, struct buf *out) {
    auto_buf struct buf line = { 0 };
    for (struct json_walk w = json_walk(c->taken); json_next(&w);)
        foreign_count(&line, json_length(w.value), w.key);
    const char *settings = settings_str(c->setup->settings, "foreign_summary");
    if (!settings) /* a subagent's parent has said it */
        return;
    if (*settings)
        buf_printf(&line, "%s%s", line.len ? ", " : "", settings);
    if (!line.len)
        return;
    auto_mem char *message =
        mem_format("From Claude Code and Codex: %s; see 'agent doctor'", line.data);
    emit_record(out, "notice");
    emit_str(out, "level", "info");
    emit_str(out, "message", message);
    emit_bool(out, "greeting", true);
    emit_end(out);
}

void context_announce(const struct context *c, struct buf *out) {
    for (struct json_walk w = json_walk(c->skills); json_next(&w);)
        if (!json_true(w.value, "model_only"))
            announce_command(SKILL_PREFIX, w.key, w.value, out);
    for (struct json_walk w = json_walk(c->templates); json_next(&w);) {
        bool renamed = json_str(w.value, "dialect") && is_reserved(w.key);
        if (!renamed || !json_str(w.value, "skill"))
            announce_command(renamed ? COMMAND_PREFIX : "", w.key, w.value, out);
    }
    for (size_t i = 0; i < json_length(c->warnings); i++)
        record_notice(out, "warning", "%s", json_str_at(c->warnings, i));
}

void context_report(struct context *c, struct buf *out) {
    for (struct json_walk w = json_walk(c->templates); json_next(&w);)
        if (json_str(w.value, "dialect") && json_str(w.value, "location") && is_reserved(w.key))
            source_skipped(c, json_str(w.value, "location"), "the name /%s is taken; type /%s%s",
                           w.key, json_str(w.value, "skill") ? SKILL_PREFIX : COMMAND_PREFIX,
                           w.key);
    for (struct json_walk w = json_walk(c->taken); json_next(&w);) {
        auto_buf struct buf text = { 0 };
        foreign_count(&text, json_length(w.value), w.key);
        for (size_t i = 0; json_str_at(w.value, i); i++)
            buf_printf(&text, "%s%s", i ? "\n  " : " taken:\n  ",
                       place_shown(c->setup->cwd, json_str_at(w.value, i)));
        record_notice(out, "info", "%s", buf_str(&text));
    }
    for (size_t i = 0; i < json_length(c->skipped); i++)
        record_notice(out, "warning", "not used: %s", json_str_at(c->skipped, i));
    for (size_t i = 0; i < json_length(c->warnings); i++)
        record_notice(out, "warning", "%s", json_str_at(c->warnings, i));
}

/* 1 if typed starts with one of our commands, 0 or -1. */
static int expand_command(const struct context *c, struct span typed, struct filled *out,
                          struct error *err) {
    if (!span_starts(typed, "/"))
        return 0;
    auto_mem char *name = span_dup(span_skip(typed, 1));
    name[strcspn(name, " \t\n")] = '\0';
    struct span arguments = span_trim(span_skip(typed, 1 + strlen(name)));
    if (span_starts(span_of(name), SKILL_PREFIX))
        return skills_expand(c, name + strlen(SKILL_PREFIX), arguments, out, err);
    auto_jv jv exact = json_get(c->templates, name);
    bool prefixed = !jv_is_valid(exact) && span_starts(span_of(name), COMMAND_PREFIX);
    auto_jv jv template = json_get(c->templates, name + (prefixed ? strlen(COMMAND_PREFIX) : 0));
    if (!jv_is_valid(template))
        return 0;
    if (json_str(template, "skill"))
        return skills_expand(c, json_str(template, "skill"), arguments, out, err);
    return fill_template(c, template, arguments, out, err) < 0 ? fail_context(err, "/%s", name) : 1;
}

void context_expand(const struct context *c, struct span text, bool remote, struct buf *out) {
    struct error err = { 0 };
    auto_buf struct buf images = { 0 };
    auto_filled struct filled filled = { 0 };
    int found = expand_command(c, text, &filled, &err);
    if (!found)
        buf_add(&filled.text, text);
    if (filled.mentions.len)
        buf_printf(&filled.mentions, "\n%.*s", SPAN_ARG(text));
    struct span mentions = filled.mentions.len ? buf_span(&filled.mentions) : text;
    emit_record(out, "expanded");
    if (found < 0 || attach_files(c, mentions, remote, &filled.text, &images, &err) < 0) {
        emit_str(out, "error", err.message);
    } else {
        emit_text(out, "text", buf_span(&filled.text));
        emit_elements(out, "images", &images);
    }
    emit_end(out);
}

void context_free(struct context *c) {
    buf_free(&c->prompt);
    jv_free(c->skills);
    jv_free(c->templates);
    jv_free(c->warnings);
    jv_free(c->instructions);
    jv_free(c->path_rules);
    jv_free(c->taken);
    jv_free(c->skipped);
}
