/* Anthropic's Messages protocol. */
#include "wire/wire.h"

#define DEFAULT_CAP 32000 /* the field is required; a server that takes less says so */
#define LEAST_BUDGET 1024

/* Anthropic's own models since 4.6 take an effort, and the newest refuse a budget. */
static bool is_adaptive(const struct target *t) {
    bool likely = t->facts.thinks == THINKS_EFFORT ||
                  (t->facts.thinks == THINKS_UNKNOWN && strcmp(t->vendor->name, "anthropic") == 0);
    return likely != target_avoids(t, CAUSE_THINKING_STYLE);
}

/* Claude 5 and later, which hide their notes between calls unless a display is asked for. */
static bool thinks_unasked(const struct target *t) {
    return t->facts.off[0] && target_is_claude(t) && !target_avoids(t, CAUSE_LEVEL);
}

static bool sends_adaptive(const struct target *t) {
    return is_adaptive(t) && (target_thinks(t) || (t->level == LEVEL_UNSET && thinks_unasked(t)));
}

/* Their signatures cover all that came before, which a compaction or a new prompt changes. */
static bool drops_stale_thinking(const struct target *t) {
    return sends_adaptive(t) && thinks_unasked(t) && !target_avoids(t, CAUSE_BINDING);
}

static void headers(struct buf *out, const struct target *t, const char *key, bool bearer) {
    if (!(t->vendor->quirks & QUIRK_VERTEX))
        buf_puts(out, "anthropic-version: 2023-06-01\n");
    if (bearer)
        wire_bearer(out, t, key, bearer);
    else if (key)
        buf_printf(out, "x-api-key: %s\n", key);
    if (target_thinks(t) && t->facts.thinks == THINKS_BUDGET)
        buf_puts(out, "anthropic-beta: interleaved-thinking-2025-05-14\n");
    else if (drops_stale_thinking(t))
        buf_puts(out, "anthropic-beta: thinking-binding-controls-2026-08-01\n");
}

static int64_t output_cap(const struct target *t) {
    int64_t own = t->facts.max_output ? t->facts.max_output : DEFAULT_CAP, window = t->facts.window;
    /* The cap counts against the window, and compaction keeps only a quarter of that free. */
    return t->max_output ? t->max_output : window >= 4 && own > window / 3 ? window / 4 : own;
}

static void encode_thinking_mode(struct buf *out, const struct target *t) {
    int64_t budget = target_thinks(t) ? target_budget(t) : 0;
    if (budget >= output_cap(t))
        budget = output_cap(t) / 2;
    if (sends_adaptive(t))
        buf_printf(out, ",\"thinking\":{\"type\":\"adaptive\",\"display\":\"summarized\"%s}",
                   drops_stale_thinking(t)
                       ? ",\"block_binding\":{\"prefix_mismatch_behavior\":\"drop_block\"}"
                       : "");
    else if (budget >= LEAST_BUDGET)
        buf_printf(out, ",\"thinking\":{\"type\":\"enabled\",\"budget_tokens\":%d}", (int)budget);
    else if (t->level == LEVEL_OFF && thinks_unasked(t))
        buf_printf(out, ",\"thinking\":{\"type\":\"%s\"}", t->facts.off);
    else if (t->level == LEVEL_OFF && span_starts(span_of(t->vendor->thinking_off), "\"thinking\""))
        emit_raw(out, NULL, span_of(t->vendor->thinking_off)); /* these think unless told not to */
    if (sends_adaptive(t) && target_thinks(t))
        buf_printf(out, ",\"output_config\":{\"effort\":\"%.*s\"}", SPAN_ARG(target_effort(t)));
}

static bool can_search(const struct target *t) {
    return target_is_claude(t) && !(t->vendor->quirks & QUIRK_AWS);
}

static void encode_head(struct buf *out, const struct preamble *p) {
    emit_object(out, NULL);
    if (p->target->vendor->quirks & QUIRK_VERTEX)
        emit_str(out, "anthropic_version", "vertex-2023-10-16");
    else
        emit_str(out, "model", p->target->model);
    emit_bool(out, "stream", !p->only_warms);
    emit_int(out, "max_tokens", p->only_warms ? 0 : output_cap(p->target));
    encode_thinking_mode(out, p->target);
    if (p->tool_count || wire_searches(p)) {
        emit_array(out, "tools");
        if (wire_searches(p))
            emit_raw(out, NULL,
                     span_of("{\"type\":\"web_search_20250305\",\"name\":\"web_search\"}"));
        for (size_t i = 0; i < p->tool_count; i++) {
            emit_object(out, NULL);
            wire_tool(out, &p->tools[i], "input_schema");
            /* Or a long call is held back until it is whole, and the silence looks like a fault. */
            if (target_is_claude(p->target) && !target_avoids(p->target, CAUSE_EAGER_INPUT))
                emit_bool(out, "eager_input_streaming", true);
            emit_object_end(out);
        }
        emit_array_end(out);
        if (p->no_calls)
            emit_raw(out, "tool_choice", span_of("{\"type\":\"none\"}"));
    }
    if (p->system.len) {
        emit_raw(out, "system", span_of("[{\"type\":\"text\""));
        emit_raw(out, "text", p->system);
        buf_printf(out, "%s}]", p->target->cache_mark);
    }
    emit_array(out, "messages");
}

static void encode_item(struct pieces *body, const struct turn_item *item) {
    struct buf *out = &body->own;
    wire_text_part(body, "text", item->text);
    for (struct raw_walk w = raw_walk(item->images); raw_next(&w);) {
        emit_raw(out, NULL, span_of("{\"type\":\"image\",\"source\":{\"type\":\"base64\""));
        emit_raw(out, "media_type", raw_get(w.value, "media_type"));
        pieces_raw(body, "data", raw_get(w.value, "data"));
        buf_puts(out, "}}");
    }
}

static void encode_turn(struct pieces *body, const struct target *t, const struct turn *turn) {
    (void)t;
    struct buf *out = &body->own;
    emit_raw(out, NULL, span_of("{\"role\":\"user\",\"content\":["));
    for (size_t i = 0; i < turn->result_count; i++) {
        const struct turn_item *result = &turn->results[i];
        emit_raw(out, NULL, span_of("{\"type\":\"tool_result\""));
        emit_raw(out, "tool_use_id", result->id);
        if (result->is_error)
            emit_bool(out, "is_error", true);
        if (result->images.ptr && !result->is_error) {
            emit_array(out, "content");
            encode_item(body, result);
            emit_array_end(out);
        } else {
            pieces_raw(body, "content", result->text);
        }
        emit_object_end(out);
    }
    for (const struct turn_item *r = turn->results; r && r < turn->results + turn->result_count;
         r++)
        if (r->images.ptr && r->is_error) /* a failed result may hold only text */
            encode_item(body, &(struct turn_item){ span_of("\"The images from a failed call:\""),
                                                   r->images });
    for (size_t i = 0; i < turn->user_count; i++)
        encode_item(body, &turn->users[i]);
    buf_puts(out, "]}");
}

static void encode_thinking(struct pieces *body, const struct target *t, const struct part *part) {
    struct buf *out = &body->own;
    struct span signature = raw_get(part->json, "signature");
    struct span redacted = raw_get(part->json, "redacted");
    struct span search = raw_get(part->json, "search");
    if (search.ptr) {
        pieces_raw(body, NULL, search);
    } else if (redacted.ptr) {
        emit_raw(out, NULL, span_of("{\"type\":\"redacted_thinking\""));
        pieces_raw(body, "data", redacted);
        emit_object_end(out);
    } else if (signature.ptr || (t->vendor->quirks & QUIRK_NEEDS_REASONING)) {
        emit_raw(out, NULL, span_of("{\"type\":\"thinking\""));
        pieces_raw(body, "thinking", raw_inside(part->text).ptr ? part->text : span_of("\"\""));
        emit_quoted(out, "signature", raw_inside(signature));
        emit_object_end(out);
    }
}

static void encode_reply(struct pieces *body, const struct target *t,
                         const struct past_reply *answer) {
    struct buf *out = &body->own;
    emit_raw(out, NULL, span_of("{\"role\":\"assistant\",\"content\":["));
    for (const struct part *part = answer->parts; part < answer->parts + answer->count; part++) {
        if (raw_is(part->type, "text")) {
            wire_text_part(body, "text", part->text);
        } else if (raw_is(part->type, "thinking")) {
            encode_thinking(body, t, part);
        } else {
            emit_raw(out, NULL, span_of("{\"type\":\"tool_use\""));
            emit_raw(out, "id", part->id);
            emit_raw(out, "name", part->name);
            pieces_raw(body, "input", part->input);
            emit_object_end(out);
        }
    }
    buf_puts(out, "]}");
}

static void decode_usage(struct reply *r, struct span usage) {
    struct usage *u = &r->usage;
    u->input = raw_int(raw_get(usage, "input_tokens"), u->input);
    u->output = raw_int(raw_get(usage, "output_tokens"), u->output);
    u->cache_read = raw_int(raw_get(usage, "cache_read_input_tokens"), u->cache_read);
    u->cache_write = raw_int(raw_get(usage, "cache_creation_input_tokens"), u->cache_write);
    struct span details = raw_get(usage, "output_tokens_details");
    r->reasoning_tokens = raw_int(raw_get(details, "thinking_tokens"), r->reasoning_tokens);
    r->search.count =
        raw_int(raw_get(raw_get(usage, "server_tool_use"), "web_search_requests"), r->search.count);
}

/* A search's call and its result are kept as thinking with no text, since they too go back only to
 * the model that made them. Until the call is whole, its block's name holds its input. */
static void end_search_call(struct reply *r, struct block *b) {
    auto_buf struct buf quoted = { 0 }, text = { 0 };
    emit_quoted(&quoted, NULL, buf_span(&b->name));
    raw_text(&text, buf_span(&quoted));
    struct span input = buf_span(&text);
    if (check_json(&input, &text, &(struct error){ 0 }) < 0)
        input = span_of("{}");
    search_add_query(&r->search, raw_get(input, "query"));
    emit_raw(&b->extra, "search", span_of("{\"type\":\"server_tool_use\",\"name\":\"web_search\""));
    emit_quoted(&b->extra, "id", buf_span(&b->id));
    emit_raw(&b->extra, "input", input);
    emit_object_end(&b->extra);
    buf_free(&b->id);
}

/* Blocks of the server's other tools open nothing, so both halves of each stay out of the history.
 */
static void decode_start(struct reply *r, int64_t index, struct span block) {
    struct part part = part_of(block);
    struct block *last = r->count ? &r->blocks[r->count - 1] : NULL;
    if (raw_is(part.type, "text") && last && last->kind == BLOCK_TEXT &&
        json_length(r->search.found)) {
        last->key = index; /* each citation is a block, though it is only a part of a sentence */
        reply_add(r, last, part.text);
    } else if (raw_is(part.type, "text")) {
        reply_add(r, reply_open(r, BLOCK_TEXT, index), part.text);
    } else if (raw_is(part.type, "server_tool_use") && raw_is(part.name, "web_search")) {
        reply_name(&reply_open(r, BLOCK_THINKING, index)->id, part.id);
    } else if (raw_is(part.type, "web_search_tool_result")) {
        emit_raw(&reply_open(r, BLOCK_THINKING, index)->extra, "search", block);
        for (struct raw_walk w = raw_walk(raw_get(block, "content")); raw_next(&w);)
            search_add_page(&r->search.found, w.value);
    } else if (raw_is(part.type, "thinking")) {
        struct block *b = reply_open(r, BLOCK_THINKING, index);
        reply_add(r, b, raw_get(block, "thinking"));
        reply_name(&b->signature, raw_get(block, "signature"));
    } else if (raw_is(part.type, "redacted_thinking")) {
        emit_raw(&reply_open(r, BLOCK_THINKING, index)->extra, "redacted", raw_get(block, "data"));
    } else if (raw_is(part.type, "tool_use")) {
        struct block *b = reply_open(r, BLOCK_CALL, index);
        reply_name(&b->id, part.id);
        reply_name(&b->name, part.name);
        struct raw_walk members = raw_walk(part.input);
        if (raw_next(&members)) /* some gateways give the input whole */
            emit_escaped(&b->text, part.input);
    }
}

struct event {
    struct span type, index, block, message, usage, error;
    struct span delta, delta_type, text, thinking, signature, json, stop_reason, stop_details;
};

#define FIELD(key, member) CHECK_FIELD(key, struct event, member)

static const struct check_field delta_fields[] = {
    { FIELD("type", delta_type) },           { FIELD("text", text) },
    { FIELD("thinking", thinking) },         { FIELD("partial_json", json) },
    { FIELD("signature", signature) },       { FIELD("stop_reason", stop_reason) },
    { FIELD("stop_details", stop_details) }, { 0 },
};

static const struct check_field event_fields[] = {
    { FIELD("type", type) },
    { FIELD("index", index) },
    { FIELD("delta", delta), delta_fields },
    { FIELD("content_block", block) },
    { FIELD("message", message) },
    { FIELD("usage", usage) },
    { FIELD("error", error) },
    { 0 },
};

static void decode_delta(struct reply *r, int64_t index, const struct event *e) {
    struct span type = raw_inside(e->delta_type);
    struct block *call;
    if (span_is(type, "text_delta"))
        reply_add(r, reply_block(r, BLOCK_TEXT, index), e->text);
    else if (span_is(type, "thinking_delta"))
        reply_add(r, reply_block(r, BLOCK_THINKING, index), e->thinking);
    else if (span_is(type, "signature_delta"))
        buf_add(&reply_block(r, BLOCK_THINKING, index)->signature, raw_inside(e->signature));
    else if (span_is(type, "input_json_delta") && (call = reply_find(r, BLOCK_CALL, index)))
        reply_add(r, call, e->json);
    else if (span_is(type, "input_json_delta") && (call = reply_find(r, BLOCK_THINKING, index)))
        buf_add(&call->name, raw_inside(e->json));
    else if (span_is(type, "citations_delta"))
        search_add_page(&r->search.cited, raw_get(e->delta, "citation"));
}

static void decode(struct reply *r, struct span event) {
    struct event e = { 0 };
    if (!reply_read_event(r, event, event_fields, &e))
        return;
    struct span type = raw_inside(e.type);
    if (span_is(type, "content_block_delta")) {
        decode_delta(r, raw_int(e.index, 0), &e);
    } else if (span_is(type, "content_block_start")) {
        decode_start(r, raw_int(e.index, 0), e.block);
    } else if (span_is(type, "content_block_stop")) {
        struct block *b = r->count ? &r->blocks[r->count - 1] : NULL;
        if (b && b->kind == BLOCK_THINKING && b->id.len)
            end_search_call(r, b);
    } else if (span_is(type, "message_start")) {
        r->begun = true;
        reply_name(&r->model, raw_get(e.message, "model"));
        decode_usage(r, raw_get(e.message, "usage"));
    } else if (span_is(type, "message_delta")) {
        reply_stop(r, e.stop_reason);
        r->continues = span_is(buf_span(&r->reason), "pause_turn");
        struct span why = raw_get(e.stop_details, "explanation");
        why = raw_inside(why).len ? why : raw_get(e.stop_details, "category");
        if (raw_inside(why).len && r->extra.len == 0)
            emit_raw(&r->extra, "refusal", why);
        decode_usage(r, e.usage);
    } else if (span_is(type, "message_stop")) {
        r->complete = r->over = true;
    } else if (span_is(type, "error") || raw_kind(e.error) > RAW_NULL) {
        reply_fail(r, event);
    }
}

const struct wire wire_anthropic = {
    .name = "anthropic",
    .family = "anthropic",
    .path_segment = "/anthropic/",
    .version = "/v1",
    .endpoint = "messages",
    .models_endpoint = "models",
    .read_models = wire_read_models,
    .longest_id = 64,
    .headers = headers,
    .encode_head = encode_head,
    .encode_turn = encode_turn,
    .encode_reply = encode_reply,
    .body_end = "]}",
    .cache_mark = wire_cache_control,
    .turn_end = "}]}",
    .can_search = can_search,
    .warms = true,
    .decode = decode,
};
