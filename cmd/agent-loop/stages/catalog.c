#include "stages/catalog.h"

#include "base/mem.h"
#include "config/rules.h"
#include "record/call.h"

static bool names_tool(const char *chosen, struct span name) {
    const char *ours = call_builtin_name(span_of(chosen));
    return span_is(name, chosen) || (ours && span_is(name, ours));
}

static bool is_chosen(const struct catalog *c, struct span name) {
    auto_jv jv chosen = json_get(c->core->setup.settings, "tools");
    for (size_t i = 0; i < json_length(chosen); i++)
        if (json_str_at(chosen, i) && names_tool(json_str_at(chosen, i), name))
            return true;
    return !jv_is_valid(chosen);
}

/* A hidden tool keeps its route, so that a call to it still meets the rule and its reason. */
static bool is_hidden(const struct catalog *c, struct span raw_name) {
    auto_jv jv rules = settings_get(c->core->setup.settings, "permissions.deny");
    auto_mem char *name = raw_dup(raw_name);
    for (size_t i = 0; name && i < json_length(rules); i++) {
        auto_jv jv rule = json_at(rules, i), tools = json_get(rule, "tool");
        if (json_true(rule, "hide") && rules_name_tool(tools, name))
            return true;
    }
    return false;
}

static void add_tool(struct catalog *c, struct buf *prompt, struct record tool, int route) {
    struct span name = record_get(tool, "name");
    const struct held *first = held_find(&c->tools, "name", name);
    if (first && first->peer != (unsigned)route) {
        record_notice(&c->core->events, "warning",
                      "two stages offer the tool %.*s; the first has it", SPAN_ARG(name));
        return;
    }
    bool is_late = route == ROUTE_LOOP && span_equal(name, raw_get(span_of(c->late_tool), "name"));
    if (!is_late && !is_chosen(c, raw_inside(name)))
        return;
    if (!is_hidden(c, name))
        record_forward(prompt, tool);
    auto_buf struct buf brief = { 0 };
    emit_record(&brief, "tool");
    emit_members(&brief, tool.json, (const char *[]){ "type", "parameters", NULL });
    emit_end(&brief);
    if (!first)
        held_append(&c->tools, (unsigned)route, buf_span(&brief));
}

static void add_own_tool(struct catalog *c, struct buf *prompt, const char *lines) {
    auto_buf struct buf line = { 0 };
    for (struct span rest = span_of(lines), part; span_split(&rest, '\n', &part);)
        buf_add(&line, span_trim(part));
    add_tool(c, prompt, record_in(&line), ROUTE_LOOP);
}

static void add_part(struct buf *prompt, const char *name, struct span text) {
    if (text.len == 0)
        return;
    emit_record(prompt, "system");
    emit_str(prompt, "name", name);
    emit_text(prompt, "text", text);
    emit_end(prompt);
}

/* The user's profiles are a part of the prompt, so that spawn_agent's record never changes. */
static void add_own_offers(struct catalog *c, struct buf *prompt) {
    const struct core *core = c->core;
    auto_buf struct buf profiles = { 0 }, schema = { 0 };
    auto_jv jv defined = json_get(core->setup.settings, "profiles");
    for (struct json_walk w = json_walk(defined); !core->is_child && json_next(&w);)
        if (json_str(w.value, "description"))
            buf_printf(&profiles, "%s\n- %s: %s",
                       profiles.len ? "" : "Profiles for spawn_agent:", w.key,
                       json_str(w.value, "description"));
    if (jv_is_valid(core->schema)) {
        buf_puts(&schema, "A program reads your final message. It must be one JSON value and "
                          "nothing else, and fit this JSON Schema:\n");
        emit_jv(&schema, NULL, core->schema);
    }
    add_part(prompt, "profile", span_of(json_str(core->setup.settings, "profile_prompt")));
    add_part(prompt, "profiles", buf_span(&profiles));
    add_part(prompt, "briefing", buf_span(&c->briefing));
    add_part(prompt, "schema", buf_span(&schema));
    for (const char *const *tool = c->own_tools; *tool; tool++)
        add_own_tool(c, prompt, *tool);
    if (c->late_tool)
        add_own_tool(c, prompt, c->late_tool);
}

void catalog_offer_late(struct catalog *c, const char *tool) {
    c->stages->offers_changed |= c->late_tool != tool;
    c->late_tool = tool;
}

void catalog_update(struct catalog *c) {
    if (!c->stages->offers_changed || stages_starting(c->stages))
        return;
    c->stages->offers_changed = false;
    held_clear(&c->tools);
    auto_buf struct buf prompt = { 0 };
    for (int id = 0; id < STAGE_COUNT; id++) {
        for (const struct held *h = c->stages->all[id].offers.first; h; h = h->next) {
            if (record_is(h->record, "system"))
                record_forward(&prompt, h->record);
            if (record_is(h->record, "tool"))
                add_tool(c, &prompt, h->record, id);
        }
    }
    add_own_offers(c, &prompt);
    c->version += !span_equal(buf_span(&prompt), buf_span(&c->prompt));
    buf_set(&c->prompt, buf_span(&prompt));
    c->built = true;
    catalog_emit(&c->core->events, c);
}

void catalog_emit(struct buf *out, const struct catalog *c) {
    emit_record(out, "catalog");
    if (!c->built)
        emit_bool(out, "pending", true);
    emit_array(out, "tools");
    for (const struct held *h = c->tools.first; h; h = h->next)
        emit_raw(out, NULL, h->record.json);
    emit_array_end(out);
    emit_array(out, "commands");
    for (int id = 0; id < STAGE_COUNT; id++)
        for (const struct held *h = c->stages->all[id].offers.first; h; h = h->next)
            if (record_is(h->record, "command"))
                emit_raw(out, NULL, h->record.json);
    emit_array_end(out);
    emit_raw(out, "plugins", stage_feature(c->stages, STAGE_HOOK, "plugins"));
    emit_end(out);
}

void catalog_emit_tools(struct buf *out, const struct catalog *c) {
    emit_record(out, "tools");
    emit_array(out, "tools");
    for (struct span rest = buf_span(&c->prompt), line; span_split(&rest, '\n', &line);)
        if (record_is(record_trust(line), "tool"))
            emit_raw(out, NULL, line);
    emit_array_end(out);
    emit_end(out);
}

struct route catalog_route(const struct catalog *c, struct span tool) {
    for (const struct held *h = c->tools.first; h; h = h->next) {
        struct span prefix = raw_inside(record_get(h->record, "prefix"));
        if (span_equal(raw_inside(record_get(h->record, "name")), tool) ||
            (prefix.len && span_equal(span_head(tool, prefix.len), prefix)))
            return (struct route){ (int)h->peer, h->record.json };
    }
    return (struct route){ ROUTE_NONE };
}

bool catalog_may_change_files(const struct catalog *c, struct span tool) {
    struct route route = catalog_route(c, tool);
    return route.to != ROUTE_NONE && !raw_true(raw_get(route.tool, "read_only"));
}

static struct span without_slash(struct span name) {
    return span_starts(name, "/") ? span_skip(name, 1) : name;
}

int catalog_command(const struct catalog *c, struct span name, bool *expands) {
    for (int id = 0; id < STAGE_COUNT; id++) {
        for (const struct held *h = c->stages->all[id].offers.first; h; h = h->next) {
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

enum progress catalog_check_chosen(const struct catalog *c) {
    auto_jv jv chosen = json_get(c->core->setup.flags, "tools");
    for (size_t i = 0; i < json_length(chosen) && !c->core->is_child; i++) {
        const char *name = json_str_at(chosen, i);
        const struct held *h = c->tools.first;
        while (name && h && !names_tool(name, raw_inside(record_get(h->record, "name"))))
            h = h->next;
        if (name && *name && !h)
            return core_fail(c->core, ERR_USAGE,
                             "--tools names '%s', which no stage offers; see 'agent-tool list'",
                             name);
    }
    return DONE;
}

void catalog_tool_names(struct buf *out, const struct catalog *c) {
    for (const struct held *h = c->tools.first; h; h = h->next) {
        raw_text(out, record_get(h->record, "name"));
        buf_puts(out, h->next ? ", " : "");
    }
}

void catalog_free(struct catalog *c) {
    held_clear(&c->tools);
    buf_free(&c->briefing);
    buf_free(&c->prompt);
}
