#include "rules/rule.h"

#include <fnmatch.h>

#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "record/call.h"

static const char *const effect_names[] = { "deny", "ask", "allow" };

void rules_load(struct rules *r, jv settings) {
    auto_jv jv by_effect = settings_get(settings, "permissions");
    for (enum effect effect = EFFECT_DENY; effect <= EFFECT_ALLOW; effect++) {
        auto_jv jv entries = json_get(by_effect, effect_names[effect]);
        for (size_t i = 0; i < json_length(entries); i++) {
            jv entry = json_at(entries, i);
            r->all = mem_grow(r->all, r->count, sizeof *r->all);
            r->all[r->count++] = (struct rule){ effect, entry, { json_str(entry, "when") } };
        }
    }
}

bool rule_names_tool(jv patterns, const char *name) {
    for (size_t i = 0; json_str_at(patterns, i); i++) {
        for (struct span rest = span_of(json_str_at(patterns, i)), word;
             span_split(&rest, '|', &word);) {
            auto_mem char *pattern = span_dup(span_trim(word));
            const char *ours = call_builtin_name(span_of(pattern));
            if (fnmatch(ours ? ours : pattern, name, FNM_CASEFOLD) == 0)
                return true;
        }
    }
    return false;
}

static char *path_as_given(const struct event *call, const char *workspace) {
    auto_mem char *path = raw_dup(raw_get(buf_span(&call->arguments), "path"));
    return path ? paths_resolve(workspace, path) : NULL;
}

char *rule_file_of(const struct event *call, const char *workspace) {
    auto_mem char *path = path_as_given(call, workspace);
    return path ? file_canonical(path) : NULL;
}

/* As in .gitignore, a pattern with no slash is for any component, and a folder stands for all that
 * it holds. The part before the first wildcard is resolved, as the path has been. */
static bool path_fits(const char *pattern, const char *path, const char *workspace, bool anywhere) {
    struct span glob = span_of(pattern);
    glob.len -= glob.len > 1 && span_ends(glob, "/");
    if (span_starts(glob, "**/") || (pattern[0] != '~' && !memchr(glob.ptr, '/', glob.len))) {
        auto_mem char *root = file_canonical(workspace);
        auto_mem char *tail = mem_format(
            "*/%.*s", SPAN_ARG(span_starts(glob, "**/") ? span_skip(glob, strlen("**/")) : glob));
        bool inside = paths_within(path, root);
        return (inside || anywhere) &&
               fnmatch(tail, inside ? path + strlen(root) : path, FNM_LEADING_DIR) == 0;
    }
    size_t fixed = strcspn(pattern, "*?[");
    while (fixed < glob.len && fixed > 0 && pattern[fixed - 1] != '/')
        fixed--;
    auto_mem char *head = span_dup(span_head(glob, fixed));
    auto_mem char *rest = span_dup(span_skip(glob, fixed));
    auto_mem char *absolute = paths_resolve(workspace, head);
    auto_mem char *folder = file_canonical(absolute);
    if (!paths_within(path, folder))
        return false;
    const char *below = path + strlen(folder);
    return !*rest || fnmatch(rest, below + (*below == '/'), FNM_LEADING_DIR) == 0;
}

static bool has_lookalikes(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text <= ' ' || (unsigned char)*text >= 0x80)
            return true;
    return false;
}

/* For a file that is not there, read and edit take one whose name differs only in its spaces,
 * quotes, dashes or accents. Which one is not known here. */
static bool may_stand_for(const char *pattern, const struct event *call, const char *path) {
    auto_mem char *typed = raw_dup(raw_get(buf_span(&call->arguments), "path"));
    return (strcmp(call->subject, "read") == 0 || strcmp(call->subject, "edit") == 0) &&
           (has_lookalikes(typed) || has_lookalikes(pattern)) && access(path, F_OK) < 0;
}

/* A rule that restricts holds for a link's own name too; one that allows, only for its target. */
static bool names_file(const struct rule *rule, const struct event *call,
                       const struct setup *setup) {
    const char *workspace = setup->project;
    auto_jv jv patterns = json_get(rule->entry, "path");
    if (!jv_is_valid(patterns))
        return true;
    auto_mem char *given = path_as_given(call, setup->cwd);
    auto_mem char *real = given ? file_canonical(given) : NULL;
    bool restricts = rule->effect != EFFECT_ALLOW;
    for (size_t i = 0; given && json_str_at(patterns, i); i++) {
        const char *pattern = json_str_at(patterns, i);
        if (path_fits(pattern, real, workspace, restricts) ||
            (restricts &&
             (path_fits(pattern, given, workspace, true) ||
              path_fits(pattern, real, setup->cwd, true) || may_stand_for(pattern, call, given))))
            return true;
    }
    return false;
}

static char *describe(const struct rule *rule) {
    if (json_str(rule->entry, "reason"))
        return mem_strdup(json_str(rule->entry, "reason"));
    auto_buf struct buf text = { 0 };
    emit_jv(&text, NULL, rule->entry);
    return mem_format("permissions.%s has the rule %s", effect_names[rule->effect], buf_str(&text));
}

/* A call to a terminal either types, or only reads, waits or ends what the model began. */
static bool is_terminal(const struct event *call, bool typing) {
    struct span input = buf_span(&call->arguments);
    struct span command = raw_get(input, "command"), keys = raw_get(input, "keys");
    bool types = (raw_kind(command) > RAW_NULL && !raw_is(command, "")) ||
                 (raw_kind(keys) > RAW_NULL && !raw_is(keys, ""));
    return strcmp(call->subject, "terminal") == 0 && types == typing;
}

/* What restricts bash restricts typing into a terminal too. */
static bool names_call(const struct rule *rule, const struct event *call) {
    auto_jv jv tools = json_get(rule->entry, "tool");
    return rule_names_tool(tools, call->subject) ||
           (rule->effect != EFFECT_ALLOW && is_terminal(call, true) &&
            rule_names_tool(tools, "bash"));
}

/* A plugin's tool changes things only by calls of its own, but like any tool that we do not know,
 * it is asked about. */
static bool is_harmless(const struct event *call) {
    return call_only_looks(call->subject) || is_terminal(call, false) ||
           strcmp(call->subject, "todo") == 0 || strcmp(call->subject, "mcp_search") == 0;
}

static struct ruling by_mode(const struct event *call, jv settings) {
    bool asks = settings_is(settings, "permission_mode", "ask") && !is_harmless(call);
    return asks ? (struct ruling){ EFFECT_ASK, mem_strdup("permission_mode is 'ask'") }
                : (struct ruling){ EFFECT_ALLOW };
}

struct ruling rules_judge(struct rules *r, const struct event *call, struct context *context) {
    auto_buf struct buf payload = { 0 };
    for (struct rule *rule = r->all; rule && rule < r->all + r->count; rule++) {
        if (!names_call(rule, call) || !names_file(rule, call, &context->setup))
            continue;
        if (rule->when.text && payload.len == 0)
            event_payload(call, &context->setup, &payload);
        struct error err = { 0 };
        int holds = condition_holds(&rule->when, buf_span(&payload), &err);
        if (holds < 0 && rule->effect != EFFECT_ALLOW)
            return (struct ruling){ EFFECT_DENY,
                                    mem_format("a rule in permissions.%s is faulty: %s",
                                               effect_names[rule->effect], err.message) };
        if (holds < 0)
            context_tell(context, "warning", "a rule in permissions.allow was passed over: %s",
                         err.message);
        if (holds > 0)
            return (struct ruling){ rule->effect,
                                    rule->effect == EFFECT_ALLOW ? NULL : describe(rule),
                                    rule->when.text != NULL };
    }
    return by_mode(call, context->setup.settings);
}

void rules_free(struct rules *r) {
    for (size_t i = 0; i < r->count; i++) {
        condition_free(&r->all[i].when);
        jv_free(r->all[i].entry);
    }
    free(r->all);
    *r = (struct rules){ 0 };
}
