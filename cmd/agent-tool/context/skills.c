#include "context/skills.h"

#include <libgen.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "call/tool.h"
#include "config/foreign.h"
#include "context/source.h"
#include "context/templates.h"
#include "io/file.h"
#include "io/paths.h"
#include "proc/proc.h"
#include "trust/trust.h"

enum { MOST_NAME = 64, MOST_DESCRIPTION = 1024, MOST_COMPATIBILITY = 500 };
enum { MOST_DEPTH = 8, MOST_FOLDERS = 10000 };

#define WEB_SKILL "agent-web"

static bool is_good_name(const char *name) {
    size_t len = strlen(name);
    return len && len <= MOST_NAME &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == len && name[0] != '-' &&
           name[len - 1] != '-' && !strstr(name, "--");
}

/* A restriction that is not understood still holds. */
static bool is_hidden(struct context *c, jv fields, const char *location) {
    auto_mem char *text = front_text(fields, "disable-model-invocation");
    if (!text || strcasecmp(text, "false") == 0 || strcasecmp(text, "no") == 0)
        return false;
    if (strcasecmp(text, "true") != 0 && strcasecmp(text, "yes") != 0)
        source_warn(
            c, "%s: 'disable-model-invocation' is neither true nor false, so it counts as true",
            location);
    return true;
}

static bool is_wanted(struct context *c, const char *name, const char *location, struct span body) {
    auto_jv jv disabled = settings_get(c->setup->settings, "skills.disabled");
    auto_jv jv earlier = json_get(c->skills, name);
    /* One skill is often copied into each agent's folder. */
    if (jv_is_valid(earlier) && !span_is(body, json_str(earlier, "body")))
        source_warn(c, "%s: left out, since %s has the name '%s' too", location,
                    json_str(earlier, "location"), name);
    return !jv_is_valid(earlier) && !json_includes(disabled, name);
}

/* A skill in another agent's folder needs no description: that agent takes its first line. */
static char *description_of(jv fields, struct span body, bool is_foreign) {
    auto_mem char *given = front_text(fields, "description"),
                  *when = front_text(fields, "when-to-use");
    struct span first;
    if (!given && is_foreign && span_split(&body, '\n', &first))
        given = span_dup(first);
    return given && when ? mem_format("%s %s", given, when) : take_mem(&given);
}

/* The first of a name wins. */
static void add_skill(struct context *c, const char *location, const char *default_name,
                      struct span text, bool is_foreign) {
    struct error err = { 0 };
    auto_jv jv fields = jv_invalid();
    struct span body;
    if (front_parse(text, location, &fields, &body, &err) < 0) {
        source_warn(c, "%s; the skill is left out", err.message);
        return;
    }
    auto_mem char *given = front_text(fields, "name"), *hint = front_text(fields, "argument-hint");
    auto_mem char *description = description_of(fields, body, is_foreign);
    auto_mem char *invocable = front_text(fields, "user-invocable");
    const char *name = given && !strpbrk(given, " \t") ? given : default_name;
    if (!is_wanted(c, name, location, body))
        return;
    if (!description) {
        source_warn(c, "%s: the front matter has no 'description'; the skill is left out",
                    location);
        return;
    }
    if (is_foreign) /* whose agent is content with any name */
        source_taken(c, location, "skill");
    else if (!is_good_name(given ? given : name))
        source_warn(c, "%s: a name should be up to %d of a-z, 0-9 and inner hyphens", location,
                    MOST_NAME);
    else if (strcmp(name, default_name) != 0)
        source_warn(c, "%s: the name '%s' should be '%s', as its place says", location, name,
                    default_name);
    jv whole = jv_string(description);
    if (jv_string_length_codepoints(jv_copy(whole)) > MOST_DESCRIPTION) {
        source_warn(c, "%s: the description is cut to %d characters", location, MOST_DESCRIPTION);
        whole = jv_string_slice(whole, 0, MOST_DESCRIPTION);
    }
    auto_mem char *needs = front_text(fields, "compatibility");
    if (needs && jv_string_length_codepoints(jv_string(needs)) > MOST_COMPATIBILITY)
        source_warn(c, "%s: 'compatibility' should be up to %d characters", location,
                    MOST_COMPATIBILITY);
    jv skill = jv_object();
    json_set(&skill, "description", whole);
    json_set(&skill, "location", jv_string(location));
    json_set(&skill, "body", json_of_text(body));
    json_set(&skill, "hint", hint ? jv_string(hint) : jv_invalid());
    json_set(&skill, "hidden", jv_bool(is_hidden(c, fields, location)));
    json_set(&skill, "model_only", jv_bool(invocable && strcasecmp(invocable, "false") == 0));
    json_set(&skill, "folder", jv_string(default_name));
    if (is_foreign)
        templates_read_dialect(c, &skill, location, fields, "claude");
    json_set(&c->skills, name, skill);
}

struct skill_search {
    struct context *context;
    enum origin origin;
    jv seen; /* by device and inode, since links may lead to one place twice, or in a circle */
    bool is_foreign; /* the folder is another agent's */
};

static bool is_new(struct skill_search *s, const struct stat *st) {
    auto_mem char *key =
        mem_format("%lx:%lx", (unsigned long)st->st_dev, (unsigned long)st->st_ino);
    bool seen = json_true(s->seen, key);
    json_set(&s->seen, key, jv_true());
    return !seen;
}

static void load_file(struct skill_search *s, const char *path) {
    struct error err = { 0 };
    auto_buf struct buf text = { 0 };
    if (source_text(s->context, path, s->origin, &text, &err) < 0) {
        source_warn(s->context, "%s; the skill is left out", err.message);
        return;
    }
    auto_mem char *copy = mem_strdup(path);
    char *name = basename(copy), *dot = strrchr(name, '.');
    if (strcasecmp(name, "SKILL.md") == 0)
        name = basename(dirname(copy));
    else if (dot)
        *dot = '\0';
    add_skill(s->context, path, name, buf_span(&text), s->is_foreign);
}

static bool is_loose_skill(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, ".md") == 0 && strcasecmp(name, "README.md") != 0;
}

/* False if there is nothing at path. */
static bool visit(struct skill_search *s, const char *path, int depth) {
    struct stat st;
    if (stat(path, &st) < 0)
        return false;
    if (depth > MOST_DEPTH || json_length(s->seen) > MOST_FOLDERS || !is_new(s, &st))
        return true;
    if (!S_ISDIR(st.st_mode)) {
        load_file(s, path);
        return true;
    }
    struct error err = { 0 };
    auto_folder struct folder folder = { 0 };
    if (folder_read(path, false, &folder, &err) < 0)
        source_warn(s->context, "%s", err.message);
    const char *only = NULL;
    for (size_t i = 0; i < folder.count && !only; i++)
        if (strcasecmp(folder.entries[i].name, "SKILL.md") == 0)
            only = folder.entries[i].name;
    for (const struct folder_entry *e = folder.entries; e && e < folder.entries + folder.count;
         e++) {
        bool wanted = e->is_folder ? strcmp(e->name, "node_modules") != 0
                                   : depth == 0 && is_loose_skill(e->name);
        auto_mem char *child = mem_format("%s/%s", path, e->name);
        if (only ? e->name == only : wanted)
            visit(s, child, depth + 1);
    }
    return true;
}

static void visit_named(struct skill_search *s, const char *setting) {
    const struct setup *setup = s->context->setup;
    auto_jv jv paths = settings_get(setup->settings, setting);
    for (size_t i = 0; i < json_length(paths); i++) {
        auto_mem char *path = paths_resolve(setup->cwd, json_str_at(paths, i));
        for (size_t len = strlen(path); len > 1 && path[len - 1] == '/';)
            path[--len] = '\0';
        if (!visit(s, path, 0))
            source_warn(s->context, "no skill is at '%s': %m", path);
    }
}

/* The program prints its own instructions, so this skill is a line in the prompt, not a file. */
static void add_web_skill(struct context *c) {
    auto_mem char *program = proc_sibling(WEB_SKILL);
    auto_jv jv disabled = settings_get(c->setup->settings, "skills.disabled");
    auto_jv jv earlier = json_get(c->skills, WEB_SKILL);
    if (jv_is_valid(earlier) || json_includes(disabled, WEB_SKILL) ||
        !tool_offered(tool_named("bash"), c->setup->settings))
        return;
    jv skill = jv_object();
    json_set(&skill, "description", jv_string("Show something in the browser"));
    json_set(&skill, "location", jv_string(program));
    json_set(&skill, "body",
             jv_string_fmt("To show the user a diagram, diff review, lesson or choice in their "
                           "browser, first run `%s skill`.",
                           program));
    json_set(&skill, "built_in", jv_true());
    json_set(&c->skills, WEB_SKILL, skill);
}

/* Takes path, which may be NULL. */
static void visit_place(struct skill_search *s, char *path, bool is_foreign) {
    s->is_foreign = is_foreign;
    if (path)
        visit(s, path, 0);
    s->is_foreign = false;
    free(path);
}

static void visit_places(struct skill_search *s) {
    const struct context *c = s->context;
    visit_place(s, paths_in(PLACE_CONFIG, "skills"), false);
    visit_place(s, paths_resolve(paths_home(), ".agents/skills"), true);
    visit_place(s, foreign_path(FOREIGN_CLAUDE, "skills"), true);
    visit_place(s, foreign_path(FOREIGN_CODEX, "skills"), true);
    s->origin = ORIGIN_PROJECT;
    visit_place(s, source_if_trusted(c, ".agent/skills"), false);
    visit_place(s, source_if_trusted(c, ".agents/skills"), true);
    visit_place(s, source_if_trusted(c, ".claude/skills"), true);
    visit_place(s, source_if_all_trusted(c, SURVEY_CODEX_SKILLS), true);
}

void skills_load(struct context *c) {
    struct skill_search s = { c, ORIGIN_USER, jv_object() };
    bool discover = settings_true(c->setup->settings, "discover_skills");
    if (discover)
        visit_places(&s);
    s.origin = ORIGIN_PROJECT;
    if (discover)
        visit_named(&s, "skills.extra_dirs");
    visit_named(&s, "skill_paths");
    if (discover)
        add_web_skill(c);
    jv_free(s.seen);
}

static void add_element(struct buf *out, const char *tag, const char *text) {
    buf_printf(out, "<%s>", tag);
    source_escape(out, text);
    buf_printf(out, "</%s>", tag);
}

void skills_describe(const struct context *c, struct buf *out) {
    auto_buf struct buf list = { 0 };
    for (struct json_walk w = json_walk(c->skills); json_next(&w);) {
        if (json_true(w.value, "built_in"))
            buf_printf(out, "%s\n", json_str(w.value, "body"));
        if (json_true(w.value, "hidden") || json_true(w.value, "built_in"))
            continue;
        buf_puts(&list, "<skill>");
        add_element(&list, "name", w.key);
        add_element(&list, "description", json_str(w.value, "description"));
        add_element(&list, "location", json_str(w.value, "location"));
        buf_puts(&list, "</skill>\n");
    }
    if (list.len)
        buf_printf(out,
                   "When a task fits a skill's description, read its file first and follow it. "
                   "Paths in a skill are relative to its directory.\n"
                   "<available_skills>\n%s</available_skills>",
                   list.data);
}

int skills_expand(const struct context *c, const char *name, struct span arguments,
                  struct filled *filled, struct error *err) {
    auto_jv jv skill = json_get(c->skills, name);
    if (!jv_is_valid(skill))
        return 0;
    auto_mem char *location = mem_strdup(json_str(skill, "location"));
    struct buf *out = &filled->text;
    fill_delegate(c, skill, out);
    buf_puts(out, "<skill name=\"");
    source_escape(out, name);
    buf_puts(out, "\" location=\"");
    source_escape(out, location);
    buf_puts(out, "\">\n");
    if (!json_true(skill, "built_in"))
        buf_printf(out, "Paths are relative to %s.\n\n", dirname(location));
    if (!json_str(skill, "dialect"))
        buf_puts(out, json_str(skill, "body"));
    else if (fill_body(c, skill, arguments, filled, err) < 0)
        return fail_context(err, "/%s", name);
    buf_puts(out, "\n</skill>");
    if (arguments.len && !filled->placed)
        buf_printf(out, "\n\n%.*s", SPAN_ARG(arguments));
    return 1;
}
