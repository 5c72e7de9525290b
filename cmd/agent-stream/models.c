#include "models.h"

#include "base/clock.h"
#include "base/mem.h"
#include "wire/wire.h"
#include "json/raw.h"

enum { MOST_PAGES = 20, LIST_PATIENCE_MS = 30000, LEARN_PATIENCE_MS = 3000 };

/* On success *json is the answer, lent from body, whose contents are replaced. */
static int get(struct client *c, const char *endpoint, int64_t deadline, struct buf *body,
               struct span *json, struct error *err) {
    struct transfer_answer answer = { 0 };
    struct fault fault = { 0 };
    int sent = client_send(c, endpoint, (struct transfer_request){ .deadline = &deadline }, &answer,
                           &fault);
    buf_free(body);
    *body = answer.body;
    *json = buf_span(body);
    if (sent < 0)
        return fail(err, fault.error.kind, "%s", fault.error.message);
    if (check_json(json, body, err) < 0)
        return fail(err, ERR_PROVIDER, "the answer is %s; check base_url", err->message);
    return 0;
}

/* Appends the raw entry of each model, one a line. */
static int fetch(struct client *c, int64_t patience_ms, struct buf *entries, struct error *err) {
    auto_mem char *endpoint = mem_strdup("models");
    auto_buf struct buf body = { 0 };
    int64_t deadline = clock_ms() + patience_ms;
    for (int page = 0; page < MOST_PAGES; page++) {
        struct span json;
        if (get(c, endpoint, deadline, &body, &json, err) < 0)
            return fail_context(err, "cannot list the models");
        struct span list = raw_kind(json) == RAW_ARRAY ? json : raw_get(json, "data");
        for (struct raw_walk w = raw_walk(list); raw_next(&w);)
            buf_printf(entries, "%.*s\n", SPAN_ARG(w.value));
        struct span last = raw_inside(raw_get(json, "last_id"));
        if (!raw_true(raw_get(json, "has_more")) || last.len == 0)
            break;
        free(endpoint);
        endpoint = mem_format("models?limit=1000&after_id=%.*s", SPAN_ARG(last));
    }
    return 0;
}

/* The name to ask for, which the caller owns; NULL if the entry has none. */
static char *name_in(struct span entry) {
    auto_mem char *id = raw_dup(raw_get(entry, "id"));
    return span_starts(span_of(id), "models/") ? mem_strdup(id + strlen("models/")) : take_mem(&id);
}

int models_list(struct client *c, struct buf *out, struct error *err) {
    auto_buf struct buf entries = { 0 };
    if (fetch(c, LIST_PATIENCE_MS, &entries, err) < 0)
        return -1;
    struct span rest = buf_span(&entries);
    for (struct span entry; span_split(&rest, '\n', &entry);) {
        auto_mem char *name = name_in(entry);
        if (!name)
            continue;
        struct facts facts = { 0 };
        target_facts(&c->target, c->settings, name, &facts);
        facts_from_listing(&facts, entry);
        emit_record(out, "model");
        emit_str(out, "id", name);
        facts_emit(out, &facts);
        emit_end(out);
    }
    return 0;
}

void models_learn_loaded(struct client *c) {
    struct target *t = &c->target;
    if (t->facts.window || !(t->vendor->quirks & QUIRK_CUTS_PROMPT))
        return;
    auto_buf struct buf body = { 0 };
    struct span json;
    if (get(c, "../api/ps", clock_ms() + LEARN_PATIENCE_MS, &body, &json, &(struct error){ 0 }) < 0)
        return;
    auto_mem char *tagged = mem_format("%s:latest", t->model);
    for (struct raw_walk w = raw_walk(raw_get(json, "models")); raw_next(&w);)
        if (raw_is(raw_get(w.value, "name"), t->model) || raw_is(raw_get(w.value, "name"), tagged))
            facts_from_listing(&t->facts, w.value);
}

void models_learn(struct client *c, bool needs_price) {
    struct target *t = &c->target;
    if (c->listed || (t->facts.window && (t->facts.priced || !needs_price)))
        return;
    auto_buf struct buf entries = { 0 };
    struct error err = { 0 };
    c->listed = fetch(c, LEARN_PATIENCE_MS, &entries, &err) == 0 || err.kind != ERR_CANCELLED;
    struct span rest = buf_span(&entries);
    for (struct span entry; span_split(&rest, '\n', &entry);) {
        auto_mem char *name = name_in(entry);
        auto_mem char *owner = raw_dup(raw_get(entry, "owned_by"));
        client_recognise(c, owner);
        /* A local server with one model answers to any name. */
        bool only = t->vendor->local && entry.len + 1 == entries.len;
        if (only || span_is(span_of(name), t->model))
            facts_from_listing(&t->facts, entry);
    }
    models_learn_loaded(c);
}
