/* OpenAI's Chat Completions protocol, as each vendor wants it written. */
#include "wire/chat.h"

#include "wire/wire.h"

static void encode_thinking(struct buf *out, const struct target *t) {
    const char *members = t->level == LEVEL_OFF ? t->vendor->thinking_off : NULL;
    if (!members && target_effort(t).ptr)
        members = t->vendor->thinking_on;
    if (!members)
        return;
    if (t->facts.thinks == THINKS_EFFORT && target_effort(t).ptr && !strchr(members, '$'))
        members = "\"reasoning_effort\":\"$\""; /* the vendor's older models have only a switch */
    emit_key(out, NULL);
    for (const char *c = members; *c; c++) {
        if (*c == '$')
            buf_add(out, target_effort(t));
        else if (*c == '#')
            buf_printf(out, "%d", (int)target_budget(t));
        else
            buf_putc(out, *c);
    }
}

static bool can_search(const struct target *t) {
    return t->vendor->quirks & QUIRK_CHAT_SEARCH;
}

static void encode_head(struct buf *out, const struct preamble *p) {
    const struct target *t = p->target;
    unsigned quirks = t->vendor->quirks;
    emit_object(out, NULL);
    emit_str(out, "model", t->model);
    emit_bool(out, "stream", true);
    if (!(quirks & QUIRK_USAGE_UNASKED))
        emit_raw(out, "stream_options", span_of("{\"include_usage\":true}"));
    if (t->max_output)
        emit_int(out, quirks & QUIRK_COMPLETION_CAP ? "max_completion_tokens" : "max_tokens",
                 t->max_output);
    if (quirks & QUIRK_STORES)
        emit_bool(out, "store", false);
    wire_cache_key(out, p, false);
    encode_thinking(out, t);
    if (p->tool_count || p->has_calls || wire_searches(p)) {
        emit_array(out, "tools");
        if (wire_searches(p))
            emit_raw(out, NULL, span_of("{\"type\":\"openrouter:web_search\"}"));
        /* Gateways to Claude refuse past calls without tools, and vLLM refuses an empty list. */
        if (p->tool_count == 0 && p->has_calls)
            buf_puts(
                out,
                "{\"type\":\"function\",\"function\":{\"name\":\"unused\",\"description\":\"Never "
                "call this\",\"parameters\":{\"type\":\"object\",\"properties\":{}}}}");
        for (size_t i = 0; i < p->tool_count; i++) {
            emit_raw(out, NULL, span_of("{\"type\":\"function\",\"function\":{"));
            wire_tool(out, &p->tools[i], "parameters");
            buf_puts(out, "}}");
        }
        emit_array_end(out);
    }
    if (p->tool_count && (quirks & QUIRK_TOOL_STREAM))
        emit_bool(out, "tool_stream", true);
    if (p->tool_count ? p->no_calls : p->has_calls)
        emit_str(out, "tool_choice", "none");
    emit_array(out, "messages");
    if (p->system.len == 0)
        return;
    buf_puts(out, "{\"role\":\"system\",\"content\":");
    if (t->cache_mark)
        buf_printf(out, "[{\"type\":\"text\"%s,\"text\":", t->cache_mark);
    buf_add(out, p->system);
    buf_puts(out, t->cache_mark ? "}]}" : "}");
}

static bool has_images(const struct turn_item *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (list[i].images.ptr)
            return true;
    return false;
}

static void encode_images(struct pieces *body, struct span images) {
    struct buf *out = &body->own;
    for (struct raw_walk w = raw_walk(images); raw_next(&w);) {
        emit_raw(out, NULL, span_of("{\"type\":\"image_url\",\"image_url\":{"));
        wire_image_url(body, "url", w.value);
        buf_puts(out, "}}");
    }
}

/* One message for them all, since many chat templates insist that roles alternate. A result
 * cannot hold an image, so those come here too. */
static void encode_users(struct pieces *body, const struct target *t, const struct turn *turn) {
    struct buf *out = &body->own;
    bool shown = has_images(turn->results, turn->result_count);
    if (!shown && turn->user_count == 0)
        return;
    if (turn->result_count && (t->vendor->quirks & QUIRK_NO_USER_AFTER_TOOL))
        emit_raw(out, NULL,
                 span_of("{\"role\":\"assistant\",\"content\":\"I have the results.\"}"));
    emit_raw(out, NULL, span_of("{\"role\":\"user\",\"content\":"));
    if (!shown && !t->cache_mark && !has_images(turn->users, turn->user_count)) {
        for (size_t i = 0; i < turn->user_count; i++) {
            buf_puts(out, i ? "\\n\\n" : "\"");
            pieces_add(body, raw_inside(turn->users[i].text));
        }
        buf_puts(out, "\"}");
        return;
    }
    emit_array(out, NULL);
    if (shown)
        wire_text_part(body, "text", span_of("\"The images from those results:\""));
    for (size_t i = 0; i < turn->result_count; i++)
        encode_images(body, turn->results[i].images);
    for (size_t i = 0; i < turn->user_count; i++) {
        wire_text_part(body, "text", turn->users[i].text);
        encode_images(body, turn->users[i].images);
    }
    buf_puts(out, "]}");
}

static void encode_turn(struct pieces *body, const struct target *t, const struct turn *turn) {
    struct buf *out = &body->own;
    for (size_t i = 0; i < turn->result_count; i++) {
        emit_raw(out, NULL, span_of("{\"role\":\"tool\""));
        emit_raw(out, "tool_call_id", turn->results[i].id);
        if (t->cache_mark)
            emit_raw(out, "content", span_of("[{\"type\":\"text\""));
        wire_result_text(body, t->cache_mark ? "text" : "content", &turn->results[i]);
        buf_puts(out, t->cache_mark ? "}]}" : "}");
    }
    encode_users(body, t, turn);
}

static void encode_call(struct buf *out, const struct part *call, bool needs_signature) {
    emit_object(out, NULL);
    emit_raw(out, "id", call->id);
    emit_raw(out, NULL, span_of("\"type\":\"function\",\"function\":{"));
    emit_raw(out, "name", call->name);
    emit_text(out, "arguments", call->input);
    emit_object_end(out);
    struct span extra = raw_get(call->json, "extra_content");
    if (!extra.ptr && needs_signature)
        extra =
            span_of("{\"google\":{\"thought_signature\":\"skip_thought_signature_validator\"}}");
    emit_raw(out, "extra_content", extra);
    emit_object_end(out);
}

static void encode_parts(struct buf *out, struct span thinking, struct span text) {
    emit_raw(out, "content", span_of("[{\"type\":\"thinking\",\"thinking\":[{\"type\":\"text\""));
    emit_quoted(out, "text", thinking);
    buf_puts(out, "}]}");
    if (text.len) {
        emit_raw(out, NULL, span_of("{\"type\":\"text\""));
        emit_quoted(out, "text", text);
        emit_object_end(out);
    }
    emit_array_end(out);
}

static void encode_reply(struct pieces *body, const struct target *t,
                         const struct past_reply *answer) {
    struct buf *out = &body->own;
    unsigned quirks = t->vendor->quirks;
    auto_buf struct buf text = { 0 }, reasoning = { 0 }, calls = { 0 };
    const char *field = "reasoning_content";
    for (const struct part *part = answer->parts; part < answer->parts + answer->count; part++) {
        struct span from =
            raw_is(part->type, "thinking") ? raw_get(part->json, "field") : (struct span){ 0 };
        if (raw_is(part->type, "tool_call")) {
            encode_call(&calls, part, calls.len == 0 && (quirks & QUIRK_SIGNED_CALLS));
        } else if (raw_is(part->type, "text")) {
            buf_add(&text, raw_inside(part->text));
        } else if (raw_is(from, "think") && (quirks & QUIRK_KEEPS_TAGS)) {
            buf_printf(&text, "<think>%.*s</think>", SPAN_ARG(raw_inside(part->text)));
        } else if (raw_is(from, "reasoning_content") || raw_is(from, "reasoning") ||
                   (quirks & QUIRK_THINKING_PARTS)) {
            /* It goes back in the field that it came in, which the server must know. */
            field = raw_is(from, "reasoning") ? "reasoning" : field;
            buf_add(&reasoning, raw_inside(part->text));
        }
    }
    emit_raw(out, NULL, span_of("{\"role\":\"assistant\""));
    if (reasoning.len && (quirks & QUIRK_THINKING_PARTS))
        encode_parts(out, buf_span(&reasoning), buf_span(&text));
    else
        emit_quoted(out, "content", buf_span(&text));
    if (quirks & QUIRK_NEEDS_REASONING
            ? reasoning.len + calls.len > 0
            : reasoning.len && !answer->details.ptr && !(quirks & QUIRK_NO_REASONING))
        emit_quoted(out, field, buf_span(&reasoning));
    pieces_raw(body, "reasoning_details", answer->details);
    emit_elements(out, "tool_calls", &calls);
    emit_object_end(out);
}

static const char *cache_mark(const struct target *t) {
    bool wanted = (t->vendor->quirks & QUIRK_CACHE_MARKS) && target_is_claude(t) &&
                  !target_avoids(t, CAUSE_CACHE_HINTS);
    return wanted ? wire_cache_control(t) : NULL;
}

const struct wire wire_chat = {
    .name = "chat",
    .family = "openai",
    .successor = "responses",
    .endpoint = "chat/completions",
    .models_endpoint = "models",
    .read_models = wire_read_models,
    .longest_id = 40,
    .ends_at_done = true,
    .headers = wire_bearer,
    .can_search = can_search,
    .encode_head = encode_head,
    .encode_turn = encode_turn,
    .encode_reply = encode_reply,
    .body_end = "]}",
    .cache_mark = cache_mark,
    .turn_end = "}]}",
    .decode = chat_decode,
    .conclude = chat_conclude,
};
