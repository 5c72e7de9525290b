#include "client/route.h"

#include <curl/curl.h>

#include "base/mem.h"
#include "client/api_key.h"
#include "client/learnt.h"
#include "text/nearest.h"
#include "wire/wire.h"

static const char *url_in_variable(const struct vendor *v) {
    const char *url = v->url_variable ? getenv(v->url_variable) : NULL;
    return url && *url ? url : NULL;
}

static const struct wire *own_wire(const struct vendor *v) {
    return wire_named(v->api ? v->api : WIRE_DEFAULT);
}

static bool same_family(const struct wire *a, const struct wire *b) {
    return a && b && strcmp(a->family, b->family) == 0;
}

/* A vendor's address variable is for its own protocol only. Every vendor speaks a NULL api. */
static bool speaks(const struct vendor *v, const char *api) {
    return !api || same_family(own_wire(v), wire_named(api)) ||
           (!v->url_variable && same_family(wire_named(v->other.api), wire_named(api)));
}

/* With neither a provider nor an address. A model's name says little, since gateways and local
 * servers have other vendors' models, so what the environment is set up for counts first. */
static const struct vendor *guess_vendor(const char *model, const char *api) {
    const struct vendor *maker = vendor_of_model(model);
    if (maker && (url_in_variable(maker) || api_key_at_hand(maker)))
        return maker;
    for (const struct vendor *v = vendors; v->name; v++)
        if (url_in_variable(v) && speaks(v, api) && !v->never_guessed)
            return v;
    const struct vendor *router = vendor_named("openrouter");
    if (model && strchr(model, '/') && api_key_at_hand(router))
        return router;
    if (maker)
        return maker;
    for (const struct vendor *v = vendors; v->name; v++)
        if (api_key_at_hand(v) && speaks(v, api) && !v->local && !v->never_guessed)
            return v;
    return NULL;
}

const char *route_usual_model(jv settings) {
    const char *provider = settings_str(settings, "provider"), *api = settings_str(settings, "api");
    const struct vendor *named = vendor_named(provider);
    auto_jv jv providers = settings_get(settings, "providers");
    if (span_of(settings_str(settings, "model")).len || settings_str(settings, "base_url") ||
        settings_key_is_loose(settings))
        return NULL;
    if (provider)
        return named ? named->model : NULL;
    /* Whoever has listed providers has chosen where their code may go. */
    for (const struct vendor *v = vendors; v->name && !json_length(providers); v++)
        if (v->model && speaks(v, api) && api_key_at_hand(v) && guess_vendor(v->model, api) == v)
            return v->model;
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

static struct span cloud_value(const struct target *t, const char *name, const char *variables) {
    auto_mem char *variable = api_key_first_set(variables);
    const char *set = json_str(t->cloud, name);
    return span_trim(span_of(set ? set : variable ? getenv(variable) : NULL));
}

/* Fills in the variables and the model of a vendor's address. The caller owns the result. */
static char *expand(const char *pattern, const struct target *t, struct error *err) {
    auto_buf struct buf out = { 0 };
    for (const char *open; (open = strchr(pattern, '{')); pattern = strchr(open, '}') + 1) {
        auto_mem char *blank = span_dup(span_between(open + 1, strchr(open, '}')));
        char *variables = strchr(blank, ':');
        if (variables)
            *variables++ = '\0';
        struct span value = variables ? cloud_value(t, blank, variables) : span_of(t->model);
        /* Anything else could change the host or the path that the key goes to. */
        bool plain =
            value.len && strcspn(value.ptr, variables ? "/?#\\ %@" : "/?#\\ %") >= value.len;
        if (!plain && !variables)
            return fail_null(err, ERR_CONFIG,
                             "this provider's address needs model; set it to a plain name");
        if (!plain)
            return fail_null(
                err, ERR_CONFIG,
                "this provider's address needs %.*s; set it, or cloud.%s, to a plain name",
                (int)strcspn(variables, " "), variables, blank);
        buf_add(&out, span_between(pattern, open));
        buf_add(&out, value);
    }
    buf_puts(&out, pattern);
    return buf_take(&out);
}

static const char *vertex_url(const struct vendor *v, const struct target *t) {
    struct span region = cloud_value(t, "region", "CLOUD_ML_REGION");
    if (span_is(region, "us") || span_is(region, "eu"))
        return "https://aiplatform.{region:CLOUD_ML_REGION}.rep.googleapis.com/v1";
    return span_is(region, "global")
               ? v->base_url
               : "https://{region:CLOUD_ML_REGION}-aiplatform.googleapis.com/v1";
}

/* The caller owns the result. */
static char *default_url(const struct vendor *v, const char *api, const struct target *t,
                         struct error *err) {
    const struct vendor *maker = vendor_of_model(facts_bare_name(t->model));
    if (!api && v->never_guessed && maker)
        api = own_wire(maker)->name; /* a cloud has each maker's models on that maker's protocol */
    bool other = same_family(wire_named(v->other.api), wire_named(api));
    if (url_in_variable(v) && !(other && v->never_guessed))
        return mem_strdup(url_in_variable(v));
    return expand(other                      ? v->other.url
                  : v->quirks & QUIRK_VERTEX ? vertex_url(v, t)
                                             : v->base_url,
                  t, err);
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
    *a = (struct address){ 0 };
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

static const struct wire *likely_wire(const struct vendor *v, const struct address *a) {
    auto_mem char *path = mem_format("%s/", a->path);
    for (const struct wire *const *w = wires; *w; w++)
        if ((*w)->path_segment && strstr(path, (*w)->path_segment))
            return *w;
    if (v->path)
        return span_ends(span_of(a->path), v->path) ? own_wire(v) : wire_named(WIRE_DEFAULT);
    if (v->other.url && (!v->url_variable || v->never_guessed) &&
        span_ends(span_of(a->path), strrchr(v->other.url, '/')))
        return wire_named(v->other.api);
    const struct wire *own = own_wire(v);
    return own->imitated_as && !v->signs_in && !vendor_owns_host(v, a->host)
               ? wire_named(own->imitated_as)
               : own;
}

static void choose_key_owner(struct target *t, struct span given, const struct address *a) {
    for (const struct vendor *v = vendors; v->name; v++) {
        bool home = vendor_owns_host(v, a->host) && strcmp(a->scheme, "https") == 0;
        bool companion =
            url_in_variable(v) && span_equal(without_slashes(url_in_variable(v)), given);
        t->needs_key |= home;
        if ((home || companion) &&
            (!t->key_owner ||
             (v == t->vendor && v->never_guessed && !api_key_at_hand(t->key_owner)) ||
             (api_key_at_hand(v) && speaks(v, t->wire->name))))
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
    const struct vendor *implied = url ? NULL : named ? named : guessed;
    auto_mem char *usual = NULL;
    if (implied && implied->base_url && !(url = usual = default_url(implied, api, t, err)))
        return -1;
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
    /* Users paste the host alone, as the cloud's console shows it. */
    if (t->vendor->path && strcmp(address.path, "/") == 0 && !strchr(url, '?')) {
        free(t->base_url);
        t->base_url = mem_format("%.*s%s", SPAN_ARG(without_slashes(url)), t->vendor->path);
        address_free(&address);
        address_parse(&address, t->base_url, err);
    }
    if (t->model)
        target_facts(t, settings, t->model, &t->facts);
    t->wire = api ? wire_named(api)
                  : likely_wire(guessed && !t->vendor->base_url ? guessed : t->vendor, &address);
    if (!t->wire)
        return fail(err, ERR_CONFIG, "there is no api '%s'; see agent-stream(1)", api);
    /* A vendor with a dialect of its own, such as OpenRouter, translates for every model. */
    t->wire_is_fixed = api || t->vendor->signs_in ||
                       (vendor_owns_host(t->vendor, address.host) && !t->vendor->never_guessed);
    if (!t->wire_is_fixed && same_family(t->wire, wire_named(t->facts.api)))
        t->wire = wire_named(t->facts.api);
    t->first_wire = t->wire;
    const struct wire *likely = likely_wire(t->vendor, &address);
    /* Anthropic has Chat at the same address, and other servers may have anything. */
    if (api && !same_family(likely, t->wire) &&
        (likely->path_segment ? !t->vendor->url_variable
                              : !t->vendor->local && vendor_owns_host(t->vendor, address.host)))
        t->likely_api = likely->name;
    if (!t->vendor->signs_in)
        choose_key_owner(t, without_slashes(url), &address);
    return 0;
}

void route_adapt(struct target *t) {
    const struct wire *first = t->first_wire;
    const char *instead = target_avoids(t, CAUSE_ENDPOINT) ? first->imitated_as
                          : target_avoids(t, CAUSE_API)    ? first->successor
                                                           : NULL;
    t->wire = instead && !t->wire_is_fixed ? wire_named(instead) : first;
    t->cache_mark = t->wire->cache_mark ? t->wire->cache_mark(t) : NULL;
    t->searches = t->wants_search && t->wire->can_search(t) && !target_avoids(t, CAUSE_SEARCH);
    bool least = t->asked_level == LEVEL_OFF && strcmp(t->facts.off, "never") == 0;
    t->level = target_avoids(t, CAUSE_LEVEL) ? LEVEL_UNSET : least ? LEVEL_MINIMAL : t->asked_level;
}

/* The settings of one of providers, in place of the default endpoint's. The caller owns them. */
static jv settings_for(jv settings, const char *name, jv entry, const char *model) {
    jv own = jv_copy(settings);
    for (const char *const *key =
             KEYS("provider", "api", "base_url", "cloud", "api_key_file", "api_key_command");
         *key; key++)
        json_set(&own, *key, json_get(entry, *key));
    if (!json_str(own, "provider") && !json_str(own, "base_url"))
        json_set(&own, "provider", jv_string(name));
    /* The default endpoint's window is likely that of a small local model. */
    struct facts known = { 0 };
    facts_from_catalog(&known, model);
    if (known.window || json_int(entry, "context_window", 0))
        json_set(&own, "context_window", json_get(entry, "context_window"));
    return own;
}

int route_resolve(struct target *t, jv *chosen, struct error *err) {
    auto_target struct target made = { .max_output = settings_count(*chosen, "max_output_tokens") };
    const char *name = settings_str(*chosen, "model"), *model = name;
    made.name = name && *name ? mem_strdup(name) : NULL;
    auto_mem char *prefix =
        name && strchr(name, '/') ? span_dup(span_between(name, strchr(name, '/'))) : NULL;
    auto_jv jv providers = settings_get(*chosen, "providers");
    auto_jv jv entry = prefix ? json_get(providers, prefix) : jv_invalid();
    if (prefix && jv_is_valid(entry)) {
        model += strlen(prefix) + 1;
        made.provider = take_mem(&prefix);
    }
    auto_jv jv settings =
        made.provider ? settings_for(*chosen, made.provider, entry, model) : jv_copy(*chosen);
    made.model = model && *model ? mem_strdup(model) : NULL;
    made.cloud = json_get(settings, "cloud");
    if (locate(&made, settings, err) < 0)
        return made.provider ? fail_context(err, "providers.%s", made.provider) : -1;
    learnt_recall(&made, settings);
    const char *const *levels = key_find("thinking")->choices;
    for (int i = 0; levels[i]; i++)
        if (settings_is(settings, "thinking", levels[i]))
            made.asked_level = (enum level)(LEVEL_OFF + i);
    made.wants_search = settings_true(settings, "web_search");
    made.long_cache = settings_true(settings, "long_cache");
    route_adapt(&made);
    jv_free(*chosen);
    *chosen = take_jv(&settings);
    target_free(t);
    *t = made;
    made = (struct target){ 0 };
    return 0;
}

char *route_url(const struct target *t, const char *endpoint, struct error *err) {
    auto_mem char *own = NULL;
    if (!endpoint && !(endpoint = own = expand(
                           t->vendor->endpoint ? t->vendor->endpoint : t->wire->endpoint, t, err)))
        return NULL;
    /* Some gateways want a query, such as a version, on every address. */
    struct span base = { t->base_url, strcspn(t->base_url, "?") };
    const char *query = t->base_url + base.len;
    while (span_ends(base, "/"))
        base.len--;
    const char *version =
        t->wire->version && !span_ends(base, t->wire->version) ? t->wire->version : "";
    return mem_format("%.*s%s/%s%s%s", SPAN_ARG(base), version, endpoint,
                      !*query                 ? ""
                      : strchr(endpoint, '?') ? "&"
                                              : "?",
                      query + (*query != '\0'));
}
