#include "config/access.h"

#include "base/mem.h"
#include "record/call.h"

static const char *spelled_ours(const char *name) {
    const char *ours = call_builtin_name(span_of(name));
    return ours ? ours : name ? name : "";
}

jv access_common_tools(jv allowed, jv wanted) {
    if (!jv_is_valid(allowed))
        return jv_copy(wanted);
    jv both = jv_array();
    for (size_t i = 0; i < json_length(wanted); i++) {
        for (size_t j = 0; j < json_length(allowed); j++) {
            if (strcmp(spelled_ours(json_str_at(wanted, i)),
                       spelled_ours(json_str_at(allowed, j))) == 0) {
                json_push(&both, json_at(allowed, j));
                break;
            }
        }
    }
    return both;
}

static int tightness(jv sandbox) {
    return span_is(json_span(sandbox), "read-only") ? 2 : !span_is(json_span(sandbox), "off");
}

static bool sandbox_within(jv given, jv bound) {
    return tightness(given) >= tightness(bound);
}

static bool tools_within(jv given, jv bound) {
    auto_jv jv both = access_common_tools(bound, given);
    return !jv_is_valid(bound) || (jv_is_valid(given) && json_length(both) == json_length(given));
}

static bool list_within(jv given, jv bound) {
    for (size_t i = 0; i < json_length(given); i++)
        if (!json_str_at(given, i) || !json_includes(bound, json_str_at(given, i)))
            return false;
    return true;
}

static bool switch_within(jv given, jv bound) {
    return !json_is(given, JV_KIND_TRUE) || json_is(bound, JV_KIND_TRUE);
}

static bool mode_within(jv given, jv bound) {
    return span_is(json_span(given), "ask") || !span_is(json_span(bound), "ask");
}

static const struct {
    const char *name;
    bool (*within)(jv given, jv bound); /* either is invalid if it is not set */
} parts[] = {
    { "sandbox", sandbox_within },  { "tools", tools_within },
    { "allow_write", list_within }, { "allow_host", list_within },
    { "allow_ssh", switch_within }, { "permission_mode", mode_within },
    { "allow_tool", list_within },
};

jv access_of(jv settings) {
    jv access = jv_object();
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        json_set(&access, parts[i].name, json_get(settings, parts[i].name));
    return access;
}

const char *access_beyond(jv settings, jv bound) {
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        auto_jv jv given = json_get(settings, parts[i].name), most = json_get(bound, parts[i].name);
        if (!parts[i].within(given, most))
            return parts[i].name;
    }
    return NULL;
}
