/* What a session would be offered, which only a loop can tell. */
#include "base/mem.h"
#include "base/version.h"
#include "config/settings.h"
#include "link/link.h"
#include "rest/errand.h"
#include "rest/rest.h"
#include "server/wishes.h"

/* Starts a loop that stores nothing and runs no hook. The caller owns *tools and *model. */
static int survey(struct server *s, const char *profile, jv *tools, jv *model, struct error *err) {
    auto_mem char *program = proc_sibling("agent-loop");
    auto_link struct link *loop =
        link_spawn((struct proc_spec){ .argv = (char *[]){ program, NULL } }, err);
    if (!loop)
        return -1;
    auto_jv jv flags = jv_copy(s->setup.flags), named = jv_null();
    json_set(&flags, "save", jv_false());
    json_set(&flags, "run_hooks", jv_false());
    if (profile)
        json_set(&flags, "profile", jv_string(profile));
    struct buf *out = &loop->out.data;
    emit_record(out, "configure");
    emit_int(out, "version", PROTOCOL_VERSION);
    emit_jv(out, "flags", flags);
    emit_end(out);
    struct record r;
    while (link_read(loop, &r, err) > 0) {
        if (record_is(r, "error"))
            return record_to_error(r, err);
        if (record_is(r, "status")) { /* the first comes once every stage is ready */
            jv_free(named);
            named = json_of_raw(record_get(r, "model"));
            record_bare(out, "list_tools");
        } else if (record_is(r, "tools")) {
            *tools = json_of_raw(record_get(r, "tools"));
            *model = take_jv(&named);
            return 0;
        }
    }
    return fail(err, ERR_STAGE, "agent-loop ended before it named its tools");
}

static int list_tools(struct server *s, const struct http_call *c, struct buf *out,
                      struct error *err) {
    (void)c;
    auto_jv jv tools = jv_invalid(), model = jv_invalid();
    if (survey(s, NULL, &tools, &model, err) < 0)
        return -1;
    emit_array(out, NULL);
    for (size_t i = 0; i < json_length(tools); i++) {
        auto_jv jv tool = json_at(tools, i);
        json_set(&tool, "type", jv_invalid());
        emit_jv(out, NULL, tool);
    }
    emit_array_end(out);
    return 0;
}

static int emit_profile(struct server *s, const char *name, jv profile, struct buf *out,
                        struct error *err) {
    auto_jv jv tools = jv_invalid(), model = jv_invalid(), settings = jv_copy(s->setup.settings);
    if (profile_apply(&settings, name, err) < 0 || survey(s, name, &tools, &model, err) < 0)
        return -1;
    const char *description = json_str(profile, "description");
    const char *backend = json_str(settings, json_str(settings, "provider") ? "provider" : "api");
    emit_object(out, NULL);
    emit_str(out, "id", name);
    emit_str(out, "name", name);
    emit_str(out, "description", description ? description : "");
    emit_str(out, "llm_backend", backend ? backend : "auto");
    emit_jv(out, "model", model);
    emit_bool(out, "planning_enabled", settings_true(settings, "plan"));
    emit_array(out, "tools");
    for (size_t i = 0; i < json_length(tools); i++) {
        auto_jv jv tool = json_at(tools, i);
        emit_str(out, NULL, json_str(tool, "name"));
    }
    emit_array_end(out);
    emit_object_end(out);
    return 0;
}

static int list_profiles(struct server *s, const struct http_call *c, struct buf *out,
                         struct error *err) {
    (void)c;
    auto_jv jv all = profile_all(s->setup.settings);
    emit_array(out, NULL);
    for (struct json_walk w = json_walk(all); json_next(&w);)
        if (wishes_check_profile(&s->setup, w.key, err) == 0 &&
            emit_profile(s, w.key, w.value, out, err) < 0)
            return -1;
    emit_array_end(out);
    return 0;
}

void rest_profiles(struct http_call *c) {
    errand_start(c, (struct errand_kind){ list_profiles });
}

void rest_tools(struct http_call *c) {
    errand_start(c, (struct errand_kind){ list_tools });
}
