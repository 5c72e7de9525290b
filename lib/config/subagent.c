#include "config/subagent.h"

#include "base/mem.h"
#include "config/front.h"
#include "config/settings.h"
#include "record/builtin.h"
#include "record/call.h"
#include "text/text.h"

/* Every request carries the descriptions, and theirs often go on with pages of examples. */
enum { MOST_DESCRIPTION = 600 };

#define NAME(name, ...) #name,
static const char *const builtin_tools[] = { BUILTIN_TOOLS(NAME) "todo" };

/* Our name for "Read" or "Bash(git *)", or invalid. */
static jv tool_of(const char *theirs) {
    struct span name = span_head(span_of(theirs), strcspn(theirs, "("));
    const char *ours = span_is(name, "TodoWrite") ? "todo" : call_builtin_name(name);
    return ours                                 ? jv_string(ours)
           : span_starts(name, CALL_MCP_PREFIX) ? json_of_text(name)
                                                : jv_invalid();
}

/* Invalid if it may use them all. */
static jv tools_of(jv fields, struct buf *unused) {
    auto_jv jv given = front_list(fields, "tools"), denied = front_list(fields, "disallowedtools");
    auto_jv jv barred = jv_array();
    bool all = !json_length(given) || json_includes(given, "*") || json_includes(given, "All");
    if (all && !json_length(denied))
        return jv_invalid();
    for (size_t i = 0; json_str_at(denied, i); i++) {
        auto_jv jv tool = tool_of(json_str_at(denied, i));
        if (span_is(json_span(tool), "bash"))
            json_push(&barred, jv_string("terminal"));
        if (jv_is_valid(tool))
            json_push(&barred, take_jv(&tool));
    }
    jv tools = jv_array();
    for (size_t i = 0; i < (all ? COUNT_OF(builtin_tools) : json_length(given)); i++) {
        const char *name = all ? builtin_tools[i] : json_str_at(given, i);
        auto_jv jv tool = all ? jv_string(name) : tool_of(name);
        const char *ours = json_span(tool).ptr;
        if (!ours || (strchr(name, '(') && !strstr(name, "(*)")))
            buf_printf(unused, ", the %s %s", ours ? "limit in" : "tool", name);
        if (ours && !json_includes(barred, ours) && !json_includes(tools, ours))
            json_push(&tools, take_jv(&tool));
    }
    return tools;
}

static jv prompt_of(jv fields, struct span body) {
    auto_jv jv skills = front_list(fields, "skills");
    auto_buf struct buf text = { 0 };
    buf_add(&text, body);
    for (size_t i = 0; json_str_at(skills, i); i++)
        buf_printf(&text, "%s%s",
                   i ? ", " : "\n\nFirst read these skills: ", json_str_at(skills, i));
    return json_of_text(buf_span(&text));
}

/* Claude Code writes examples into a description with bare line ends, which is no YAML. Then only
 * the lines that start with a key of theirs count as keys. */
static void join_description(struct span text, struct buf *out) {
    int fences = 0;
    bool inside = false;
    for (struct span line; span_split(&text, '\n', &line);) {
        const char *colon = memchr(line.ptr, ':', line.len);
        auto_mem char *key = colon ? span_dup(span_between(line.ptr, colon)) : NULL;
        bool is_fence = span_is(span_trim(line), "---");
        fences += is_fence;
        if (is_fence || word_among(key, "name description tools disallowedTools model color "
                                        "permissionMode maxTurns skills memory hooks"))
            inside = fences == 1 && span_is(span_of(key), "description");
        else if (inside)
            buf_putc(out, ' ');
        buf_printf(out, "%.*s\n", SPAN_ARG(line));
    }
}

int subagent_read(struct span text, const char *file, jv *profiles, jv *skipped,
                  struct error *err) {
    auto_jv jv fields = jv_invalid();
    auto_buf struct buf mended = { 0 }, unused = { 0 };
    struct span body;
    join_description(text, &mended);
    if (front_parse(text, file, &fields, &body, err) < 0 &&
        front_parse(buf_span(&mended), file, &fields, &body, err) < 0)
        return -1;
    auto_mem char *name = front_text(fields, "name"),
                  *description = front_text(fields, "description");
    auto_mem char *mode = front_text(fields, "permissionmode"),
                  *model = front_text(fields, "model");
    if (!name || !description)
        return fail(err, ERR_CONFIG, "%s: a subagent needs a name and a description", file);
    for (char *space = name; (space = strchr(space, ' '));)
        *space = '-';
    auto_jv jv none = jv_object(), built_in = profile_all(none), ours = json_get(built_in, name);
    if (jv_is_valid(ours))
        return fail(err, ERR_CONFIG, "%s: '%s' is a built-in profile; rename it", file, name);
    jv profile = jv_object();
    const char *examples = strstr(description, "<example>");
    struct span brief = examples && examples > description ? span_between(description, examples)
                                                           : span_of(description);
    json_set(&profile, "description", json_of_text(span_trim(utf8_head(brief, MOST_DESCRIPTION))));
    json_set(&profile, "prompt", prompt_of(fields, body));
    json_set(&profile, "tools", tools_of(fields, &unused));
    if (word_among(mode, "plan"))
        json_set(&profile, "sandbox", jv_string("read-only"));
    else if (mode)
        buf_printf(&unused, ", permissionMode %s", mode);
    if (model && strcmp(model, "inherit") != 0)
        buf_printf(&unused, ", model %s", model);
    for (struct json_walk w = json_walk(fields); json_next(&w);)
        if (!word_among(w.key,
                        "name description tools disallowedtools permissionmode model skills color"))
            buf_printf(&unused, ", %s", w.key);
    if (unused.len)
        json_push(skipped, jv_string_fmt("%s:%s", file, unused.data + 1));
    json_set(profiles, name, profile);
    return 0;
}
