#include "client/learnt.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "record/record.h"
#include "transfer/transfer.h"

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
    auto_jv jv stored = jv_invalid();
    bool usable = json_file_read(path, VERSION, &stored, &(struct error){ 0 }) == 0 &&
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
    auto_mem char *path = path_of(t);
    file_replace(path, buf_span(&text), 0600, &(struct error){ 0 });
}

static void add_row(jv *rows, const char *id, struct span model) {
    struct span limit = raw_get(model, "limit"), cost = raw_get(model, "cost");
    auto_buf struct buf row = { 0 };
    emit_object(&row, NULL);
    emit_int(&row, "context_window",
             raw_int(raw_get(limit, "input"), raw_int(raw_get(limit, "context"), 0)));
    /* The table repeats the window where it does not know this limit. */
    if (raw_int(raw_get(limit, "output"), 0) < raw_int(raw_get(limit, "context"), INT64_MAX))
        emit_int(&row, "max_output_tokens", raw_int(raw_get(limit, "output"), 0));
    emit_object(&row, "price");
    /* One vendor's gift must not make the model look free everywhere, to max_cost above all. */
    if (raw_number(raw_get(cost, "output"), 0) > 0 || span_ends(span_of(id), ":free"))
        emit_members(&row, cost, (const char *[]){ "tiers", "context_over_200k", NULL });
    buf_puts(&row, "}}");
    json_set(rows, facts_bare_name(id), json_of_raw(buf_span(&row)));
}

/* Where several vendors have a model, its maker's row counts. The caller owns the result. */
static jv rows_in(struct span table) {
    jv rows = jv_object();
    for (struct raw_walk p = raw_walk(table); raw_next(&p);) {
        auto_mem char *name = raw_dup(p.key);
        const struct vendor *v = vendor_named(name);
        for (struct raw_walk m = raw_walk(raw_get(p.value, "models"));
             v && !v->local && raw_next(&m);) {
            auto_mem char *id = raw_dup(m.key);
            auto_jv jv earlier = json_get(rows, facts_bare_name(id));
            if (id && raw_true(raw_get(m.value, "tool_call")) &&
                (!jv_is_valid(earlier) || vendor_of_model(facts_bare_name(id)) == v))
                add_row(&rows, id, m.value);
        }
    }
    return rows;
}

int learnt_refresh_catalog(const char *url, struct buf *out, struct error *err) {
    struct transfer *http = transfer_new("catalog_url");
    struct transfer_answer answer = { 0 };
    int sent =
        transfer_send(http, &(struct transfer_request){ url, .idle_ms = 30000 }, &answer, err);
    transfer_free(http);
    auto_buf struct buf body = answer.body, text = { 0 };
    struct span table = buf_span(&body);
    if (sent < 0)
        return -1;
    auto_jv jv rows =
        answer.status == 200 && check_json(&table, &body, err) == 0 ? rows_in(table) : jv_invalid();
    if (json_length(rows) == 0)
        return fail(err, ERR_PROVIDER, "'%s' gave no table of models (HTTP %ld); check catalog_url",
                    url, answer.status);
    emit_object(&text, NULL);
    emit_int(&text, "version", VERSION);
    emit_int(&text, "time", clock_wall_ms());
    emit_str(&text, "source", url);
    emit_jv(&text, "models", rows);
    emit_end(&text);
    auto_mem char *path = paths_in(PLACE_STATE, FACTS_REFRESHED);
    if (file_replace(path, buf_span(&text), 0600, err) < 0)
        return -1;
    emit_record(out, "catalog_refreshed");
    emit_int(out, "models", (int64_t)json_length(rows));
    emit_str(out, "path", path);
    emit_end(out);
    return 0;
}
