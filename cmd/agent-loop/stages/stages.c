#include "stages/stages.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "config/credentials.h"

enum { SLOW_START_MS = 3000 };

#define SETTINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A stage that only offers tools and commands needs nothing but its row. */
static const struct {
    const char *name, *program;
    const char *const *settings; /* it runs only if one of these is set; NULL: always */
    bool optional;               /* runs go on without it if it cannot start */
} kinds[STAGE_COUNT] = {
    [STAGE_STREAM] = { "stream", "agent-stream" },
    [STAGE_SESSION] = { "session", "agent-session" },
    [STAGE_TOOL] = { "tool", "agent-tool" },
    [STAGE_HOOK] = { "hook", "agent-hook",
                     SETTINGS("hooks", "permissions", "permission_mode", "plugins") },
    [STAGE_MCP] = { "mcp", "agent-mcp", SETTINGS("mcp"), .optional = true },
};

/* The caller owns the result, which is invalid unless the user has replaced the stage. */
static jv replacement(const struct stages *s, int id) {
    auto_jv jv stages = json_get(s->core->setup.settings, "stages");
    auto_jv jv command = json_get(stages, kinds[id].name);
    return json_length(command) ? take_jv(&command) : jv_invalid();
}

bool stage_wanted(const struct stages *s, int id) {
    if (id == STAGE_SESSION && s->core->is_child)
        return false;
    if (s->core->is_bare)
        return id == STAGE_SESSION || id == STAGE_TOOL;
    if (!kinds[id].settings)
        return true;
    auto_jv jv command = replacement(s, id);
    bool wanted = jv_is_valid(command);
    for (const char *const *name = kinds[id].settings; *name && !wanted; name++) {
        auto_jv jv value = json_get(s->core->setup.settings, *name);
        wanted = json_length(value) || json_span(value).len || json_is(value, JV_KIND_TRUE);
    }
    return wanted;
}

bool stage_is_ours(const struct stages *s, int id) {
    return s->all[id].peer && !jv_is_valid(s->all[id].peer->command);
}

struct span stage_feature(const struct stages *s, int id, const char *key) {
    return raw_get(buf_span(&s->all[id].ready), key);
}

static void spawn(struct stages *s, int id) {
    struct stage *stage = &s->all[id];
    stage->peer = core_add_peer(s->core, PEER_STAGE);
    stage->peer->program = kinds[id].program;
    stage->peer->command = replacement(s, id);
    stage->peer->unheard = true;
    stage->state = STAGE_SPAWNED;
    stage->unready = 0;
    stage->masks_sent = stage->seen_sent = 0;
    stage->complaint.kind = ERR_NONE;
}

static void learn_credentials(struct stages *s) {
    auto_jv jv all = credentials_all();
    masks_add_all(&s->masks, all);
}

static void send_rest(struct stage *stage, const struct buf *log, size_t *sent) {
    if (stage->state < STAGE_STARTING || *sent == log->len)
        return;
    buf_add(&stage->peer->out, span_skip(buf_span(log), *sent));
    *sent = log->len;
}

void stages_catch_up(struct stages *s) {
    struct stage *tool = &s->all[STAGE_TOOL];
    for (struct stage *stage = tool; stage < s->all + STAGE_COUNT; stage++)
        send_rest(stage, &s->masks.records, &stage->masks_sent);
    send_rest(tool, &s->seen, &tool->seen_sent);
}

void stages_note_seen(struct stages *s, struct span result, bool live) {
    struct span seen = raw_get(raw_get(result, "details"), "seen");
    size_t *sent = &s->all[STAGE_TOOL].seen_sent;
    if (!result.ptr)
        buf_resize(&s->seen, *sent = 0);
    if (!seen.ptr)
        return;
    bool has_all = live && *sent == s->seen.len;
    emit_record(&s->seen, "seen");
    emit_raw(&s->seen, "seen", seen);
    emit_end(&s->seen);
    *sent = has_all ? s->seen.len : *sent;
}

void stages_emit_seen(struct buf *out, const struct stages *s) {
    auto_jv jv files = jv_object(); /* by path, the notes that are about its latest bytes */
    for (struct span rest = buf_span(&s->seen), line; span_split(&rest, '\n', &line);) {
        for (struct raw_walk w = raw_walk(raw_get(line, "seen")); raw_next(&w);) {
            auto_mem char *path = raw_dup(raw_get(w.value, "path")), *note = span_dup(w.value);
            if (!path)
                continue;
            jv notes = json_get(files, path);
            if (!span_equal(raw_get(span_of(json_str_at(notes, 0)), "hash"),
                            raw_get(w.value, "hash")))
                jv_free(take_jv(&notes));
            if (!json_includes(notes, note))
                json_push(&notes, jv_string(note));
            json_set(&files, path, notes);
        }
    }
    emit_array(out, "seen");
    for (struct json_walk w = json_walk(files); json_next(&w);)
        for (size_t i = 0; i < json_length(w.value); i++)
            emit_raw(out, NULL, span_of(json_str_at(w.value, i)));
    emit_array_end(out);
}

struct record stage_mask(const struct stages *s, int id, struct record r, struct buf *scratch) {
    bool is_output = record_is(r, "tool_result") || record_is(r, "tool_delta") ||
                     record_is(r, "question") || record_is(r, "expanded") ||
                     record_is(r, "previewed");
    if (!is_output || (id == STAGE_TOOL && stage_is_ours(s, id)))
        return r;
    return masks_hide_record(&s->masks, r, scratch);
}

static void configure(struct stages *s, int id) {
    struct stage *stage = &s->all[id];
    if (!stage->peer)
        spawn(s, id);
    stage->peer->unheard = false;
    stage->state = STAGE_STARTING;
    stage->unready++;
    stage->since = s->core->now;
    stage->given_up = stage->called_slow = false;
    held_clear(&stage->offers);
    s->offers_changed |= id != STAGE_SESSION;
    setup_emit(&stage->peer->out, &s->core->setup);
    emit_bool(&stage->peer->out, "deltas", s->core->deltas);
    /* Keys stay on this machine, and a replaced stage may run on another. */
    if (stage_is_ours(s, id) && id == STAGE_STREAM)
        emit_bool(&stage->peer->out, "tell_secrets", true);
    else if (stage_is_ours(s, id) && id != STAGE_SESSION)
        credentials_emit(&stage->peer->out, s->core->setup.settings, id == STAGE_TOOL);
    if (id == STAGE_HOOK)
        emit_bool(&stage->peer->out, "previews", true);
    emit_end(&stage->peer->out);
    if (id >= STAGE_TOOL)
        stages_catch_up(s);
}

void stages_spawn(struct stages *s) {
    learn_credentials(s);
    for (int id = 0; id < STAGE_COUNT; id++)
        if (stage_wanted(s, id))
            spawn(s, id);
}

static void forget(struct stage *stage) {
    held_clear(&stage->offers);
    buf_free(&stage->ready);
    *stage = (struct stage){ 0 };
}

bool stage_update(struct stages *s, int id) {
    struct peer *p = s->all[id].peer;
    auto_jv jv command = replacement(s, id);
    bool wanted = stage_wanted(s, id);
    bool replaced = p && (jv_is_valid(command) || jv_is_valid(p->command)) &&
                    !jv_equal(jv_copy(command), jv_copy(p->command));
    bool retired = p && (replaced || !wanted);
    if (retired && p->fate == PEER_KEEP)
        p->fate = PEER_FINISH;
    if (replaced || !wanted)
        forget(&s->all[id]);
    if (wanted)
        configure(s, id);
    return retired;
}

bool stages_ensure(struct stages *s) {
    for (int id = 0; id < STAGE_COUNT; id++)
        if (s->all[id].state < STAGE_STARTING && !s->all[id].given_up && stage_wanted(s, id))
            configure(s, id);
    return !stages_starting(s);
}

bool stages_starting(const struct stages *s) {
    for (int id = 0; id < STAGE_COUNT; id++)
        if (s->all[id].state == STAGE_STARTING)
            return true;
    return false;
}

struct buf *stage_out(struct stages *s, int id) {
    if (s->all[id].state < STAGE_STARTING)
        configure(s, id);
    return &s->all[id].peer->out;
}

struct buf *stage_ask(struct stages *s, int id, const char *answer_type) {
    s->awaited = answer_type;
    s->asked = id;
    buf_free(&s->answer);
    return stage_out(s, id);
}

struct record stages_answer(const struct stages *s) {
    return record_in(&s->answer);
}

void stage_stop(struct stages *s, int id, bool by_force) {
    if (by_force && s->all[id].peer)
        s->all[id].peer->fate = PEER_KILL;
    else if (s->all[id].state >= STAGE_STARTING)
        record_bare(stage_out(s, id), "cancel");
}

void stages_stop_waiting(struct stages *s) {
    for (int id = 0; id < STAGE_COUNT; id++) {
        if (s->all[id].state != STAGE_STARTING || s->core->now - s->all[id].since < STOP_GRACE_MS)
            continue;
        error_set(&s->all[id].complaint, ERR_STAGE, "the %s stage never said that it was ready",
                  kinds[id].name);
        stage_stop(s, id, true);
    }
}

static int64_t check_start(struct stages *s, int id) {
    struct stage *stage = &s->all[id];
    if (stage->state != STAGE_STARTING || stage->called_slow)
        return CLOCK_NEVER;
    if (s->core->now < stage->since + SLOW_START_MS)
        return stage->since + SLOW_START_MS;
    stage->called_slow = true;
    const char *command = json_str_at(stage->peer->command, 0);
    record_notice(&s->core->events, "info",
                  "still waiting for the %s stage (%s) to say that it is ready", kinds[id].name,
                  command ? command : kinds[id].program);
    return CLOCK_NEVER;
}

/* A replaced stage's link can hang, as one over SSH does. A call may be silent for hours, so only
 * an unanswered ping proves that. */
static int64_t check_silence(struct stages *s, int id, bool busy) {
    struct stage *stage = &s->all[id];
    bool watched = busy && stage->answers_pings && stage->state == STAGE_READY;
    int64_t seconds = watched ? settings_count(s->core->setup.settings, "stage_timeout") : 0;
    if (seconds == 0) {
        stage->ping = PING_NOT_DUE;
        return CLOCK_NEVER;
    }
    if (stage->ping != PING_NOT_DUE && s->core->now < stage->ping_deadline)
        return stage->ping_deadline;
    if (stage->ping == PING_SENT) {
        error_set(&stage->complaint, ERR_STAGE, "the %s stage has not answered for %lld s",
                  kinds[id].name, (long long)seconds);
        stage->answers_pings = false;
        stage_stop(s, id, true);
        return CLOCK_NEVER;
    }
    if (stage->ping == PING_DUE)
        record_bare(stage_out(s, id), "ping");
    stage->ping = stage->ping == PING_DUE ? PING_SENT : PING_DUE;
    return stage->ping_deadline = s->core->now + seconds * 1000;
}

int64_t stages_check_time(struct stages *s, bool busy) {
    int64_t next = CLOCK_NEVER;
    for (int id = 0; id < STAGE_COUNT; id++) {
        int64_t start = check_start(s, id), silence = check_silence(s, id, busy);
        next = MIN(next, MIN(start, silence));
    }
    return next;
}

int stages_identify(const struct stages *s, const struct peer *p) {
    for (int id = 0; id < STAGE_COUNT; id++)
        if (s->all[id].peer == p)
            return id;
    return -1;
}

/* An offer replaces one of the same name, in its place. While the stage starts, a repeated name is
 * left for the stream stage to sort out. */
static void take_offer(struct stage *stage, struct record r) {
    struct span name = record_get(r, "name");
    bool replaced = false;
    if (stage->state == STAGE_READY && name.ptr) {
        struct held_list kept = { 0 };
        for (struct held *h = stage->offers.first; h; h = h->next) {
            bool same = span_equal(h->record.type, r.type) &&
                        span_equal(record_get(h->record, "name"), name);
            held_append(&kept, 0, same ? r.json : h->record.json);
            replaced |= same;
        }
        held_clear(&stage->offers);
        stage->offers = kept;
    }
    if (!replaced)
        held_append(&stage->offers, 0, r.json);
}

bool stage_take(struct stages *s, int id, struct record r) {
    struct stage *stage = &s->all[id];
    stage->ping = PING_NOT_DUE;
    if (record_is(r, "error") && stage->state != STAGE_READY) {
        record_to_error(r, &stage->complaint);
        stage_stop(s, id, true);
    } else if (record_is(r, "system") || record_is(r, "tool") || record_is(r, "command")) {
        take_offer(stage, r);
        s->offers_changed = true;
    } else if (record_is(r, "secrets")) { /* a key that the stream stage has read, to be masked */
        credentials_take(r);
        learn_credentials(s);
        if (s->all[STAGE_TOOL].state >= STAGE_STARTING && stage_is_ours(s, STAGE_TOOL))
            record_forward(stage_out(s, STAGE_TOOL), r);
    } else if (record_is(r, "mask")) {
        masks_take(&s->masks, r);
    } else if (s->awaited && s->asked == id && record_is(r, s->awaited)) {
        buf_add(&s->answer, r.json);
        s->awaited = NULL;
    } else {
        return false;
    }
    return true;
}

bool stage_take_ready(struct stages *s, int id, struct record ready) {
    struct stage *stage = &s->all[id];
    if (stage->state != STAGE_STARTING)
        return false;
    if (--stage->unready > 0) {
        held_clear(&stage->offers);
        return false;
    }
    stage->state = STAGE_READY;
    stage->answers_pings = !stage_is_ours(s, id) && raw_true(record_get(ready, "pings"));
    stage->complaint.kind = ERR_NONE;
    buf_set(&stage->ready, ready.json);
    return true;
}

void stage_garbled(struct stages *s, int id, const struct error *err) {
    error_set(&s->all[id].complaint, ERR_STAGE, "the %s stage broke the protocol: %s",
              kinds[id].name, err->message);
    stage_stop(s, id, true);
}

void stage_gone(struct stages *s, int id, const char *how, struct error *why) {
    struct stage *stage = &s->all[id];
    bool was_ready = stage->state == STAGE_READY;
    *why = stage->complaint;
    if (why->kind == ERR_NONE)
        error_set(why, ERR_STAGE, "the %s stage %s", kinds[id].name, how);
    if (why->kind == ERR_STAGE && !was_ready && !kinds[id].optional)
        error_set(why, ERR_STAGE, "%s; %s", why->message,
                  jv_is_valid(stage->peer->command)
                      ? "check its command under 'stages' in the config"
                      : "try again, or run 'agent doctor'");
    stage->peer = NULL;
    stage->state = STAGE_OFF;
    stage->given_up = !was_ready && kinds[id].optional;
    if (s->asked == id)
        s->awaited = NULL;
    struct buf *events = &s->core->events;
    if (stage->given_up)
        record_notice(events, "warning", "%s; going on without it until a reload", why->message);
    else if (!was_ready)
        core_fail_with(s->core, why);
    else if (!core_failed(s->core) && id >= STAGE_TOOL)
        record_notice(events, "warning", "%s; it starts again when needed", why->message);
}

void stages_free(struct stages *s) {
    for (int id = 0; id < STAGE_COUNT; id++)
        forget(&s->all[id]);
    buf_free(&s->answer);
    masks_free(&s->masks);
    buf_free(&s->seen);
}
