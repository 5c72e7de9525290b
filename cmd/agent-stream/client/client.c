#include "client/client.h"

#include <strings.h>

#include "base/clock.h"
#include "base/mem.h"
#include "wire/wire.h"
#include "json/raw.h"

static bool same_text(const char *a, const char *b) {
    return span_equal(span_of(a), span_of(b));
}

static bool same_setting(jv a, jv b, const char *path) {
    auto_jv jv left = settings_get(a, path), right = settings_get(b, path);
    if (!jv_is_valid(left) || !jv_is_valid(right))
        return jv_is_valid(left) == jv_is_valid(right);
    return jv_equal(take_jv(&left), take_jv(&right));
}

int client_configure(struct client *c, jv given, struct error *err) {
    auto_target struct target made = { 0 };
    auto_jv jv settings = jv_copy(given);
    if (route_resolve(&made, &settings, err) < 0)
        return -1;
    struct target old = c->target;
    bool same_place = same_text(old.base_url, made.base_url) && old.first_wire == made.first_wire &&
                      same_text(old.provider, made.provider) &&
                      same_setting(c->settings, settings, "provider");
    bool same_model = same_place && same_text(old.model, made.model);
    /* A change of model must not take the user's key to another vendor. */
    if (!c->first_url)
        c->first_url = mem_strdup(made.base_url);
    made.owners_key_only = made.guessed && !same_text(c->first_url, made.base_url);
    c->has_key &= same_place && old.owners_key_only == made.owners_key_only &&
                  same_setting(c->settings, settings, "api_key_file") &&
                  same_setting(c->settings, settings, "api_key_command");
    if (same_place)
        made.vendor = old.vendor; /* it may have been learnt from an answer */
    if (same_model && same_setting(c->settings, settings, "context_window") &&
        same_setting(c->settings, settings, "models"))
        made.facts = old.facts;
    else
        c->listed = false;
    if (same_model)
        made.refused =
            old.refused & ~(made.asked_level == old.asked_level ? 0 : CAUSE_BIT(CAUSE_LEVEL));
    route_adapt(&made);
    same_model &= old.searches == made.searches; /* past searches go back only with the tool */
    c->target = made;
    made = old;
    auto_jv jv old_settings = c->settings, old_given = c->given;
    c->settings = take_jv(&settings);
    c->given = jv_copy(given);
    return !same_model;
}

void client_warm_up(struct client *c) {
    if (!c->http)
        c->http = transfer_new("base_url");
}

void client_connect(struct client *c) {
    enum { STILL_OPEN_MS = 30000, PATIENCE_MS = 1000 };
    int64_t deadline = clock_ms() + PATIENCE_MS;
    if (!span_starts(span_of(c->target.base_url), "https:") ||
        (c->used_at && clock_ms() - c->used_at < STILL_OPEN_MS))
        return;
    client_warm_up(c);
    /* libcurl keeps only a connection that has carried a request. This one has no key. */
    struct transfer_request request = { c->target.base_url, .method = "OPTIONS",
                                        .deadline = &deadline, .watch = c->watch };
    struct transfer_answer answer = { 0 };
    transfer_send(c->http, &request, &answer, &(struct error){ 0 });
    buf_free(&answer.body);
    c->used_at = clock_ms();
}

void client_recognise(struct client *c, const char *name) {
    const struct vendor *v = vendor_named(name);
    if (v && v->local && !c->target.vendor->base_url && !settings_str(c->settings, "provider"))
        c->target.vendor = v;
}

static void classify(struct client *c, const struct transfer_answer *answer, struct fault *fault) {
    fault_read(fault, answer->status, buf_span(&answer->body));
    if (answer->status == 429 && (c->target.vendor->quirks & QUIRK_QUOTA_REFILLS))
        fault_transient(fault, ERR_RATE_LIMIT, "%s", fault->error.message);
    fault->busy |= answer->status == 429;
    const char *should_retry = transfer_header(c->http, "x-should-retry");
    if (should_retry &&
        (strcasecmp(should_retry, "true") == 0 || strcasecmp(should_retry, "false") == 0))
        fault->transient = strcasecmp(should_retry, "true") == 0;
    const char *id = transfer_header(c->http, "request-id");
    id = id ? id : transfer_header(c->http, "x-request-id");
    if (fault->error.kind == ERR_PROVIDER && wire_is_name(span_of(id), 100))
        error_set(&fault->error, ERR_PROVIDER, "%s (request %s)", fault->error.message, id);
    if (fault->error.kind != ERR_AUTH)
        return;
    c->has_key = false; /* a file or a command may have a newer one by the next request */
    c->key.refused = true;
    if (c->target.vendor->signs_in) {
        const char *advice = strrchr(fault->error.message, ';');
        error_set(&fault->error, ERR_AUTH, "%.*s; run '%s'",
                  advice ? (int)(advice - fault->error.message) : INT32_MAX, fault->error.message,
                  c->key.source);
        return;
    }
    error_set(&fault->error, ERR_AUTH, "%s (%s%s)", fault->error.message,
              c->key.text          ? "from "
              : c->target.provider ? "none was sent: give this provider an api_key_file"
                                   : "none was sent: set AGENT_API_KEY or api_key_file",
              c->key.text ? c->key.source : "");
}

bool client_renew_key(struct client *c) {
    auto_mem char *refused = c->key.text && c->key.refused ? mem_strdup(c->key.text) : NULL;
    c->has_key =
        refused &&
        api_key_find(&c->key, &c->target, c->settings, c->setup, &(struct error){ 0 }) == 0 &&
        !same_text(refused, c->key.text);
    return c->has_key;
}

/* Has libcurl sign the request for Bedrock. Returns the scope, which the caller owns. */
static char *prepare_signing(const struct client *c, struct transfer_request *request,
                             struct buf *headers, struct error *err) {
    const char *host = strstr(c->target.base_url, "://bedrock-mantle."),
               *token = getenv("AWS_SESSION_TOKEN");
    auto_mem char *variable = api_key_first_set("AWS_REGION AWS_DEFAULT_REGION");
    const char *region = host ? strchr(host, '.') + 1 : variable ? getenv(variable) : NULL;
    request->aws.id = getenv("AWS_ACCESS_KEY_ID");
    request->aws.secret = c->key.text;
    if (!region || !request->aws.id)
        return fail_null(err, ERR_CONFIG,
                         "signing for Bedrock needs AWS_REGION and AWS_ACCESS_KEY_ID; set them");
    if (token && *token)
        buf_printf(headers, "x-amz-security-token: %.*s\n", (int)strcspn(token, "\r\n"), token);
    return mem_format("aws:amz:%.*s:bedrock-mantle", (int)strcspn(region, "."), region);
}

int client_send(struct client *c, const char *endpoint, struct transfer_request request,
                struct transfer_answer *answer, struct fault *fault) {
    /* A sign-in's token ages, and other agents refresh it. */
    if ((!c->has_key || c->target.vendor->signs_in) &&
        api_key_find(&c->key, &c->target, c->settings, c->setup, &fault->error) < 0) {
        fault->transient = fault->error.kind == ERR_NETWORK || fault->error.kind == ERR_TIMEOUT;
        return -1;
    }
    c->has_key = true;
    client_warm_up(c);
    const struct target *t = &c->target;
    auto_mem char *url = route_url(t, endpoint, &fault->error);
    if (!url)
        return -1;
    auto_buf struct buf headers = { 0 };
    if (request.body_count)
        buf_puts(&headers, "Content-Type: application/json\n");
    const char *key = c->key.signs ? NULL : c->key.text;
    bool own_header = key && t->vendor->key_header && !c->key.bearer;
    if (own_header)
        buf_printf(&headers, "%s: %s\n", t->vendor->key_header, key);
    t->wire->headers(&headers, t, own_header ? NULL : key, c->key.bearer);
    auto_mem char *scope = NULL;
    if (c->key.signs &&
        !(request.aws.scope = scope = prepare_signing(c, &request, &headers, &fault->error)))
        return -1;
    if (t->vendor->session_header && wire_is_name(span_of(c->setup->session_id), 200))
        buf_printf(&headers, "%s: %s\n", t->vendor->session_header, c->setup->session_id);
    request.url = url;
    request.headers = buf_span(&headers);
    request.watch = c->watch;

    struct error err = { 0 };
    int sent = transfer_send(c->http, &request, answer, &err);
    c->used_at = clock_ms();
    if (same_text(transfer_header(c->http, "server"), "llama.cpp"))
        client_recognise(c, "llama.cpp");
    if (sent == 0 && answer->status / 100 != 2)
        classify(c, answer, fault);
    else if (sent < 0)
        *fault =
            (struct fault){ err, .transient = err.kind == ERR_NETWORK || err.kind == ERR_TIMEOUT };
    else
        return 0;
    api_key_hide(&c->key, fault->error.message);
    return -1;
}

int64_t client_asked_delay(const struct client *c) {
    return fault_asked_delay(transfer_header(c->http, "retry-after-ms"),
                             transfer_header(c->http, "retry-after"), clock_wall_ms());
}

void client_free(struct client *c) {
    jv_free(c->given);
    jv_free(c->settings);
    target_free(&c->target);
    api_key_free(&c->key);
    transfer_free(c->http);
    free(c->first_url);
    *c = (struct client){ 0 };
}

enum { MOST_PAGES = 20, LIST_PATIENCE_MS = 30000, LEARN_PATIENCE_MS = 3000 };

/* On success *json is the answer, lent from body, whose contents are replaced. */
static int get(struct client *c, const char *endpoint, int64_t deadline, struct buf *body,
               struct span *json, struct error *err) {
    struct transfer_answer answer = { 0 };
    struct fault fault = { 0 };
    int sent = client_send(c, endpoint, (struct transfer_request){ .deadline = &deadline }, &answer,
                           &fault);
    buf_free(body);
    *body = answer.body;
    *json = buf_span(body);
    if (sent < 0)
        return fail(err, fault.error.kind, "%s", fault.error.message);
    if (check_json(json, body, err) < 0)
        return fail(err, ERR_PROVIDER, "the answer is %s; check base_url", err->message);
    return 0;
}

/* Appends the raw entry of each model, one a line. */
static int fetch(struct client *c, int64_t patience_ms, struct buf *entries, struct error *err) {
    auto_mem char *endpoint = mem_strdup(c->target.wire->models_endpoint);
    auto_buf struct buf body = { 0 };
    int64_t deadline = clock_ms() + patience_ms;
    for (int page = 0; endpoint && page < MOST_PAGES; page++) {
        struct span json;
        if (get(c, endpoint, deadline, &body, &json, err) < 0)
            return fail_context(err, "cannot list the models");
        free(endpoint);
        endpoint = c->target.wire->read_models(json, entries);
    }
    return 0;
}

/* The name to ask for, which the caller owns; NULL if the entry has none. */
static char *name_in(struct span entry) {
    auto_mem char *id = raw_dup(raw_get(entry, "id"));
    return span_starts(span_of(id), "models/") ? mem_strdup(id + strlen("models/")) : take_mem(&id);
}

static int list_own(struct client *c, int64_t patience_ms, struct buf *out, struct error *err) {
    auto_buf struct buf entries = { 0 };
    if (fetch(c, patience_ms, &entries, err) < 0)
        return -1;
    struct span rest = buf_span(&entries);
    for (struct span entry; span_split(&rest, '\n', &entry);) {
        auto_mem char *name = name_in(entry);
        if (!name)
            continue;
        struct facts facts = { 0 };
        target_facts(&c->target, c->settings, name, &facts);
        facts_from_listing(&facts, entry);
        emit_record(out, "model");
        auto_mem char *whole =
            c->target.provider ? mem_format("%s/%s", c->target.provider, name) : NULL;
        emit_str(out, "id", whole ? whole : name);
        facts_emit(out, &facts);
        emit_end(out);
    }
    return 0;
}

/* prefix is "NAME/" for one of providers, or "" for the default endpoint. */
static bool list_other(const struct client *c, const char *prefix, struct buf *out) {
    auto_client struct client other = { .setup = c->setup, .watch = c->watch };
    auto_jv jv settings = jv_copy(c->given);
    json_set(&settings, "model", jv_string(prefix));
    struct error ignored;
    return client_configure(&other, settings, &ignored) >= 0 &&
           list_own(&other, LEARN_PATIENCE_MS, out, &ignored) == 0;
}

int client_list_models(struct client *c, struct buf *out, struct error *err) {
    bool any = list_own(c, LIST_PATIENCE_MS, out, err) == 0;
    /* A default endpoint that is only a guess would send the general key where no model asked. */
    if (c->target.provider && (json_str(c->given, "base_url") || json_str(c->given, "provider")))
        any |= list_other(c, "", out);
    auto_jv jv providers = settings_get(c->given, "providers");
    for (struct json_walk w = json_walk(providers); json_next(&w);) {
        auto_mem char *prefix = mem_format("%s/", w.key);
        if (!same_text(w.key, c->target.provider))
            any |= list_other(c, prefix, out);
    }
    return any ? 0 : -1;
}

void client_learn_loaded(struct client *c) {
    struct target *t = &c->target;
    if (t->facts.window || !(t->vendor->quirks & QUIRK_CUTS_PROMPT))
        return;
    auto_buf struct buf body = { 0 };
    struct span json;
    if (get(c, "../api/ps", clock_ms() + LEARN_PATIENCE_MS, &body, &json, &(struct error){ 0 }) < 0)
        return;
    auto_mem char *tagged = mem_format("%s:latest", t->model);
    for (struct raw_walk w = raw_walk(raw_get(json, "models")); raw_next(&w);)
        if (raw_is(raw_get(w.value, "name"), t->model) || raw_is(raw_get(w.value, "name"), tagged))
            facts_from_listing(&t->facts, w.value);
}

void client_learn(struct client *c, bool needs_price) {
    struct target *t = &c->target;
    if (c->listed || (t->facts.window && (t->facts.priced || !needs_price)))
        return;
    auto_buf struct buf entries = { 0 };
    struct error err = { 0 };
    c->listed = fetch(c, LEARN_PATIENCE_MS, &entries, &err) == 0 || err.kind != ERR_CANCELLED;
    struct span rest = buf_span(&entries);
    for (struct span entry; span_split(&rest, '\n', &entry);) {
        auto_mem char *name = name_in(entry);
        auto_mem char *owner = raw_dup(raw_get(entry, "owned_by"));
        client_recognise(c, owner);
        /* A local server with one model answers to any name. */
        bool only = t->vendor->local && entry.len + 1 == entries.len;
        if (only || span_is(span_of(name), t->model))
            facts_from_listing(&t->facts, entry);
    }
    client_learn_loaded(c);
}
