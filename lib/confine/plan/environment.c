#include "confine/plan/environment.h"

#include "base/mem.h"
#include "confine/plan/ecosystems.h"
#include "glob/glob.h"
#include "io/paths.h"
#include "proc/proc.h"

static const char secret_names[] =
    "*KEY|*KEYS|*KEY_*|*TOKEN|*TOKENS|*TOKEN_*|*SECRET*|*PASSW*|*PASS|*_PASS_*|*_PW|*APIKEY*|"
    "*PASSCODE*|*BEARER*|*CONNECTION_STRING*|*_CREDS|*_SAS|*_SAS_*|*PASSPHRASE*|*CREDENTIAL*|"
    "*_PWD|*DBPWD|*_PAT|*_AUTH|*_AUTH_*|*AUTHORIZATION*|*COOKIE*|*_DSN|*_JWT*|*WEBHOOK*|BW_SESSION|"
    "OP_SESSION*|*_CUSTOM_HEADERS|*_OTLP_HEADERS";

/* These only look like secrets. */
static const char harmless_names[] =
    "GIT_CONFIG_KEY_*|*MAX*_TOKENS|*ASKPASS|COREPACK_INTEGRITY_KEYS|GPG_KEY|*BYPASS|*COMPASS|"
    "*PASSWORD_STORE_*";

static const char sealed_names[] = "PATH|LANG|LC_*|TZ|*SAN_OPTIONS";

static const char *const proxy_names[] = { "http_proxy",  "HTTP_PROXY", "https_proxy",
                                           "HTTPS_PROXY", "all_proxy",  "ALL_PROXY" };

/* Folders in the tools' cache. Most programs follow the first; see also ecosystems.h. */
static const struct {
    const char *name, *folder;
    bool always; /* else only in place of the user's own setting */
} caches[] = {
    { "XDG_CACHE_HOME", "xdg", true },
    { "CCACHE_DIR", "ccache", true },
    { "SPAWN_WRAP_SHIM_ROOT", "spawn-wrap", true }, /* nyc would write in the home folder */
    { "CHROME_CONFIG_HOME", "chrome", true },
    { "GOCACHE", "go-build" },
};

/* What the user has fetched stays where it is, to be read. */
static const struct {
    const char *name, *folder;
} fetched[] = {
    { "GRADLE_RO_DEP_CACHE", "~/.gradle/caches" },
    { "PLAYWRIGHT_BROWSERS_PATH", "~/.cache/ms-playwright" },
    { "COREPACK_HOME", "~/.cache/node/corepack" },
    { "HF_HUB_CACHE", "~/.cache/huggingface/hub" },
    { "POETRY_VIRTUALENVS_PATH", "~/.cache/pypoetry/virtualenvs" },
};

/* In an agent's worktree, git's upkeep must leave alone what broker/origin.c guards. */
static const struct {
    const char *key, *value;
} worktree_git_config[] = {
    { "maintenance.auto", "false" },
    { "gc.auto", "0" },
    { "gc.packRefs", "false" },
    { "gc.pruneExpire", "never" },
    { "gc.reflogExpire", "never" },
    { "gc.reflogExpireUnreachable", "never" },
    { "gc.worktreePruneExpire", "never" },
    { "repack.updateServerInfo", "false" },
};

/* Whether text holds something like scheme://user:password@host. */
static bool holds_password(const char *text) {
    for (const char *authority = text; (authority = strstr(authority, "://"));) {
        authority += 3;
        const char *at = memchr(authority, '@', strcspn(authority, "/ \n"));
        if (at && memchr(authority, ':', (size_t)(at - authority)))
            return true;
    }
    return false;
}

static char *upper_case(const char *name) {
    char *copy = mem_strdup(name);
    for (char *c = copy; *c; c++)
        *c = (char)(*c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c);
    return copy;
}

bool environment_withholds(const struct policy *p, const char *variable) {
    auto_mem char *name = span_dup((struct span){ variable, strcspn(variable, "=") });
    if (json_includes(p->pass, name) ||
        ((p->ssh || p->let_out) && strcmp(name, "SSH_AUTH_SOCK") == 0))
        return false;
    if (p->off && !p->let_out)
        return strcmp(name, "AGENT_API_KEY") == 0;
    if (p->sealed)
        return !glob_any(sealed_names, name);
    auto_mem char *upper = upper_case(name);
    return holds_password(variable) ||
           (glob_any(secret_names, upper) && !glob_any(harmless_names, upper));
}

jv environment_withheld(const struct policy *p) {
    jv withheld = jv_object();
    for (char **variable = environ; *variable; variable++) {
        struct span value = span_of(*variable), name;
        auto_mem char *key = span_split(&value, '=', &name) ? span_dup(name) : NULL;
        if (key && value.len && environment_withholds(p, *variable))
            json_set(&withheld, key, json_of_text(value));
    }
    return withheld;
}

struct variables {
    char **items; /* ends with NULL */
    size_t count;
};

/* The variable's place, or that of the final NULL. */
static char **find(const struct variables *v, const char *name) {
    size_t len = strlen(name);
    char **at = v->items;
    while (*at && (strncmp(*at, name, len) != 0 || (*at)[len] != '='))
        at++;
    return at;
}

static void append(struct variables *v, char *variable) {
    v->items[v->count++] = variable;
    v->items = mem_grow(v->items, v->count, sizeof *v->items);
}

static void set(struct variables *v, const char *name, const char *value) {
    char **at = find(v, name), *variable = mem_format("%s=%s", name, value);
    if (*at) {
        free(*at);
        *at = variable;
    } else {
        append(v, variable);
    }
}

static const char *value_of(const struct variables *v, const char *name) {
    const char *variable = *find(v, name);
    return variable ? variable + strlen(name) + 1 : NULL;
}

static void set_folders(struct variables *v, const struct policy *p) {
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        auto_mem char *folder = paths_resolve(p->cache, caches[i].folder);
        if (caches[i].always || *find(v, caches[i].name))
            set(v, caches[i].name, folder);
    }
    for (size_t i = 0; i < COUNT_OF(fetched); i++) {
        auto_mem char *folder = paths_resolve(NULL, fetched[i].folder);
        if (!*find(v, fetched[i].name) && access(folder, F_OK) == 0)
            set(v, fetched[i].name, folder);
    }
    auto_mem char *gnupg = paths_resolve(p->cache, "gnupg");
    if (p->gpg)
        set(v, "GNUPGHOME", gnupg);
    const char *chosen = value_of(v, "TMPDIR");
    auto_mem char *tmp = chosen ? policy_canonical("/", chosen) : NULL;
    if (tmp ? policy_rule(p, tmp)->access != ACCESS_WRITE : p->private_tmp != NULL)
        set(v, "TMPDIR", p->private_tmp ? p->private_tmp : "/tmp");
}

/* npm takes its settings in either letter case, so the user's spelling must not stay beside ours.
 */
static void set_for_ecosystems(struct variables *v, const struct policy *p, int proxy_port) {
    auto_jv jv wanted = ecosystems_prepare(p, proxy_port);
    for (struct json_walk w = json_walk(wanted); json_next(&w);) {
        const char *value = jv_string_value(w.value), *had = value_of(v, w.key);
        auto_mem char *whole = mem_format("%s%s", value[0] == ' ' && had ? had : "", value);
        auto_mem char *upper = upper_case(w.key);
        set(v, w.key, whole + (whole[0] == ' '));
        if (span_starts(span_of(w.key), "npm_") && *find(v, upper))
            set(v, upper, whole);
    }
}

static void set_proxy(struct variables *v, const struct policy *p, int port) {
    auto_mem char *url = mem_format("http://127.0.0.1:%d", port);
    for (size_t i = 0; i < COUNT_OF(proxy_names); i++)
        set(v, proxy_names[i], url);
    set(v, "no_proxy", "localhost,127.0.0.1,::1,0.0.0.0");
    set(v, "NO_PROXY", "localhost,127.0.0.1,::1,0.0.0.0");
    set(v, "npm_config_update_notifier", "false"); /* or each run would end in a refusal */
    if (json_length(p->hosts)) /* some versions of Node warn of it at each start */
        set(v, "NODE_USE_ENV_PROXY", "1");
    set(v, "YARN_HTTP_PROXY", url);
    set(v, "YARN_HTTPS_PROXY", url);
    if (p->ssh && !*find(v, "GIT_SSH_COMMAND")) {
        auto_mem char *tool = proc_sibling("agent-tool");
        set(v, "AGENT_TUNNEL", tool);
        set(v, "GIT_SSH_COMMAND", "ssh -o 'ProxyCommand=\"$AGENT_TUNNEL\" tunnel %h %p'");
    }
}

static void add_git_config(struct variables *v, const char *key, const char *value) {
    unsigned long count = strtoul(value_of(v, "GIT_CONFIG_COUNT") ?: "0", NULL, 10);
    auto_mem char *key_name = mem_format("GIT_CONFIG_KEY_%lu", count);
    auto_mem char *value_name = mem_format("GIT_CONFIG_VALUE_%lu", count);
    auto_mem char *more = mem_format("%lu", count + 1);
    set(v, key_name, key);
    set(v, value_name, value);
    set(v, "GIT_CONFIG_COUNT", more);
}

char **environment_for(const struct policy *p, char *const base[], int proxy_port) {
    struct variables v = { mem_grow(NULL, 0, sizeof *v.items), 0 };
    for (; *base; base++)
        if (!environment_withholds(p, *base))
            append(&v, mem_strdup(*base));
    for (struct json_walk w = json_walk(p->variables); json_next(&w);)
        if (json_span(w.value).ptr)
            set(&v, w.key, json_span(w.value).ptr);
    if (p->cache)
        set_folders(&v, p);
    if (p->cache)
        set_for_ecosystems(&v, p, proxy_port);
    if (proxy_port)
        set_proxy(&v, p, proxy_port);
    for (size_t i = 0; p->origin_git && !p->off && i < COUNT_OF(worktree_git_config); i++)
        add_git_config(&v, worktree_git_config[i].key, worktree_git_config[i].value);
    return v.items;
}

void environment_free(char **variables) {
    for (char **at = variables; *at; at++)
        free(*at);
    free(variables);
}
