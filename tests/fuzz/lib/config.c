/* A config file: read against the tables of keys, and edited in place. */
#include "fuzz.h"

#include "config/edit.h"
#include "config/yaml.h"
#include "text/text.h"
#include "json/emit.h"

static void it_gives_settings_or_says_where_it_is_wrong(struct span bytes) {
    auto_jv jv values = jv_invalid();
    auto_buf struct buf printed = { 0 };
    struct error err;
    if (layers_parse(random_below(4) ? LAYER_USER : LAYER_PROJECT, bytes, "f", &values, &err) < 0) {
        CHECK(err.kind == ERR_CONFIG && strncmp(err.message, "f:", 2) == 0, "%s", err.message);
        return;
    }
    auto_jv jv merged = key_merge_all(values, values, true);
    CHECK(json_length(merged) == json_length(values));
    emit_record(&printed, "configure");
    emit_jv(&printed, "settings", merged);
    emit_end(&printed);
    CHECK(are_records(buf_span(&printed)), "%s", printed.data);
}

static jv meaning_of(struct span bytes) {
    auto_buf struct buf text = { 0 };
    jv meaning = jv_invalid();
    struct error err;
    if (saved_decode(bytes, &text, &err) == 0)
        yaml_read(buf_span(&text), "f", NULL, &meaning, &err);
    return meaning;
}

static void an_edit_changes_one_setting(struct span bytes, struct span text) {
    static const char *const names[] = { "model", "env.pass", "mcp.servers.a.command" };
    auto_jv jv value = random_below(4) ? json_of_text(text) : jv_invalid();
    auto_buf struct buf edited = { 0 };
    const char *name = RANDOM_OF(names);
    struct error err;
    if (edit_bytes(bytes, "f", name, value, &edited, &err) < 0)
        return;
    auto_jv jv before = meaning_of(bytes), after = meaning_of(buf_span(&edited));
    CHECK(jv_is_valid(after) == jv_is_valid(before), "%s", edited.data);
    for (struct json_walk w = json_walk(before); json_next(&w);) {
        if (strncasecmp(w.key, name, strcspn(name, ".")) == 0)
            continue;
        CHECK(jv_equal(json_get(after, w.key), json_get(before, w.key)), "%s", edited.data);
    }
}

/* The file, and a value to save in it. */
static void fuzz(struct span input) {
    struct span bytes = next_part(&input);
    it_gives_settings_or_says_where_it_is_wrong(bytes);
    an_edit_changes_one_setting(bytes, input);
}
