#include "client/api_key.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/plan/environment.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/paths.h"
#include "oauth/login.h"
#include "proc/capture.h"
#include "unconfined/unconfined.h"

#define AWS_SECRET "AWS_SECRET_ACCESS_KEY"

char *api_key_first_set(const char *names) {
    struct span rest = span_of(names);
    for (struct span word; span_split(&rest, ' ', &word);) {
        auto_mem char *name = span_dup(word);
        if (span_trim(span_of(getenv(name))).len)
            return take_mem(&name);
    }
    return NULL;
}

/* The caller owns the path. NULL if there is no such file. */
static char *key_file(const char *provider) {
    auto_mem char *name = mem_format("keys/%s", provider);
    auto_mem char *path = paths_in(PLACE_CONFIG, name);
    return access(path, F_OK) == 0 ? take_mem(&path) : NULL;
}

bool api_key_at_hand(const struct vendor *v) {
    auto_mem char *variable = api_key_first_set(v->key_variables);
    auto_mem char *path = variable ? NULL : key_file(v->name);
    return v->signs_in ? login_exists(v->name) : variable || path;
}

/* Only the first line counts: password managers put notes on the others. */
static int accept_key(struct api_key *s, struct span text, const char *source, struct error *err) {
    struct span rest = span_trim(text), key = { 0 };
    span_split(&rest, '\n', &key);
    key = span_trim(key);
    if (key.len == 0)
        return fail(err, ERR_CONFIG, "the API key from %s is empty", source);
    for (size_t i = 0; i < key.len; i++)
        if (key.ptr[i] <= ' ' || key.ptr[i] > '~')
            return fail(err, ERR_CONFIG,
                        "the API key from %s holds a space or a character that no key has; give "
                        "the key alone",
                        source);
    api_key_free(s);
    *s =
        (struct api_key){ span_dup(key), mem_strdup(source), span_ends(span_of(source), "_TOKEN") };
    return 0;
}

static int from_file(struct api_key *s, const char *path, struct error *err) {
    /* Not from the current folder, where a project could put a file of that name. */
    auto_mem char *folder = paths_in(PLACE_CONFIG, NULL), *whole = paths_resolve(folder, path);
    auto_buf struct buf text = { 0 };
    if (file_read_text(whole, &text, err) < 0)
        return fail(err, ERR_CONFIG, "%s; check api_key_file", err->message);
    return accept_key(s, buf_span(&text), whole, err);
}

/* Only a plain file, since a pipe can be read just once. */
static void add_stored(jv *keys, const char *path) {
    auto_mem char *folder = paths_in(PLACE_CONFIG, NULL),
                  *whole = path ? paths_resolve(folder, path) : NULL;
    struct api_key key = { 0 };
    struct stat info;
    if (whole && stat(whole, &info) == 0 && S_ISREG(info.st_mode) &&
        from_file(&key, whole, &(struct error){ 0 }) == 0)
        json_set(keys, key.source, jv_string(key.text));
    api_key_free(&key);
}

jv api_key_all_stored(jv settings) {
    jv keys = jv_invalid();
    auto_jv jv providers = settings_get(settings, "providers");
    add_stored(&keys, settings_str(settings, "api_key_file"));
    for (struct json_walk w = json_walk(providers); json_next(&w);)
        add_stored(&keys, json_str(w.value, "api_key_file"));
    auto_mem char *folder = paths_in(PLACE_CONFIG, "keys");
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, folder, 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        auto_mem char *path = paths_resolve(folder, entry->d_name);
        add_stored(&keys, path);
    }
    return keys;
}

static int from_command(struct api_key *s, const char *command, const char *source,
                        const struct setup *setup, struct error *err) {
    auto_environment char **env = unconfined_own_environment(setup);
    auto_capture struct capture c = { .timeout_ms = 60000, .limit = MIB };
    char *argv[] = { "/bin/sh", "-c", (char *)command, NULL };
    if (capture_run((struct proc_spec){ argv, env, paths_home(), .group = PROC_OUR_GROUP }, &c,
                    err) < 0)
        return fail(err, ERR_CONFIG, "%s: %s", source, err->message);
    if (c.status != 0)
        return fail(err, ERR_CONFIG, "%s ended with status %d: %.*s", source, c.status,
                    SPAN_ARG(span_trim(buf_span(&c.errors))));
    return accept_key(s, buf_span(&c.out), source, err);
}

static int from_login(struct api_key *s, const struct target *t, struct error *err) {
    const char *name = t->vendor->name;
    auto_mem char *source = mem_format("agent login %s", name);
    auto_mem char *token = login_token(name, t->base_url, s->refused ? s->text : NULL, err);
    if (!token && (err->kind == ERR_NOT_FOUND || err->kind == ERR_AUTH))
        return fail(err, ERR_AUTH, "%s; run '%s'", err->message, source);
    return token ? accept_key(s, span_of(token), source, err) : -1;
}

static int find_text(struct api_key *s, const struct target *t, jv settings,
                     const struct setup *setup, struct error *err) {
    const struct vendor *owner = t->key_owner;
    bool general = !t->owners_key_only;
    const char *file = general ? settings_str(settings, "api_key_file") : NULL;
    const char *command = general ? settings_str(settings, "api_key_command") : NULL;
    /* The file of a vendor's name holds that vendor's key, whatever the entry's address. */
    auto_mem char *path = t->provider && !vendor_named(t->provider) ? key_file(t->provider) : NULL;
    /* One of providers gets what its entry names before all else, and never the general key. */
    auto_mem char *variable = general && !t->provider ? api_key_first_set("AGENT_API_KEY") : NULL;
    if (!variable && owner && !(t->provider && (file || command || path)))
        variable = api_key_first_set(owner->key_variables);
    if (variable)
        return accept_key(s, span_of(getenv(variable)), variable, err);
    if (file)
        return from_file(s, file, err);
    auto_mem char *source =
        t->provider ? mem_format("providers.%s.api_key_command", t->provider) : NULL;
    if (command)
        return from_command(s, command, source ? source : "api_key_command", setup, err);
    if (path || (owner && (path = key_file(owner->name))))
        return from_file(s, path, err);
    if (t->vendor->key_command)
        return from_command(s, t->vendor->key_command, t->vendor->key_command, setup, err);
    if (owner && (owner->quirks & QUIRK_AWS) && (variable = api_key_first_set(AWS_SECRET)))
        return accept_key(s, span_of(getenv(variable)), variable, err);
    if (owner && owner->key_variables && t->needs_key)
        return fail(err, ERR_CONFIG, "there is no API key for %s; set %.*s, or %s",
                    t->provider ? t->provider : owner->name,
                    (int)strcspn(owner->key_variables, " "), owner->key_variables,
                    t->provider ? "give it an api_key_file"
                    : general   ? "run 'agent init'"
                                : "set `provider` to say that your usual key is for it");
    api_key_free(s);
    return 0;
}

int api_key_find(struct api_key *s, const struct target *t, jv settings, const struct setup *setup,
                 struct error *err) {
    if ((t->vendor->signs_in ? from_login(s, t, err) : find_text(s, t, settings, setup, err)) < 0)
        return -1;
    s->signs = span_is(span_of(s->source), AWS_SECRET);
    /* Azure takes either its own key or a token from Entra, which is a JWT. */
    s->bearer |= (t->vendor->quirks & QUIRK_BEARER) ||
                 (t->vendor->path && span_starts(span_of(s->text), "eyJ"));
    return 0;
}

void api_key_hide(const struct api_key *s, char *text) {
    /* Any stretch of it counts, since a message may have been cut in the middle of the key. */
    size_t length = s->text ? strlen(s->text) : 0, least = length < 12 ? length : 12;
    for (char *at = text; length >= 4 && *at; at++) {
        size_t same = 0;
        while (at[same] && at[same] == s->text[same])
            same++;
        if (same >= least) {
            memset(at, '*', 3);
            memmove(at + 3, at + same, strlen(at + same) + 1);
        }
    }
}

void api_key_free(struct api_key *s) {
    free(s->text);
    free(s->source);
    *s = (struct api_key){ 0 };
}
