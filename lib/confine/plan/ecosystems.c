#include "confine/plan/ecosystems.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/plan/cache.h"
#include "confine/plan/home.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/paths.h"
#include "net/hosts.h"

#define XDG_CONFIG "XDG_CONFIG_HOME=~/.config|"
#define CARGO "CARGO_HOME=~/.cargo|"
#define GRADLE "GRADLE_USER_HOME=~/.gradle|"

static const char pip_keys[] = "*index?url*|*find?links*", uv_keys[] = "*url*|*find-links*",
                  cargo_keys[] = "*registry*|*index*", gradle_keys[] = "*url*|*maven*|*uri*";

const struct ecosystem ecosystems[] = {
    { "npm",
      "registry.npmjs.org:443",
      "npm_config_registry NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY",
      "npm_config_cache=@",
      { { "NPM_CONFIG_USERCONFIG=npm_config_userconfig=~/.npmrc|", "*registry*|*disturl*", "npmrc",
          SETTINGS_LINES, "npm_config_userconfig", "npmrc" } },
      { { "npm_config_cache=NPM_CONFIG_CACHE=~/.npm|_cacache", "_cacache", "content-v*", "index-v*",
          "tmp" } } },
    { "pnpm", "", "", "PNPM_HOME=@", { { XDG_CONFIG "pnpm/rc", "*registry*" } } },
    { "yarn",
      "registry.yarnpkg.com:443 repo.yarnpkg.com:443",
      "YARN_REGISTRY YARN_NPM_REGISTRY_SERVER",
      "YARN_GLOBAL_FOLDER=@",
      { { "~/.yarnrc|", "*registry*" }, { "~/.yarnrc.yml|", "*npmregistryserver*" } },
      { { "~/.yarn|berry/cache", "cache", "*.zip" } } },
    { "python",
      "pypi.org:443 files.pythonhosted.org:443",
      "PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX_URL UV_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX",
      "PIP_CACHE_DIR=@/pip\nUV_CACHE_DIR=@/uv",
      { { "/etc/pip.conf|", pip_keys },
        { "~/.pip|pip.conf", pip_keys, "pip.conf", SETTINGS_LINES, "PIP_CONFIG_FILE", "pip.conf" },
        { XDG_CONFIG "pip/pip.conf", pip_keys, "user.conf", SETTINGS_LINES, "PIP_CONFIG_FILE",
          "user.conf" },
        { "PIP_CONFIG_FILE=|", pip_keys, "named.conf", SETTINGS_LINES, "PIP_CONFIG_FILE",
          "named.conf" },
        { XDG_CONFIG "uv/uv.toml", uv_keys, "config/uv/uv.toml", SETTINGS_LINES, "XDG_CONFIG_DIRS",
          "config:/etc/xdg" },
        { "/etc/uv/uv.toml|", uv_keys } },
      { { "XDG_CACHE_HOME=~/.cache|pip", "pip", "http*|wheels/*.whl" } } },
    { "cargo",
      "index.crates.io:443 static.crates.io:443 crates.io:443",
      "",
      "CARGO_HOME=@",
      { { CARGO "config.toml", cargo_keys, "config.toml", SETTINGS_LINES },
        { CARGO "config", cargo_keys, "config", SETTINGS_LINES } },
      { { CARGO "registry/cache", "registry/cache", "*.crate" },
        { CARGO "registry/index", "registry/index", "", "*/config.json|*/.cache/*" },
        { CARGO "git/db", "git/db", "", "*" } } }, /* libgit2 follows no link */
    { "go",
      "proxy.golang.org:443 sum.golang.org:443",
      "GOPROXY GOSUMDB",
      "GOPATH=@\nGOMODCACHE=@/pkg/mod",
      { { XDG_CONFIG "go/env", "goproxy=*|gosumdb=*", "env", SETTINGS_LINES, "GOENV", "env" } },
      { { "GOPATH=~/go|pkg/mod/cache/download", "pkg/mod/cache/download",
          "*.zip|*.mod|*.info|*.ziphash" },
        { "GOMODCACHE=|cache/download", "pkg/mod/cache/download", "*.zip|*.mod|*.info|*.ziphash" },
        { "GOPATH=~/go|bin", "bin", "*" } },
      "go *|*/go *" },
    { "maven",
      "repo.maven.apache.org:443",
      "MVNW_REPOURL",
      "MAVEN_USER_HOME=@/.m2\n"
      "MAVEN_OPTS= -Duser.home=@ -Daether.connector.http.useSystemProperties=true "
      "-Daether.transport.apache.useSystemProperties=true#",
      { { "~/.m2|settings.xml", "*<url>", ".m2/settings.xml", SETTINGS_XML },
        { "~/.m2|toolchains.xml", NULL, ".m2/toolchains.xml", SETTINGS_XML } },
      { { "~/.m2|repository", ".m2/repository", "*.jar|*.pom|*.sha1|*.zip|*.exe",
          "*.xml|*.repositories" },
        { "~/.m2|wrapper", ".m2/wrapper", "*.jar|*.zip", "*" } },
      "*plexus.classworlds*|*MavenWrapperMain*" },
    { "gradle",
      "plugins.gradle.org:443 plugins-artifacts.gradle.org:443 services.gradle.org:443 "
      "repo1.maven.org:443",
      "",
      "GRADLE_USER_HOME=@\nGRADLE_OPTS= -Dorg.gradle.daemon.registry.base=@/daemon/%#",
      { { GRADLE "gradle.properties", NULL, "gradle.properties", SETTINGS_PROPERTIES },
        { GRADLE "init.gradle", gradle_keys, "init.gradle", SETTINGS_WHOLE },
        { GRADLE "init.gradle.kts", gradle_keys, "init.gradle.kts", SETTINGS_WHOLE } },
      { { GRADLE "wrapper", "wrapper", "*.jar|*.zip", "*" } },
      .per_project = true },
    { 0 },
};

char *ecosystem_place(const char *place) {
    const char *rest = strchr(place, '|'), *base = NULL;
    struct span names = span_between(place, rest), name;
    while (memchr(names.ptr, '=', names.len) && span_split(&names, '=', &name)) {
        auto_mem char *variable = span_dup(name);
        const char *value = getenv(variable);
        base = !base && value && value[0] == '/' ? value : base;
    }
    auto_mem char *folder = span_dup(base ? (struct span){ base, strcspn(base, ":") } : names);
    auto_mem char *whole = mem_format("%s%s%s", folder, rest[1] ? "/" : "", rest + 1);
    return folder[0] ? paths_resolve(NULL, whole) : NULL;
}

/* Cargo looks for .cargo in each folder above its own, and would take a copy's lists twice. */
static bool is_found_above(const struct policy *p, const char *file) {
    const char *end = file ? strstr(file, "/.cargo/config") : NULL;
    auto_mem char *folder = end ? span_dup(span_between(file, end)) : NULL;
    return folder && paths_within(p->workspace, folder) && access(file, F_OK) == 0;
}

char *ecosystem_folder(const struct ecosystem *e, const struct policy *p) {
    if (e->per_project)
        return mem_format("%s/%s/%016" PRIx64, p->cache, e->name, span_hash(span_of(p->workspace)));
    auto_mem char *first = e->settings[0].place ? ecosystem_place(e->settings[0].place) : NULL;
    return mem_format("%s/%s%s", p->cache, e->name, is_found_above(p, first) ? "-at-home" : "");
}

/* Mirrors. */

static void add_host(jv *hosts, const char *text) {
    if (!json_includes(*hosts, text))
        json_push(hosts, jv_string(text));
}

/* What follows the "://" at mark, up to the path. */
static struct span authority_at(struct span text, const char *mark) {
    const char *start = mark + 3, *end = start;
    while (end < text.ptr + text.len && !strchr("/ \t\r\n\"'<,|)", *end))
        end++;
    return span_between(start, end);
}

static void add_urls(jv *hosts, struct span text) {
    for (const char *mark; (mark = memmem(text.ptr, text.len, "://", 3));) {
        struct span scheme = span_between(text.ptr, mark), authority = authority_at(text, mark);
        text = span_between(authority.ptr + authority.len, text.ptr + text.len);
        const char *at = memrchr(authority.ptr, '@', authority.len);
        bool secure = span_ends(scheme, "https");
        struct host host;
        if (!(secure || span_ends(scheme, "http")) ||
            host_parse(at ? span_between(at + 1, text.ptr) : authority, &host,
                       &(struct error){ 0 }) < 0 ||
            host.name[0] == '*')
            continue;
        host.port = host.port ? host.port : secure ? 443 : 80;
        auto_mem char *name = host_text(&host);
        add_host(hosts, name);
    }
}

/* A line that starts with its URL goes on with the key of the last line that had one. */
static void add_mirrors(jv *hosts, struct span text, const char *keys) {
    bool listing = false;
    for (struct span line; span_split(&text, '\n', &line);) {
        line = span_trim(line);
        if (!line.len || strchr("#;", line.ptr[0]) || span_starts(line, "//"))
            continue;
        const char *url = memmem(line.ptr, line.len, "http", 4);
        auto_mem char *key = span_dup_lower(url ? span_between(line.ptr, url) : line);
        if (key[strspn(key, "\"'")])
            listing = glob_any(keys, key);
        if (listing)
            add_urls(hosts, line);
    }
}

jv ecosystems_registries(const char *workspace, jv hosts) {
    auto_mem char *home = policy_canonical(NULL, paths_home());
    bool is_project = !paths_within(home, workspace);
    for (const struct ecosystem *e = ecosystems; e->name; e++) {
        for (struct span rest = span_of(e->registries), word; span_split(&rest, ' ', &word);) {
            auto_mem char *host = span_dup(word);
            add_host(&hosts, host);
        }
        for (struct span rest = span_of(e->mirror_variables), word;
             span_split(&rest, ' ', &word);) {
            auto_mem char *name = span_dup(word);
            add_urls(&hosts, span_of(getenv(name) ?: ""));
        }
        for (size_t i = 0; i < COUNT_OF(e->settings) && e->settings[i].place; i++) {
            const struct settings_file *f = &e->settings[i];
            auto_mem char *named = f->mirror_keys ? ecosystem_place(f->place) : NULL;
            auto_mem char *path = named ? realpath(named, NULL) : NULL;
            auto_buf struct buf text = { 0 }, stripped = { 0 };
            if (!path ||
                (is_project && (paths_within(named, workspace) || paths_within(path, workspace))) ||
                file_read_text(path, &text, &(struct error){ 0 }) < 0)
                continue;
            bool xml = f->format == SETTINGS_XML; /* for its comments' sake */
            if (xml)
                ecosystem_strip(f->format, buf_span(&text), &stripped);
            add_mirrors(&hosts, buf_span(xml ? &stripped : &text), f->mirror_keys);
        }
    }
    return hosts;
}

const char *ecosystems_companion(const char *host) {
    static char second[HOST_MAX];
    for (const struct ecosystem *e = ecosystems; e->name; e++) {
        struct span rest = span_of(e->registries), first, next;
        if (span_split(&rest, ' ', &first) && span_is(first, host) &&
            span_split(&rest, ' ', &next)) {
            snprintf(second, sizeof second, "%.*s", SPAN_ARG(next));
            return second;
        }
    }
    return NULL;
}

/* Settings without secrets. */

static const char secret_keys[] = "*token*|*passw*|*passphrase*|*secret*|*auth*|*credential*|*key|"
                                  "*keyfile|*login*|*user|*username|email|otp|cert|//*";
/* These would lead back to the user's own caches, or past the sandbox's proxy. */
static const char local_keys[] = "cache|cache-dir|store-dir|logs-dir|*proxy|gomodcache|gocache|"
                                 "gopath|localrepository|proxies|servers";
/* People keep any secret at all in gradle.properties, so only Gradle's own are taken. */
static const char property_keys[] = "org.gradle.*|android.*|kotlin.*";

static bool is_left_out(struct span name) {
    auto_mem char *key = span_dup_lower(span_trim(name));
    return glob_any(secret_keys, key) || (glob_any(local_keys, key) && strcmp(key, "goproxy") != 0);
}

static void add_without_logins(struct buf *out, struct span text) {
    for (const char *mark; (mark = memmem(text.ptr, text.len, "://", 3));) {
        const char *start = mark + 3, *end = start;
        while (end < text.ptr + text.len && !strchr("/ \t\r\n\"<", *end))
            end++;
        const char *at = memrchr(start, '@', (size_t)(end - start));
        buf_add(out, span_between(text.ptr, start));
        text = span_between(at ? at + 1 : start, text.ptr + text.len);
    }
    buf_add(out, text);
}

static bool mentions_secret(struct span text) {
    auto_mem char *lower = span_dup_lower(text);
    return glob_any("*token*|*passw*|*secret*|*credential*|*apikey*|*api_key*", lower);
}

/* Comments are left out too: an old token is often kept in one. */
static void strip_lines(struct span text, bool properties, struct buf *out) {
    bool dropping = false;
    for (struct span line; span_split(&text, '\n', &line);) {
        struct span trimmed = span_trim(line), value = trimmed, name;
        if (!span_split(&value, '=', &name) || strchr("#;", trimmed.ptr[0]))
            continue;
        auto_mem char *key = span_dup(span_trim(name));
        auto_buf struct buf plain = { 0 };
        add_without_logins(&plain, line);
        if (name.len < trimmed.len || key[0] == '[' || properties)
            dropping = (key[0] != '[' && is_left_out(name)) ||
                       (properties && !glob_any(property_keys, key));
        bool inline_secret = name.len < trimmed.len && !memmem(line.ptr, line.len, "://", 3)
                                 ? mentions_secret(value)
                                 : glob_any("*[?&,{ ]token*=*|*password*=*", plain.data);
        if (!dropping && !inline_secret)
            buf_printf(out, "%s\n", plain.data);
    }
}

static void strip_xml(struct span text, struct buf *out) {
    for (const char *end = text.ptr + text.len, *open; (open = memchr(text.ptr, '<', text.len));) {
        add_without_logins(out, span_between(text.ptr, open));
        const char *after = open + 1;
        while (after < end && !strchr(" \t\r\n/><", *after))
            after++;
        struct span name = span_between(open + 1, after);
        auto_mem char *closing = span_starts(name, "!--")          ? mem_strdup("-->")
                                 : !name.len || !is_left_out(name) ? NULL
                                 : span_starts(span_trim(span_between(after, end)), "/>")
                                     ? mem_strdup("/>")
                                     : mem_format("</%.*s>", SPAN_ARG(name));
        if (!closing) {
            buf_putc(out, '<');
            text = span_between(open + 1, end);
            continue;
        }
        const char *close = memmem(open, (size_t)(end - open), closing, strlen(closing));
        text = span_between(close ? close + strlen(closing) : end, end);
    }
    add_without_logins(out, text);
}

bool ecosystem_strip(enum settings_format format, struct span text, struct buf *out) {
    if (format == SETTINGS_WHOLE && mentions_secret(text))
        return false;
    if (format == SETTINGS_WHOLE)
        add_without_logins(out, text);
    else if (format == SETTINGS_XML)
        strip_xml(text, out);
    else
        strip_lines(text, format == SETTINGS_PROPERTIES, out);
    return true;
}

/* A file that a variable can stand in for needs no copy if tools can read it. */
static void copy_settings(const struct policy *p, const struct settings_file *f, const char *folder,
                          jv *variables) {
    auto_mem char *named = ecosystem_place(f->place), *copy = paths_resolve(folder, f->copy);
    auto_mem char *path = named ? home_follow(p, named) : NULL;
    auto_buf struct buf text = { 0 }, stripped = { 0 };
    if (path && paths_within(path, p->cache)) /* we are in another sandbox of ours */
        return;
    bool wanted = path && !is_found_above(p, named) &&
                  !(f->variable && policy_rule(p, path)->access >= ACCESS_READ) &&
                  file_read_text(path, &text, &(struct error){ 0 }) == 0 &&
                  ecosystem_strip(f->format, buf_span(&text), &stripped);
    if (!wanted && !f->variable)
        cache_remove(p, copy);
    if (wanted && cache_write(p, copy, buf_span(&stripped)) && f->variable)
        json_set(variables, f->variable, jv_string_fmt("%s/%s", folder, f->value));
}

static void add_variable(jv *variables, struct span line, const char *folder, int proxy_port) {
    auto_buf struct buf value = { 0 };
    struct span name;
    span_split(&line, '=', &name);
    for (const char *c = line.ptr; c < line.ptr + line.len; c++) {
        if (*c == '@')
            buf_puts(&value, folder);
        else if (*c == '%')
            buf_printf(&value, "%d", proxy_port);
        else if (*c != '#')
            buf_putc(&value, *c);
        else if (proxy_port)
            buf_printf(&value,
                       " -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1"
                       " -Dhttps.proxyPort=%d",
                       proxy_port, proxy_port);
    }
    auto_mem char *key = span_dup(name);
    json_set(variables, key, json_of_text(buf_span(&value)));
}

jv ecosystems_prepare(const struct policy *p, int proxy_port) {
    jv variables = jv_object();
    for (const struct ecosystem *e = ecosystems; e->name; e++) {
        auto_mem char *folder = ecosystem_folder(e, p);
        for (struct span rest = span_of(e->variables), line; span_split(&rest, '\n', &line);)
            add_variable(&variables, line, folder, proxy_port);
        for (size_t i = 0; i < COUNT_OF(e->settings); i++)
            if (e->settings[i].copy)
                copy_settings(p, &e->settings[i], folder, &variables);
        /* Withheld whole, a mirror's variable would send the client to the public registry. */
        for (struct span rest = span_of(e->mirror_variables), word;
             span_split(&rest, ' ', &word);) {
            auto_mem char *name = span_dup(word);
            auto_buf struct buf plain = { 0 };
            const char *value = getenv(name);
            if (!value || !strchr(value, '@') || json_includes(p->pass, name))
                continue;
            add_without_logins(&plain, span_of(value));
            json_set(&variables, name, json_of_text(span_trim(buf_span(&plain))));
        }
    }
    return variables;
}
