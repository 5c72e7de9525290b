/* The sign-in to an MCP server, which says itself where that is done (RFC 9728, 8414 and 7591). */
#include <strings.h>

#include "base/clock.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "oauth/login.h"
#include "oauth/oauth.h"
#include "services.h"
#include "transfer/transfer.h"

/* The server's WWW-Authenticate for a request with no token, which the caller owns. It may be
 * empty. */
static char *ask_challenge(const char *url, struct error *err) {
    struct span ping = span_of("{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"ping\"}");
    struct span headers =
        span_of("Content-Type: application/json\nAccept: application/json, text/event-stream\n");
    int64_t deadline = clock_ms() + 30000;
    struct transfer *http = transfer_new("its url");
    struct transfer_answer answer = { 0 };
    int sent = transfer_send(
        http, &(struct transfer_request){ url, headers, &ping, 1, .deadline = &deadline }, &answer,
        err);
    char *challenge =
        sent < 0 ? NULL : span_dup(span_of(transfer_header(http, "www-authenticate")));
    buf_free(&answer.body);
    transfer_free(http);
    return challenge;
}

/* Both are of an address that has passed oauth_check_url(). */
static struct span origin_of(const char *url) {
    const char *host = strstr(url, "://") + strlen("://");
    return span_between(url, host + strcspn(host, "/?#"));
}

static struct span bare(const char *url) {
    struct span text = { url, strcspn(url, "?#") };
    text.len -= span_ends(text, "/");
    return text;
}

/* The first document that has that member. The caller owns it; it is invalid if there is none. */
static jv first_with(const char *member, jv urls) {
    for (size_t i = 0; json_str_at(urls, i); i++) {
        auto_jv jv document = jv_invalid();
        oauth_ask(json_str_at(urls, i), OAUTH_GET, jv_invalid(), &document, &(struct error){ 0 });
        if (json_str(document, member))
            return take_jv(&document);
    }
    return jv_invalid();
}

static jv well_known(const char *url, const char *name) {
    struct span origin = origin_of(url);
    return jv_string_fmt("%.*s/.well-known/%s%.*s", SPAN_ARG(origin), name,
                         SPAN_ARG(span_skip(bare(url), origin.len)));
}

/* A server may not have us fetch a token that is meant for another. */
static bool covers(const char *resource, const char *url) {
    struct span named = bare(resource), own = bare(url);
    return named.len >= origin_of(url).len && named.len <= own.len &&
           strncasecmp(own.ptr, named.ptr, named.len) == 0 &&
           (own.len == named.len || own.ptr[named.len] == '/');
}

/* What the server says of itself. Older ones say nothing, which leaves *out invalid. */
static int find_resource(const char *url, const char *challenge, bool local, jv *out,
                         struct error *err) {
    auto_mem char *named = oauth_parameter(challenge, "resource_metadata"),
                  *origin = span_dup(origin_of(url));
    auto_jv jv urls = jv_array();
    if (named && oauth_check_url(named, local, err) < 0)
        return -1;
    if (named)
        json_push(&urls, jv_string(named));
    json_push(&urls, well_known(url, "oauth-protected-resource"));
    json_push(&urls, well_known(origin, "oauth-protected-resource"));
    *out = first_with("resource", urls);
    const char *resource = json_str(*out, "resource");
    if (resource && !covers(resource, url))
        return fail(err, ERR_POLICY,
                    "it asks for a token for '%.200s', which is not its own address; check its url",
                    resource);
    return 0;
}

static int find_issuer(const char *issuer, bool local, jv *out, struct error *err) {
    static const char *const endpoints[] = { "authorization_endpoint", "token_endpoint",
                                             "registration_endpoint", "revocation_endpoint" };
    if (oauth_check_url(issuer, local, err) < 0)
        return -1;
    auto_jv jv urls = jv_array();
    json_push(&urls, well_known(issuer, "oauth-authorization-server"));
    json_push(&urls, well_known(issuer, "openid-configuration"));
    json_push(&urls,
              jv_string_fmt("%.*s/.well-known/openid-configuration", SPAN_ARG(bare(issuer))));
    *out = first_with("issuer", urls);
    auto_jv jv methods = json_get(*out, "code_challenge_methods_supported");
    if (!json_str(*out, "token_endpoint"))
        return fail(
            err, ERR_AUTH,
            "%s describes no sign-in; if the server wants a token, put one in its 'headers'",
            issuer);
    if (!span_equal(bare(json_str(*out, "issuer")), bare(issuer)))
        return fail(err, ERR_POLICY, "%s claims to be '%.200s', so it was not used", issuer,
                    json_str(*out, "issuer"));
    if (!json_includes(methods, "S256"))
        return fail(err, ERR_POLICY, "%s does not offer PKCE, without which a sign-in is not safe",
                    issuer);
    for (size_t i = 0; i < COUNT_OF(endpoints); i++)
        if (json_str(*out, endpoints[i]) &&
            oauth_check_url(json_str(*out, endpoints[i]), local, err) < 0)
            return -1;
    return 0;
}

static int register_client(jv server, const char *redirect, jv *login, struct error *err) {
    const char *url = json_str(server, "registration_endpoint");
    if (!url)
        return fail(err, ERR_AUTH,
                    "its sign-in is only for clients that it knows; register one with the address "
                    "http://127.0.0.1:PORT/auth/callback, and give --client-id and --port");
    auto_jv jv client =
        json_of_raw(span_of("{\"client_name\":\"" CLIENT_NAME
                            "\",\"application_type\":\"native\",\"response_types\":[\"code\"],"
                            "\"grant_types\":[\"authorization_code\",\"refresh_token\"]}"));
    auto_jv jv answer = jv_invalid(),
               methods = json_get(server, "token_endpoint_auth_methods_supported");
    bool secretless = !jv_is_valid(methods) || json_includes(methods, "none");
    json_set(&client, "token_endpoint_auth_method",
             jv_string(secretless                   ? "none"
                       : json_true(*login, "basic") ? "client_secret_basic"
                                                    : "client_secret_post"));
    json_set(&client, "redirect_uris", jv_array_append(jv_array(), jv_string(redirect)));
    json_set(&client, "scope", json_get(*login, "scope"));
    if (oauth_ask(url, OAUTH_JSON, client, &answer, err) < 0)
        return fail(err, err->kind, "it would not register this client (%s); give --client-id",
                    err->message);
    const char *method = json_str(answer, "token_endpoint_auth_method");
    json_set(login, "client_id", json_get(answer, "client_id"));
    json_set(login, "client_secret", json_get(answer, "client_secret"));
    if (method)
        json_set(login, "basic", jv_bool(strcmp(method, "client_secret_basic") == 0));
    return json_str(answer, "client_id")
               ? 0
               : fail(err, ERR_AUTH, "it gave no client_id; give --client-id");
}

/* The scopes that the server asks for, else all that it has; with the one for a refresh token. */
static jv choose_scope(const char *challenge, jv resource, jv server) {
    auto_mem char *asked = oauth_parameter(challenge, "scope");
    auto_jv jv own = json_get(resource, "scopes_supported"),
               known = json_get(server, "scopes_supported");
    auto_buf struct buf scope = { 0 };
    buf_add(&scope, span_of(asked));
    for (size_t i = 0; !asked && json_str_at(own, i); i++)
        buf_printf(&scope, "%s%s", i ? " " : "", json_str_at(own, i));
    if (scope.len && json_includes(known, "offline_access") &&
        !strstr(scope.data, "offline_access"))
        buf_puts(&scope, " offline_access");
    return scope.len ? json_of_text(buf_span(&scope)) : jv_invalid();
}

int mcp_sign_in(const char *url, const struct attempt *a, struct error *err) {
    if (oauth_check_url(url, true, err) < 0)
        return -1;
    /* Only a server on this machine may send us to another that is. */
    bool local = oauth_check_url(url, false, &(struct error){ 0 }) < 0;
    auto_mem char *challenge = ask_challenge(url, err), *origin = span_dup(origin_of(url));
    auto_jv jv resource = jv_invalid(), server = jv_invalid(), login = jv_object(),
               more = jv_object();
    if (!challenge || find_resource(url, challenge, local, &resource, err) < 0)
        return -1;
    auto_jv jv issuers = json_get(resource, "authorization_servers");
    const char *issuer = a->issuer ? a->issuer : json_str_at(issuers, 0);
    if (find_issuer(issuer ? issuer : origin, local, &server, err) < 0)
        return -1;
    auto_jv jv methods = json_get(server, "token_endpoint_auth_methods_supported");
    json_set(&login, "for", jv_string(url));
    json_set(&login, "resource",
             jv_is_valid(resource) ? json_get(resource, "resource") : json_of_text(bare(url)));
    json_set(&login, "token_url", json_get(server, "token_endpoint"));
    json_set(&login, "revoke_url", json_get(server, "revocation_endpoint"));
    json_set(&login, "basic", jv_bool(!json_includes(methods, "client_secret_post")));
    json_set(&login, "scope",
             a->scope ? jv_string(a->scope) : choose_scope(challenge, resource, server));
    if (json_str(login, "scope") && strstr(json_str(login, "scope"), "offline_access"))
        json_set(&more, "prompt", jv_string("consent")); /* OpenID grants that scope only so */
    if (a->client_id)
        json_set(&login, "client_id", jv_string(a->client_id));
    if (a->client_id && span_of(getenv("AGENT_CLIENT_SECRET")).len)
        json_set(&login, "client_secret", jv_string(getenv("AGENT_CLIENT_SECRET")));
    auto_browser struct browser b = { 0 };
    auto_mem char *name = login_name_of(url);
    if (browser_open(&b, a->port < 0 ? 0 : (int)a->port, 0, err) < 0 ||
        (!a->client_id && register_client(server, b.redirect, &login, err) < 0) ||
        code_flow(&b, json_str(server, "authorization_endpoint"), json_str(server, "issuer"), more,
                  &login, err) < 0 ||
        login_write(name, login, err) < 0)
        return -1;
    cli_tell("Signed in to %s.\n", origin);
    return 0;
}
