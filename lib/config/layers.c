#include "config/layers.h"

#include "base/limits.h"
#include "base/mem.h"
#include "config/settings.h"
#include "config/yaml.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"
#include "trust/pins.h"

#define CHANGED_NOTICE                                                                             \
    "this project's agent files have changed since they were trusted, so they are not read; "      \
    "review them, then run 'agent trust'"

char *layers_file(enum layer layer, const char *project) {
    return layer == LAYER_PROJECT ? paths_resolve(project, SURVEY_CONFIG)
                                  : paths_in(PLACE_CONFIG, "config.yaml");
}

int layers_parse(enum layer layer, struct span bytes, const char *file, jv *out,
                 struct error *err) {
    auto_buf struct buf text = { 0 };
    if (bytes.len > LIMIT_TEXT_FILE)
        return fail(err, ERR_CONFIG, "%s: it is past the limit of %zu MiB", file,
                    LIMIT_TEXT_FILE / MIB);
    if (saved_decode(bytes, &text, err) < 0)
        return fail(err, ERR_CONFIG, "%s: %s", file, err->message);
    if (!text.len) {
        *out = jv_object();
        return 0;
    }
    return layer == LAYER_PROJECT ? yaml_read_project(buf_span(&text), file, out, err)
                                  : yaml_read(buf_span(&text), file, key_tables, out, err);
}

/* A config.yml is an error, since to pass over it would drop its restrictions in silence. */
static int fail_misnamed(const char *path, struct error *err) {
    return fail(err, ERR_CONFIG, "%.*syml is not read; rename it to config.yaml",
                (int)(strlen(path) - strlen("yaml")), path);
}

static int read_user(jv *out, struct error *err) {
    auto_mem char *path = layers_file(LAYER_USER, NULL);
    auto_buf struct buf bytes = { 0 };
    if (file_read(path, LIMIT_TEXT_FILE, &bytes, err) < 0 && err->kind != ERR_NOT_FOUND)
        return fail(err, ERR_CONFIG, "%s", err->message);
    auto_mem char *other = bytes.len ? NULL : paths_in(PLACE_CONFIG, "config.yml");
    if (other && access(other, F_OK) == 0)
        return fail_misnamed(path, err);
    return layers_parse(LAYER_USER, buf_span(&bytes), path, out, err);
}

static int read_project(const struct trust *t, jv *out, struct error *err) {
    auto_mem char *path = layers_file(LAYER_PROJECT, t->project);
    const char *state = json_str(t->survey.files, SURVEY_CONFIG);
    if (!state && json_str(t->survey.files, ".agent/config.yml"))
        return fail_misnamed(path, err);
    if (state && strlen(state) < strlen(t->survey.digest.hex)) /* a word, and not a hash */
        return fail(err, ERR_CONFIG, "cannot read '%s': it is %s", path, state);
    return layers_parse(LAYER_PROJECT, buf_span(&t->survey.config), path, out, err);
}

/* Its servers lie under the project's config. The file is other agents' too, so a fault in it costs
 * only them. */
static void read_mcp_file(struct layers *l) {
    auto_jv jv servers = jv_invalid(), own = json_get(l->values[LAYER_PROJECT], "mcp");
    struct error err = { 0 };
    if (claude_parse_servers(buf_span(&l->trust.survey.mcp), &servers, &err) < 0)
        l->notice = mem_format("the servers in " SURVEY_MCP " are not used: %s", err.message);
    for (struct json_walk w = json_walk(l->claude.local_servers); json_next(&w);)
        json_set(&servers, w.key, jv_invalid());
    if (json_length(servers))
        json_set(&l->values[LAYER_PROJECT], "mcp", key_merge(key_find("mcp"), servers, own, true));
}

/* A project's servers are written for its folder. The user's start elsewhere: see agent-mcp(1). */
static void place_servers(jv *project) {
    auto_jv jv servers = json_get(*project, "mcp");
    auto_jv jv placed = jv_copy(servers);
    for (struct json_walk w = json_walk(servers); json_next(&w);)
        if (json_str(w.value, "command") && !json_str(w.value, "cwd"))
            json_set(&placed, w.key,
                     jv_object_set(jv_copy(w.value), jv_string("cwd"), jv_string(".")));
    json_set(project, "mcp", take_jv(&placed));
}

/* A project's hooks run in its folder too. The user's run in the starting folder. */
static void place_hooks(jv *project) {
    auto_jv jv events = json_get(*project, "hooks");
    auto_jv jv placed = jv_copy(events);
    for (struct json_walk w = json_walk(events); json_next(&w);) {
        jv hooks = jv_array();
        for (size_t i = 0; i < json_length(w.value); i++) {
            jv hook = json_at(w.value, i);
            if (!json_str(hook, "cwd"))
                json_set(&hook, "cwd", jv_string("."));
            json_push(&hooks, hook);
        }
        json_set(&placed, w.key, hooks);
    }
    json_set(project, "hooks", take_jv(&placed));
}

static void read_claude(struct layers *l, const char *cwd) {
    if (!settings_true(l->values[LAYER_USER], "claude_settings"))
        return;
    auto_mem char *project = l->trust.project ? mem_strdup(l->trust.project) : trust_project(cwd);
    claude_read(project, l->trusted && !l->undecided ? &l->trust.survey : NULL, &l->claude);
    for (size_t i = 0; i < json_length(l->claude.report); i++) {
        auto_jv jv file = json_at(l->claude.report, i);
        if (!json_str(file, "fault"))
            continue;
        l->lacks_rules = true;
        auto_mem char *earlier = l->notice;
        l->notice =
            mem_format("%s%s%s is not read, and no rule in it holds: %s", earlier ? earlier : "",
                       earlier ? "\n" : "", json_str(file, "file"), json_str(file, "fault"));
    }
}

static int read_variables(jv *layer, struct error *err) {
    for (const struct key *const *table = key_tables; *table; table++) {
        for (const struct key *key = *table; key->name; key++) {
            const char *text = key->variable ? getenv(key->variable) : NULL;
            jv value;
            if (!text || !*text)
                continue;
            if (key_parse(key, text, &value, err) < 0)
                return fail_context(err, "$%s", key->variable);
            json_set(layer, key->name, value);
        }
    }
    return 0;
}

/* In order: -N, -a, the saved decision, trust.default. Trust that was given without a look at the
 * files covers them as they were when the run began, which flags.project_digest records. */
static int decide(struct layers *l, const char *cwd, struct error *err) {
    jv flags = l->values[LAYER_FLAGS], user = l->values[LAYER_USER];
    struct trust *t = &l->trust;
    const char *at_start = json_str(flags, "project_digest");
    bool approved = json_true(flags, "approve");
    if (json_true(flags, "distrust"))
        return approved ? fail(err, ERR_USAGE, "-a and -N contradict each other; give one") : 0;
    if (trust_look(cwd, t, err) < 0 ||
        (approved && !at_start && pins_accept(t->project, false, NULL, err) < 0))
        return -1;
    if (t->state == TRUST_NOTHING || (t->state == TRUST_REFUSED && !approved))
        return 0;
    if (t->state == TRUST_GRANTED) {
        l->trusted = true;
    } else if (approved || settings_is(user, "trust.default", "trusted")) {
        if (trust_survey(t, err) < 0)
            return fail(err, ERR_CONFIG, "%s; -N runs without the project's files", err->message);
        l->trusted = !at_start || strcmp(at_start, t->survey.digest.hex) == 0;
        l->notice = l->trusted ? NULL : mem_strdup(CHANGED_NOTICE);
    } else if (t->own_files_granted) {
        l->trusted = l->undecided = true;
        l->notice = mem_strdup(
            "this project's hooks, allow rules, commands or subagents for Claude Code or Codex "
            "are new or changed, so they are not used; review them, then run "
            "'agent trust'");
    } else if (t->state == TRUST_CHANGED) {
        l->undecided = true;
        l->notice = mem_strdup(CHANGED_NOTICE);
    } else if (settings_is(user, "trust.default", "ask")) {
        l->undecided = true;
        l->notice = mem_format("this project is not trusted, so its agent files (%s) are not read; "
                               "review them, then run 'agent trust', or use -a for one run",
                               t->places);
    }
    return 0;
}

/* With no provider or address, the model's name picks the vendor. A key that is not tied to one
 * vendor would then go where the project chose. */
static int check_project_model(const struct layers *l, struct error *err) {
    const char *model = json_str(l->values[LAYER_PROJECT], "model");
    if (!model || span_is(span_of(json_str(l->values[LAYER_USER], "model")), model))
        return 0;
    auto_jv jv all = layers_merge(l);
    if (!settings_key_is_loose(all) || !settings_is(all, "model", model))
        return 0;
    return fail(err, ERR_CONFIG,
                "the project's model '%s' would decide which vendor gets your API key; say whose "
                "key it is with 'agent config set provider NAME'",
                model);
}

struct chosen_profiles layers_profiles(const struct layers *l) {
    const char *flag = json_str(l->values[LAYER_FLAGS], "profile");
    const char *given = flag ? flag : json_str(l->values[LAYER_VARIABLES], "profile");
    if (given)
        return (struct chosen_profiles){ given };
    return (struct chosen_profiles){ json_str(l->values[LAYER_USER], "profile"),
                                     json_str(l->values[LAYER_PROJECT], "profile") };
}

/* A profile lies over the files and under the variables and flags. The project's choice goes on
 * top of the user's, and cannot undo what that has narrowed. */
static int apply_profiles(const struct layers *l, jv *merged, struct error *err) {
    struct chosen_profiles chosen = layers_profiles(l);
    if (chosen.users && profile_apply(merged, chosen.users, err) < 0)
        return -1;
    return chosen.projects ? profile_narrow(merged, chosen.projects, err) : 0;
}

int layers_read(const char *cwd, jv flags, struct layers *out, struct error *err) {
    auto_layers struct layers made = { .values[LAYER_FLAGS] = jv_copy(flags) };
    if (read_user(&made.values[LAYER_USER], err) < 0 ||
        read_variables(&made.values[LAYER_VARIABLES], err) < 0 || decide(&made, cwd, err) < 0 ||
        (made.trusted && read_project(&made.trust, &made.values[LAYER_PROJECT], err) < 0) ||
        check_project_model(&made, err) < 0)
        return -1;
    read_claude(&made, cwd);
    if (made.trusted) {
        read_mcp_file(&made);
        place_servers(&made.values[LAYER_PROJECT]);
        place_hooks(&made.values[LAYER_PROJECT]);
    }
    if (!made.notice && made.trust.passed_over)
        made.notice = mem_format("the agent files in %s are not read, since those in %s are; "
                                 "move them there",
                                 made.trust.passed_over, made.trust.project);
    auto_jv jv theirs =
        jv_is_valid(made.claude.settings) ? jv_copy(made.claude.settings) : jv_object();
    auto_jv jv trial = key_merge_all(theirs, made.values[LAYER_USER], false);
    if (apply_profiles(&made, &trial, err) < 0)
        return -1;
    layers_free(out);
    *out = made;
    made = (struct layers){ 0 };
    return 0;
}

/* Takes merged, which lies under all the layers. */
static jv merge_over(jv merged, const struct layers *l) {
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        auto_jv jv earlier = merged;
        merged = key_merge_all(earlier, l->values[layer], layer == LAYER_PROJECT);
        if (layer == LAYER_PROJECT)
            apply_profiles(l, &merged, &(struct error){ 0 }); /* layers_read() has checked them */
    }
    return merged;
}

jv layers_merge(const struct layers *l) {
    jv merged =
        merge_over(jv_is_valid(l->claude.settings) ? jv_copy(l->claude.settings) : jv_object(), l);
    if (json_str(l->claude.settings, "permission_mode")) {
        auto_jv jv own = merge_over(jv_object(), l);
        json_set(&merged, "own_permission_mode", jv_string(settings_str(own, "permission_mode")));
    }
    json_set(&merged, "foreign_summary", jv_string(l->claude.summary ? l->claude.summary : ""));
    json_set(&merged, "foreign_subagents", jv_copy(l->claude.subagents));
    json_set(&merged, "trusted", jv_bool(l->trusted));
    json_set(&merged, "trusted_all", jv_bool(l->trusted && !l->undecided));
    json_set(&merged, "project_digest", jv_string(l->trusted ? l->trust.survey.digest.hex : ""));
    return merged;
}

void layers_free(struct layers *l) {
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
        jv_free(l->values[layer]);
    claude_free(&l->claude);
    trust_free(&l->trust);
    free(l->notice);
    *l = (struct layers){ 0 };
}

char *layers_recheck(const char *project, jv *settings) {
    const char *digest = json_str(*settings, "project_digest");
    auto_survey struct survey now = { 0 };
    if (!digest || !json_true(*settings, "trusted") ||
        (survey_take(project, &now, &(struct error){ 0 }) == 0 &&
         strcmp(digest, now.digest.hex) == 0))
        return NULL;
    json_set(settings, "trusted", jv_false());
    return mem_strdup(CHANGED_NOTICE);
}
