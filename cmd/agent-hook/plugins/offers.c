#include "plugins/offers.h"

#include <ctype.h>

#include "base/mem.h"
#include "record/call.h"
#include "record/slash.h"

enum { MOST_NAME = 64 };

#define NAMES(name, hint, help, ...) #name, ##__VA_ARGS__,
static const char *const builtin_commands[] = { SLASH_COMMANDS(NAMES) };

bool offers_include(jv offers, const char *name) {
    for (size_t i = 0; i < json_length(offers); i++) {
        auto_jv jv offer = json_at(offers, i);
        if (span_is(span_of(json_str(offer, "name")), name))
            return true;
    }
    return false;
}

/* What every vendor takes as a tool's name. */
static bool is_name(const char *name, bool any_script) {
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_' && *c != '-' &&
            !(any_script && (*c == '.' || (unsigned char)*c >= 0x80)))
            return false;
    return *name && strlen(name) <= MOST_NAME;
}

/* These give the reason to refuse an offer of all[at]'s, or NULL. */

static const char *fault_of_tool(struct plugin *const all[], size_t count, size_t at, jv offer,
                                 const char *name) {
    auto_jv jv parameters = json_get(offer, "parameters");
    if (!is_name(name, false))
        return "a name is up to 64 letters, digits, '_' and '-'";
    if (jv_is_valid(parameters) && !span_is(span_of(json_str(parameters, "type")), "object"))
        return "its parameters must be a JSON Schema of type \"object\"";
    bool taken = call_builtin_name(span_of(name)) || strcmp(name, "todo") == 0 ||
                 strcmp(name, "recall") == 0 || strcmp(name, "spawn_agent") == 0 ||
                 span_starts(span_of(name), "mcp_");
    for (size_t i = 0; i < at && i < count; i++)
        taken |= offers_include(all[i]->tools, name);
    return taken ? "that name is taken" : NULL;
}

static const char *fault_of_command(struct plugin *const all[], size_t count, size_t at, jv offer,
                                    const char *name) {
    (void)offer;
    if (!is_name(name, true))
        return "a name is one word, with no ':' or '/'";
    for (size_t i = 0; i < COUNT_OF(builtin_commands); i++)
        if (strcmp(builtin_commands[i], name) == 0)
            return "that is a built-in command";
    for (size_t i = 0; i < count; i++)
        if (i != at && offers_include(all[i]->commands, name))
            return "another plugin claims it too";
    return NULL;
}

static jv sift(struct plugin *const all[], size_t count, size_t at, jv offers,
               typeof(fault_of_tool) *fault_of) {
    jv kept = jv_array();
    for (size_t i = 0; i < json_length(offers); i++) {
        auto_jv jv offer = json_at(offers, i);
        const char *name = json_str(offer, "name") ? json_str(offer, "name") : "";
        const char *fault = offers_include(kept, name) ? "it is offered twice"
                                                       : fault_of(all, count, at, offer, name);
        if (fault)
            plugin_tell(all[at], "warning", "its %s '%.80s' is skipped: %s",
                        json_str(offer, "type"), name, fault);
        else
            json_push(&kept, take_jv(&offer));
    }
    return kept;
}

static jv granted_events(struct plugin *p) {
    auto_jv jv granted = json_get(p->grants, "events");
    jv kept = jv_array();
    for (size_t i = 0; i < json_length(p->events); i++) {
        auto_jv jv watch = json_at(p->events, i);
        auto_jv jv names = json_get(watch, "events");
        for (size_t j = 0; json_str_at(names, j); j++)
            if (json_includes(granted, json_str_at(names, j)))
                json_push(&kept, json_at(names, j));
    }
    return kept;
}

/* Takes value. */
static void replace(jv *slot, jv value) {
    jv_free(*slot);
    *slot = value;
}

void offers_settle(struct plugin *const all[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (all[i]->loaded)
            continue;
        replace(&all[i]->tools, jv_array());
        replace(&all[i]->commands, jv_array());
        replace(&all[i]->events, jv_array());
    }
    /* Commands are replaced last, since two plugins that claim a name both lose it. */
    auto_jv jv commands = jv_array();
    for (size_t i = 0; i < count; i++) {
        replace(&all[i]->tools, sift(all, count, i, all[i]->tools, fault_of_tool));
        replace(&all[i]->events, granted_events(all[i]));
        json_push(&commands, sift(all, count, i, all[i]->commands, fault_of_command));
    }
    for (size_t i = 0; i < count; i++)
        replace(&all[i]->commands, json_at(commands, i));
}

static void open_offer(struct buf *out, const struct plugin *p, jv offer) {
    auto_mem char *source = mem_format("plugin:%s", p->name);
    const char *description = json_str(offer, "description");
    emit_record(out, json_str(offer, "type"));
    emit_str(out, "name", json_str(offer, "name"));
    emit_str(out, "description", description ? description : "");
    emit_str(out, "source", source);
}

void offers_emit(const struct plugin *p, struct buf *out) {
    for (size_t i = 0; i < json_length(p->tools); i++) {
        auto_jv jv tool = json_at(p->tools, i);
        auto_jv jv parameters = json_get(tool, "parameters");
        open_offer(out, p, tool);
        if (jv_is_valid(parameters))
            emit_jv(out, "parameters", parameters);
        else
            emit_raw(out, "parameters", span_of("{\"type\":\"object\",\"properties\":{}}"));
        emit_end(out);
    }
    for (size_t i = 0; i < json_length(p->commands); i++) {
        auto_jv jv command = json_at(p->commands, i);
        open_offer(out, p, command);
        emit_str(out, "hint", json_str(command, "hint"));
        emit_end(out);
    }
}

void offers_describe(const struct plugin *p, struct buf *out) {
    emit_object(out, NULL);
    emit_str(out, "name", p->name);
    emit_str(out, "path", p->path);
    emit_object(out, "grants");
    for (struct json_walk w = json_walk(p->grants); json_next(&w);)
        if (strstr(w.key, "allow") && (json_is(w.value, JV_KIND_TRUE) || json_length(w.value)))
            emit_jv(out, w.key, w.value);
    emit_object_end(out);
    emit_jv(out, "events", p->events);
    emit_object_end(out);
}

void offers_warn(struct plugin *p) {
    auto_jv jv events = json_get(p->grants, "events");
    auto_jv jv hosts = json_get(p->grants, "url_allowlist");
    auto_jv jv tools = json_get(p->grants, "allow_tools");
    bool network = json_true(p->grants, "allow_network");
    const struct {
        bool applies;
        const char *text;
    } warnings[] = {
        { network && json_length(events) > 0,
          "allow_network with events: it can send out what it watches" },
        { network && json_true(p->grants, "allow_store"),
          "allow_network with allow_store: it can keep what it sees and send it out later" },
        { network && json_true(p->grants, "allow_context"),
          "allow_network with allow_context: a server can instruct the model through it" },
        { network && json_includes(hosts, "*"),
          "allow_network with '*' in url_allowlist: it can reach any public host" },
        { json_includes(tools, "bash"),
          "bash in allow_tools: it can run any command that a tool can" },
        { json_true(p->grants, "allow_send_message"),
          "allow_send_message: it can instruct the model as you do, at your cost" },
    };
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i].applies)
            plugin_tell(p, "warning", "has %s", warnings[i].text);
}
