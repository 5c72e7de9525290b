#include "context/instructions.h"

#include <sys/stat.h>

#include "base/embed.h"
#include "base/mem.h"
#include "context/source.h"
#include "io/paths.h"

EMBED(own_prompt, "cmd/agent-tool/context/system.txt");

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

int instructions_base(struct context *c, struct buf *out, struct error *err) {
    const char *given = settings_str(c->setup->settings, "system_prompt");
    if (given)
        return file_or_text(c, given, out, err);
    int found = nearest_file(c, "SYSTEM.md", out, err);
    if (found == 0)
        buf_puts(out, own_prompt);
    return found < 0 ? -1 : 0;
}

int instructions_appended(struct context *c, struct buf *out, struct error *err) {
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

void instructions_project(struct context *c, struct buf *out) {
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
