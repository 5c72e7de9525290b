#include "acp/opening.h"

#include <sys/stat.h>

#include "base/mem.h"
#include "base/version.h"
#include "config/settings.h"
#include "json/emit.h"
#include "json/raw.h"

/* A list of {name, value} as an object, which the caller owns. */
static jv by_name(struct span pairs) {
    jv object = jv_object();
    for (struct raw_walk w = raw_walk(pairs); raw_next(&w);) {
        auto_mem char *name = raw_dup(raw_get(w.value, "name"));
        if (name && raw_kind(raw_get(w.value, "value")) == RAW_STRING)
            json_set(&object, name, json_of_raw(raw_get(w.value, "value")));
    }
    return object;
}

static int add_server(jv *servers, struct span given, struct error *err) {
    auto_mem char *name = raw_dup(raw_get(given, "name"));
    bool remote = raw_is(raw_get(given, "type"), "http");
    const char *key = remote ? "url" : "command", *pairs = remote ? "headers" : "env";
    if (!name || raw_blank(raw_get(given, key)))
        return fail(err, ERR_INPUT, "an MCP server needs a name, and a command or the type http");
    jv server = jv_object();
    json_set(&server, key, json_of_raw(raw_get(given, key)));
    json_set(&server, pairs, by_name(raw_get(given, pairs)));
    if (raw_kind(raw_get(given, "args")) == RAW_ARRAY)
        json_set(&server, "args", json_of_raw(raw_get(given, "args")));
    json_set(servers, name, server);
    return 0;
}

static int check_folder(struct span raw, struct error *err) {
    auto_mem char *path = raw_dup(raw);
    struct stat st;
    if (!path || path[0] != '/' || stat(path, &st) < 0 || !S_ISDIR(st.st_mode))
        return fail(err, ERR_INPUT, "'%s' is not the absolute path of a folder", path ? path : "");
    return 0;
}

int opening_configure(struct buf *out, struct span params, jv flags, const char *mode,
                      const char *id, struct error *err) {
    auto_jv jv servers = jv_invalid(), folders = jv_invalid(), theirs = jv_object();
    if (check_folder(raw_get(params, "cwd"), err) < 0)
        return fail_context(err, "cwd");
    for (struct raw_walk w = raw_walk(raw_get(params, "additionalDirectories")); raw_next(&w);) {
        if (check_folder(w.value, err) < 0)
            return -1;
        json_push(&folders, json_of_raw(w.value));
    }
    for (struct raw_walk w = raw_walk(raw_get(params, "mcpServers")); raw_next(&w);)
        if (add_server(&servers, w.value, err) < 0)
            return -1;
    json_set(&theirs, "mcp", take_jv(&servers));
    json_set(&theirs, "allow_write", take_jv(&folders));
    auto_jv jv both = settings_merge(flags, theirs);
    emit_record(out, "configure");
    emit_int(out, "version", PROTOCOL_VERSION);
    emit_raw(out, "workspace", raw_get(params, "cwd"));
    emit_bool(out, "can_ask", true);
    emit_jv(out, "flags", both);
    emit_object(out, "open");
    emit_str(out, "mode", mode);
    emit_str(out, "id", id);
    emit_object_end(out);
    emit_end(out);
    return 0;
}
