#include "confine/permit.h"

#include <ctype.h>
#include <libgen.h>
#include <limits.h>

#include "base/mem.h"
#include "confine/plan/policy.h"
#include "grant/grant.h"
#include "io/paths.h"
#include "net/hosts.h"
#include "net/url.h"
#include "unconfined/unconfined.h"

/* Sets *value to what has to be granted, unless the policy gives it already. */
static int lacking(const struct policy *policy, const struct grant_kind *k, const char *typed,
                   char **value, struct error *err) {
    struct host host;
    const bool has[GRANT_KINDS] = { [GRANT_SSH] = policy->ssh,
                                    [GRANT_GPG] = policy->gpg,
                                    [GRANT_GIT_HOOKS] = policy->git_hooks,
                                    [GRANT_REGISTRIES] = policy->registries };
    if (k->value == GRANT_OF_SWITCH) {
        *value = has[k - grant_kinds] ? NULL : mem_strdup("");
    } else if (k == &grant_kinds[GRANT_HOST] && typed[0] != '/') {
        if (host_parse(span_of(typed), &host, err) < 0)
            return -1;
        *value = hosts_allow_name(policy->hosts, &host) ? NULL : host_text(&host);
    } else {
        auto_mem char *path = policy_canonical(policy->cwd, typed);
        const struct rule *rule = policy_rule(policy, path);
        if (rule->firm && (k != &grant_kinds[GRANT_READ] || rule->access < ACCESS_READ))
            return fail(err, ERR_POLICY, "%s holds %s; no grant allows it", rule->path, rule->why);
        if (k == &grant_kinds[GRANT_WRITE]  ? rule->access < ACCESS_DEVICE
            : k == &grant_kinds[GRANT_READ] ? rule->access < ACCESS_READ
                                            : !json_includes(policy->hosts, path))
            *value = take_mem(&path);
    }
    return 0;
}

static void ask(struct permit *p, const struct grant_kind *k, struct span call, struct buf *out) {
    struct span input = raw_get(call, "input"), subjects[3];
    raw_pick(input, (const char *[]){ "command", "url", "path", NULL }, subjects);
    auto_mem char *title = mem_format(
        "Let this %s %s%s?", raw_is(raw_get(call, "name"), "terminal") ? "terminal" : "call",
        k->verb, p->value);
    auto_mem char *always = mem_format("let this project's tools %s%s", k->verb, p->value);
    p->question = id_token();
    p->kind = k->name;
    emit_record(out, "question");
    emit_str(out, "id", p->question.text);
    emit_str(out, "kind", k->name);
    emit_str(out, "title", title);
    emit_array(out, "values");
    emit_str(out, NULL, p->value);
    emit_array_end(out);
    emit_str(out, "always", always);
    emit_raw(out, "call_id", raw_get(call, "id"));
    emit_raw(out, "tool", raw_get(call, "name"));
    emit_raw(out, "input", input);
    emit_raw(out, "detail", subjects[subjects[0].ptr ? 0 : subjects[1].ptr ? 1 : 2]);
    emit_end(out);
}

static void need_for_page(struct span input, struct confine *confine, jv *needs) {
    auto_mem char *typed = raw_dup(raw_get(input, "url"));
    struct url url;
    if (!typed || url_parse(typed, &url, &(struct error){ 0 }) < 0)
        return; /* the tool will say why */
    if (confine_is_own(confine, url.host, url.port))
        return;
    jv host = jv_string_fmt(strchr(url.host, ':') ? "[%s]:%d" : "%s:%d", url.host, url.port);
    json_push(needs, JV_ARRAY(jv_number(GRANT_HOST), host));
}

/* An array of [kind, text]. If somebody can be asked, a file tool's path stands for its folder, and
 * a URL for its host. */
static jv needs_of(struct span call, const struct setup *setup, struct confine *confine) {
    const struct policy *policy = confine_policy(confine);
    jv needs = jv_array();
    struct span name = raw_get(call, "name");
    if (setup->can_ask && (raw_is(name, "write") || raw_is(name, "edit"))) {
        auto_mem char *typed = raw_dup(raw_get(raw_get(call, "input"), "path"));
        auto_mem char *path = policy_canonical(policy->cwd, typed ? typed : ".");
        const struct rule *rule = policy_rule(policy, path);
        if ((rule->access == ACCESS_READ || rule->closed) && !rule->firm) {
            auto_mem char *copy = mem_strdup(path);
            const char *folder = dirname(copy);
            bool whole = !policy_hole(policy, folder, ACCESS_WRITE);
            if (whole || access(path, F_OK) == 0)
                json_push(&needs,
                          JV_ARRAY(jv_number(GRANT_WRITE), jv_string(whole ? folder : path)));
        }
    }
    if (raw_is(name, "read") || raw_is(name, "grep")) {
        auto_mem char *typed = raw_dup(raw_get(raw_get(call, "input"), "path"));
        auto_mem char *path = policy_canonical(policy->cwd, typed ? typed : ".");
        if (policy_rule(policy, path)->closed && access(path, F_OK) == 0 &&
            strcmp(path, policy->workspace) != 0)
            json_push(&needs, JV_ARRAY(jv_number(GRANT_READ), jv_string(path)));
    }
    if (setup->can_ask && raw_is(name, "fetch"))
        need_for_page(raw_get(call, "input"), confine, &needs);
    bool runs_commands = raw_is(name, "bash") || raw_is(name, "terminal");
    for (size_t i = 0; runs_commands && i < GRANT_KINDS; i++) {
        struct span raw = raw_get(raw_get(call, "input"), grant_kinds[i].setting);
        auto_jv jv given = json_of_raw(raw);
        if (grant_kinds[i].value == GRANT_OF_SWITCH ? raw_true(raw) || raw_is(raw, "true")
                                                    : json_span(given).len > 0)
            json_push(&needs, JV_ARRAY(jv_number((double)i), jv_copy(given)));
        for (size_t n = 0; json_str_at(given, n); n++)
            json_push(&needs, JV_ARRAY(jv_number((double)i), json_at(given, n)));
    }
    return needs;
}

/* The answer is never stored, and only the user's own list of whole commands stands in for it. */
static int seek_way_out(struct permit *p, struct span call, const struct setup *setup,
                        struct confine **confine, struct buf *out, struct error *err) {
    struct span input = raw_get(call, "input");
    auto_jv jv command = json_of_raw(raw_get(input, "command"));
    auto_jv jv listed = settings_get(setup->settings, "allow_unconfined");
    struct span text = json_span(command);
    if (permission_mode_of(setup->settings) == MODE_PLAN)
        return fail(err, ERR_POLICY, "not run: plan mode is on, so no command leaves the sandbox");
    if (p->let_out ||
        (text.ptr && strlen(text.ptr) == text.len && json_includes(listed, text.ptr) &&
         !settings_is(setup->settings, "sandbox", "read-only"))) {
        auto_jv jv grants = JV_OBJECT(jv_string("unconfined"), jv_true());
        *confine = confine_with(*confine, grants);
        return 1;
    }
    if (!setup->can_ask) {
        p->needs = mem_strdup("allow_unconfined");
        return fail(
            err, ERR_POLICY,
            "not run: it asks to run outside the sandbox, and nobody can be asked; the user "
            "can list the whole command under allow_unconfined in the agent's config");
    }
    p->question = id_token();
    p->kind = "unconfined";
    emit_record(out, "question");
    emit_str(out, "id", p->question.text);
    emit_str(out, "kind", p->kind);
    emit_str(out, "title", "Run this command outside the sandbox?");
    emit_str(out, "reason", "it can do all that you can, and undo covers only the workspace");
    emit_raw(out, "call_id", raw_get(call, "id"));
    emit_raw(out, "tool", raw_get(call, "name"));
    emit_raw(out, "input", input);
    emit_raw(out, "detail", raw_get(input, "command"));
    emit_end(out);
    return 0;
}

int permit_seek(struct permit *p, struct span call, const struct setup *setup,
                struct confine **confine, struct buf *out, struct error *err) {
    if (p->question.text[0])
        return 0;
    const struct policy *policy = confine_policy(*confine);
    struct span out_of_it = raw_get(raw_get(call, "input"), "unconfined");
    if (!policy->off && raw_is(raw_get(call, "name"), "bash") &&
        (raw_true(out_of_it) || raw_is(out_of_it, "true")))
        return seek_way_out(p, call, setup, confine, out, err);
    auto_jv jv needs = policy->off ? jv_array() : needs_of(call, setup, *confine);
    for (size_t i = 0; i < json_length(needs); i++) {
        auto_jv jv need = json_at(needs, i), number = json_at(need, 0), stored = jv_invalid();
        const struct grant_kind *k = &grant_kinds[(int)jv_number_value(number)];
        auto_jv jv given = json_get(p->granted, k->setting);
        auto_mem char *value = NULL;
        if (lacking(policy, k, json_str_at(need, 1), &value, err) < 0)
            return -1;
        if (!value || json_includes(given, value) || json_is(given, JV_KIND_TRUE))
            continue;
        if (grant_list(setup->workspace, &stored, err) < 0)
            return -1;
        enum grant_answer known = grant_find(stored, k->name, value);
        if (known == GRANT_DENY)
            return fail(err, ERR_POLICY, "not run: the user never lets this project's tools %s%s",
                        k->verb, value);
        if (known == GRANT_ALLOW) {
            grant_add(&p->granted, k, value);
            continue;
        }
        if (!setup->can_ask) {
            p->needs = mem_format("%s%s", k->flag, value);
            return fail(err, ERR_POLICY,
                        "not run: it asks to %s%s, and nobody can be asked; %s would allow it",
                        k->verb, value, p->needs);
        }
        free(p->value);
        p->value = take_mem(&value);
        ask(p, k, call, out);
        return 0;
    }
    auto_jv jv granted = take_jv(&p->granted);
    if (jv_is_valid(granted))
        *confine = confine_with(*confine, granted);
    return 1;
}

int permit_answer(struct permit *p, struct record answer, const struct setup *setup,
                  struct error *err) {
    const struct grant_kind *k = grant_kind_named(p->kind);
    bool allowed = raw_is(record_get(answer, "decision"), "allow");
    bool always = raw_true(record_get(answer, "always"));
    p->question.text[0] = '\0';
    p->let_out = !k && allowed;
    if (!k)
        return allowed
                   ? 0
                   : fail(err, ERR_POLICY, "not run: the user did not let it leave the sandbox");
    if (allowed && k == &grant_kinds[GRANT_WRITE] &&
        unconfined_before_grant(setup, p->value, err) < 0)
        return -1;
    if (always &&
        grant_set(setup->workspace, k->name, p->value, allowed ? GRANT_ALLOW : GRANT_DENY, err) < 0)
        return -1;
    if (!allowed)
        return fail(err, ERR_POLICY, "not run: the user did not let it %s%s", k->verb, p->value);
    if (!always)
        grant_add(&p->granted, k, p->value);
    return always;
}

void permit_free(struct permit *p) {
    free(take_mem(&p->needs));
    free(p->value);
    jv_free(p->granted);
}

/* The path that starts rest: up to the closing quote if it has an opening one, else to a blank that
 * has no backslash. A sentence's punctuation and a :LINE are left off. NULL if nothing is there. */
static char *typed_path(const struct policy *policy, struct span rest, char quote) {
    auto_buf struct buf word = { 0 };
    for (size_t i = 0; i < rest.len && i < PATH_MAX; i++) {
        if (quote ? rest.ptr[i] == quote : isspace((unsigned char)rest.ptr[i]))
            break;
        i += !quote && rest.ptr[i] == '\\' && i + 1 < rest.len;
        buf_putc(&word, rest.ptr[i]);
    }
    while (word.len) {
        auto_mem char *path = paths_resolve(policy->cwd, word.data);
        char *real = realpath(path, NULL), *colon = strrchr(word.data, ':');
        if (real)
            return real;
        if (strchr(".,;:!?)]>'\"`", word.data[word.len - 1]) && !span_ends(buf_span(&word), "/."))
            buf_resize(&word, word.len - 1);
        else
            buf_resize(&word, colon ? (size_t)(colon - word.data) : 0);
    }
    return NULL;
}

bool permit_typed(const struct policy *policy, struct span text, jv *paths) {
    size_t known = json_length(*paths);
    for (size_t i = 0; !policy->off && i < text.len; i++) {
        struct span rest = span_skip(text, i);
        char before = (char)(i ? text.ptr[i - 1] : ' ');
        if (!strchr(" \t\n([<@'\"`", before) ||
            !(span_starts(rest, "~/") || span_starts(rest, "/") || span_starts(rest, "../")))
            continue;
        auto_mem char *path = typed_path(policy, rest, (char)(strchr("'\"`", before) ? before : 0));
        /* To speak of the home folder is not to hand over all of it. */
        if (path && policy_rule(policy, path)->closed && !paths_within(policy->home, path) &&
            !json_includes(*paths, path))
            json_push(paths, jv_string(path));
    }
    return json_length(*paths) > known;
}
