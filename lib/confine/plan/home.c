#include "confine/plan/home.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/git/config.h"
#include "confine/plan/ecosystems.h"
#include "confine/plan/repository.h"
#include "confine/plan/strip.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/paths.h"
#include "proc/proc.h"

static const char toolchain[] = "a toolchain", fetched[] = "fetched packages",
                  settings[] = "settings", skills[] = "skills";
/* These are opened only while they hold no password or token. */
static const char registries[] = "a package manager's settings";

/* A folder, the variable that moves it, and the entries in it that may be read, between spaces. */
static const struct listed {
    const char *folder, *variable, *why, *entries;
} listed[] = {
    { "~", NULL, toolchain,
      ".rustup .pyenv .nvm .fnm .volta .nodenv .rbenv .rvm .rubies .goenv .gvm .jenv .jdks .plenv "
      ".phpenv .tfenv .asdf .proto .rye .opam .ghcup .elan .juliaup .choosenim .swiftly .dotnet "
      ".bun .deno .pixi .linuxbrew .nix-profile .guix-profile .virtualenvs .conda/envs .conda/pkgs "
      ".sdkman/candidates .platformio/packages .platformio/platforms .platformio/penv .espressif "
      ".local/bin .local/lib .local/libexec .local/include .local/pipx "
      ".local/state/fnm_multishells "
      ".local/state/mise .local/state/nix/profiles Android/Sdk perl5 R/x86_64-pc-linux-gnu-library "
      "miniconda3 anaconda3 miniforge3 mambaforge micromamba" },
    { "~", NULL, fetched,
      ".npm/_cacache .node-gyp .yarn/berry/cache .yarn/releases .pnpm-store .m2/repository "
      ".m2/wrapper .m2/toolchains.xml .gradle/caches .gradle/wrapper .gradle/jdks .ivy2/cache "
      ".ivy2/local .sbt/boot .konan .nuget/packages .gem/ruby .gem/specs .cabal/packages "
      ".cabal/store .stack/programs .stack/snapshots .stack/pantry .hex/packages .mix/archives "
      ".julia/packages .julia/artifacts .julia/compiled .julia/registries .julia/juliaup "
      ".pub-cache/hosted .pub-cache/git .composer/vendor .conan2/p .luarocks .nimble "
      ".terraform.d/plugin-cache" },
    { "~", NULL, settings,
      ".gitconfig .gitignore_global .inputrc .terminfo .fonts .ripgreprc .gdbinit" },
    { "~", NULL, registries,
      ".pip/pip.conf .condarc .gemrc .bundle/config .yarnrc .yarnrc.yml .bunfig.toml .hgrc "
      ".bazelrc .cabal/config .stack/config.yaml" },
    { "~", NULL, skills, ".agents/skills" },
    { "~/.claude", "CLAUDE_CONFIG_DIR", skills, "skills commands agents rules CLAUDE.md" },
    { "~/.codex", "CODEX_HOME", skills, "skills prompts AGENTS.md" },
    { "~/.cargo", "CARGO_HOME", toolchain,
      "bin env registry git config config.toml .package-cache .package-cache-mutate .global-cache "
      ".crates.toml .crates2.json" },
    { "~/go", "GOPATH", fetched, "bin pkg" },
    { "~/.local/share", "XDG_DATA_HOME", toolchain,
      "mise rtx fnm nvm pnpm uv/python uv/tools pipx pdm/python pypoetry/venv virtualenv "
      "virtualenvs hatch gem mamba coursier swiftly fonts terminfo" },
    { "~/.cache", "XDG_CACHE_HOME", fetched,
      "pip uv pypoetry pre-commit go-build node node-gyp yarn pnpm deno typescript ms-playwright "
      "puppeteer Cypress huggingface/hub torch coursier composer zig bazelisk mise agent/zsh" },
    { "~/.config", "XDG_CONFIG_HOME", settings,
      "git/config git/ignore git/attributes mise/config.toml nvm ruff black flake8 pycodestyle "
      "pylintrc mypy yamllint rustfmt clangd shellcheckrc rubocop fontconfig go/telemetry" },
    { "~/.config", "XDG_CONFIG_HOME", registries,
      "go/env pip/pip.conf uv/uv.toml pypoetry/config.toml pnpm/rc" },
    { "~/.config", "XDG_CONFIG_HOME", skills,
      "agent/skills agent/prompts agent/agents agent/AGENTS.md agent/CLAUDE.md" },
};

/* Programs look for these in each folder above the one that they run in, and many fail if they find
 * one that they cannot read. */
static const char found_above[] =
    ".editorconfig .gitignore .gitattributes .ignore .tool-versions mise.toml .mise.toml "
    ".python-version .node-version .nvmrc .ruby-version .go-version .java-version rust-toolchain "
    "rust-toolchain.toml Cargo.toml .cargo/config.toml rustfmt.toml .rustfmt.toml clippy.toml "
    "go.mod go.work package.json node_modules tsconfig.json .browserslistrc .prettierrc "
    ".prettierrc.json .eslintrc .eslintrc.json .eslintrc.js pyproject.toml setup.cfg tox.ini "
    "pytest.ini ruff.toml .ruff.toml .flake8 .pylintrc .mypy.ini .isort.cfg .clang-format "
    ".clang-tidy .shellcheckrc .rubocop.yml .golangci.yml AGENTS.md CLAUDE.md";

/* Each names files or folders of a toolchain, between colons. */
static const char path_variables[] =
    "RUSTUP_HOME PYENV_ROOT NVM_DIR FNM_DIR VOLTA_HOME RBENV_ROOT ASDF_DIR ASDF_DATA_DIR "
    "MISE_DATA_DIR GOROOT GOMODCACHE JAVA_HOME ANDROID_HOME DOTNET_ROOT GEM_HOME GEM_PATH "
    "VIRTUAL_ENV CONDA_PREFIX PNPM_HOME VCPKG_ROOT LD_LIBRARY_PATH LIBRARY_PATH CPATH "
    "PKG_CONFIG_PATH SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE "
    "NODE_EXTRA_CA_CERTS GIT_CONFIG_GLOBAL RIPGREP_CONFIG_PATH PLAYWRIGHT_BROWSERS_PATH";

/* The keys of git's config that name a file or folder which git then reads. */
static const char git_path_keys[] =
    "include.path|includeif.*.path|core.excludesfile|core.attributesfile|core.hookspath|"
    "commit.template|init.templatedir|blame.ignorerevsfile|gpg.ssh.allowedsignersfile|http.*"
    "sslcainfo";

static const char shell_files[] =
    ".bashrc .bashrc.d .bash_aliases .bash_profile .bash_completion .profile .shrc .zshenv .zshrc "
    ".zprofile .zsh .oh-my-zsh .p10k.zsh .dircolors .fzf .fzf.bash .fzf.zsh .config/fish "
    ".config/zsh .config/starship.toml";

enum {
    MOST_INCLUDE_DEPTH = 10, /* as in git */
    SHORTEST_TOKEN = 8,
    LONGEST_USER = 24,
};

/* Walks a list of names:  for (struct names n = { span_of(list) }; next_name(&n, ' ');) */
struct names {
    struct span rest;
    char name[PATH_MAX];
};

static bool next_name(struct names *n, char separator) {
    struct span name;
    if (!span_split(&n->rest, separator, &name))
        return false;
    snprintf(n->name, sizeof n->name, "%.*s", SPAN_ARG(name));
    return true;
}

static bool has_any(const char *folder, const char *entries) {
    for (struct names n = { span_of(entries) }; next_name(&n, ' ');) {
        auto_mem char *path = paths_resolve(folder, n.name);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static bool holds_secret(const char *file) {
    auto_buf struct buf text = { 0 };
    if (file_read(file, LIMIT_TEXT_FILE, &text, &(struct error){ 0 }) < 0)
        return true;
    /* These are no secrets, and many a .yarnrc holds them. */
    for (struct names n = { span_of("author- always-auth alwaysauth") }; next_name(&n, ' ');)
        for (char *at; text.len && (at = strcasestr(text.data, n.name));)
            memset(at, ' ', strlen(n.name));
    for (struct names n = { span_of("token passw pwd secret auth _key -key apikey") };
         next_name(&n, ' ');)
        if (strcasestr(buf_str(&text), n.name))
            return true;
    auto_buf struct buf stripped = { 0 };
    strip_urls(buf_span(&text), &stripped);
    return !span_equal(buf_span(&stripped), buf_span(&text));
}

/* A tool could put a link to anything in a folder that it can write, for the next run to open. */
static bool tools_can_write(const struct policy *p, const char *path) {
    auto_mem char *above = mem_strdup(path);
    for (char *slash; (slash = strrchr(above, '/')) && slash != above;) {
        *slash = '\0';
        auto_mem char *real = realpath(above, NULL);
        if (real && (policy_rule(p, real)->access == ACCESS_WRITE ||
                     (!paths_within(p->home, p->workspace) && paths_within(real, p->workspace))))
            return true;
    }
    return false;
}

char *home_follow(const struct policy *p, const char *path) {
    auto_mem char *real = path[0] == '/' && access(path, F_OK) == 0 ? realpath(path, NULL) : NULL;
    bool chosen = real && strcmp(real, path) != 0 && tools_can_write(p, path);
    return chosen ? NULL : take_mem(&real);
}

bool home_is_plain_settings(const struct rule *rule) {
    return rule->access == ACCESS_READ && rule->why == settings;
}

static bool can_open(const struct policy *p, const char *real) {
    return real && policy_rule(p, real)->closed && !paths_within(p->home, real);
}

static void open_path(struct policy *p, const char *path, const char *why) {
    auto_mem char *real = home_follow(p, path);
    if (can_open(p, real) && !(why == registries && holds_secret(real)))
        policy_allow_read(p, real, why);
}

/* A folder of programs. Its parent comes along if that is laid out as an installation, and is not a
 * project that has a bin of its own. */
static void open_programs(struct policy *p, const char *folder) {
    if (!can_open(p, folder))
        return;
    auto_mem char *parent = policy_canonical(folder, "..");
    bool is_bin = glob_any("*/bin|*/sbin|*/condabin|*/.bin", folder);
    if (is_bin && !span_ends(span_of(parent), "/.local") && !has_any(parent, ".git .env") &&
        (has_any(parent, "lib lib64 libexec") || span_ends(span_of(parent), "/node_modules")))
        open_path(p, parent, toolchain);
    open_path(p, folder, toolchain);
    for (struct names n = { span_of("lib lib64 libexec") }; is_bin && next_name(&n, ' ');) {
        auto_mem char *beside = paths_resolve(parent, n.name);
        if (strcmp(parent, p->home) != 0)
            open_path(p, beside, toolchain);
    }
}

/* Installers and dotfile managers leave links in a folder, and keep the files elsewhere. */
static void open_link_targets(struct policy *p, const char *folder, const char *why) {
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, folder, 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        if (entry->d_type != DT_LNK)
            continue;
        auto_mem char *link = paths_resolve(folder, entry->d_name), *target = realpath(link, NULL);
        struct stat info;
        if (!can_open(p, target) || tools_can_write(p, link) || stat(target, &info) < 0 ||
            (why == toolchain && !(S_ISREG(info.st_mode) && info.st_mode & S_IXUSR)))
            continue;
        auto_mem char *parent = policy_canonical(target, "..");
        if (why == toolchain && span_ends(span_of(parent), "/bin"))
            open_programs(p, parent);
        open_path(p, target, why);
    }
}

static void open_entries(struct policy *p, const char *folder, const char *entries,
                         const char *why) {
    for (struct names n = { span_of(entries) }; next_name(&n, ' ');) {
        auto_mem char *path = paths_resolve(folder, n.name);
        open_path(p, path, why);
        if (why == skills)
            open_link_targets(p, path, why);
    }
}

static void open_search_path(struct policy *p) {
    auto_mem char *ours = proc_sibling("agent-tool");
    auto_mem char *folders =
        mem_format("%s:%.*s", dirname(ours), SPAN_ARG(span_of(getenv("PATH"))));
    for (struct names n = { span_of(folders) }; next_name(&n, ':');) {
        auto_mem char *folder = paths_resolve(NULL, n.name), *real = home_follow(p, folder);
        open_programs(p, real);
        if (real && paths_within(real, p->home) && strcmp(real, p->home) != 0)
            open_link_targets(p, real, toolchain);
    }
}

static void open_named_by_git(struct policy *p, const char *config, int depth) {
    auto_jv jv keys = depth < MOST_INCLUDE_DEPTH && !tools_can_write(p, config)
                          ? git_config_read(config)
                          : jv_invalid();
    if (json_length(keys))
        json_push(&p->git_configs, jv_string(config));
    auto_mem char *copy = mem_strdup(config);
    const char *folder = dirname(copy), *value;
    for (struct json_walk w = json_walk(keys); json_next(&w);) {
        if (!glob_any(git_path_keys, w.key))
            continue;
        bool includes = span_starts(span_of(w.key), "include");
        for (size_t i = 0; (value = json_str_at(w.value, i)); i++) {
            auto_mem char *path = paths_resolve(includes ? folder : NULL, value);
            open_path(p, path, settings);
            if (includes)
                open_named_by_git(p, path, depth + 1);
            if (strcmp(w.key, "init.templatedir") == 0 && !tools_can_write(p, path))
                json_push(&p->git_templates, jv_string(path));
        }
    }
}

static char *folder_of(const char *usual, const char *variable) {
    const char *moved = variable ? getenv(variable) : NULL;
    if (moved && moved[0] == '/')
        return span_dup((struct span){ moved, strcspn(moved, ":") });
    return paths_resolve(NULL, usual);
}

/* Started in the home folder itself, the user means the files that they see there. */
static void open_visible_entries(struct policy *p) {
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, p->home, 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        auto_mem char *path = paths_resolve(p->home, entry->d_name);
        if (entry->d_name[0] != '.' && entry->d_type != DT_LNK &&
            strcmp(entry->d_name, "snap") != 0)
            open_path(p, path, "the workspace, which is the home folder");
    }
}

void home_open_listed(struct policy *p) {
    for (const struct listed *l = listed; l < listed + COUNT_OF(listed); l++) {
        auto_mem char *folder = folder_of(l->folder, l->variable);
        if (access(folder, F_OK) == 0)
            open_entries(p, folder, l->entries, l->why);
    }
    for (struct names v = { span_of(path_variables) }; next_name(&v, ' ');)
        for (struct names n = { span_of(getenv(v.name)) }; next_name(&n, ':');)
            open_path(p, n.name, toolchain);
    open_search_path(p);
    const char *named;
    for (size_t i = 0; (named = json_str_at(p->skills, i)); i++)
        open_entries(p, named, ".", skills);

    auto_mem char *above = mem_strdup(p->workspace);
    for (char *slash; (slash = strrchr(above, '/')) && slash != above;) {
        *slash = '\0';
        if (can_open(p, above))
            open_entries(p, above, found_above, settings);
    }
    open_entries(p, p->home, found_above, settings);
    if (strcmp(p->workspace, p->home) == 0)
        open_visible_entries(p);

    auto_mem char *xdg = folder_of("~/.config", "XDG_CONFIG_HOME");
    auto_mem char *first = paths_resolve(xdg, "git/config");
    auto_mem char *second = folder_of("~/.gitconfig", "GIT_CONFIG_GLOBAL");
    jv_free(take_jv(&p->git_configs));
    jv_free(take_jv(&p->git_templates));
    open_named_by_git(p, first, 0);
    open_named_by_git(p, second, 0);
}

void home_close(struct policy *p) {
    /* A container's or a daemon's account may have one of the system's folders for its home. */
    if (glob_any("/|/bin|/sbin|/usr|/usr/*bin|/etc|/var|/dev", p->home))
        return;
    auto_mem char *homes = policy_canonical(NULL, "/home");
    if (paths_within(p->home, homes) || strcmp(p->home, "/root") == 0)
        policy_close(p, homes, "other users' home folders");
    policy_close(p, p->home, "the home folder");
}

static void add_token(jv *tokens, const char *program, struct span token) {
    auto_mem char *name = mem_format("%s_TOKEN_%zu", program, json_length(*tokens) + 1);
    if (token.len >= SHORTEST_TOKEN)
        json_set(tokens, name, json_of_text(token));
}

/* The password, or a user's name that is too long to be anything but a token. */
static void add_token_of_url(jv *tokens, const char *text) {
    const char *user = strstr(text, "://");
    const char *at = user ? memchr(user + 3, '@', strcspn(user + 3, "/ ")) : NULL;
    const char *colon = at ? memchr(user + 3, ':', (size_t)(at - user - 3)) : NULL;
    if (colon)
        add_token(tokens, "GIT", span_between(colon + 1, at));
    if (at && (colon ? colon : at) - (user + 3) > LONGEST_USER)
        add_token(tokens, "GIT", span_between(user + 3, colon ? colon : at));
}

static void add_git_tokens(jv *tokens, const char *config) {
    auto_jv jv keys = git_config_read(config);
    const char *value;
    for (struct json_walk w = json_walk(keys); json_next(&w);) {
        add_token_of_url(tokens, w.key);
        bool secret = glob_any("*token|*password|*.smtppass|imap.pass|*secret|*apikey", w.key);
        for (size_t i = 0; (value = json_str_at(w.value, i)); i++) {
            add_token_of_url(tokens, value);
            if (secret)
                add_token(tokens, "GIT", span_of(value));
            else if (glob_any("http.*extraheader", w.key) && glob_any("[Aa][Uu]* *", value))
                add_token(tokens, "GIT", span_of(strrchr(value, ' ') + 1));
        }
    }
}

static void add_cargo_tokens(jv *tokens, const char *folder, const char *name) {
    auto_mem char *config = paths_resolve(folder, name);
    auto_buf struct buf text = { 0 };
    file_read(config, LIMIT_TEXT_FILE, &text, &(struct error){ 0 });
    for (const char *at = buf_str(&text); (at = strstr(at, "token")); at++) {
        const char *equals = at + strlen("token") + strspn(at + strlen("token"), "\"' \t");
        const char *value = *equals == '=' ? equals + 1 + strspn(equals + 1, "\"' \t") : "";
        add_token(tokens, "CARGO", (struct span){ value, strcspn(value, "\"'\n") });
    }
}

jv home_readable_tokens(const struct policy *p) {
    jv tokens = jv_object();
    if (p->off)
        return tokens;
    for (size_t i = 0; i < json_length(p->git_configs); i++)
        add_git_tokens(&tokens, json_str_at(p->git_configs, i));
    auto_mem char *git = repository_find(p->workspace, p->home);
    auto_mem char *config = git ? paths_resolve(git, "config") : NULL;
    if (config)
        add_git_tokens(&tokens, config);
    auto_mem char *cargo = folder_of("~/.cargo", "CARGO_HOME");
    add_cargo_tokens(&tokens, cargo, "config.toml");
    add_cargo_tokens(&tokens, cargo, "config");
    auto_buf struct buf in_paths = { 0 };
    ecosystems_find_tokens(&in_paths);
    for (struct span rest = buf_span(&in_paths), token; span_split(&rest, '\n', &token);)
        add_token(&tokens, "REGISTRY", token);
    return tokens;
}

jv home_shell_files(jv environment) {
    jv files = jv_array();
    for (struct names n = { span_of(shell_files) }; next_name(&n, ' ');)
        json_push(&files, jv_string_fmt("~/%s", n.name));
    const char *zsh = json_str(environment, "ZDOTDIR"), *sh = json_str(environment, "ENV");
    for (struct names n = { span_of(".zshenv .zshrc") }; zsh && next_name(&n, ' ');)
        json_push(&files, jv_string_fmt("%s/%s", zsh, n.name));
    if (sh && sh[0] == '/')
        json_push(&files, jv_string(sh));
    return files;
}
