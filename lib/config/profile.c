#include "config/profile.h"

#include "config/settings.h"
#include "record/call.h"

static const char built_in[] =
    "{\"default\":{\"description\":\"The settings as they are\"},"
    "\"explore\":{\"description\":\"Reads and searches, and changes nothing\","
    "\"prompt\":\"You can only read. Explore, and report what you find with paths and lines.\","
    "\"tools\":[\"read\",\"grep\",\"find\",\"ls\",\"todo\",\"spawn_agent\"],"
    "\"sandbox\":\"read-only\"}}";

jv profile_all(jv settings) {
    jv all = json_of_raw(span_of(built_in));
    auto_jv jv own = json_get(settings, "profiles");
    for (struct json_walk w = json_walk(own); json_next(&w);)
        json_set(&all, w.key, jv_copy(w.value));
    return all;
}

static int tightness(const char *sandbox) {
    return span_is(span_of(sandbox), "read-only") ? 2 : !span_is(span_of(sandbox), "off");
}

static const char *spelled_ours(const char *name) {
    const char *ours = call_builtin_name(span_of(name));
    return ours ? ours : name ? name : "";
}

static jv common_tools(jv allowed, jv wanted) {
    if (!jv_is_valid(allowed))
        return jv_copy(wanted);
    jv both = jv_array();
    for (size_t i = 0; i < json_length(wanted); i++)
        for (size_t j = 0; j < json_length(allowed); j++)
            if (strcmp(spelled_ours(json_str_at(wanted, i)),
                       spelled_ours(json_str_at(allowed, j))) == 0)
                json_push(&both, json_at(allowed, j));
    return both;
}

static int lay(jv *settings, const char *name, bool may_widen, struct error *err) {
    auto_jv jv all = profile_all(*settings);
    auto_jv jv profile = json_get(all, name);
    if (!jv_is_valid(profile)) {
        auto_buf struct buf names = { 0 };
        for (struct json_walk w = json_walk(all); json_next(&w);)
            buf_printf(&names, "%s%s", names.len ? ", " : "", w.key);
        return fail(err, ERR_CONFIG, "there is no profile '%s'; use one of %s", name,
                    buf_str(&names));
    }
    for (struct json_walk w = json_walk(profile); json_next(&w);) {
        auto_jv jv before = json_get(*settings, w.key);
        if (strcmp(w.key, "description") == 0 ||
            (!may_widen && strcmp(w.key, "sandbox") == 0 &&
             tightness(json_span(w.value).ptr) < tightness(settings_str(*settings, "sandbox"))))
            continue;
        json_set(settings, strcmp(w.key, "prompt") == 0 ? "profile_prompt" : w.key,
                 !may_widen && strcmp(w.key, "tools") == 0 ? common_tools(before, w.value)
                                                           : jv_copy(w.value));
    }
    json_set(settings, "profile", jv_string(name));
    return 0;
}

int profile_apply(jv *settings, const char *name, struct error *err) {
    return lay(settings, name, true, err);
}

int profile_narrow(jv *settings, const char *name, struct error *err) {
    return lay(settings, name, false, err);
}

bool profile_within(jv settings, jv bound) {
    auto_jv jv wanted = json_get(settings, "tools"), allowed = json_get(bound, "tools");
    auto_jv jv both = common_tools(allowed, wanted);
    return tightness(settings_str(settings, "sandbox")) >=
               tightness(settings_str(bound, "sandbox")) &&
           (!jv_is_valid(allowed) ||
            (jv_is_valid(wanted) && json_length(both) == json_length(wanted)));
}
