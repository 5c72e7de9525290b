#include "confine/plan/ecosystems.h"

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
          "tmp" } },
      .text_keys = "save-*|tag|before|omit|include|loglevel|audit-level|install-strategy|node-*|"
                   "*hoist-pattern|*-mode|package-import-method|replace-registry-host|python|"
                   "script-shell|minimum-release-age-exclude|os|cpu|libc" },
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
      { { "XDG_CACHE_HOME=~/.cache|pip", "pip", "http*|wheels/*.whl" } },
      .text_keys =
          "trusted-host|*-binary|no-build*|*-strategy|*-mode|*-preference|python-downloads|"
          "progress-bar|root-user-action|use-*|name|index|format|resolution|prerelease|"
          "exclude-newer|allow-insecure-host|required-version" },
    { "cargo",
      "index.crates.io:443 static.crates.io:443 crates.io:443",
      "",
      "CARGO_HOME=@",
      { { CARGO "config.toml", cargo_keys, "config.toml", SETTINGS_LINES },
        { CARGO "config", cargo_keys, "config", SETTINGS_LINES } },
      { { CARGO "registry/cache", "registry/cache", "*.crate" },
        { CARGO "registry/index", "registry/index", "", "*/config.json|*/.cache/*" },
        { CARGO "git/db", "git/db", "", "*" } }, /* libgit2 follows no link */
      .text_keys = "*" /* tools can read the original, which Cargo may find above them */ },
    { "go",
      "proxy.golang.org:443 sum.golang.org:443",
      "GOPROXY GOSUMDB",
      "GOPATH=@\nGOMODCACHE=@/pkg/mod",
      { { XDG_CONFIG "go/env", "goproxy=*|gosumdb=*", "env", SETTINGS_LINES, "GOENV", "env" } },
      { { "GOPATH=~/go|pkg/mod/cache/download", "pkg/mod/cache/download",
          "*.zip|*.mod|*.info|*.ziphash" },
        { "GOMODCACHE=|cache/download", "pkg/mod/cache/download", "*.zip|*.mod|*.info|*.ziphash" },
        { "GOPATH=~/go|bin", "bin", "*" } },
      "go *|*/go *",
      .text_keys = "goflags|goprivate|gono*|goinsecure|gosumdb|gotoolchain|govcs|goexperiment|"
                   "go111module|goos|goarch|goamd64|goarm*|godebug|cc|cxx|cgo_*" },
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
        { GRADLE "init.gradle", gradle_keys, "init.gradle", SETTINGS_SCRIPT },
        { GRADLE "init.gradle.kts", gradle_keys, "init.gradle.kts", SETTINGS_SCRIPT } },
      { { GRADLE "wrapper", "wrapper", "*.jar|*.zip", "*" } },
      .per_project = true,
      .text_keys = "*.jvmargs|org.gradle.console|org.gradle.priority|org.gradle.logging.*|*.mode|"
                   "*.problems|*.strategy|kotlin.code.style" },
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
                strip_settings(f->format, NULL, buf_span(&text), &stripped);
            add_mirrors(&hosts, buf_span(xml ? &stripped : &text), f->mirror_keys);
        }
    }
    return hosts;
}

bool ecosystems_is_registry(const char *workspace, const char *text) {
    auto_jv jv registries = ecosystems_registries(workspace, jv_invalid());
    struct host host;
    return host_parse(span_of(text), &host, &(struct error){ 0 }) == 0 &&
           hosts_allow_name(registries, &host);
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

/* A file that a variable can stand in for needs no copy if tools can read it. */
static void copy_settings(const struct policy *p, const struct ecosystem *e,
                          const struct settings_file *f, const char *folder, jv *variables) {
    auto_mem char *named = ecosystem_place(f->place), *copy = paths_resolve(folder, f->copy);
    auto_mem char *path = named ? home_follow(p, named) : NULL;
    auto_buf struct buf text = { 0 }, stripped = { 0 };
    if (path && paths_within(path, p->cache)) /* we are in another sandbox of ours */
        return;
    bool wanted = path && !is_found_above(p, named) &&
                  !(f->variable && policy_rule(p, path)->access >= ACCESS_READ) &&
                  file_read_text(path, &text, &(struct error){ 0 }) == 0 &&
                  strip_settings(f->format, e->text_keys, buf_span(&text), &stripped);
    if (!wanted && !f->variable)
        cache_remove(p, copy);
    if (wanted && cache_write(p, copy, buf_span(&stripped)) && f->variable)
        json_set(variables, f->variable, jv_string_fmt("%s/%s", folder, f->value));
}

void ecosystems_find_tokens(struct buf *tokens) {
    for (const struct ecosystem *e = ecosystems; e->name; e++) {
        for (struct span rest = span_of(e->mirror_variables), word;
             span_split(&rest, ' ', &word);) {
            auto_mem char *name = span_dup(word);
            strip_find_tokens(span_of(getenv(name)), tokens);
        }
        for (size_t i = 0; i < COUNT_OF(e->settings) && e->settings[i].place; i++) {
            auto_mem char *path = ecosystem_place(e->settings[i].place);
            auto_buf struct buf text = { 0 };
            if (path && file_read_text(path, &text, &(struct error){ 0 }) == 0)
                strip_find_tokens(buf_span(&text), tokens);
        }
    }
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
                copy_settings(p, e, &e->settings[i], folder, &variables);
        /* Withheld whole, a mirror's variable would send the client to the public registry. */
        for (struct span rest = span_of(e->mirror_variables), word;
             span_split(&rest, ' ', &word);) {
            auto_mem char *name = span_dup(word);
            auto_buf struct buf plain = { 0 };
            const char *value = getenv(name);
            if (!value || json_includes(p->pass, name))
                continue;
            strip_urls(span_of(value), &plain);
            if (!span_is(buf_span(&plain), value))
                json_set(&variables, name, json_of_text(span_trim(buf_span(&plain))));
        }
    }
    return variables;
}
