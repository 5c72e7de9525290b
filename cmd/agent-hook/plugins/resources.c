#include "plugins/resources.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "config/rules.h"
#include "confine/broker/service.h"
#include "confine/plan/policy.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "net/hosts.h"
#include "net/url.h"
#include "os/files.h"
#include "text/text.h"
#include "unconfined/unconfined.h"

/* Whether a confined tool could not read a canonical path, even if the sandbox is off. */
static bool hidden_from_tools(const struct setup *setup, const char *path) {
    auto_jv jv settings = jv_copy(setup->settings);
    json_set(&settings, "sandbox", jv_string("workspace"));
    __attribute__((cleanup(policy_free))) struct policy policy = { 0 };
    policy_plan(&policy, settings, setup->workspace, setup->cwd);
    return policy_rule(&policy, path)->access == ACCESS_NONE;
}

/* fs_read: a text file of the workspace's. */

static bool lies_in(const char *path, const char *folder) {
    auto_mem char *real = file_canonical(folder);
    return paths_within(path, real);
}

/* A workspace may hold the home folder, where keys that we do not know are kept in dotfiles. */
static bool is_dotfile_at_home(const char *path, const char *workspace) {
    auto_mem char *home = file_canonical(paths_home());
    return lies_in(home, workspace) && paths_within(path, home) &&
           span_starts(span_of(path + strlen(home)), "/.");
}

int host_fs_read(struct plugin *p, jv call, struct buf *value, struct error *err) {
    const char *given = json_str(call, "path"), *workspace = p->context->setup.workspace;
    auto_mem char *path = paths_resolve(p->context->setup.cwd, given);
    /* The file is held first and judged after, so that a link cannot be swapped in between. */
    auto_fd int held = os_hold(AT_FDCWD, path, 0);
    int failure = errno;
    auto_mem char *handle = os_path_of(held);
    auto_mem char *real = file_canonical(held < 0 ? path : handle);
    if (!lies_in(real, workspace))
        return fail(err, ERR_POLICY, "'%s' is outside the workspace", given);
    if (is_dotfile_at_home(real, workspace) || hidden_from_tools(&p->context->setup, real))
        return fail(err, ERR_POLICY, "'%s' may hold keys, so no plugin can read it", given);
    auto_path_set struct path_set unreadable = { 0 };
    path_set_add_unreadable(&unreadable, &p->context->setup, true);
    if (path_set_reaches(&unreadable, path) || path_set_has(&unreadable, real))
        return fail(err, ERR_POLICY, "a permission rule keeps '%s' from being read", given);
    if (held < 0)
        return fail(err, ERR_IO, "cannot open '%s': %s", given, strerror(failure));
    struct stat st;
    if (fstat(held, &st) < 0 || !S_ISREG(st.st_mode))
        return fail(err, ERR_INPUT, "'%s' is not a regular file", given);
    auto_fd int fd = open(handle, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot open '%s': %m", given);
    if (fd_read_all(fd, MIB, value, err) < 0)
        return fail_context(err, "'%s'", given);
    if (utf8_valid_length(buf_span(value)) != value->len)
        return fail(err, ERR_INPUT, "'%s' is not UTF-8 text", given);
    return HOST_DONE;
}

/* store_get and store_set: a plugin's own strings, which all sessions share. */

enum { STORE_VERSION = 1, MOST_KEYS = 1000, MOST_KEY = 128 };

static char *store_path(const struct plugin *p, const char *file) {
    auto_mem char *name = mem_format("plugins/%s/%s", p->name, file);
    return paths_in(PLACE_STATE, name);
}

static int read_values(const char *path, jv *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_jv jv stored = jv_invalid();
    if (file_read(path, MIB, &text, err) < 0) {
        if (err->kind != ERR_NOT_FOUND)
            return -1;
        *out = jv_object();
        return 0;
    }
    if (json_parse(buf_span(&text), &stored, err) < 0 ||
        json_int(stored, "version", 0) != STORE_VERSION)
        return fail(err, ERR_INPUT, "'%s' is not a version %d store; mend it or remove it", path,
                    STORE_VERSION);
    *out = json_get(stored, "values");
    return 0;
}

int host_store_get(struct plugin *p, jv call, struct buf *value, struct error *err) {
    auto_mem char *path = store_path(p, "store.json");
    auto_jv jv values = jv_invalid();
    if (read_values(path, &values, err) < 0)
        return -1;
    buf_puts(value, json_str(values, json_str(call, "key")));
    return HOST_DONE;
}

int host_store_set(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    const char *key = json_str(call, "key"), *text = json_str(call, "value");
    if (!*key || jv_string_length_codepoints(jv_string(key)) > MOST_KEY)
        return fail(err, ERR_INPUT, "a key is from 1 to %d characters", MOST_KEY);
    auto_mem char *folder = store_path(p, "");
    auto_mem char *path = store_path(p, "store.json");
    auto_fd int lock = file_lock_folder(folder, err);
    auto_jv jv values = jv_invalid();
    if (lock < 0 || read_values(path, &values, err) < 0)
        return -1;
    /* An empty value reads as an absent one, so it need not count against the limits. */
    json_set(&values, key, *text ? jv_string(text) : jv_invalid());
    if (json_length(values) > MOST_KEYS)
        return fail(err, ERR_TOO_BIG, "past the limit of %d keys; nothing was stored", MOST_KEYS);
    auto_buf struct buf stored = { 0 };
    emit_object(&stored, NULL);
    emit_int(&stored, "version", STORE_VERSION);
    emit_jv(&stored, "values", values);
    emit_end(&stored);
    if (stored.len > MIB)
        return fail(err, ERR_TOO_BIG, "past the limit of 1 MiB for a store; nothing was stored");
    return file_replace(path, buf_span(&stored), 0600, err);
}

/* http_get: one page, from a host on the plugin's list, by way of curl. */

enum { FETCH_MS = 10000 };

struct fetch {
    const struct setup *setup;
    struct url url;
    enum url_listing listing;
};

/* Whoever owns a name decides where it leads, so only an address, or localhost, may lead here. */
static int check_address(const struct fetch *f, const struct addrinfo *found, const char *number,
                         struct error *err) {
    union address address;
    enum reach reach = address_read(found->ai_addr, found->ai_addrlen, &address)
                           ? address_reach(&address)
                           : REACH_SPECIAL;
    bool literal = strcmp(f->url.host, number) == 0 ||
                   (reach == REACH_LOOPBACK && strcmp(f->url.host, "localhost") == 0);
    if (reach != REACH_PUBLIC && (f->listing != URL_NAMED || (reach != REACH_PRIVATE && !literal)))
        return fail(err, ERR_POLICY,
                    "'%s' leads to %s, which is not a public address; to allow that, put the "
                    "address itself in url_allowlist",
                    f->url.host, number);
    if (reach != REACH_PUBLIC && service_marked(f->url.port))
        return fail(err, ERR_POLICY, "port %d is one of the agent's own", f->url.port);
    return 0;
}

/* Appends the value of curl's --resolve, which holds it to the addresses that were checked. */
static int resolve(const struct fetch *f, struct buf *pinned, struct error *err) {
    struct addrinfo *found;
    int code =
        getaddrinfo(f->url.host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (code != 0)
        return fail(err, ERR_NETWORK, "cannot resolve '%s': %s", f->url.host, gai_strerror(code));
    int result = 0;
    /* An IPv6 address needs no pinning, and curl takes none as a name. */
    buf_printf(pinned, "%s:%d:", strchr(f->url.host, ':') ? "unused.invalid" : f->url.host,
               f->url.port);
    for (const struct addrinfo *a = found; a && result == 0; a = a->ai_next) {
        char number[NI_MAXHOST] = "";
        getnameinfo(a->ai_addr, a->ai_addrlen, number, sizeof number, NULL, 0, NI_NUMERICHOST);
        buf_printf(pinned, a->ai_family == AF_INET6 ? "%s[%s]" : "%s%s", a == found ? "" : ",",
                   number);
        result = check_address(f, a, number, err);
    }
    freeaddrinfo(found);
    return result;
}

/* In a child, since resolving a name cannot be polled. Our own listeners ask a client that sends
 * Sec-Fetch-Site for a token, which a plugin does not have. */
static int fetch(void *context) {
    const struct fetch *f = context;
    auto_buf struct buf pinned = { 0 }, url = { 0 };
    struct error err = { 0 };
    url_format(&f->url, &url);
    if (resolve(f, &pinned, &err) == 0) {
        environ = unconfined_own_environment(f->setup);
        execlp("curl", "curl", "--disable", "--silent", "--show-error", "--globoff", "--header",
               "Sec-Fetch-Site: cross-site", "--write-out", "%{stderr}%{http_code}", "--resolve",
               buf_str(&pinned), "--url", buf_str(&url), NULL);
        error_set(&err, ERR_NOT_FOUND, "http_get needs curl, which cannot be run: %m");
    }
    dprintf(STDERR_FILENO, "%s\n", err.message);
    return 1;
}

int host_http_get(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    auto_jv jv allowlist = json_get(p->grants, "url_allowlist");
    struct fetch f = { &p->context->setup };
    if (url_parse(json_str(call, "url"), &f.url, err) < 0)
        return -1;
    if ((f.listing = url_listed(&f.url, allowlist)) == URL_UNLISTED)
        return fail(err, ERR_POLICY, "'%s' is not granted; add it to this plugin's url_allowlist",
                    f.url.host);
    capture_free(&p->fetch);
    p->fetch = (struct capture){ .timeout_ms = FETCH_MS, .limit = MIB };
    struct proc_spec spec = { .body = fetch, .context = &f, .in.mode = PROC_NULL };
    return capture_start(spec, &p->fetch, err) < 0 ? -1 : HOST_LATER;
}

int host_http_step(struct plugin *p, struct buf *value, struct error *err) {
    int ended = capture_step(&p->fetch, err);
    if (ended <= 0)
        return ended < 0 ? fail_context(err, "the fetch failed") : HOST_LATER;
    struct span rest = buf_span(&p->fetch.errors), said = span_of(""),
                body = buf_span(&p->fetch.out);
    span_split(&rest, '\n', &said);
    if (p->fetch.status != 0)
        return fail(err, ERR_NETWORK, "%.*s", SPAN_ARG(said));
    if (!span_starts(said, "2"))
        return fail(err, ERR_NETWORK, "the server answered with status %.*s%s", SPAN_ARG(said),
                    span_starts(said, "3") ? "; redirects are not followed" : "");
    if (utf8_valid_length(body) != body.len)
        return fail(err, ERR_INPUT, "the page is not UTF-8 text");
    buf_add(value, body);
    return HOST_DONE;
}
