#include "wizard.h"

#include <ctype.h>
#include <strings.h>

#include "ask.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "config/edit.h"
#include "consult.h"
#include "io/file.h"
#include "io/paths.h"
#include "proc/proc.h"

/* The settings that the wizard replaces, all of them, so that no old key meets a new address. */
static const char *const replaced[] = { "provider",     "base_url",        "api",  "model",
                                        "api_key_file", "api_key_command", "cloud" };

struct answers {
    jv vendor;   /* a vendor record; invalid for another address */
    jv settings; /* some of those above */
    char *key;   /* or NULL */
};

static void answers_free(struct answers *a) {
    jv_free(a->vendor);
    jv_free(a->settings);
    free(a->key);
}

bool wizard_needed(jv settings) {
    static const char *const telling[] = { "model", "base_url", "provider", "replay", "server" };
    auto_jv jv stages = json_get(settings, "stages");
    auto_jv jv stream = json_get(stages, "stream");
    for (size_t i = 0; i < COUNT_OF(telling); i++)
        if (json_str(settings, telling[i]))
            return false;
    return !jv_is_valid(stream);
}

static bool is_set(const char *variable) {
    const char *value = variable ? getenv(variable) : NULL;
    return value && *value;
}

/* The element of a numbered list that answer names, by its number or its field; or invalid. */
static jv pick(jv list, const char *field, const char *answer) {
    for (size_t i = 0; i < json_length(list); i++) {
        auto_jv jv entry = json_at(list, i);
        auto_mem char *number = mem_format("%zu", i + 1);
        const char *name = json_str(entry, field);
        if (strcmp(answer, number) == 0 || (name && strcasecmp(answer, name) == 0))
            return take_jv(&entry);
    }
    return jv_invalid();
}

static int ask_setting(struct answers *a, const char *name, const char *question,
                       const char *fallback, struct error *err) {
    char *answer = ask_line(question, fallback, err);
    if (!answer)
        return -1;
    json_set(&a->settings, name, jv_string(answer));
    free(answer);
    return 0;
}

static int ask_vendor(struct answers *a, jv vendors, struct error *err) {
    const char *likely = NULL;
    for (size_t i = 0; i < json_length(vendors); i++) {
        auto_jv jv vendor = json_at(vendors, i);
        cli_tell("%3zu  %-12s %s\n", i + 1, json_str(vendor, "name"), json_str(vendor, "base_url"));
        if (!likely && (is_set(json_str(vendor, "key_variable")) ||
                        json_str(vendor, "url_variable") || json_true(vendor, "signed_in")))
            likely = json_str(vendor, "name");
    }
    cli_tell("%3zu  %-12s any other address\n", json_length(vendors) + 1, "custom");
    auto_mem char *last = mem_format("%zu", json_length(vendors) + 1);
    for (;;) {
        auto_mem char *answer = ask_line("Provider", likely, err);
        if (!answer)
            return -1;
        a->vendor = pick(vendors, "name", answer);
        json_set(&a->settings, "provider", json_get(a->vendor, "name"));
        if (jv_is_valid(a->vendor) || !strcmp(answer, last) || !strcasecmp(answer, "custom"))
            return 0;
    }
}

/* A vendor record's cloud names the variable for each blank in its address. */
static int ask_cloud(struct answers *a, struct error *err) {
    auto_jv jv blanks = json_get(a->vendor, "cloud"), cloud = json_get(a->settings, "cloud");
    for (struct json_walk w = json_walk(blanks); json_next(&w);) {
        const char *earlier = json_str(cloud, w.key), *variable = json_span(w.value).ptr;
        auto_mem char *question = mem_format("%c%s", toupper((unsigned char)*w.key), w.key + 1);
        auto_mem char *answer = ask_line(question,
                                         earlier            ? earlier
                                         : is_set(variable) ? getenv(variable)
                                                            : NULL,
                                         err);
        if (!answer)
            return -1;
        json_set(&cloud, w.key, jv_string(answer));
    }
    json_set(&a->settings, "cloud", take_jv(&cloud));
    return 0;
}

static bool signs_in(const struct answers *a) {
    auto_jv jv state = json_get(a->vendor, "signed_in");
    return jv_is_valid(state);
}

static int sign_in(const struct answers *a, struct error *err) {
    auto_mem char *program = proc_sibling("agent-login");
    char *argv[] = { program, (char *)json_str(a->vendor, "name"), NULL };
    auto_proc struct proc *p =
        proc_start(&(struct proc_spec){ argv, .group = PROC_OUR_GROUP }, err);
    return !p ? -1 : proc_wait(p) == 0 ? 0 : fail(err, ERR_CANCELLED, "no setting was changed");
}

static int ask_address(struct answers *a, struct error *err) {
    const char *const *apis = key_find("api")->choices;
    bool custom = !jv_is_valid(a->vendor);
    if (!custom && !json_true(a->vendor, "local"))
        return ask_cloud(a, err);
    const char *earlier = json_str(a->settings, "base_url");
    if (ask_setting(a, "base_url", "Address", earlier ? earlier : json_str(a->vendor, "base_url"),
                    err) < 0)
        return -1;
    int api = custom ? ask_choice_or("Protocol", apis, "chat", err) : 0;
    if (custom && api >= 0)
        json_set(&a->settings, "api", jv_string(apis[api]));
    return api < 0 ? -1 : 0;
}

/* Within the config folder. A vendor's key is found there by its name, and goes only to its host;
 * any other is named for its address. The caller owns the result. */
static char *key_name(const struct answers *a) {
    const char *url = json_str(a->settings, "base_url");
    if (!url)
        return mem_format("keys/%s", json_str(a->vendor, "name"));
    const char *scheme_end = strstr(url, "://"), *host = scheme_end ? scheme_end + 3 : url;
    struct span authority = { host, strcspn(host, "/?#") };
    const char *user_end = memrchr(host, '@', authority.len);
    char *name =
        mem_format("keys/at-%.*s",
                   SPAN_ARG(span_skip(authority, user_end ? (size_t)(user_end - host) + 1 : 0)));
    for (char *c = name + strlen("keys/"); *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '.')
            *c = '-';
    return name;
}

static char *key_path_of(const struct answers *a, const char *suffix) {
    auto_mem char *name = key_name(a);
    auto_mem char *whole = mem_format("%s%s", name, suffix);
    return paths_in(PLACE_CONFIG, whole);
}

static int write_key(const char *path, const char *key, struct error *err) {
    auto_mem char *line = mem_format("%s\n", key);
    return file_replace_synced(path, span_of(line), 0600, err);
}

static int ask_key(struct answers *a, struct error *err) {
    auto_mem char *draft = key_path_of(a, ".draft");
    auto_mem char *saved = key_path_of(a, "");
    auto_buf struct buf earlier = { 0 };
    const char *variable =
        is_set("AGENT_API_KEY") ? "AGENT_API_KEY" : json_str(a->vendor, "key_variable");
    bool drafted = file_read_text(draft, &earlier, err) == 0;
    bool known = drafted || file_read_text(saved, &earlier, err) == 0;
    auto_mem char *question = mem_format("API key, which is not shown (Enter %s%s)",
                                         drafted            ? "keeps the one that you typed before"
                                         : known            ? "keeps the saved one"
                                         : is_set(variable) ? "uses $"
                                                            : "for none",
                                         !known && is_set(variable) ? variable : "");
    auto_mem char *typed = ask_secret(question, err);
    if (!typed || (*typed && write_key(draft, typed, err) < 0))
        return -1;
    free(a->key);
    a->key = *typed ? take_mem(&typed) : known ? span_dup(span_trim(buf_span(&earlier))) : NULL;
    return 0;
}

/* With only the answers: no config, whose key is for some other address, and no variable's say. */
static int try_stream(const struct answers *a, const char *flag, const char *type, jv *out,
                      struct error *err) {
    auto_jv jv words = consult_words((const char *[]){ "agent-stream", flag, NULL });
    auto_jv jv changes = jv_object();
    consult_add_target(&words, a->settings);
    json_set(&changes, "XDG_CONFIG_HOME", jv_string("/nonexistent"));
    if (!signs_in(a)) /* so that no project is trusted; but a sign-in is kept there */
        json_set(&changes, "XDG_STATE_HOME", jv_string("/nonexistent"));
    auto_jv jv blanks = json_get(a->vendor, "cloud"), cloud = json_get(a->settings, "cloud");
    for (struct json_walk w = json_walk(blanks); json_next(&w);)
        json_set(&changes, json_span(w.value).ptr, json_get(cloud, w.key));
    for (const struct key *const *table = key_tables; *table; table++)
        for (const struct key *key = *table; key->name; key++)
            if (key->variable)
                json_set(&changes, key->variable, jv_null());
    if (a->key)
        json_set(&changes, "AGENT_API_KEY", jv_string(a->key));
    return consult_records(words, changes, type, out, err);
}

static int ask_model(struct answers *a, struct error *err) {
    enum { MOST = 20 };
    const char *likely = json_str(a->settings, "model");
    auto_jv jv models = jv_invalid();
    if (!likely && !(likely = json_str(a->vendor, "model")))
        try_stream(a, "--list-models", "model", &models, &(struct error){ 0 });
    for (size_t i = 0; i < json_length(models) && i < MOST; i++) {
        auto_jv jv model = json_at(models, i);
        cli_tell("%3zu  %s\n", i + 1, json_str(model, "id"));
        likely = json_length(models) == 1 ? json_str(model, "id") : NULL;
    }
    if (json_length(models) > MOST)
        cli_tell("     and %zu more\n", json_length(models) - MOST);
    if (ask_setting(a, "model", "Model", likely, err) < 0)
        return -1;
    auto_jv jv listed = pick(models, "id", json_str(a->settings, "model"));
    if (json_str(listed, "id"))
        json_set(&a->settings, "model", json_get(listed, "id"));
    return 0;
}

enum next { EDIT, RETRY, ABORT };

static int ask_until_it_works(struct answers *a, enum next first, struct error *err) {
    static const char *const choices[] = { "edit", "retry", "abort", NULL };
    /* A local server seldom wants a key, so one is asked for only after a failure. */
    bool wants_key = !json_true(a->vendor, "local") && !json_str(a->vendor, "key_command");
    if (signs_in(a) && !json_true(a->vendor, "signed_in") && sign_in(a, err) < 0)
        return -1;
    for (int next = (int)first; next != ABORT; wants_key = true) {
        if (next == EDIT &&
            (ask_address(a, err) < 0 || (wants_key && !signs_in(a) && ask_key(a, err) < 0) ||
             ask_model(a, err) < 0))
            return -1;
        cli_tell("Asking %s...\n", json_str(a->settings, "model"));
        auto_jv jv probes = jv_invalid();
        if (try_stream(a, "--probe", "probe", &probes, err) == 0)
            return 0;
        cli_tell("That failed: %s\n", err->message);
        if ((next = ask_choice("What now?", choices, err)) < 0)
            return -1;
    }
    return fail(err, ERR_CANCELLED, "no setting was changed");
}

static int save(struct answers *a, struct error *err) {
    auto_mem char *draft = key_path_of(a, ".draft");
    auto_mem char *key_file = key_path_of(a, "");
    if (a->key && write_key(key_file, a->key, err) < 0)
        return -1;
    unlink(draft);
    auto_mem char *name = key_name(a);
    if (a->key && (json_str(a->settings, "base_url") || json_str(a->vendor, "key_command")))
        json_set(&a->settings, "api_key_file", jv_string(name));
    auto_jv jv changes = jv_object();
    for (size_t i = 0; i < COUNT_OF(replaced); i++) {
        jv value = json_get(a->settings, replaced[i]);
        json_set(&changes, replaced[i], jv_is_valid(value) ? value : jv_null());
    }
    if (edit_settings(LAYER_USER, NULL, changes, err) < 0)
        return -1;
    auto_mem char *file = layers_file(LAYER_USER, NULL);
    cli_tell("It works. Saved %s%s%s.\n", file, a->key ? " and " : "", a->key ? key_file : "");

    const char *key_variable = json_str(a->vendor, "key_variable");
    const char *stronger[] = { "AGENT_PROVIDER",
                               "AGENT_BASE_URL",
                               "AGENT_API",
                               "AGENT_MODEL",
                               a->key ? "AGENT_API_KEY" : NULL,
                               a->key ? key_variable : NULL };
    for (size_t i = 0; i < COUNT_OF(stronger); i++)
        if (is_set(stronger[i]))
            cli_tell("$%s is set, and wins over that; unset it.\n", stronger[i]);
    return 0;
}

static int confirm_replacing(struct error *err) {
    static const char *const answers[] = { "no", "yes", NULL };
    auto_layers struct layers layers = { 0 };
    auto_jv jv flags = jv_object_set(jv_object(), jv_string("distrust"), jv_true());
    if (layers_read(".", flags, &layers, err) < 0)
        return -1;
    bool has_some = false;
    for (size_t i = 0; i < COUNT_OF(replaced); i++) {
        const char *value = json_str(layers.values[LAYER_USER], replaced[i]);
        if (value)
            cli_tell("  %s: %s\n", replaced[i], value);
        has_some |= value != NULL;
    }
    int yes = has_some ? ask_choice("Replace these settings?", answers, err) : 1;
    return yes > 0 ? 0 : yes < 0 ? -1 : fail(err, ERR_CANCELLED, "no setting was changed");
}

static int take_offer(struct answers *a, jv offer, jv vendors, struct error *err) {
    const char *provider = json_str(offer, "provider");
    for (const char *const *name = (const char *[]){ "provider", "base_url", "model", NULL }; *name;
         name++)
        json_set(&a->settings, *name, json_get(offer, *name));
    a->vendor = provider ? pick(vendors, "name", provider) : jv_invalid();
    auto_mem char *path = key_path_of(a, "");
    auto_buf struct buf saved = { 0 };
    if (provider && !json_str(offer, "key_variable") &&
        file_read_text(path, &saved, &(struct error){ 0 }) == 0)
        a->key = span_dup(span_trim(buf_span(&saved)));
    if ((provider && ask_cloud(a, err) < 0) || (!json_str(offer, "model") && ask_model(a, err) < 0))
        return -1;
    return 1;
}

/* 1 if the user took one of the models that are at hand, and 0 if there is none, or none will do.
 */
static int ask_offer(struct answers *a, jv vendors, struct error *err) {
    auto_jv jv words = consult_words((const char *[]){ "agent-stream", "--list-offers", NULL }),
               offers = jv_invalid();
    if (consult_records(words, jv_invalid(), "offer", &offers, err) < 0)
        return -1;
    size_t count = json_length(offers);
    for (size_t i = 0; i < count; i++) {
        auto_jv jv offer = json_at(offers, i);
        const char *model = json_str(offer, "model"), *url = json_str(offer, "base_url"),
                   *variable = json_str(offer, "key_variable");
        cli_tell("%3zu  %s at %s%s%s\n", i + 1, model ? model : "a model",
                 url ? url : json_str(offer, "provider"), variable ? ", with $" : "",
                 variable ? variable : "");
    }
    if (count == 0)
        return 0;
    cli_tell("%3zu  something else\n", count + 1);
    auto_mem char *answer = ask_line("Use", "1", err);
    if (!answer)
        return -1;
    auto_jv jv chosen = pick(offers, "model", answer);
    return jv_is_valid(chosen) ? take_offer(a, chosen, vendors, err) : 0;
}

static int run(bool offers, struct error *err) {
    __attribute__((cleanup(answers_free))) struct answers a = { .settings = jv_object() };
    auto_jv jv words = consult_words((const char *[]){ "agent-stream", "--list-vendors", NULL });
    auto_jv jv vendors = jv_invalid();
    if (confirm_replacing(err) < 0 ||
        consult_records(words, jv_invalid(), "vendor", &vendors, err) < 0)
        return -1;
    int taken = offers ? ask_offer(&a, vendors, err) : 0;
    if (taken < 0 || (!taken && ask_vendor(&a, vendors, err) < 0) ||
        ask_until_it_works(&a, taken ? RETRY : EDIT, err) < 0)
        return -1;
    return save(&a, err);
}

int wizard_run(struct error *err) {
    return run(false, err);
}

int wizard_welcome(struct error *err) {
    return run(true, err);
}
