#include "client/learnt.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "json/emit.h"

#define VERSION 1
#define KEPT_MS ((int64_t)7 * 24 * 60 * 60 * 1000)

/* A file for each model, so that agents need no lock. It is named by a hash, since an address may
 * hold a secret. The caller owns the path. */
static char *path_of(const struct target *t) {
    auto_mem char *both = mem_format("%s %s", t->base_url, t->model);
    auto_mem char *name = mem_format("models/%016" PRIx64 ".json", span_hash(span_of(both)));
    return paths_in(PLACE_STATE, name);
}

/* Invalid if there is nothing, or nothing fresh. The caller owns the result. */
static jv read_stored(const struct target *t) {
    auto_mem char *path = path_of(t);
    auto_buf struct buf text = { 0 };
    auto_jv jv stored = jv_invalid();
    struct error ignored;
    bool usable = file_read_text(path, &text, &ignored) == 0 &&
                  json_parse(buf_span(&text), &stored, &ignored) == 0 &&
                  json_int(stored, "version", 0) == VERSION &&
                  json_int(stored, "time", 0) > clock_wall_ms() - KEPT_MS;
    return usable ? take_jv(&stored) : jv_invalid();
}

void learnt_recall(struct target *t, jv settings) {
    if (!t->model || t->vendor->local)
        return;
    auto_jv jv stored = read_stored(t), refused = json_get(stored, "refused");
    for (int i = 0; i < CAUSE_COUNT; i++)
        if (fault_causes[i].name && json_includes(refused, fault_causes[i].name))
            t->refused |= CAUSE_BIT(i);
    struct facts set = { 0 };
    target_configured_facts(t, settings, t->model, &set);
    if (!set.window)
        facts_lower(&t->facts.window, json_int(stored, "context_window", 0));
    if (!set.max_output)
        facts_lower(&t->facts.max_output, json_int(stored, "max_output_tokens", 0));
}

void learnt_store(const struct target *t, int64_t window, int64_t max_output) {
    if (t->vendor->local)
        return;
    auto_jv jv stored = read_stored(t), refused = jv_array();
    for (int i = 0; i < CAUSE_COUNT; i++)
        if (fault_causes[i].name && (t->refused & CAUSE_BIT(i)))
            json_push(&refused, jv_string(fault_causes[i].name));
    auto_buf struct buf text = { 0 };
    emit_object(&text, NULL);
    emit_int(&text, "version", VERSION);
    emit_str(&text, "model", t->model);
    emit_int(&text, "time", clock_wall_ms());
    emit_jv(&text, "refused", refused);
    emit_int(&text, "context_window", window ? window : json_int(stored, "context_window", 0));
    emit_int(&text, "max_output_tokens",
             max_output ? max_output : json_int(stored, "max_output_tokens", 0));
    emit_end(&text);
    auto_mem char *folder = paths_in(PLACE_STATE, "models"), *path = path_of(t);
    struct error ignored;
    if (file_make_folder(folder, 0700, &ignored) == 0)
        file_replace(path, buf_span(&text), 0600, &ignored);
}
