#include "config/profile.h"

#include "config/access.h"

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
        auto_jv jv before = json_get(*settings, w.key), tried = jv_copy(*settings);
        bool narrows = !may_widen && strcmp(w.key, "tools") == 0;
        json_set(&tried, strcmp(w.key, "prompt") == 0 ? "profile_prompt" : w.key,
                 narrows ? access_common_tools(before, w.value) : jv_copy(w.value));
        if (strcmp(w.key, "description") == 0 || (!may_widen && access_beyond(tried, *settings)))
            continue;
        jv_free(*settings);
        *settings = take_jv(&tried);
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
