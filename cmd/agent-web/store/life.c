/* The life of an awaited input, which inbox.h describes. */
#include <fcntl.h>
#include <stdio.h>

#include "base/id.h"
#include "base/mem.h"
#include "store/beneath.h"
#include "store/inbox.h"
#include "store/state.h"
#include "json/emit.h"

#define TAKEN_DRAFT "inbox/taken.json"

enum { DRAFT_VERSION = 1 };

static bool member_is(jv object, const char *key, const char *text) {
    return text && span_is(span_of(json_str(object, key)), text);
}

bool life_awaits(jv state, const struct input_kind *kind, const char *id) {
    return member_is(state, kind->awaited_key, id);
}

bool life_has(jv state, const struct input_kind *kind, const char *key, const char *text) {
    auto_jv jv life = json_get(state, kind->life_key);
    return member_is(life, key, text);
}

void life_open(jv *state, const struct input_kind *kind, const char *id) {
    jv life = jv_object();
    state_set(&life, "id", id);
    state_set(&life, "phase", "open");
    state_set(&life, "round", id_token().text);
    json_set(state, kind->life_key, life);
    state_set(state, kind->awaited_key, id);
    state_set(state, "status", STATE_WAITING);
}

/* Takes label. */
static void end_life(jv *state, const struct input_kind *kind, const char *phase, jv label) {
    jv life = json_get(*state, kind->life_key);
    if (json_str(*state, kind->awaited_key)) /* a state of 0.1.0 has no life */
        json_set(&life, "id", json_get(*state, kind->awaited_key));
    state_set(&life, "phase", phase);
    json_set(&life, "answer", label);
    json_set(state, kind->life_key, life);
    state_set(state, kind->awaited_key, NULL);
    if (kind == &input_choice)
        json_set(state, "choices", jv_array());
    if (!json_str(*state, input_choice.awaited_key) && !json_str(*state, input_panel.awaited_key) &&
        member_is(*state, "status", STATE_WAITING))
        state_set(state, "status", "idle");
}

void life_withdraw(jv *state, const struct input_kind *kind) {
    if (json_str(*state, kind->awaited_key))
        end_life(state, kind, "withdrawn", jv_invalid());
}

void life_forget(jv *state, const struct input_kind *kind) {
    if (!json_str(*state, kind->awaited_key))
        json_set(state, kind->life_key, jv_invalid());
}

/* The caller owns the result. */
static char *draft_path(const char *id) {
    return mem_format("inbox/draft-%s.json", store_valid_id(id) ? id : "");
}

bool life_take(const struct store *s, jv *state, const struct input_kind *kind, jv entry) {
    const char *id = json_str(entry, kind->id_key);
    auto_mem char *draft = draft_path(id);
    if (kind == &input_panel) { /* so that the next round starts with an empty form */
        auto_fd int inbox =
            beneath_open(s->folder, "inbox", O_RDONLY | O_DIRECTORY, &(struct error){ 0 });
        if (renameat(inbox, basename(draft), inbox, basename(TAKEN_DRAFT)) < 0)
            unlinkat(inbox, basename(TAKEN_DRAFT), 0);
    }
    if (!life_awaits(*state, kind, id) && !life_has(*state, kind, "id", id))
        return false;
    end_life(state, kind, "taken", kind == &input_choice ? json_get(entry, "label") : jv_invalid());
    return true;
}

int life_save_draft(const struct store *s, const char *id, jv body, struct error *err) {
    auto_mem char *path = draft_path(id);
    auto_jv jv draft = json_get(body, "draft");
    auto_buf struct buf text = { 0 };
    emit_record(&text, "draft");
    emit_int(&text, "version", DRAFT_VERSION);
    emit_str(&text, "author", json_str(body, "author"));
    emit_jv(&text, "draft", draft);
    emit_end(&text);
    return beneath_swap(s->folder, path, buf_span(&text), err);
}

static bool add_draft(const struct store *s, jv *life) {
    auto_mem char *path = member_is(*life, "phase", "taken") ? mem_strdup(TAKEN_DRAFT)
                                                             : draft_path(json_str(*life, "id"));
    auto_buf struct buf text = { 0 };
    auto_jv jv stored = jv_invalid();
    struct error ignored;
    if (beneath_read(s->folder, path, &text, &ignored) < 0 ||
        json_parse(buf_span(&text), &stored, &ignored) < 0 ||
        json_int(stored, "version", 0) != DRAFT_VERSION)
        return false;
    json_set(life, "draft", json_get(stored, "draft"));
    json_set(life, "author", json_get(stored, "author"));
    return true;
}

int life_describe(const struct store *s, jv *state, const struct input_kind *kind,
                  struct error *err) {
    auto_jv jv life = json_get(*state, kind->life_key), entry = jv_invalid();
    const char *awaited = json_str(*state, kind->awaited_key);
    if (awaited) {
        state_set(&life, "id", awaited);
        state_set(&life, "phase", "open");
    }
    if (!json_str(life, "id"))
        return 0;
    if (kind == &input_panel && add_draft(s, &life) && awaited)
        state_set(&life, "phase", "drafted");
    int found = inbox_peek(s, kind, json_str(life, "id"), &entry, err);
    if (found > 0) {
        state_set(&life, "phase", "sent");
        json_set(&life, "answer", json_get(entry, kind == &input_choice ? "label" : "text"));
        json_set(&life, "value", json_get(entry, "value"));
    }
    json_set(state, kind->life_key, take_jv(&life));
    return found < 0 ? -1 : 0;
}
