/* OpenAI's Responses protocol, with nothing stored on the server. */
#include "base/mem.h"
#include "wire/wire.h"

#define LEAST_CAP 16

static void encode_head(struct buf *out, const struct preamble *p) {
    const struct target *t = p->target;
    emit_object(out, NULL);
    emit_str(out, "model", t->model);
    emit_bool(out, "stream", true);
    emit_bool(out, "store", false);
    if (t->max_output)
        emit_int(out, "max_output_tokens", t->max_output > LEAST_CAP ? t->max_output : LEAST_CAP);
    wire_cache_key(out, p);
    if (target_effort(t).ptr)
        buf_printf(out, ",\"reasoning\":{\"effort\":\"%.*s\",\"summary\":\"auto\"}",
                   SPAN_ARG(target_effort(t)));
    if (t->facts.thinks != THINKS_NEVER)
        emit_raw(out, "include", span_of("[\"reasoning.encrypted_content\"]"));
    if (p->tool_count) {
        emit_array(out, "tools");
        for (size_t i = 0; i < p->tool_count; i++) {
            emit_raw(out, NULL, span_of("{\"type\":\"function\",\"strict\":false"));
            wire_tool(out, &p->tools[i], "parameters");
            emit_object_end(out);
        }
        emit_array_end(out);
        if (p->no_calls)
            emit_str(out, "tool_choice", "none");
    }
    emit_raw(out, "instructions", p->system);
    emit_array(out, "input");
}

static void encode_images(struct rope *rope, struct span images) {
    struct buf *out = &rope->own;
    for (struct raw_walk w = raw_walk(images); raw_next(&w);) {
        emit_raw(out, NULL, span_of("{\"type\":\"input_image\",\"detail\":\"auto\""));
        wire_image_url(rope, "image_url", w.value);
        emit_object_end(out);
    }
}

static void encode_turn(struct rope *rope, const struct target *t, const struct turn *turn) {
    (void)t;
    struct buf *out = &rope->own;
    for (size_t i = 0; i < turn->result_count; i++) {
        const struct said *result = &turn->results[i];
        emit_raw(out, NULL, span_of("{\"type\":\"function_call_output\""));
        emit_raw(out, "call_id", result->id);
        if (result->images.ptr) {
            emit_raw(out, "output", span_of("[{\"type\":\"input_text\""));
            wire_result_text(rope, "text", result);
            emit_object_end(out);
            encode_images(rope, result->images);
            emit_array_end(out);
        } else {
            wire_result_text(rope, "output", result);
        }
        emit_object_end(out);
    }
    if (turn->user_count == 0)
        return;
    emit_raw(out, NULL, span_of("{\"type\":\"message\",\"role\":\"user\",\"content\":["));
    for (size_t i = 0; i < turn->user_count; i++) {
        wire_text_part(rope, "input_text", turn->users[i].text);
        encode_images(rope, turn->users[i].images);
    }
    buf_puts(out, "]}");
}

/* The server has kept nothing, so an item that only names its reasoning is of no use. */
static bool carries_reasoning(struct span item) {
    return raw_inside(raw_get(item, "encrypted_content")).len || raw_get(item, "content").len > 4;
}

static void encode_reply(struct rope *rope, const struct target *t, const struct answer *answer) {
    (void)t;
    struct buf *out = &rope->own;
    bool paired = false; /* an item's id ties it to the reasoning before it */
    for (const struct part *part = answer->parts; part < answer->parts + answer->count; part++) {
        struct span found[3];
        raw_pick(part->json, KEYS("item", "item_id", "phase"), found);
        if (raw_is(part->type, "thinking")) {
            if ((paired = carries_reasoning(found[0])))
                rope_raw(rope, NULL, found[0]);
            continue;
        }
        bool is_text = raw_is(part->type, "text");
        emit_object(out, NULL);
        emit_str(out, "type", is_text ? "message" : "function_call");
        if (paired && span_starts(raw_inside(found[1]), is_text ? "msg" : "fc"))
            emit_raw(out, "id", found[1]);
        if (is_text) {
            emit_raw(out, "phase", found[2]);
            buf_puts(out, ",\"role\":\"assistant\",\"status\":\"completed\",\"content\":[{\"type\":"
                          "\"output_text\",\"annotations\":[]");
            rope_raw(rope, "text", part->text);
            buf_puts(out, "}]");
        } else {
            emit_raw(out, "call_id", part->id);
            emit_raw(out, "name", part->name);
            emit_text(out, "arguments", part->input);
        }
        emit_object_end(out);
    }
}

/* For a server that sent no deltas: the texts in a finished item's list of parts. */
static void add_parts(struct reply *r, struct block *b, struct span parts) {
    for (struct raw_walk w = raw_walk(parts); raw_next(&w);) {
        struct span found[2];
        raw_pick(w.value, KEYS("text", "refusal"), found);
        r->refused |= raw_inside(found[1]).len > 0;
        reply_add_escaped(r, b, raw_inside(found[0].ptr ? found[0] : found[1]));
    }
}

static void set_arguments(struct block *b, struct span raw) {
    if (raw_inside(raw).len)
        buf_resize(&b->held, 0);
    reply_name(&b->text, raw);
}

static void decode_item(struct reply *r, int64_t index, struct span item, bool done) {
    enum { TYPE, ID, CALL_ID, NAME, ARGUMENTS, PHASE, CONTENT, SUMMARY, COUNT };
    struct span found[COUNT];
    raw_pick(item,
             KEYS("type", "id", "call_id", "name", "arguments", "phase", "content", "summary"),
             found);
    enum block_kind kind = raw_is(found[TYPE], "function_call") ? BLOCK_CALL
                           : raw_is(found[TYPE], "reasoning")   ? BLOCK_THINKING
                                                                : BLOCK_TEXT;
    if (kind == BLOCK_TEXT && !raw_is(found[TYPE], "message"))
        return; /* a tool that the server runs */
    struct block *b = reply_find(r, kind, index);
    if (!b || (!done && kind == BLOCK_CALL))
        b = reply_open(r, kind, index);
    if (kind == BLOCK_CALL) {
        reply_name(&b->id, found[CALL_ID]);
        reply_name(&b->name, found[NAME]);
    }
    if (!done)
        return;
    if (kind == BLOCK_CALL) {
        set_arguments(b, found[ARGUMENTS]);
    } else if (b->text.len + b->held.len == 0) {
        add_parts(r, b, found[SUMMARY]);
        add_parts(r, b, found[CONTENT]);
    }
    buf_resize(&b->extra, 0);
    emit_raw(&b->extra, kind == BLOCK_THINKING ? "item" : "item_id",
             kind == BLOCK_THINKING ? item : found[ID]);
    if (raw_kind(found[PHASE]) == RAW_STRING)
        emit_raw(&b->extra, "phase", found[PHASE]);
}

static void decode_end(struct reply *r, struct span response) {
    enum { STATUS, DETAILS, USAGE, OUTPUT, ERROR, MODEL, COUNT };
    struct span found[COUNT];
    raw_pick(response, KEYS("status", "incomplete_details", "usage", "output", "error", "model"),
             found);
    reply_name(&r->model, found[MODEL]);
    wire_usage(
        r, found[USAGE],
        KEYS("input_tokens", "input_tokens_details", "output_tokens", "output_tokens_details"));
    if (r->count == 0) {
        int64_t index = 0;
        for (struct raw_walk w = raw_walk(found[OUTPUT]); raw_next(&w);)
            decode_item(r, index++, w.value, true);
    }
    reply_stop(r, found[STATUS]);
    reply_stop(r, raw_get(found[DETAILS], "reason"));
    r->begun = r->complete = r->over = true;
}

static const struct {
    const char *event;
    enum block_kind kind;
} deltas[] = {
    { "output_text.delta", BLOCK_TEXT },
    { "refusal.delta", BLOCK_TEXT },
    { "reasoning_summary_text.delta", BLOCK_THINKING },
    { "reasoning_text.delta", BLOCK_THINKING },
    { "function_call_arguments.delta", BLOCK_CALL },
};

/* llama.cpp gives no index: its events are for the latest item of their kind. */
static void decode(struct reply *r, struct span event) {
    enum { TYPE, INDEX, DELTA, ITEM, RESPONSE, ARGUMENTS, ERROR, COUNT };
    struct span found[COUNT];
    raw_pick(event, KEYS("type", "output_index", "delta", "item", "response", "arguments", "error"),
             found);
    struct span type = span_skip(raw_inside(found[TYPE]), strlen("response."));
    int64_t index = raw_int(found[INDEX], 0);
    for (size_t i = 0; i < COUNT_OF(deltas); i++) {
        if (span_is(type, deltas[i].event)) {
            r->refused |= span_starts(type, "refusal");
            reply_add(r, reply_block(r, deltas[i].kind, index), found[DELTA]);
            return;
        }
    }
    if (span_is(type, "output_item.added") || span_is(type, "output_item.done")) {
        decode_item(r, index, found[ITEM], span_ends(type, "done"));
    } else if (span_is(type, "function_call_arguments.done")) {
        set_arguments(reply_block(r, BLOCK_CALL, index), found[ARGUMENTS]);
    } else if (span_is(type, "created")) {
        r->begun = true;
        reply_name(&r->model, raw_get(found[RESPONSE], "model"));
    } else if (span_is(type, "completed") || span_is(type, "incomplete") || span_is(type, "done")) {
        if (span_is(type, "incomplete"))
            r->stop = STOP_LENGTH;
        decode_end(r, found[RESPONSE]);
    } else if (span_is(type, "failed") || span_is(type, "cancelled")) {
        decode_end(r, found[RESPONSE]);
        reply_fail(r, event);
    } else if (raw_is(found[TYPE], "error") || raw_kind(found[ERROR]) > RAW_NULL) {
        reply_fail(r, event);
    }
}

const struct wire wire_responses = {
    .name = "responses",
    .endpoint = "responses",
    .longest_id = 64,
    .headers = wire_bearer,
    .encode_head = encode_head,
    .encode_turn = encode_turn,
    .encode_reply = encode_reply,
    .decode = decode,
};
