#include "client.h"

#include <strings.h>

#include "base/clock.h"
#include "base/mem.h"
#include "wire/wire.h"

static bool same_text(const char *a, const char *b) {
    return span_equal(span_of(a), span_of(b));
}

static bool same_setting(jv a, jv b, const char *path) {
    auto_jv jv left = settings_get(a, path), right = settings_get(b, path);
    if (!jv_is_valid(left) || !jv_is_valid(right))
        return jv_is_valid(left) == jv_is_valid(right);
    return jv_equal(take_jv(&left), take_jv(&right));
}

int client_configure(struct client *c, jv settings, struct error *err) {
    auto_target struct target made = { 0 };
    if (target_resolve(&made, settings, err) < 0)
        return -1;
    struct target old = c->target;
    bool same_place = same_text(old.base_url, made.base_url) && old.wire == made.wire &&
                      same_setting(c->settings, settings, "provider");
    bool same_model = same_place && same_text(old.model, made.model);
    /* A change of model must not take the user's key to another vendor. */
    if (!c->first_url)
        c->first_url = mem_strdup(made.base_url);
    made.owners_key_only = made.guessed && !same_text(c->first_url, made.base_url);
    c->has_secret &= same_place && old.owners_key_only == made.owners_key_only &&
                     same_setting(c->settings, settings, "api_key_file") &&
                     same_setting(c->settings, settings, "api_key_command");
    if (same_place)
        made.vendor = old.vendor; /* it may have been learnt from an answer */
    if (same_model && same_setting(c->settings, settings, "context_window") &&
        same_setting(c->settings, settings, "models"))
        made.facts = old.facts;
    else
        c->listed = false;
    if (!same_model)
        c->refused_level = LEVEL_UNSET;
    if (made.level == c->refused_level)
        made.level = LEVEL_UNSET;
    c->target = made;
    made = old;
    jv kept = jv_copy(settings);
    jv_free(c->settings);
    c->settings = kept;
    return !same_model;
}

void client_warm_up(struct client *c) {
    if (!c->http)
        c->http = transfer_new("base_url");
}

void client_recognise(struct client *c, const char *name) {
    const struct vendor *v = vendor_named(name);
    if (v && v->local && !c->target.vendor->base_url && !settings_str(c->settings, "provider"))
        c->target.vendor = v;
}

static void judge(struct client *c, const struct transfer_answer *answer, struct fault *fault) {
    fault_read(fault, answer->status, buf_span(&answer->body));
    if (answer->status == 429 && (c->target.vendor->quirks & QUIRK_QUOTA_REFILLS))
        fault_transient(fault, ERR_RATE_LIMIT, "%s", fault->error.message);
    const char *wish = transfer_header(c->http, "x-should-retry");
    if (wish && (strcasecmp(wish, "true") == 0 || strcasecmp(wish, "false") == 0))
        fault->transient = strcasecmp(wish, "true") == 0;
    const char *id = transfer_header(c->http, "request-id");
    id = id ? id : transfer_header(c->http, "x-request-id");
    if (fault->error.kind == ERR_PROVIDER && wire_is_name(span_of(id), 100))
        error_set(&fault->error, ERR_PROVIDER, "%s (request %s)", fault->error.message, id);
    if (fault->error.kind != ERR_AUTH)
        return;
    c->has_secret = false; /* a file or a command may have a newer one by the next request */
    error_set(&fault->error, ERR_AUTH, "%s (%s%s)", fault->error.message,
              c->secret.key ? "from " : "none was sent: set AGENT_API_KEY or api_key_file",
              c->secret.key ? c->secret.source : "");
}

int client_send(struct client *c, const char *endpoint, struct transfer_request request,
                struct transfer_answer *answer, struct fault *fault) {
    if (!c->has_secret && secret_find(&c->secret, &c->target, c->setup, &fault->error) < 0)
        return -1;
    c->has_secret = true;
    client_warm_up(c);
    auto_mem char *url = target_url(&c->target, endpoint);
    auto_buf struct buf headers = { 0 };
    if (request.body_count)
        buf_puts(&headers, "Content-Type: application/json\n");
    c->target.wire->headers(&headers, &c->target, c->secret.key, c->secret.bearer);
    request.url = url;
    request.headers = buf_span(&headers);
    request.watch = c->watch;

    struct error err = { 0 };
    int sent = transfer_send(c->http, &request, answer, &err);
    if (same_text(transfer_header(c->http, "server"), "llama.cpp"))
        client_recognise(c, "llama.cpp");
    if (sent == 0 && answer->status / 100 != 2)
        judge(c, answer, fault);
    else if (sent < 0)
        *fault =
            (struct fault){ err, .transient = err.kind == ERR_NETWORK || err.kind == ERR_TIMEOUT };
    else
        return 0;
    secret_hide(&c->secret, fault->error.message);
    return -1;
}

int64_t client_asked_delay(const struct client *c) {
    return fault_asked_delay(transfer_header(c->http, "retry-after-ms"),
                             transfer_header(c->http, "retry-after"), clock_wall_ms());
}

void client_free(struct client *c) {
    jv_free(c->settings);
    target_free(&c->target);
    secret_free(&c->secret);
    transfer_free(c->http);
    free(c->first_url);
    *c = (struct client){ 0 };
}
