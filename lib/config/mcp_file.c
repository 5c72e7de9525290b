#include "config/mcp_file.h"

#include "base/limits.h"
#include "config/key.h"
#include "text/text.h"

/* The caller owns the result. */
static jv known_fields(jv entry) {
    jv kept = jv_object();
    for (const struct key *key = key_find("mcp")->members->members; key->name; key++) {
        auto_jv jv value = json_get(entry, key->name);
        if (!json_is(value, JV_KIND_NULL))
            json_set(&kept, key->name, take_jv(&value));
    }
    /* Some agents count this one in seconds. */
    if (json_int(kept, "timeout", 0) < 1000)
        json_set(&kept, "timeout", jv_invalid());
    return kept;
}

int mcp_file_parse(struct span bytes, jv *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_jv jv document = jv_invalid();
    if (bytes.len > LIMIT_TEXT_FILE)
        return fail(err, ERR_TOO_BIG, "it is past the limit of %zu MiB", LIMIT_TEXT_FILE / MIB);
    if (saved_decode(bytes, &text, err) < 0)
        return -1;
    if (span_trim(buf_span(&text)).len && json_parse(buf_span(&text), &document, err) < 0)
        return fail(
            err, ERR_CONFIG,
            "%s; JSON has no comments or trailing commas, and 'jq . .mcp.json' shows the line",
            err->message);
    auto_jv jv servers = json_get(document, "mcpServers");
    bool empty =
        !jv_is_valid(document) || (json_is(document, JV_KIND_OBJECT) && !json_length(document));
    if (!empty && !json_is(servers, JV_KIND_OBJECT))
        return fail(
            err, ERR_CONFIG,
            "it has no mcpServers object; write {\"mcpServers\": {\"NAME\": {\"command\": ...}}}");
    *out = jv_object();
    for (struct json_walk w = json_walk(servers); json_next(&w);)
        json_set(out, w.key, known_fields(w.value));
    return 0;
}
