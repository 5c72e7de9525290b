#include "import/codex.h"

#include <ctype.h>

#include "base/mem.h"
#include "config/foreign.h"
#include "text/text.h"

static void skip_others(jv table, const char *prefix, const char *known, jv *skipped) {
    for (struct json_walk w = json_walk(table); json_next(&w);)
        if (!word_among(w.key, known))
            json_push(skipped, jv_string_fmt("%s%s", prefix, w.key));
}

static char *variable_for(const char *name) {
    char *variable = mem_strdup(name);
    for (char *c = variable; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? toupper((unsigned char)*c) : '_');
    return variable;
}

static jv without_secrets(jv server, const char *key, const char *prefix, jv *skipped) {
    auto_jv jv given = json_get(server, key);
    jv kept = jv_invalid();
    for (struct json_walk w = json_walk(given); json_next(&w);) {
        auto_mem char *variable = variable_for(w.key);
        bool secret = foreign_is_secret(variable);
        json_set(&kept, w.key, secret ? jv_string_fmt("${%s}", variable) : json_text(w.value));
        if (secret)
            json_push(skipped, jv_string_fmt("the value of %s%s.%s, a secret; export %s", prefix,
                                             key, w.key, variable));
    }
    return kept;
}

static void add_server(jv *changes, const char *name, jv theirs, jv *skipped) {
    auto_mem char *prefix = mem_format("mcp_servers.%s.", name), *key = mem_format("mcp.%s", name);
    jv server = jv_object(), env = without_secrets(theirs, "env", prefix, skipped);
    jv headers = without_secrets(theirs, "http_headers", prefix, skipped);
    auto_jv jv passed = json_get(theirs, "env_vars"), named = json_get(theirs, "env_http_headers");
    auto_jv jv enabled = json_get(theirs, "enabled"), only = json_get(theirs, "enabled_tools");
    auto_jv jv barred = json_get(theirs, "disabled_tools");
    for (const char *const *same = (const char *[]){ "command", "args", "cwd", "url", NULL }; *same;
         same++)
        json_set(&server, *same, json_get(theirs, *same));
    for (size_t i = 0; json_str_at(passed, i); i++)
        json_set(&env, json_str_at(passed, i), jv_string_fmt("${%s:-}", json_str_at(passed, i)));
    for (struct json_walk w = json_walk(named); json_next(&w);)
        json_set(&headers, w.key, jv_string_fmt("${%.*s}", SPAN_ARG(json_span(w.value))));
    if (json_str(theirs, "bearer_token_env_var"))
        json_set(&headers, "Authorization",
                 jv_string_fmt("Bearer ${%s}", json_str(theirs, "bearer_token_env_var")));
    json_set(&server, "env", env);
    json_set(&server, "headers", headers);
    double seconds = json_number(theirs, "tool_timeout_sec", 0);
    if (seconds >= 1 && seconds < 1e6)
        json_set(&server, "timeout", jv_number((double)(int64_t)(seconds * 1000)));
    /* Tools that were held back there must not be on offer here. */
    bool is_limited = jv_is_valid(only) || json_length(barred);
    if (is_limited)
        json_push(skipped, jv_string_fmt("the list of tools of %s, so that server is disabled; "
                                         "write permission rules for mcp__%s__*",
                                         name, name));
    if (is_limited || json_is(enabled, JV_KIND_FALSE))
        json_set(&server, "disabled", jv_true());
    json_set(changes, key, server);
    skip_others(theirs, prefix,
                "command args cwd url env env_vars http_headers env_http_headers enabled "
                "bearer_token_env_var tool_timeout_sec enabled_tools disabled_tools",
                skipped);
}

static void add_provider(jv *changes, const char *name, jv theirs, jv *skipped) {
    auto_mem char *prefix = mem_format("model_providers.%s.", name);
    auto_mem char *key = mem_format("providers.%s", name);
    const char *variable = json_str(theirs, "env_key"), *api = json_str(theirs, "wire_api");
    auto_mem char *plain = variable ? variable_for(variable) : NULL;
    if (!json_str(theirs, "base_url") || (variable && strcasecmp(plain, variable) != 0)) {
        json_push(
            skipped,
            jv_string_fmt("model_providers.%s: it needs a base_url, and a plain env_key", name));
        return;
    }
    jv provider = jv_object();
    json_set(&provider, "api", jv_string(word_among(api, "chat") ? "chat" : "responses"));
    json_set(&provider, "base_url", json_get(theirs, "base_url"));
    if (variable)
        json_set(&provider, "api_key_command", jv_string_fmt("printenv %s", variable));
    json_set(changes, key, provider);
    skip_others(theirs, prefix, "name base_url env_key wire_api", skipped);
}

static void add_model(jv *changes, jv config, jv *skipped) {
    const char *model = json_str(config, "model"), *provider = json_str(config, "model_provider");
    const char *effort = json_str(config, "model_reasoning_effort");
    auto_mem char *key = mem_format("providers.%s", provider ? provider : "");
    auto_jv jv own = json_get(*changes, key);
    if (model && jv_is_valid(own))
        json_set(changes, "model", jv_string_fmt("%s/%s", provider, model));
    else if (model && (!provider || strcmp(provider, "openai") == 0))
        json_set(changes, "model", jv_string(model));
    else if (provider)
        json_push(skipped,
                  jv_string_fmt("model_provider %s and its model; run 'agent init'", provider));
    if (word_among(effort, "none minimal low medium high xhigh"))
        json_set(changes, "thinking", jv_string(strcmp(effort, "none") == 0 ? "off" : effort));
    else if (effort)
        json_push(skipped, jv_string_fmt("model_reasoning_effort %s", effort));
}

/* Only what is stricter than our defaults is taken. */
static void add_limits(jv *changes, jv config, jv *skipped) {
    const char *sandbox = json_str(config, "sandbox_mode"),
               *policy = json_str(config, "approval_policy");
    auto_jv jv given = json_get(config, "approval_policy");
    if (word_among(sandbox, "read-only"))
        json_set(changes, "sandbox", jv_string(sandbox));
    else if (sandbox && !word_among(sandbox, "workspace-write"))
        json_push(skipped, jv_string_fmt("sandbox_mode %s; see --sandbox", sandbox));
    if (word_among(policy, "untrusted"))
        json_set(changes, "permission_mode", jv_string("ask"));
    else if (jv_is_valid(given) && !word_among(policy, "on-request on-failure"))
        json_push(skipped, jv_string("approval_policy; see --permission-mode"));
}

jv codex_settings(jv given, jv *skipped) {
    auto_jv jv profiles = json_get(given, "profiles");
    auto_jv jv chosen =
        json_get(profiles, json_str(given, "profile") ? json_str(given, "profile") : "");
    auto_jv jv config = json_is(chosen, JV_KIND_OBJECT)
                            ? jv_object_merge(jv_copy(given), jv_copy(chosen))
                            : jv_copy(given);
    auto_jv jv providers = json_get(config, "model_providers"),
               servers = json_get(config, "mcp_servers");
    jv changes = jv_object();
    for (struct json_walk w = json_walk(providers); json_next(&w);)
        add_provider(&changes, w.key, w.value, skipped);
    for (struct json_walk w = json_walk(servers); json_next(&w);)
        add_server(&changes, w.key, w.value, skipped);
    add_model(&changes, config, skipped);
    add_limits(&changes, config, skipped);
    json_set(&changes, "context_fallbacks", json_get(config, "project_doc_fallback_filenames"));
    skip_others(config, "",
                "model model_provider model_reasoning_effort model_providers mcp_servers profile "
                "sandbox_mode approval_policy project_doc_fallback_filenames",
                skipped);
    return changes;
}
