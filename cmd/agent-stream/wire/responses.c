/* OpenAI's Responses protocol, with nothing stored on the server. */
#include "base/embed.h"
#include "base/mem.h"
#include "wire/wire.h"

#define LEAST_CAP 16

EMBED(patch_grammar, "cmd/agent-stream/wire/patch.lark");

/* From GPT-5 on, OpenAI's models are trained to edit by a patch in plain text, which needs no
 * escaping. agent-tool runs a call of apply_patch as an edit. */
static void encode_patch_tool(struct buf *out, const struct target *t) {
    const char *model = facts_bare_name(t->model);
    if (!span_starts(span_of(model), "gpt-") || model[4] < '5' || model[4] > '9' ||
        target_avoids(t, CAUSE_FREEFORM))
        return;
    emit_raw(out, NULL, span_of("{\"type\":\"custom\",\"name\":\"apply_patch\""));
    emit_str(out, "description",
             "Add, change, move or delete files. Give the patch as plain text, not JSON.");
    emit_raw(out, "format", span_of("{\"type\":\"grammar\",\"syntax\":\"lark\""));
    emit_str(out, "definition", patch_grammar);
    buf_puts(out, "}}");
}

/* The text of a past call that came as plain text and can go back so; else missing. */
static struct span freeform_input(const struct target *t, struct span call) {
    if (!raw_true(raw_get(call, "freeform")) || target_avoids(t, CAUSE_FREEFORM))
        return (struct span){ 0 };
    return raw_get(raw_get(call, "input"), "input");
}

static bool can_search(const struct target *t) {
    return !t->vendor->local;
}

static void encode_head(struct buf *out, const struct preamble *p) {
    const struct target *t = p->target;
    emit_object(out, NULL);
    emit_str(out, "model", t->model);
    emit_bool(out, "stream", true);
    emit_bool(out, "store", false);
    if (t->max_output && !(t->vendor->quirks & QUIRK_NO_CAP))
        emit_int(out, "max_output_tokens", t->max_output > LEAST_CAP ? t->max_output : LEAST_CAP);
    wire_cache_key(out, p, !t->vendor->local);
    if (target_effort(t).ptr)
        buf_printf(out, ",\"reasoning\":{\"effort\":\"%.*s\"%s}", SPAN_ARG(target_effort(t)),
                   target_avoids(t, CAUSE_SUMMARIES) ? "" : ",\"summary\":\"auto\"");
    if (t->facts.thinks != THINKS_NEVER)
        emit_raw(out, "include", span_of("[\"reasoning.encrypted_content\"]"));
    if (p->tool_count || wire_searches(p)) {
        emit_array(out, "tools");
        if (wire_searches(p))
            emit_raw(out, NULL, span_of("{\"type\":\"web_search\"}"));
        for (size_t i = 0; i < p->tool_count; i++) {
            emit_raw(out, NULL, span_of("{\"type\":\"function\",\"strict\":false"));
            wire_tool(out, &p->tools[i], "parameters");
            emit_object_end(out);
            if (p->tools[i].builtin && raw_is(p->tools[i].name, "edit"))
                encode_patch_tool(out, t);
        }
        emit_array_end(out);
        if (p->no_calls)
            emit_str(out, "tool_choice", "none");
    }
    emit_raw(out, "instructions", p->system);
    emit_array(out, "input");
}

static void encode_images(struct pieces *body, struct span images) {
    struct buf *out = &body->own;
    for (struct raw_walk w = raw_walk(images); raw_next(&w);) {
        emit_raw(out, NULL, span_of("{\"type\":\"input_image\",\"detail\":\"auto\""));
        wire_image_url(body, "image_url", w.value);
        emit_object_end(out);
    }
}

static void encode_turn(struct pieces *body, const struct target *t, const struct turn *turn) {
    struct buf *out = &body->own;
    for (size_t i = 0; i < turn->result_count; i++) {
        const struct turn_item *result = &turn->results[i];
        emit_object(out, NULL);
        emit_str(out, "type",
                 freeform_input(t, result->call).ptr ? "custom_tool_call_output"
                                                     : "function_call_output");
        emit_raw(out, "call_id", result->id);
        if (result->images.ptr) {
            emit_raw(out, "output", span_of("[{\"type\":\"input_text\""));
            wire_result_text(body, "text", result);
            emit_object_end(out);
            encode_images(body, result->images);
            emit_array_end(out);
        } else {
            wire_result_text(body, "output", result);
        }
        emit_object_end(out);
    }
    if (turn->user_count == 0)
        return;
    emit_raw(out, NULL, span_of("{\"type\":\"message\",\"role\":\"user\",\"content\":["));
    for (size_t i = 0; i < turn->user_count; i++) {
        wire_text_part(body, "input_text", turn->users[i].text);
        encode_images(body, turn->users[i].images);
    }
    buf_puts(out, "]}");
}

/* The server has kept nothing, so an item that only names its reasoning is of no use. */
static bool carries_reasoning(struct span item) {
    return raw_inside(raw_get(item, "encrypted_content")).len || raw_get(item, "content").len > 4;
}

static void encode_reply(struct pieces *body, const struct target *t,
                         const struct past_reply *answer) {
    struct buf *out = &body->own;
    bool paired = false; /* an item's id ties it to the reasoning before it */
    for (const struct part *part = answer->parts; part < answer->parts + answer->count; part++) {
        struct span item = raw_get(part->json, "item"), id = raw_get(part->json, "item_id");
        if (raw_is(part->type, "thinking")) {
            /* A search goes back too, or the reasoning before it would lead to nothing. */
            if (raw_is(raw_get(item, "type"), "web_search_call")
                    ? paired
                    : (paired = carries_reasoning(item)))
                pieces_raw(body, NULL, item);
            continue;
        }
        bool is_text = raw_is(part->type, "text");
        emit_object(out, NULL);
        struct span plain = freeform_input(t, part->json);
        emit_str(out, "type",
                 is_text     ? "message"
                 : plain.ptr ? "custom_tool_call"
                             : "function_call");
        if (paired && span_starts(raw_inside(id), is_text ? "msg" : plain.ptr ? "ctc" : "fc"))
            emit_raw(out, "id", id);
        if (is_text) {
            emit_raw(out, "phase", raw_get(part->json, "phase"));
            buf_puts(out, ",\"role\":\"assistant\",\"status\":\"completed\",\"content\":[{\"type\":"
                          "\"output_text\",\"annotations\":[]");
            pieces_raw(body, "text", part->text);
            buf_puts(out, "}]");
        } else {
            emit_raw(out, "call_id", part->id);
            emit_raw(out, "name", part->name);
            if (plain.ptr)
                pieces_raw(body, "input", plain);
            else
                emit_text(out, "arguments", part->input);
        }
        emit_object_end(out);
    }
}

/* For a server that sent no deltas: the texts in a finished item's list of parts. */
static void add_parts(struct reply *r, struct block *b, struct span parts) {
    for (struct raw_walk w = raw_walk(parts); raw_next(&w);) {
        struct span text = raw_get(w.value, "text"), refusal = raw_get(w.value, "refusal");
        r->refused |= raw_inside(refusal).len > 0;
        reply_add_escaped(r, b, raw_inside(text.ptr ? text : refusal));
    }
}

static void set_arguments(struct block *b, struct span raw) {
    if (raw_inside(raw).len)
        buf_resize(&b->held, 0);
    reply_name(&b->text, raw);
}

/* Records have only objects as input. Text that was cut off is left bare, and so is never run. */
static void wrap_freeform(struct block *b, struct span item) {
    set_arguments(b, raw_get(item, "input"));
    if (raw_is(raw_get(item, "status"), "incomplete"))
        return;
    auto_buf struct buf object = { 0 };
    buf_printf(&object, "{\"input\":\"%s\"}", buf_str(&b->text));
    buf_resize(&b->text, 0);
    emit_escaped(&b->text, buf_span(&object));
}

static void decode_item(struct reply *r, int64_t index, struct span item, bool done) {
    struct span type = raw_get(item, "type");
    bool freeform = raw_is(type, "custom_tool_call");
    if (done && raw_is(type, "web_search_call")) {
        struct span action = raw_get(item, "action");
        r->search.count += raw_is(raw_get(action, "type"), "search");
        search_add_query(&r->search, raw_get(action, "query"));
        search_add_page(&r->search.found, action);
        emit_raw(&reply_open(r, BLOCK_THINKING, index)->extra, "item", item);
    }
    for (struct raw_walk part = raw_walk(raw_get(item, "content")); done && raw_next(&part);)
        for (struct raw_walk w = raw_walk(raw_get(part.value, "annotations")); raw_next(&w);)
            search_add_page(&r->search.cited, w.value);
    enum block_kind kind = freeform || raw_is(type, "function_call") ? BLOCK_CALL
                           : raw_is(type, "reasoning")               ? BLOCK_THINKING
                                                                     : BLOCK_TEXT;
    if (kind == BLOCK_TEXT && !raw_is(type, "message"))
        return; /* a tool that the server runs */
    struct block *b = reply_find(r, kind, index);
    if (!b || (!done && kind == BLOCK_CALL))
        b = reply_open(r, kind, index);
    if (kind == BLOCK_CALL) {
        reply_name(&b->id, raw_get(item, "call_id"));
        reply_name(&b->name, raw_get(item, "name"));
    }
    if (!done)
        return;
    if (freeform) {
        wrap_freeform(b, item);
    } else if (kind == BLOCK_CALL) {
        set_arguments(b, raw_get(item, "arguments"));
    } else if (b->text.len + b->held.len == 0) {
        add_parts(r, b, raw_get(item, "summary"));
        add_parts(r, b, raw_get(item, "content"));
    }
    buf_resize(&b->extra, 0);
    emit_raw(&b->extra, kind == BLOCK_THINKING ? "item" : "item_id",
             kind == BLOCK_THINKING ? item : raw_get(item, "id"));
    if (freeform)
        emit_bool(&b->extra, "freeform", true);
    struct span phase = raw_get(item, "phase");
    if (raw_kind(phase) == RAW_STRING)
        emit_raw(&b->extra, "phase", phase);
}

static void decode_end(struct reply *r, struct span response) {
    reply_name(&r->model, raw_get(response, "model"));
    wire_usage(
        r, raw_get(response, "usage"),
        KEYS("input_tokens", "input_tokens_details", "output_tokens", "output_tokens_details"));
    if (r->count == 0) {
        int64_t index = 0;
        for (struct raw_walk w = raw_walk(raw_get(response, "output")); raw_next(&w);)
            decode_item(r, index++, w.value, true);
    }
    reply_stop(r, raw_get(response, "status"));
    reply_stop(r, raw_get(raw_get(response, "incomplete_details"), "reason"));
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
    { "custom_tool_call_input.delta", BLOCK_CALL },
};

struct event {
    struct span type, index, delta, item, response, arguments, error;
};

#define FIELD(key, member) CHECK_FIELD(key, struct event, member)

static const struct check_field event_fields[] = {
    { FIELD("type", type) },         { FIELD("output_index", index) },
    { FIELD("delta", delta) },       { FIELD("item", item) },
    { FIELD("response", response) }, { FIELD("arguments", arguments) },
    { FIELD("error", error) },       { 0 },
};

/* llama.cpp gives no index: its events are for the latest item of their kind. */
static void decode(struct reply *r, struct span event) {
    struct event e = { 0 };
    if (!reply_read_event(r, event, event_fields, &e))
        return;
    struct span type = span_skip(raw_inside(e.type), strlen("response."));
    int64_t index = raw_int(e.index, 0);
    for (size_t i = 0; i < COUNT_OF(deltas); i++) {
        if (span_is(type, deltas[i].event)) {
            r->refused |= span_starts(type, "refusal");
            reply_add(r, reply_block(r, deltas[i].kind, index), e.delta);
            return;
        }
    }
    if (span_is(type, "output_item.added") || span_is(type, "output_item.done")) {
        decode_item(r, index, e.item, span_ends(type, "done"));
    } else if (span_is(type, "function_call_arguments.done")) {
        set_arguments(reply_block(r, BLOCK_CALL, index), e.arguments);
    } else if (span_is(type, "created")) {
        r->begun = true;
        reply_name(&r->model, raw_get(e.response, "model"));
    } else if (span_is(type, "completed") || span_is(type, "incomplete") || span_is(type, "done")) {
        if (span_is(type, "incomplete"))
            r->stop = STOP_LENGTH;
        decode_end(r, e.response);
    } else if (span_is(type, "failed") || span_is(type, "cancelled")) {
        decode_end(r, e.response);
        reply_fail(r, event);
    } else if (raw_is(e.type, "error") || raw_kind(e.error) > RAW_NULL) {
        reply_fail(r, event);
    }
}

const struct wire wire_responses = {
    .name = "responses",
    .family = "openai",
    .imitated_as = "chat",
    .endpoint = "responses",
    .models_endpoint = "models",
    .read_models = wire_read_models,
    .longest_id = 64,
    .headers = wire_bearer,
    .encode_head = encode_head,
    .encode_turn = encode_turn,
    .encode_reply = encode_reply,
    .body_end = "]}",
    .can_search = can_search,
    .decode = decode,
};
