#include "context/context.h"

#include "base/mem.h"
#include "call/tool.h"
#include "context/attach.h"
#include "context/instructions.h"
#include "context/skills.h"
#include "context/templates.h"
#include "io/paths.h"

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
