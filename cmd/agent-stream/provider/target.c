#include "provider/target.h"

#include <curl/curl.h>

#include "base/mem.h"
#include "provider/secret.h"
#include "text/nearest.h"
#include "wire/wire.h"

static const char *url_in_variable(const struct vendor *v) {
    const char *url = v->url_variable ? getenv(v->url_variable) : NULL;
    return url && *url ? url : NULL;
}

static bool speaks(const struct vendor *v, const char *api) {
    bool native = v->api && strcmp(v->api, "anthropic") == 0;
    return !api || (strcmp(api, "anthropic") == 0 ? native || v->messages_url
                                                  : !native || !v->url_variable);
}

/* With neither a provider nor an address. A model's name says little, since gateways and local
 * servers have other vendors' models, so what the environment is set up for counts first. */
static const struct vendor *guess_vendor(const char *model, const char *api) {
    const struct vendor *maker = vendor_of_model(model);
    if (maker && (url_in_variable(maker) || secret_at_hand(maker)))
        return maker;
    for (const struct vendor *v = vendors; v->name; v++)
        if (url_in_variable(v) && speaks(v, api))
            return v;
    const struct vendor *router = vendor_named("openrouter");
    if (model && strchr(model, '/') && secret_at_hand(router))
        return router;
    if (maker)
        return maker;
    for (const struct vendor *v = vendors; v->name; v++)
        if (secret_at_hand(v) && speaks(v, api) && !v->local)
            return v;
    return NULL;
}

static int find_vendor(const char *name, const struct vendor **out, struct error *err) {
    if ((*out = vendor_named(name)))
        return 0;
    struct nearest n = { .typed = name };
    for (const struct vendor *v = vendors; v->name; v++)
        nearest_offer(&n, v->name);
    return fail(err, ERR_CONFIG,
                "there is no provider '%s'; the nearest is '%s', and 'agent-stream --list-vendors' "
                "has them all",
                name, n.best);
}

static const char *default_url(const struct vendor *v, const char *api) {
    const char *other = !api ? NULL : strcmp(api, "anthropic") == 0 ? v->messages_url : v->chat_url;
    return url_in_variable(v) ? url_in_variable(v) : other ? other : v->base_url;
}

static struct span without_slashes(const char *url) {
    struct span text = span_trim(span_of(url));
    while (span_ends(text, "/"))
        text.len--;
    return text;
}

struct address {
    char *scheme, *host, *port, *path;
};

static void address_free(struct address *a) {
    curl_free(a->scheme);
    curl_free(a->host);
    curl_free(a->port);
    curl_free(a->path);
}

/* By libcurl's parser, so that the host that is judged is the host that will be reached. */
static int address_parse(struct address *a, const char *url, struct error *err) {
    CURLU *parsed = curl_url();
    if (curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK) {
        curl_url_get(parsed, CURLUPART_SCHEME, &a->scheme, 0);
        curl_url_get(parsed, CURLUPART_HOST, &a->host, 0);
        curl_url_get(parsed, CURLUPART_PORT, &a->port, CURLU_DEFAULT_PORT);
        curl_url_get(parsed, CURLUPART_PATH, &a->path, 0);
    }
    curl_url_cleanup(parsed);
    if (a->host && a->path && a->scheme &&
        (!strcmp(a->scheme, "http") || !strcmp(a->scheme, "https")))
        return 0;
    return fail(err, ERR_CONFIG,
                "base_url '%s' is not an HTTP address; write it like http://localhost:8080/v1",
                url);
}

static const char *choose_api(const struct vendor *v, const struct address *a) {
    if (span_ends(span_of(a->path), "/anthropic") || strstr(a->path, "/anthropic/"))
        return "anthropic";
    if (!v->api || (v->chat_url && !v->url_variable && span_ends(span_of(a->path), "/v1")))
        return "chat";
    /* Few of those who imitate OpenAI have Responses. */
    return strcmp(v->api, "responses") == 0 && !vendor_owns_host(v, a->host) ? "chat" : v->api;
}

static void choose_key_owner(struct target *t, const struct address *a) {
    for (const struct vendor *v = vendors; v->name; v++) {
        bool home = vendor_owns_host(v, a->host) && strcmp(a->scheme, "https") == 0;
        bool companion =
            url_in_variable(v) && span_is(without_slashes(url_in_variable(v)), t->base_url);
        t->needs_key |= home;
        if ((home || companion) &&
            (!t->key_owner || (secret_at_hand(v) && speaks(v, t->wire->name))))
            t->key_owner = v;
    }
}

static int locate(struct target *t, jv settings, struct error *err) {
    const char *provider = settings_str(settings, "provider"), *api = settings_str(settings, "api");
    const char *url = settings_str(settings, "base_url");
    const struct vendor *named = NULL, *guessed = NULL;
    if (provider && find_vendor(provider, &named, err) < 0)
        return -1;
    if (!url && !named)
        guessed = guess_vendor(t->model, api);
    if (!url && (named || guessed))
        url = default_url(named ? named : guessed, api);
    if (!url)
        return fail(err, ERR_CONFIG, "%s; run 'agent init', or give %s--provider or --base-url",
                    t->model ? "it is not known where to ask this model" : "no model is set",
                    t->model ? "" : "--model and ");
    t->guessed = guessed;
    t->base_url = span_dup(without_slashes(url));

    __attribute__((cleanup(address_free))) struct address address = { 0 };
    if (address_parse(&address, t->base_url, err) < 0)
        return -1;
    t->vendor = named ? named : vendor_at(address.host, address.port);
    if (!t->vendor)
        t->vendor = vendor_named("generic");
    t->wire = wire_named(
        api ? api : choose_api(guessed && !t->vendor->base_url ? guessed : t->vendor, &address));
    if (!t->wire)
        return fail(err, ERR_CONFIG, "there is no api '%s'; use anthropic, chat or responses", api);
    const char *likely = choose_api(t->vendor, &address);
    bool messages = strcmp(likely, "anthropic") == 0;
    /* Anthropic has Chat at the same address, and other servers may have anything. */
    if (api && messages != (t->wire == &wire_anthropic) &&
        (messages ? !t->vendor->url_variable
                  : !t->vendor->local && vendor_owns_host(t->vendor, address.host)))
        t->likely_api = likely;
    choose_key_owner(t, &address);
    return 0;
}

void target_facts(const struct target *t, jv settings, const char *model, struct facts *f) {
    auto_jv jv models = settings_get(settings, "models");
    auto_jv jv entry = json_get(models, model);
    auto_buf struct buf text = { 0 };
    emit_jv(&text, NULL, entry);
    facts_from_entry(f, buf_span(&text));
    if (f->window == 0 && t->model && strcmp(model, t->model) == 0)
        f->window = settings_count(settings, "context_window");
    if (!t->vendor->local)
        facts_from_catalog(f, model);
}

#define CACHE_MARK(more) ",\"cache_control\":{\"type\":\"ephemeral\"" more "}"

int target_resolve(struct target *t, jv settings, struct error *err) {
    auto_target struct target made = { .max_output =
                                           settings_count(settings, "max_output_tokens") };
    const char *model = settings_str(settings, "model");
    made.model = model && *model ? mem_strdup(model) : NULL;
    if (locate(&made, settings, err) < 0)
        return -1;
    if (made.model)
        target_facts(&made, settings, made.model, &made.facts);
    const char *const *levels = key_find("thinking")->choices;
    for (int i = 0; levels[i]; i++)
        if (settings_is(settings, "thinking", levels[i]))
            made.level = (enum level)(LEVEL_OFF + i);
    made.long_cache = settings_true(settings, "long_cache");
    if (made.wire == &wire_anthropic ||
        (made.wire == &wire_chat && (made.vendor->quirks & QUIRK_CACHE_MARKS) &&
         span_starts(span_of(made.model), "anthropic/")))
        made.cache_mark = made.long_cache ? CACHE_MARK(",\"ttl\":\"1h\"") : CACHE_MARK("");
    target_free(t);
    *t = made;
    made = (struct target){ 0 };
    return 0;
}

char *target_url(const struct target *t, const char *endpoint) {
    /* Some gateways want a query, such as a version, on every address. */
    struct span base = { t->base_url, strcspn(t->base_url, "?") };
    const char *query = t->base_url + base.len;
    while (span_ends(base, "/"))
        base.len--;
    bool versioned = t->wire != &wire_anthropic || span_ends(base, "/v1");
    if (*query && strchr(endpoint, '?'))
        return mem_format("%.*s%s/%s&%s", SPAN_ARG(base), versioned ? "" : "/v1", endpoint,
                          query + 1);
    return mem_format("%.*s%s/%s%s", SPAN_ARG(base), versioned ? "" : "/v1", endpoint, query);
}

double target_cost(const struct target *t, struct usage usage) {
    struct facts facts = t->facts;
    if (t->long_cache && t->cache_mark)
        facts.cache_write = 2 * facts.input; /* the table has the price for five minutes */
    return facts_cost(&facts, usage);
}

bool target_thinks(const struct target *t) {
    return t->level > LEVEL_OFF && t->facts.thinks != THINKS_NEVER;
}

struct span target_effort(const struct target *t) {
    const char *usual = t->vendor->efforts ? t->vendor->efforts : "- low low medium high high high";
    struct span rest = span_of(t->facts.efforts[0] ? t->facts.efforts : usual), effort = { 0 };
    for (enum level level = LEVEL_OFF; level <= t->level; level++)
        span_split(&rest, ' ', &effort);
    return span_is(effort, "-") || t->facts.thinks == THINKS_NEVER ? (struct span){ 0 } : effort;
}

int64_t target_budget(const struct target *t) {
    static const int64_t budgets[] = {
        [LEVEL_MINIMAL] = 1024, [LEVEL_LOW] = 2048,    [LEVEL_MEDIUM] = 8192,
        [LEVEL_HIGH] = 16384,   [LEVEL_XHIGH] = 16384, [LEVEL_MAX] = 16384,
    };
    return budgets[t->level];
}

void target_free(struct target *t) {
    free(t->base_url);
    free(t->model);
    *t = (struct target){ 0 };
}
