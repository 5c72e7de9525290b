#include "stages/catalog.h"

#include "machine/state.h"
#include "record/call.h"
#include "tools/tools.h"

void catalog_brief(struct machine *m, struct span briefing) {
    buf_add(&m->catalog.briefing, briefing);
}

bool catalog_take(struct machine *m, int stage, struct record r) {
    if (!record_is(r, "system") && !record_is(r, "tool") && !record_is(r, "command"))
        return false;
    struct held_list *offers = &m->stages[stage].offers;
    struct span name = record_get(r, "name");
    struct held_list kept = { 0 };
    bool replaced = false;
    /* While a stage starts, a repeated name is left for the stream stage to sort out. */
    if (m->stages[stage].state == STAGE_READY && name.ptr) {
        for (struct held *h = offers->first; h; h = h->next) {
            bool same = span_equal(h->record.type, r.type) &&
                        span_equal(record_get(h->record, "name"), name);
            held_append(&kept, 0, same ? r.json : h->record.json);
            replaced = replaced || same;
        }
        held_clear(offers);
        *offers = kept;
    }
    if (!replaced)
        held_append(offers, 0, r.json);
    m->catalog.stale = true;
    return true;
}

static bool names_tool(const char *chosen, struct span name) {
    const char *ours = call_builtin_name(span_of(chosen));
    return span_is(name, chosen) || (ours && span_is(name, ours));
}

static bool is_chosen(jv chosen, struct span name) {
    for (size_t i = 0; i < json_length(chosen); i++)
        if (json_str_at(chosen, i) && names_tool(json_str_at(chosen, i), name))
            return true;
    return !jv_is_valid(chosen);
}

static void add_offers(struct machine *m, struct buf *prompt, const struct held_list *offers,
                       int stage) {
    auto_jv jv chosen = json_get(m->setup.settings, "tools");
    for (const struct held *h = offers->first; h; h = h->next) {
        if (record_is(h->record, "system"))
            record_forward(prompt, h->record);
        if (!record_is(h->record, "tool"))
            continue;
        struct span name = record_get(h->record, "name");
        const struct held *first = held_find(&m->catalog.tools, "name", name);
        if (first && first->peer != (unsigned)stage)
            record_notice(&m->events, "warning", "two stages offer the tool %.*s; the first has it",
                          SPAN_ARG(name));
        else if (is_chosen(chosen, raw_inside(name)))
            record_forward(prompt, h->record);
        if (first || !is_chosen(chosen, raw_inside(name)))
            continue;
        auto_buf struct buf brief = { 0 };
        emit_record(&brief, "tool");
        emit_members(&brief, h->record.json, (const char *[]){ "type", "parameters", NULL });
        emit_end(&brief);
        held_append(&m->catalog.tools, (unsigned)stage, buf_span(&brief));
    }
}

void catalog_settle(struct machine *m) {
    struct catalog *c = &m->catalog;
    if (!c->stale || stages_starting(m) || m->life >= LEAVING)
        return;
    c->stale = false;
    held_clear(&c->tools);
    auto_buf struct buf prompt = { 0 };
    for (int id = 0; id < STAGE_COUNT; id++)
        add_offers(m, &prompt, &m->stages[id].offers, id);
    struct held_list ours = { 0 };
    tools_offer(m, &ours);
    add_offers(m, &prompt, &ours, ROUTE_OURS);
    held_clear(&ours);
    if (!span_equal(buf_span(&prompt), buf_span(&c->prompt))) {
        buf_resize(&c->prompt, 0);
        buf_add(&c->prompt, buf_span(&prompt));
        context_prompt_changed(m);
    }
    catalog_emit(&m->events, m);
    status_touch(m);
}

void catalog_emit(struct buf *out, const struct machine *m) {
    emit_record(out, "catalog");
    emit_array(out, "tools");
    for (const struct held *h = m->catalog.tools.first; h; h = h->next)
        emit_raw(out, NULL, h->record.json);
    emit_array_end(out);
    emit_array(out, "commands");
    for (int id = 0; id < STAGE_COUNT; id++)
        for (const struct held *h = m->stages[id].offers.first; h; h = h->next)
            if (record_is(h->record, "command"))
                emit_raw(out, NULL, h->record.json);
    emit_array_end(out);
    emit_raw(out, "plugins", buf_span(&m->hooks.plugins));
    emit_end(out);
}

void catalog_list(struct machine *m, unsigned client, struct record r) {
    (void)r;
    struct buf *out = status_private(m, client);
    emit_record(out, "tools");
    emit_array(out, "tools");
    for (struct span rest = buf_span(&m->catalog.prompt), line; span_split(&rest, '\n', &line);)
        if (record_is(record_trust(line), "tool"))
            emit_raw(out, NULL, line);
    emit_array_end(out);
    emit_end(out);
}

int catalog_route(const struct machine *m, struct span name, bool *read_only) {
    for (const struct held *h = m->catalog.tools.first; h; h = h->next) {
        struct span prefix = raw_inside(record_get(h->record, "prefix"));
        if (span_equal(raw_inside(record_get(h->record, "name")), name) ||
            (prefix.len && span_equal(span_head(name, prefix.len), prefix))) {
            *read_only = raw_true(record_get(h->record, "read_only"));
            return (int)h->peer;
        }
    }
    return ROUTE_NONE;
}

static struct span without_slash(struct span name) {
    return span_starts(name, "/") ? span_skip(name, 1) : name;
}

int catalog_command(const struct machine *m, struct span name, bool *expands) {
    for (int id = 0; id < STAGE_COUNT; id++) {
        for (const struct held *h = m->stages[id].offers.first; h; h = h->next) {
            if (!record_is(h->record, "command") ||
                !span_equal(without_slash(raw_inside(record_get(h->record, "name"))),
                            without_slash(name)))
                continue;
            if (expands)
                *expands = raw_true(record_get(h->record, "expands"));
            return id;
        }
    }
    return -1;
}

bool catalog_check_chosen(struct machine *m) {
    auto_jv jv chosen = json_get(m->setup.flags, "tools");
    for (size_t i = 0; i < json_length(chosen) && !m->is_child; i++) {
        const char *name = json_str_at(chosen, i);
        const struct held *h = m->catalog.tools.first;
        while (name && h && !names_tool(name, raw_inside(record_get(h->record, "name"))))
            h = h->next;
        if (name && *name && !h) {
            job_stop(m, ERR_USAGE,
                     "--tools names '%s', which no stage offers; see 'agent-tool list'", name);
            return false;
        }
    }
    return true;
}

void catalog_tool_names(struct buf *out, const struct machine *m) {
    for (const struct held *h = m->catalog.tools.first; h; h = h->next) {
        raw_text(out, record_get(h->record, "name"));
        buf_puts(out, h->next ? ", " : "");
    }
}

void catalog_free(struct catalog *c) {
    held_clear(&c->tools);
    buf_free(&c->briefing);
    buf_free(&c->prompt);
}
