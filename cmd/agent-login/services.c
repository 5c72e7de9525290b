#include "services.h"

#include "base/mem.h"
#include "cli/cli.h"
#include "config/edit.h"
#include "io/file.h"
#include "io/paths.h"
#include "oauth/login.h"
#include "oauth/oauth.h"

/* The client id of a first sign-in with ChatGPT. Its callback brings this installation's own. */
#define UNREGISTERED "dynamic_agent_client"
#define PLAN_SCOPE "chatgpt.tokens.use.direct"

enum { CHATGPT_PORT = 1455, SPARE_PORTS = 20 };

int code_flow(struct browser *b, const char *url, const char *issuer, jv more, jv *login,
              struct error *err) {
    auto_jv jv query = jv_copy(more), grant = jv_object();
    json_set(&query, "response_type", jv_string("code"));
    json_set(&query, "client_id", json_get(*login, "client_id"));
    json_set(&query, "redirect_uri", jv_string(b->redirect));
    json_set(&query, "state", jv_string(b->state.text));
    json_set(&query, "scope", json_get(*login, "scope"));
    json_set(&query, "resource", json_get(*login, "resource"));
    if (browser_authorize(b, url, query, err) < 0)
        return -1;
    const char *claimed = json_str(b->returned, "iss");
    if (issuer && claimed && strcmp(claimed, issuer) != 0)
        return fail(err, ERR_AUTH,
                    "the answer came from '%.200s' and not from %s, so it was not used", claimed,
                    issuer);
    if (span_is(span_of(json_str(*login, "client_id")), UNREGISTERED))
        json_set(login, "client_id", json_get(b->returned, "client_id"));
    if (!json_str(*login, "client_id"))
        return fail(err, ERR_AUTH, "the answer names no client_id; try again");
    json_set(&grant, "grant_type", jv_string("authorization_code"));
    json_set(&grant, "code", json_get(b->returned, "code"));
    json_set(&grant, "redirect_uri", jv_string(b->redirect));
    json_set(&grant, "code_verifier", jv_string(b->verifier));
    if (oauth_grant(login, grant, err) < 0)
        return fail(err, err->kind, "the server gave no token for the code (%s); try again",
                    err->message);
    return 0;
}

/* So that -m chatgpt/MODEL works. */
static int add_provider(struct error *err) {
    auto_jv jv changes = jv_object();
    json_set(&changes, "providers.chatgpt.provider", jv_string("chatgpt"));
    return edit_settings(LAYER_USER, NULL, changes, err);
}

int chatgpt_sign_in(const struct attempt *a, struct error *err) {
    const char *issuer = a->issuer ? a->issuer : "https://auth.openai.com";
    const char *resource = a->resource ? a->resource : "https://api.openai.com/v1";
    auto_jv jv earlier = jv_invalid(), login = jv_object(), more = jv_object();
    login_read("chatgpt", &earlier, &(struct error){ 0 });
    if (!json_str(earlier, "host_id")) { /* it must last, even if this attempt fails */
        json_set(&earlier, "host_id", jv_string_fmt("urn:uuid:%s", id_uuid_random().text));
        if (login_write("chatgpt", earlier, err) < 0)
            return -1;
    }
    const char *client = a->client_id ? a->client_id : json_str(earlier, "client_id");
    json_set(&login, "host_id", json_get(earlier, "host_id"));
    json_set(&login, "client_id", jv_string(client ? client : UNREGISTERED));
    json_set(&login, "for", jv_string(resource));
    json_set(&login, "resource", jv_string(resource));
    json_set(&login, "token_url", jv_string_fmt("%s/api/accounts/oauth/token", issuer));
    json_set(&login, "revoke_url", jv_string_fmt("%s/api/accounts/oauth/revoke", issuer));
    json_set(&login, "scope",
             jv_string("openid profile email offline_access resource.invoke " PLAN_SCOPE));
    json_set(&more, "ext_agent_host_id", json_get(earlier, "host_id"));
    json_set(&more, "nonce", jv_string(id_token().text));
    if (!client || !strcmp(client, UNREGISTERED))
        json_set(&more, "agent_name_hint", jv_string(CLIENT_NAME));
    auto_mem char *url = mem_format("%s/api/accounts/authorize", issuer);
    auto_browser struct browser b = { 0 };
    if (browser_open(&b, a->port < 0 ? CHATGPT_PORT : (int)a->port, a->port < 0 ? SPARE_PORTS : 0,
                     err) < 0 ||
        code_flow(&b, url, NULL, more, &login, err) < 0)
        return -1;
    if (!strstr(json_str(login, "scope"), PLAN_SCOPE))
        return fail(err, ERR_AUTH,
                    "the account did not let its plan be used; try again and allow that, or use an "
                    "API key");
    if (login_write("chatgpt", login, err) < 0)
        return -1;
    if (add_provider(err) < 0)
        cli_say("%s; add 'chatgpt: {}' under providers yourself", err->message);
    cli_tell("Signed in. 'agent -m chatgpt/MODEL' uses your plan, and 'agent init' makes that the "
             "default.\n");
    return 0;
}

int openrouter_sign_in(const struct attempt *a, struct error *err) {
    const char *issuer = a->issuer ? a->issuer : "https://openrouter.ai";
    auto_mem char *url = mem_format("%s/auth", issuer),
                  *keys = mem_format("%s/api/v1/auth/keys", issuer);
    auto_browser struct browser b = { 0 };
    auto_jv jv query = jv_object(), grant = jv_object(), answer = jv_invalid();
    if (browser_open(&b, a->port < 0 ? 0 : (int)a->port, 0, err) < 0)
        return -1;
    json_set(&query, "callback_url", jv_string_fmt("%s/%s", b.redirect, b.state.text));
    if (browser_authorize(&b, url, query, err) < 0)
        return -1;
    json_set(&grant, "code", json_get(b.returned, "code"));
    json_set(&grant, "code_verifier", jv_string(b.verifier));
    json_set(&grant, "code_challenge_method", jv_string("S256"));
    if (oauth_ask(keys, OAUTH_JSON, grant, &answer, err) < 0)
        return fail(err, err->kind, "the server gave no key for the code (%s); try again",
                    err->message);
    if (!oauth_is_token(json_str(answer, "key")))
        return fail(err, ERR_AUTH, "the server's answer holds no key; try again");
    auto_mem char *path = paths_in(PLACE_CONFIG, "keys/openrouter"),
                  *line = mem_format("%s\n", json_str(answer, "key"));
    /* OpenRouter shows a key only once, so one that was here is not thrown away. */
    auto_mem char *aside = mem_format("%s.before", path);
    auto_buf struct buf earlier = { 0 };
    bool replaces = file_read_text(path, &earlier, &(struct error){ 0 }) == 0;
    if ((replaces && file_replace_synced(aside, buf_span(&earlier), 0600, err) < 0) ||
        file_replace_synced(path, span_of(line), 0600, err) < 0)
        return -1;
    cli_tell("Signed in. The key is in %s%s, and 'agent init' makes OpenRouter the default.\n",
             path, replaces ? " (the earlier one in openrouter.before)" : "");
    if (span_of(getenv("OPENROUTER_API_KEY")).len)
        cli_tell("$OPENROUTER_API_KEY is set, and wins over that; unset it.\n");
    return 0;
}

int openrouter_sign_out(struct error *err) {
    auto_mem char *path = paths_in(PLACE_CONFIG, "keys/openrouter");
    bool there = access(path, F_OK) == 0;
    if (there && file_remove_synced(path, err) < 0)
        return -1;
    cli_tell(
        "%s\n",
        there ? "The key is gone from here. It works until you delete it in OpenRouter's settings."
              : "You were not signed in.");
    return 0;
}
