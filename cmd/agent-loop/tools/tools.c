#include "tools/tools.h"

#include "base/mem.h"
#include "machine/state.h"
#include "run/answer.h"

static const struct own_tool *const tools[] = { &tool_todo, &tool_spawn };

static const struct own_tool *find(struct span name) {
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (span_is(name, tools[i]->name))
            return tools[i];
    return NULL;
}

static void offer_text(struct held_list *offers, const char *name, struct span text) {
    if (text.len == 0)
        return;
    auto_buf struct buf line = { 0 };
    emit_record(&line, "system");
    emit_str(&line, "name", name);
    emit_text(&line, "text", text);
    emit_end(&line);
    held_append(offers, 0, buf_span(&line));
}

/* The model hears of the user's own profiles here, so that the tool's record never changes. */
static void describe_profiles(struct buf *out, const struct machine *m) {
    auto_jv jv profiles = json_get(m->setup.settings, "profiles");
    for (struct json_walk w = json_walk(profiles); !m->is_child && json_next(&w);) {
        const char *description = json_str(w.value, "description");
        if (description)
            buf_printf(out, "%s\n- %s: %s", out->len ? "" : "Profiles for spawn_agent:", w.key,
                       description);
    }
}

void tools_offer(const struct machine *m, struct held_list *offers) {
    auto_buf struct buf briefing = { 0 }, profiles = { 0 }, schema = { 0 };
    raw_text(&briefing, buf_span(&m->catalog.briefing));
    describe_profiles(&profiles, m);
    answer_describe(&schema, m);
    offer_text(offers, "profile", span_of(json_str(m->setup.settings, "profile_prompt")));
    offer_text(offers, "profiles", buf_span(&profiles));
    offer_text(offers, "briefing", buf_span(&briefing));
    offer_text(offers, "schema", buf_span(&schema));
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        if (m->is_child && tools[i]->parents_only)
            continue;
        auto_buf struct buf line = { 0 };
        for (struct span rest = span_of(tools[i]->record), part; span_split(&rest, '\n', &part);)
            buf_add(&line, span_trim(part));
        held_append(offers, 0, buf_span(&line));
    }
}

bool tools_overlap(struct span name) {
    return find(name) && find(name)->overlaps;
}

void tools_run(struct machine *m, struct call *call, struct span record) {
    const struct own_tool *tool = find(raw_inside(raw_get(record, "name")));
    if (tool)
        tool->run(m, call, raw_get(record, "input"));
    else
        call_finish(m, call, true, "Not run: a hook renamed the tool.", (struct span){ 0 });
}

int64_t tools_count(jv input, const char *key) {
    const char *text = json_str(input, key);
    char *end = NULL;
    int64_t count = text ? strtoll(text, &end, 10) : json_int(input, key, 0);
    return end && *end ? 0 : count;
}
