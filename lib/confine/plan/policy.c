#include "confine/plan/policy.h"

#include "base/clock.h"
#include "base/mem.h"
#include "config/settings.h"
#include "confine/plan/ecosystems.h"
#include "confine/plan/home.h"
#include "confine/plan/repository.h"
#include "confine/plan/secrets.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/paths.h"

static const char *const devices[] = { "/dev/null",    "/dev/zero", "/dev/full", "/dev/random",
                                       "/dev/urandom", "/dev/tty",  "/dev/ptmx" };

/* What any program needs in order to load. */
static const char *const system_files[] = {
    "/usr",       "/bin",           "/sbin",
    "/lib",       "/lib64",         "/etc/ld.so.cache",
    "/nix/store", "/etc/localtime", "/sys/devices/system/cpu",
};

enum { DEFAULT_PROCESSES = 4096 };

static const char keys[] = "keys";

/* What the model is meant to read in our config folder. */
static const char *const instructions[] = { "skills",          "prompts",   "agents",
                                            "AGENTS.md",       "CLAUDE.md", "SYSTEM.md",
                                            "APPEND_SYSTEM.md" };

static const char *const ssh_public_files[] = { "config", "known_hosts", "allowed_signers" };

char *policy_canonical(const char *base, const char *path) {
    auto_mem char *whole = paths_resolve(base, path);
    auto_mem char *here = whole[0] == '/' ? NULL : getcwd(NULL, 0);
    auto_mem char *absolute = paths_resolve(here ? here : "/", whole);
    return file_canonical(absolute);
}

const struct rule *policy_rule(const struct policy *p, const char *path) {
    static const struct rule nothing = { "/", ACCESS_NONE, "not granted" };
    const struct rule *best = &nothing;
    for (const struct rule *r = p->rules; r < p->rules + p->count; r++)
        if (paths_within(path, r->path) && strlen(r->path) >= strlen(best->path))
            best = r;
    return best;
}

const struct rule *policy_hole(const struct policy *p, const char *path, enum access access) {
    for (const struct rule *r = p->rules; r < p->rules + p->count; r++)
        if (r->access < access && paths_within(r->path, path) && strcmp(r->path, path) != 0)
            return r;
    return NULL;
}

/* Takes the rule's path. It replaces an earlier rule for the same one. */
static void put(struct policy *p, struct rule rule) {
    size_t at = 0;
    while (at < p->count && strcmp(p->rules[at].path, rule.path) != 0)
        at++;
    if (at == p->count)
        p->rules = mem_grow(p->rules, p->count++, sizeof *p->rules);
    free(p->rules[at].path);
    p->rules[at] = rule;
}

/* Takes path. What was only readable below it becomes writable too. */
static void grant(struct policy *p, char *path, const char *why, bool guarded) {
    if (policy_rule(p, path)->firm) {
        free(path);
        return;
    }
    for (struct rule *r = p->rules; r < p->rules + p->count; r++)
        if ((r->access == ACCESS_READ || r->closed) && !r->firm && paths_within(r->path, path))
            *r = (struct rule){ r->path, ACCESS_WRITE, why, .guarded = guarded };
    put(p, (struct rule){ path, ACCESS_WRITE, why, .guarded = guarded });
}

void policy_close(struct policy *p, const char *path, const char *why) {
    put(p, (struct rule){ mem_strdup(path), ACCESS_NONE, why, .closed = true });
}

void policy_allow_read(struct policy *p, const char *path, const char *why) {
    const struct rule *rule = policy_rule(p, path);
    if (rule->access == ACCESS_NONE && !rule->firm)
        put(p, (struct rule){ mem_strdup(path), ACCESS_READ, why });
}

static void grant_read(struct policy *p, const char *typed) {
    auto_mem char *path = policy_canonical(p->cwd, typed);
    policy_allow_read(p, path, "allow_read");
    for (struct rule *r = p->rules; r < p->rules + p->count; r++)
        if (r->closed && paths_within(r->path, path))
            *r = (struct rule){ r->path, ACCESS_READ, "allow_read" };
}

/* Takes path. What is firm already stays as it is: allow_ssh may have opened it. */
static void shut(struct policy *p, char *path, const char *why) {
    const struct rule *rule = policy_rule(p, path);
    if (why == keys && rule->firm && strcmp(rule->path, path) == 0)
        free(path);
    else
        put(p, (struct rule){ path, ACCESS_NONE, why, true, why == keys });
}

/* Both the name and what it leads to, so that a link on the way cannot be replaced. */
static void hide(struct policy *p, const char *path, const char *why) {
    if (!strstr(path, "/../"))
        shut(p, mem_strdup(path), why);
    shut(p, policy_canonical(NULL, path), why);
}

static bool is_instruction(const char *name) {
    for (size_t i = 0; i < COUNT_OF(instructions); i++)
        if (strcmp(name, instructions[i]) == 0)
            return true;
    return false;
}

/* Dotfile managers leave links here and keep the files somewhere else. */
static void hide_linked(struct policy *p, const char *folder, const char *why) {
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, folder, 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        if (entry->d_type != DT_LNK || is_instruction(entry->d_name))
            continue;
        auto_mem char *target = policy_canonical(folder, entry->d_name);
        if (!paths_within(target, "/dev") && !paths_within(target, "/nix/store"))
            hide(p, target, why);
    }
}

static void hide_ours(struct policy *p, jv settings) {
    static const char *const why[] = { [PLACE_CONFIG] = "the agent's config and keys",
                                       [PLACE_STATE] = "the agent's sessions, trust and grants",
                                       [PLACE_RUNTIME] = "the agent's sockets" };
    static const enum place places[] = { PLACE_RUNTIME, PLACE_STATE, PLACE_CONFIG };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        auto_mem char *folder = paths_in(places[i], NULL);
        hide(p, folder, why[places[i]]);
    }
    auto_mem char *named = paths_in(PLACE_CONFIG, NULL), *config = policy_canonical(NULL, named);
    hide_linked(p, config, why[PLACE_CONFIG]);
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        auto_mem char *path = paths_resolve(config, instructions[i]);
        if (access(path, F_OK) == 0)
            put(p, (struct rule){ take_mem(&path), ACCESS_READ, "instructions", .firm = true });
    }
    auto_jv jv endpoints = json_get(settings, "providers");
    json_set(&endpoints, "/",
             jv_copy(settings)); /* the default one, under a name that no other has */
    for (struct json_walk w = json_walk(endpoints); json_next(&w);) {
        const char *key_file = json_str(w.value, "api_key_file");
        auto_mem char *key = key_file ? paths_resolve(config, key_file) : NULL;
        if (key)
            hide(p, key, "the agent's key");
    }
}

static void hide_secrets(struct policy *p, const char *home) {
    auto_buf struct buf found = { 0 };
    secrets_find(home, &found);
    for (struct span rest = buf_span(&found), path; span_split(&rest, '\0', &path);) {
        hide(p, path.ptr, keys);
        if (span_ends(path, "/.ssh"))
            hide_linked(p, path.ptr, keys);
    }
}

void policy_refresh(struct policy *p) {
    if (p->off)
        return;
    auto_mem char *home = policy_canonical(NULL, paths_home());
    hide_secrets(p, home);
    if (!p->sealed)
        home_open_listed(p);
}

/* False if it holds something that must not be written. */
static bool share(struct policy *p, const char *folder, const char *why) {
    auto_mem char *path = policy_canonical(NULL, folder);
    if (policy_hole(p, path, ACCESS_WRITE))
        return false;
    if (strcmp(path, p->workspace) == 0 && policy_rule(p, path)->access != ACCESS_WRITE)
        return false;
    grant(p, take_mem(&path), why, strcmp(folder, p->workspace) == 0);
    return true;
}

static void plan_workspace(struct policy *p, const char *home, bool read_only) {
    if (policy_rule(p, p->workspace)->firm)
        return;
    if (paths_within(home, p->workspace)) {
        if (strcmp(home, p->workspace) != 0)
            put(p, (struct rule){ mem_strdup(p->workspace), ACCESS_READ,
                                  "the workspace, which holds the home folder" });
        return;
    }
    auto_mem char *git = repository_find(p->workspace, home);
    if (read_only) {
        put(p, (struct rule){ mem_strdup(p->workspace), ACCESS_READ,
                              "the workspace, at the level read-only" });
        if (git)
            policy_allow_read(p, git, "the workspace's git folder");
        return;
    }
    grant(p, mem_strdup(p->workspace), "the workspace", true);
    if (git && !paths_within(git, p->workspace))
        grant(p, take_mem(&git), "the workspace's git folder", true);
}

/* A worktree's tools cannot change the tree that it was made from, be that in /tmp or in a granted
 * folder. The repository that they share stays as it was planned. */
static void protect_origins(struct policy *p) {
    auto_mem char *origin = folder_origin(p->workspace), *first = folder_first_origin(p->workspace);
    p->origin_git = origin ? repository_find(first, p->home) : NULL;
    for (size_t depth = 0; origin && depth < 8; depth++) {
        char *next = folder_origin(origin);
        enum access access = policy_rule(p, origin)->access ? ACCESS_READ : ACCESS_NONE;
        put(p, (struct rule){ origin, access, "the tree that this worktree was made from",
                              .firm = true });
        origin = next;
    }
}

static void note_skills(struct policy *p, jv settings, const char *key) {
    auto_jv jv named = settings_get(settings, key);
    for (size_t i = 0; i < json_length(named); i++) {
        auto_mem char *path = paths_resolve(p->cwd, json_str_at(named, i));
        json_push(&p->skills, jv_string(path));
    }
}

void policy_plan(struct policy *p, jv settings, const char *workspace, const char *cwd) {
    p->off = strcmp(settings_sandbox(settings), "off") == 0;
    p->plan_mode = permission_mode_of(settings) == MODE_PLAN;
    p->workspace = policy_canonical(NULL, workspace);
    p->cwd = policy_canonical(NULL, cwd);
    p->most_processes = json_int(settings, "tool_processes", DEFAULT_PROCESSES);
    p->most_memory = json_int(settings, "tool_memory", -1);
    p->pass = settings_get(settings, "env.pass");
    p->planned_ms = clock_wall_ms();
    p->variables = settings_get(settings, "env.set");
    if (p->off)
        return;
    const char *home = p->home = policy_canonical(NULL, paths_home());
    put(p, (struct rule){ mem_strdup("/"), ACCESS_READ, "the system" });
    put(p, (struct rule){ mem_strdup("/dev"), ACCESS_NONE, "disks and other terminals" });
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        put(p, (struct rule){ policy_canonical(NULL, devices[i]), ACCESS_DEVICE, "a device" });
    home_close(p);
    hide_secrets(p, home);
    hide_ours(p, settings);
    plan_workspace(p, home, strcmp(settings_sandbox(settings), "read-only") == 0);
    protect_origins(p);

    auto_mem char *cache = paths_in(PLACE_CACHE, "tools");
    p->cache = policy_canonical(NULL, cache);
    grant(p, mem_strdup(p->cache), "the tools' caches", false);
    share(p, "/dev/shm", "shared memory");
    if (!share(p, "/tmp", "temporary files"))
        p->private_tmp = paths_resolve(p->cache, "tmp");
    auto_jv jv grants = jv_copy(settings);
    json_set(&grants, "own", jv_invalid());
    policy_widen(p, grants);
    note_skills(p, settings, "skills.extra_dirs");
    note_skills(p, settings, "skill_paths");
    home_open_listed(p);
}

void policy_plan_sealed(struct policy *p, const char *const readable[]) {
    p->sealed = true;
    for (size_t i = 0; i < COUNT_OF(system_files); i++)
        put(p, (struct rule){ policy_canonical(NULL, system_files[i]), ACCESS_READ, "the system" });
    put(p, (struct rule){ mem_strdup("/dev/null"), ACCESS_DEVICE, "a device" });
    put(p, (struct rule){ mem_strdup("/dev/urandom"), ACCESS_READ, "a device" });
    for (; *readable; readable++)
        put(p, (struct rule){ policy_canonical(NULL, *readable), ACCESS_READ, "the plugin" });
    policy_refresh(p);
}

static void allow_ssh(struct policy *p) {
    p->ssh = true;
    const char *agent = getenv("SSH_AUTH_SOCK");
    if (agent && agent[0] == '/')
        json_push(&p->hosts, jv_string(agent));
    auto_mem char *folder = policy_canonical(paths_home(), ".ssh");
    for (size_t i = 0; i < COUNT_OF(ssh_public_files); i++)
        put(p, (struct rule){ policy_canonical(folder, ssh_public_files[i]), ACCESS_READ,
                              "allow_ssh", .firm = true });
    /* ssh-keygen picks the agent's key by its public half. A link could lead to the other. */
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, folder, 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));)
        if (entry->d_type == DT_REG && span_ends(span_of(entry->d_name), ".pub"))
            put(p, (struct rule){ paths_resolve(folder, entry->d_name), ACCESS_READ, "allow_ssh",
                                  .firm = true });
}

void policy_widen(struct policy *p, jv grants) {
    if (json_true(grants, "unconfined")) {
        p->off = p->let_out = true;
        free(take_mem(&p->cache));
    }
    if (p->off)
        return;
    auto_jv jv folders = json_get(grants, "allow_write"), own = json_get(grants, "own");
    auto_jv jv hosts = json_get(grants, "allow_host"), reads = json_get(grants, "allow_read");
    const char *text;
    for (size_t i = 0; (text = json_str_at(folders, i)); i++) {
        if (p->plan_mode)
            grant_read(p, text);
        else
            grant(p, policy_canonical(p->cwd, text), "allow_write", true);
    }
    for (size_t i = 0; (text = json_str_at(reads, i)); i++)
        grant_read(p, text);
    if (json_length(own)) { /* our own helper must be able to save and restore any file */
        path_set_free(&p->unreadable);
        path_set_free(&p->unviewable);
    }
    for (size_t i = 0; (text = json_str_at(own, i)); i++)
        put(p, (struct rule){ policy_canonical(NULL, text), ACCESS_WRITE, "our own helper's" });
    for (size_t i = 0; (text = json_str_at(hosts, i)); i++)
        if (!json_includes(p->hosts, text))
            json_push(&p->hosts, jv_string(text));
    if (json_true(grants, "allow_ssh") && !p->ssh)
        allow_ssh(p);
    if (json_true(grants, "allow_registries") && !p->registries)
        p->hosts = ecosystems_registries(p->workspace, p->hosts);
    p->registries |= json_true(grants, "allow_registries");
    p->gpg |= json_true(grants, "allow_gpg");
    p->git_hooks |= json_true(grants, "allow_git_hooks");
}

static char *copy_of(const char *text) {
    return text ? mem_strdup(text) : NULL;
}

void policy_copy(struct policy *to, const struct policy *from) {
    *to = (struct policy){ .off = from->off,
                           .sealed = from->sealed,
                           .workspace = copy_of(from->workspace),
                           .cwd = copy_of(from->cwd),
                           .cache = copy_of(from->cache),
                           .private_tmp = copy_of(from->private_tmp),
                           .origin_git = copy_of(from->origin_git),
                           .hosts = jv_copy(from->hosts),
                           .pass = jv_copy(from->pass),
                           .variables = jv_copy(from->variables),
                           .home = copy_of(from->home),
                           .skills = jv_copy(from->skills),
                           .git_configs = jv_copy(from->git_configs),
                           .git_templates = jv_copy(from->git_templates),
                           .git_hooks = from->git_hooks,
                           .planned_ms = from->planned_ms,
                           .registries = from->registries,
                           .gpg = from->gpg,
                           .let_out = from->let_out,
                           .most_processes = from->most_processes,
                           .most_memory = from->most_memory,
                           .ssh = from->ssh };
    path_set_copy(&to->unreadable, &from->unreadable);
    path_set_copy(&to->unviewable, &from->unviewable);
    for (size_t i = 0; i < from->count; i++) {
        struct rule rule = from->rules[i];
        rule.path = mem_strdup(rule.path);
        put(to, rule);
    }
}

void policy_free(struct policy *p) {
    for (size_t i = 0; i < p->count; i++)
        free(p->rules[i].path);
    free(p->rules);
    free(p->workspace);
    free(p->cwd);
    path_set_free(&p->unreadable);
    path_set_free(&p->unviewable);
    free(p->cache);
    free(p->private_tmp);
    free(p->origin_git);
    jv_free(p->hosts);
    jv_free(p->pass);
    jv_free(p->variables);
    jv_free(p->skills);
    jv_free(p->git_configs);
    jv_free(p->git_templates);
    free(p->home);
    *p = (struct policy){ 0 };
}
