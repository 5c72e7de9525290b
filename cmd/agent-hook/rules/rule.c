#include "rules/rule.h"

#include <fnmatch.h>

#include "base/mem.h"
#include "config/rules.h"
#include "io/file.h"
#include "io/paths.h"
#include "net/url.h"
#include "record/call.h"
#include "shell/command.h"

static const char *const effect_names[] = { "deny", "ask", "allow" };

void rules_load(struct rules *r, jv settings) {
    auto_jv jv by_effect = settings_get(settings, "permissions");
    for (enum effect effect = EFFECT_DENY; effect <= EFFECT_ALLOW; effect++) {
        auto_jv jv entries = json_get(by_effect, effect_names[effect]);
        for (size_t i = 0; i < json_length(entries); i++) {
            jv entry = json_at(entries, i);
            r->all = mem_grow(r->all, r->count, sizeof *r->all);
            r->all[r->count++] = (struct permission){ effect, entry, { json_str(entry, "when") } };
        }
    }
}

static bool is_tool(const struct event *call, const char *name) {
    return strcmp(call->subject, name) == 0;
}

/* A call to a terminal either types, or only reads, waits or ends what the model began. */
static bool is_terminal(const struct event *call, bool typing) {
    struct span input = buf_span(&call->arguments);
    struct span command = raw_get(input, "command"), keys = raw_get(input, "keys");
    bool types = (raw_kind(command) > RAW_NULL && !raw_is(command, "")) ||
                 (raw_kind(keys) > RAW_NULL && !raw_is(keys, ""));
    return is_tool(call, "terminal") && types == typing;
}

/* A tool must be no way round a rule for another that does the same. */
static bool names_tool(jv rule, const struct event *call, bool restricts) {
    auto_jv jv tools = json_get(rule, "tool"), paths = json_get(rule, "path");
    bool patches = is_tool(call, "apply_patch");
    bool shows_file = is_tool(call, "grep") || is_tool(call, "edit") || patches;
    if (rules_name_tool(tools, call->subject) || (patches && rules_name_tool(tools, "edit")))
        return true;
    return restricts && ((is_terminal(call, true) && rules_name_tool(tools, "bash")) ||
                         (patches && rules_name_tool(tools, "write")) ||
                         (shows_file && jv_is_valid(paths) && rules_name_tool(tools, "read")));
}

static bool has_lookalikes(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text <= ' ' || (unsigned char)*text >= 0x80)
            return true;
    return false;
}

/* For a file that is not there, read and edit take one whose name differs only in its spaces,
 * quotes, dashes or accents. Which one is not known here. */
static bool may_stand_for(jv patterns, const struct event *call, const char *typed,
                          const char *path) {
    bool may = has_lookalikes(typed);
    for (size_t i = 0; json_str_at(patterns, i); i++)
        may |= has_lookalikes(json_str_at(patterns, i));
    return may && (is_tool(call, "read") || is_tool(call, "edit")) && access(path, F_OK) < 0;
}

/* A rule that restricts holds for any of the call's files, and for a link's own name too. One that
 * allows must name them all, where they really are. */
static bool names_files(jv patterns, const struct event *call, const struct setup *setup,
                        bool restricts) {
    auto_path_set struct path_set set = { 0 };
    auto_jv jv files = event_files(call);
    path_set_add(&set, patterns, setup, restricts);
    const char *typed;
    for (size_t i = 0; (typed = json_str_at(files, i)); i++) {
        auto_mem char *path = paths_resolve(setup->cwd, typed), *real = file_canonical(path);
        if (restricts ? path_set_reaches(&set, path) || may_stand_for(patterns, call, typed, path)
                      : !path_set_has(&set, real))
            return restricts;
    }
    return !restricts && json_length(files);
}

static bool names_host(jv patterns, const struct event *call) {
    auto_mem char *text = raw_dup(raw_get(buf_span(&call->arguments), "url"));
    struct url url;
    if (!text || url_parse(text, &url, &(struct error){ 0 }) < 0)
        return false;
    for (size_t i = 0; json_str_at(patterns, i); i++)
        if (fnmatch(json_str_at(patterns, i), url.host, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static char *command_of(const struct event *call) {
    return raw_dup(raw_get(buf_span(&call->arguments), "command"));
}

static bool names_command(jv patterns, const struct event *call) {
    auto_mem char *line = command_of(call);
    for (size_t i = 0; line && json_str_at(patterns, i); i++)
        if (command_runs(json_str_at(patterns, i), line))
            return true;
    return false;
}

/* All but "when" and, for a rule that allows, "command". */
static bool fits(jv rule, const struct event *call, const struct setup *setup, bool restricts) {
    auto_jv jv paths = json_get(rule, "path"), hosts = json_get(rule, "host");
    auto_jv jv commands = json_get(rule, "command");
    return names_tool(rule, call, restricts) &&
           (!jv_is_valid(paths) || names_files(paths, call, setup, restricts)) &&
           (!jv_is_valid(hosts) || names_host(hosts, call)) &&
           (!jv_is_valid(commands) || !restricts || names_command(commands, call));
}

bool rule_fits(jv rule, const struct event *call, const struct setup *setup) {
    return fits(rule, call, setup, true);
}

/* Each command of a line needs a rule that allows it. Takes those that this rule allows out of
 * *left, which is invalid at first, and says whether that was the last of them. */
static bool allows_rest(const struct permission *rule, const struct event *call, jv *left) {
    auto_jv jv patterns = json_get(rule->entry, "command");
    auto_mem char *line = command_of(call);
    if (!jv_is_valid(patterns) || (line && json_includes(patterns, line)))
        return true;
    auto_jv jv before = jv_is_valid(*left) ? take_jv(left) : command_split(line ? line : "");
    *left = jv_array();
    for (size_t i = 0; i < json_length(before); i++) {
        auto_jv jv command = json_at(before, i);
        size_t n = 0;
        while (json_str_at(patterns, n) && !command_is(json_str_at(patterns, n), command))
            n++;
        if (!json_str_at(patterns, n))
            json_push(left, take_jv(&command));
    }
    return json_length(before) && !json_length(*left);
}

static char *describe(const struct permission *rule) {
    if (json_str(rule->entry, "reason"))
        return mem_strdup(json_str(rule->entry, "reason"));
    auto_buf struct buf text = { 0 };
    emit_jv(&text, NULL, rule->entry);
    return mem_format("permissions.%s has the rule %s", effect_names[rule->effect], buf_str(&text));
}

/* A plugin's tool changes things only by calls of its own, but like any tool that we do not know,
 * it is asked about. */
static bool is_harmless(const struct event *call) {
    return call_only_looks(call->subject) || is_terminal(call, false) ||
           strcmp(call->subject, "todo") == 0 || strcmp(call->subject, "recall") == 0 ||
           strcmp(call->subject, "mcp_search") == 0;
}

static bool is_change(const struct event *call) {
    return is_tool(call, "write") || is_tool(call, "edit") || is_tool(call, "apply_patch");
}

bool rules_is_workspace_edit(const struct event *call, const struct setup *setup) {
    auto_mem char *typed = raw_dup(raw_get(buf_span(&call->arguments), "path"));
    if (!typed || !is_change(call))
        return false;
    auto_mem char *given = paths_resolve(setup->cwd, typed), *path = file_canonical(given);
    return paths_within(path, setup->workspace) &&
           !strstr(path + strlen(setup->workspace), "/.git/");
}

/* The read-only sandbox holds any other call. A terminal may be older than the mode. */
static bool breaks_plan_mode(const struct event *call) {
    struct span input = buf_span(&call->arguments), folders = raw_get(input, "allow_write");
    return is_change(call) || is_terminal(call, true) ||
           (is_tool(call, "bash") && folders.len > strlen("[]") && raw_kind(folders) > RAW_NULL);
}

static struct ruling by_mode(const struct event *call, const struct setup *setup) {
    enum permission_mode mode = permission_mode_of(setup->settings);
    if (mode == MODE_AUTO || mode == MODE_PLAN || is_harmless(call) ||
        (mode == MODE_ACCEPT_EDITS && rules_is_workspace_edit(call, setup)))
        return (struct ruling){ EFFECT_ALLOW };
    return (struct ruling){ EFFECT_ASK,
                            mem_format("permission_mode is '%s'", key_permission_modes[mode]),
                            .by_mode = true };
}

struct ruling rules_judge(struct rules *r, const struct event *call, struct context *context) {
    auto_buf struct buf payload = { 0 };
    auto_jv jv unallowed = jv_invalid();
    if (permission_mode_of(context->setup.settings) == MODE_PLAN && breaks_plan_mode(call))
        return (struct ruling){ EFFECT_DENY, mem_strdup("plan mode is on, so nothing may change. "
                                                        "Reply with your plan instead") };
    for (struct permission *rule = r->all; rule && rule < r->all + r->count; rule++) {
        if (!fits(rule->entry, call, &context->setup, rule->effect != EFFECT_ALLOW))
            continue;
        if (rule->when.text && payload.len == 0)
            event_payload(call, &context->setup, NULL, &payload);
        struct error err = { 0 };
        int holds = condition_holds(&rule->when, buf_span(&payload), &err);
        if (holds < 0 && rule->effect != EFFECT_ALLOW)
            return (struct ruling){ EFFECT_DENY,
                                    mem_format("a rule in permissions.%s is faulty: %s",
                                               effect_names[rule->effect], err.message) };
        if (holds < 0)
            context_tell(context, "warning", "a rule in permissions.allow was passed over: %s",
                         err.message);
        if (holds > 0 && (rule->effect != EFFECT_ALLOW || allows_rest(rule, call, &unallowed)))
            return (struct ruling){ rule->effect,
                                    rule->effect == EFFECT_ALLOW ? NULL : describe(rule),
                                    rule->when.text != NULL };
    }
    struct ruling ruling = by_mode(call, &context->setup);
    if (ruling.effect != EFFECT_ASK || !call->approved)
        return ruling;
    free(ruling.reason);
    return (struct ruling){ EFFECT_ALLOW };
}

void rules_free(struct rules *r) {
    for (size_t i = 0; i < r->count; i++) {
        condition_free(&r->all[i].when);
        jv_free(r->all[i].entry);
    }
    free(r->all);
    *r = (struct rules){ 0 };
}
