#include "context/templates.h"

#include <strings.h>

#include "base/mem.h"
#include "config/foreign.h"
#include "context/source.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"
#include "trust/trust.h"

enum { SUMMARY_BYTES = 80 };

void templates_read_dialect(struct context *c, jv *template, const char *path, jv fields,
                            const char *dialect) {
    auto_mem char *context = front_text(fields, "context"), *agent = front_text(fields, "agent");
    json_set(template, "dialect", jv_string(dialect));
    json_set(template, "location", jv_string(path));
    json_set(template, "names", front_list(fields, "arguments"));
    json_set(template, "allowed", front_list(fields, "allowed-tools"));
    if (span_is(span_of(context), "fork"))
        json_set(template, "subagent", jv_string(agent ? agent : ""));
    auto_jv jv allowed = json_get(*template, "allowed");
    if (json_length(allowed))
        source_skipped(c, path, "allowed-tools, for the model's calls");
    source_skip_fields(c, path, fields,
                       "name description argument-hint arguments allowed-tools context agent "
                       "disable-model-invocation user-invocable when-to-use license metadata "
                       "compatibility version author tags category");
}

/* dialect is NULL for our own. */
static int load_file(struct context *c, const char *path, const char *name, enum origin origin,
                     const char *dialect, struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_jv jv fields = jv_invalid(), earlier = json_get(c->templates, name);
    struct span body = { 0 }, first = span_of("");
    if (jv_is_valid(earlier))
        return fail(err, ERR_CONFIG, "%s: there is a /%s already", path, name);
    if (source_text(c, path, origin, &text, err) < 0)
        return -1;
    if (front_parse(buf_span(&text), path, &fields, &body, err) < 0) {
        /* Its own agent would still run it, and a command's fields restrict nothing. */
        if (!dialect || !body.len)
            return -1;
        source_skipped(c, path, "its front matter, which is not valid YAML");
    }
    auto_mem char *description = front_text(fields, "description");
    auto_mem char *hint = front_text(fields, "argument-hint");
    span_split(&(struct span){ body.ptr, body.len }, '\n', &first);
    jv template = jv_object();
    json_set(&template, "description",
             json_of_text(description ? span_of(description) : utf8_head(first, SUMMARY_BYTES)));
    json_set(&template, "hint", hint ? jv_string(hint) : jv_invalid());
    json_set(&template, "body", json_of_text(body));
    if (dialect) {
        templates_read_dialect(c, &template, path, fields, dialect);
        source_taken(c, path, "command");
    }
    json_set(&c->templates, name, template);
    return 0;
}

static void load_folder(struct context *c, const char *path, enum origin origin) {
    struct error err = { 0 };
    auto_folder struct folder folder = { 0 };
    if (folder_read(path, false, &folder, &err) < 0 && err.kind != ERR_NOT_FOUND)
        source_warn(c, "%s", err.message);
    for (size_t i = 0; i < folder.count; i++) {
        const char *entry = folder.entries[i].name, *dot = strrchr(entry, '.');
        if (folder.entries[i].is_folder || !dot || strcasecmp(dot, ".md") != 0)
            continue;
        auto_mem char *file = mem_format("%s/%s", path, entry);
        auto_mem char *name = span_dup(span_between(entry, dot));
        for (char *space = name; (space = strchr(space, ' '));)
            *space = '-';
        if (load_file(c, file, name, origin, NULL, &err) < 0)
            source_warn(c, "%s; the template is left out", err.message);
    }
}

/* a/b.md is /a:b. Adds the last part of each such name to *short_names: see add_short_names(). */
static void load_tree(struct context *c, const char *folder, enum origin origin,
                      const char *dialect, const char *prefix, jv *short_names) {
    auto_jv jv files = folder ? front_files(folder) : jv_array();
    for (size_t i = 0; json_str_at(files, i); i++) {
        const char *file = json_str_at(files, i);
        auto_mem char *path = paths_resolve(folder, file);
        auto_mem char *name =
            mem_format("%s%.*s", prefix, (int)(strlen(file) - strlen(".md")), file);
        struct error err = { 0 };
        for (char *at = name; (at = strpbrk(at, "/ "));)
            *at = *at == '/' ? ':' : '-';
        const char *colon = strrchr(name, ':');
        if (load_file(c, path, name, origin, dialect, &err) < 0)
            json_push(&c->skipped, jv_string(err.message));
        else if (colon)
            json_set(short_names, colon + 1,
                     jv_string(json_str(*short_names, colon + 1) ? "" : name));
    }
}

/* Takes template. */
static void add_if_free(struct context *c, const char *name, jv template) {
    auto_jv jv earlier = json_get(c->templates, name), held = template;
    if (!jv_is_valid(earlier) && jv_is_valid(held))
        json_set(&c->templates, name, take_jv(&held));
}

/* Claude Code calls a skill by its folder, which need not be its name. */
static void add_skills(struct context *c) {
    for (struct json_walk w = json_walk(c->skills); json_next(&w);) {
        if (!json_str(w.value, "dialect") || json_true(w.value, "model_only"))
            continue;
        auto_jv jv template = jv_object_set(jv_copy(w.value), jv_string("skill"), jv_string(w.key));
        add_if_free(c, w.key, jv_copy(template));
        if (!strchr(json_str(template, "folder"), ' '))
            add_if_free(c, json_str(template, "folder"), jv_copy(template));
    }
}

static void add_subagents(struct context *c) {
    auto_jv jv names = settings_get(c->setup->settings, "foreign_subagents");
    for (size_t i = 0; json_str_at(names, i); i++) {
        jv template = jv_object();
        json_set(&template, "description", jv_string("give a task to this subagent"));
        json_set(&template, "hint", jv_string("[TASK]"));
        json_set(&template, "body", jv_string("$ARGUMENTS"));
        json_set(&template, "dialect", jv_string("claude"));
        json_set(&template, "subagent", json_at(names, i));
        add_if_free(c, json_str_at(names, i), template);
    }
}

/* Older releases of Claude Code call a/b.md /b, and so do the files that were written for them.
 * A short name that two commands share leads to "", and so to none. */
static void add_short_names(struct context *c, jv short_names) {
    for (struct json_walk w = json_walk(short_names); json_next(&w);)
        if (json_span(w.value).len)
            add_if_free(c, w.key, json_get(c->templates, json_span(w.value).ptr));
}

static void load_foreign(struct context *c) {
    auto_mem char *users = foreign_path(FOREIGN_CLAUDE, "commands");
    auto_mem char *projects = source_if_all_trusted(c, SURVEY_COMMANDS);
    auto_mem char *prompts = foreign_path(FOREIGN_CODEX, "prompts");
    auto_jv jv short_names = jv_object();
    add_skills(c);
    load_tree(c, users, ORIGIN_USER, "claude", "", &short_names);
    if (projects && strcmp(projects, users) != 0)
        load_tree(c, projects, ORIGIN_PROJECT, "claude", "", &short_names);
    load_tree(c, prompts, ORIGIN_USER, "codex", "prompts:", &short_names);
    add_short_names(c, short_names);
    add_subagents(c);
}

void templates_load(struct context *c) {
    auto_mem char *users = paths_in(PLACE_CONFIG, "prompts");
    auto_mem char *projects = source_if_trusted(c, ".agent/prompts");
    load_folder(c, users, ORIGIN_USER);
    if (projects)
        load_folder(c, projects, ORIGIN_PROJECT);
    if (settings_true(c->setup->settings, "claude_settings"))
        load_foreign(c);
}
