#include "plugins/plugins.h"

#include "base/mem.h"
#include "plugins/host.h"
#include "plugins/launch.h"
#include "plugins/offers.h"

/* Events come in bursts, so a watcher may fall this far behind before it counts as busy. */
enum { MOST_BACKLOG = 64 };

static void unload(struct plugins *ps) {
    for (size_t i = 0; i < ps->count; i++)
        plugin_free(ps->all[i]);
    free(take_mem(&ps->all));
    ps->count = 0;
    jv_free(take_jv(&ps->found));
}

static bool shares_store(const struct plugins *ps, const struct plugin *p) {
    size_t sharers = 0;
    for (size_t i = 0; i < ps->count; i++)
        sharers +=
            json_true(ps->all[i]->grants, "allow_store") && !strcmp(ps->all[i]->name, p->name);
    return json_true(p->grants, "allow_store") && sharers > 1;
}

static void load(struct plugins *ps, bool warn) {
    for (size_t i = 0; i < json_length(ps->found); i++) {
        auto_jv jv found = json_at(ps->found, i);
        auto_jv jv grants = json_get(found, "grants");
        ps->all = mem_grow(ps->all, ps->count, sizeof *ps->all);
        ps->all[ps->count++] = plugin_new(ps->context, json_str(found, "path"), grants);
    }
    for (size_t i = 0; i < ps->count; i++) {
        struct plugin *p = ps->all[i];
        if (shares_store(ps, p)) {
            plugin_tell(p, "warning", "skipped: another of this name has a store too; rename '%s'",
                        p->path);
            continue;
        }
        if (warn)
            offers_warn(p);
        plugin_load(p);
    }
    ps->loading = true;
    plugins_advance(ps);
}

static void enter_session(struct plugins *ps, const char *id) {
    if (!id || span_is(json_span(ps->session), id))
        return;
    jv_free(ps->session);
    ps->session = jv_string(id);
    for (size_t i = 0; i < ps->count; i++)
        ps->all[i]->host.messages = 0;
}

void plugins_configure(struct plugins *ps, bool warn) {
    auto_jv jv faults = jv_array();
    auto_jv jv found = find_plugins(&ps->context->setup, &faults);
    enter_session(ps, ps->context->setup.session_id);
    if (jv_is_valid(ps->found) && jv_equal(jv_copy(found), jv_copy(ps->found)))
        return;
    for (size_t i = 0; json_str_at(faults, i); i++)
        context_tell(ps->context, "warning", "a plugin is skipped: %s", json_str_at(faults, i));
    for (size_t i = 0; i < ps->count; i++)
        host_set_context(ps->all[i], "");
    unload(ps);
    ps->found = take_jv(&found);
    load(ps, warn);
}

void plugins_announce(const struct plugins *ps, struct buf *out) {
    for (size_t i = 0; i < ps->count; i++) {
        offers_emit(ps->all[i], out);
        if (ps->all[i]->host.context.len)
            host_emit_context(ps->all[i], out);
    }
}

void plugins_describe(const struct plugins *ps, struct buf *out) {
    emit_array(out, "plugins");
    for (size_t i = 0; i < ps->count; i++)
        if (ps->all[i]->loaded)
            offers_describe(ps->all[i], out);
    emit_array_end(out);
}

bool plugins_want(const struct plugins *ps, enum event_id event) {
    /* These two bound a run, by which the quotas go. */
    bool wanted = ps->count > 0 && (event == EVENT_AGENT_START || event == EVENT_MESSAGE_END);
    for (size_t i = 0; i < ps->count; i++)
        wanted |= json_includes(ps->all[i]->events, event_names[event]);
    return wanted;
}

bool plugins_call(struct plugins *ps, const char *tool, struct span call) {
    for (size_t i = 0; i < ps->count; i++) {
        if (offers_include(ps->all[i]->tools, tool)) {
            struct error err;
            if (masks_check(&ps->context->masks, raw_get(call, "input"), &err) < 0)
                record_failed_call(&ps->context->returns, call, err.message);
            else
                plugin_request(ps->all[i], REQUEST_TOOL, call);
            return true;
        }
    }
    return false;
}

bool plugins_claim(struct plugins *ps, struct span result) {
    if (!host_made_call(raw_inside(raw_get(result, "id"))))
        return false;
    for (size_t i = 0; i < ps->count; i++)
        host_take_result(ps->all[i], result);
    return true;
}

void plugins_invoke(struct plugins *ps, struct record invoke) {
    auto_mem char *name = raw_dup(record_get(invoke, "name"));
    auto_mem char *text = raw_dup(record_get(invoke, "text"));
    auto_buf struct buf line = { 0 };
    emit_record(&line, "invoke");
    emit_str(&line, "name", name);
    emit_str(&line, "text", text ? text : "");
    emit_end(&line);
    for (size_t i = 0; name && i < ps->count; i++) {
        if (offers_include(ps->all[i]->commands, name)) {
            plugin_request(ps->all[i], REQUEST_COMMAND, buf_span(&line));
            return;
        }
    }
    context_tell(ps->context, "warning", "no plugin has the command '/%s'", name ? name : "");
    record_bare(&ps->context->out, "invoked");
}

static bool is_busy(const struct plugin *p) {
    size_t backlog = 0;
    for (const struct request *request = p->queue; request; request = request->next)
        backlog++;
    /* While it awaits a call of its own, it would watch itself without end. */
    return backlog >= MOST_BACKLOG || p->awaited_call;
}

void plugins_observe(struct plugins *ps, const struct event *e) {
    if (e->id == EVENT_AGENT_START || e->id == EVENT_MESSAGE_END)
        plugins_report(ps);
    enter_session(ps, event_session(e, &ps->context->setup));
    auto_buf struct buf line = { 0 };
    for (size_t i = 0; i < ps->count; i++) {
        struct plugin *p = ps->all[i];
        if (e->id == EVENT_AGENT_START)
            host_begin_run(p, buf_span(&e->arguments));
        if (!json_includes(p->events, event_names[e->id]))
            continue;
        if (line.len == 0) {
            emit_record(&line, "event");
            emit_str(&line, "event", event_names[e->id]);
            auto_buf struct buf payload = { 0 };
            event_payload(e, &ps->context->setup, NULL, &payload);
            emit_raw(&line, "payload", buf_span(&payload));
            emit_end(&line);
        }
        if (is_busy(p))
            p->dropped++;
        else
            plugin_request(p, REQUEST_EVENT, buf_span(&line));
    }
}

void plugins_report(struct plugins *ps) {
    for (size_t i = 0; i < ps->count; i++) {
        struct plugin *p = ps->all[i];
        if (p->dropped)
            plugin_tell(p, "warning", "missed %zu event%s while it was busy", p->dropped,
                        p->dropped == 1 ? "" : "s");
        p->dropped = 0;
        host_report(p);
    }
}

void plugins_cancel(struct plugins *ps) {
    for (size_t i = 0; i < ps->count; i++)
        plugin_cancel(ps->all[i]);
}

void plugins_watch(struct plugins *ps, struct waits *w) {
    for (size_t i = 0; i < ps->count; i++)
        plugin_watch(ps->all[i], w);
}

void plugins_serve(struct plugins *ps) {
    for (size_t i = 0; i < ps->count; i++)
        plugin_serve(ps->all[i]);
}

void plugins_advance(struct plugins *ps) {
    for (size_t i = 0; i < ps->count; i++) {
        if (ps->context->input_ended)
            host_advance(ps->all[i]);
        plugin_advance(ps->all[i]);
    }
    if (ps->loading && plugins_idle(ps)) {
        offers_settle(ps->all, ps->count);
        ps->loading = false;
    }
}

bool plugins_idle(const struct plugins *ps) {
    for (size_t i = 0; i < ps->count; i++)
        if (ps->all[i]->queue)
            return false;
    return true;
}

void plugins_free(struct plugins *ps) {
    unload(ps);
    jv_free(ps->session);
}
