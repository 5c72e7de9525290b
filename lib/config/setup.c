#include "config/setup.h"

#include "base/mem.h"
#include "base/version.h"
#include "config/credentials.h"
#include "config/layers.h"
#include "grant/grant.h"
#include "io/file.h"
#include "trust/pins.h"

static int load(struct setup *s, struct error *err) {
    auto_layers struct layers layers = { 0 };
    if (layers_read(s->cwd, s->flags, &layers, err) < 0)
        return -1;
    jv_free(s->settings);
    s->settings = layers_merge(&layers);
    free(s->notice);
    s->notice = take_mem(&layers.notice);
    s->lacks_rules = layers.lacks_rules;
    if (layers.trust.project) {
        free(s->project);
        s->project = take_mem(&layers.trust.project);
    }
    if (!json_str(s->flags, "project_digest"))
        json_set(&s->flags, "project_digest", json_get(s->settings, "project_digest"));
    return 0;
}

/* Fills in the folders that s lacks. A workspace that is named alone is the starting folder. */
static int locate(struct setup *s, struct error *err) {
    if (!s->cwd)
        s->cwd = s->workspace ? take_mem(&s->workspace) : getcwd(NULL, 0);
    if (!s->cwd)
        return fail(err, ERR_IO, "cannot find the current folder: %m; change to one that exists");
    if (!s->project)
        s->project = trust_project(s->cwd);
    if (s->workspace)
        return 0;
    s->workspace = folder_workspace(s->cwd);
    return grant_migrate(s->cwd, err) < 0 ? -1 : pins_migrate(s->cwd, err);
}

/* Fills in what made lacks, and moves it to *s. */
static int complete(struct setup *s, struct setup *made, struct error *err) {
    if (locate(made, err) < 0)
        return -1;
    if (jv_is_valid(made->settings))
        made->notice = layers_recheck(made->project, &made->settings);
    else if (load(made, err) < 0)
        return -1;
    setup_free(s);
    *s = *made;
    *made = (struct setup){ 0 };
    return 0;
}

int setup_alone(struct setup *s, jv flags, struct error *err) {
    auto_setup struct setup made = { .flags = jv_copy(flags) };
    return complete(s, &made, err);
}

static int take_configure(struct setup *s, struct record configure, bool reads_project,
                          struct error *err) {
    int64_t version = raw_int(record_get(configure, "version"), PROTOCOL_VERSION);
    if (version != PROTOCOL_VERSION)
        return fail(err, ERR_STAGE,
                    "records of version %lld were offered, and this program speaks version %d; "
                    "install the same release at both ends",
                    (long long)version, PROTOCOL_VERSION);
    auto_setup struct setup made = {
        .settings = json_of_raw(record_get(configure, "settings")),
        .flags = json_of_raw(record_get(configure, "flags")),
        .cwd = raw_dup(record_get(configure, "cwd")),
        .workspace = raw_dup(record_get(configure, "workspace")),
        .project = raw_dup(record_get(configure, "project")),
        .session_id = raw_dup(record_get(configure, "session_id")),
        .supervised = true,
        .can_ask = raw_true(record_get(configure, "can_ask")),
    };
    const char *const folders[] = { made.cwd, made.workspace, made.project };
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && folders[i][0] != '/')
            return fail(err, ERR_INPUT, "configure names the folder '%s'; give an absolute path",
                        folders[i]);
    credentials_take(configure);
    if (!reads_project && jv_is_valid(made.settings))
        json_set(&made.settings, "trusted", jv_false());
    return complete(s, &made, err);
}

int setup_configure(struct setup *s, struct record configure, struct error *err) {
    return take_configure(s, configure, true, err);
}

int setup_configure_untrusting(struct setup *s, struct record configure, struct error *err) {
    return take_configure(s, configure, false, err);
}

int setup_reload(struct setup *s, struct error *err) {
    return load(s, err);
}

void setup_emit(struct buf *out, const struct setup *s) {
    emit_record(out, "configure");
    emit_int(out, "version", PROTOCOL_VERSION);
    emit_str(out, "cwd", s->cwd);
    emit_str(out, "workspace", s->workspace);
    emit_str(out, "project", s->project);
    emit_str(out, "session_id", s->session_id);
    emit_bool(out, "can_ask", s->can_ask);
    emit_jv(out, "flags", s->flags);
    emit_jv(out, "settings", s->settings);
}

void setup_free(struct setup *s) {
    jv_free(s->settings);
    jv_free(s->flags);
    free(s->cwd);
    free(s->workspace);
    free(s->project);
    free(s->session_id);
    free(s->notice);
    *s = (struct setup){ 0 };
}
