/* Chat Completions chunks, in every dialect that has been seen. */
#include "wire/chat.h"

#include "wire/wire.h"

#define NO_INDEX INT64_MIN

/* A chunk, with the members of its first choice and of that one's delta. */
struct event {
    struct span choices, model, usage, groq, error, minimax, fingerprint, timings;
    struct span delta, finish_reason, choice_usage;
    struct span content, reasoning_content, reasoning, reasoning_text, details, refusal, calls,
        annotations;
};

#define FIELD(key, member) CHECK_FIELD(key, struct event, member)

static const struct check_field delta_fields[] = {
    { FIELD("content", content) },
    { FIELD("reasoning_content", reasoning_content) },
    { FIELD("tool_calls", calls) },
    { FIELD("reasoning", reasoning) },
    { FIELD("reasoning_text", reasoning_text) },
    { FIELD("reasoning_details", details) },
    { FIELD("refusal", refusal) },
    { FIELD("annotations", annotations) },
    { 0 },
};

static const struct check_field choice_fields[] = {
    { FIELD("delta", delta), delta_fields },
    { FIELD("finish_reason", finish_reason) },
    { FIELD("usage", choice_usage) },
    { 0 },
};

static const struct check_field event_fields[] = {
    { FIELD("choices", choices), choice_fields },
    { FIELD("model", model) },
    { FIELD("usage", usage) },
    { FIELD("x_groq", groq) },
    { FIELD("error", error) },
    { FIELD("base_resp", minimax) },
    { FIELD("system_fingerprint", fingerprint) },
    { FIELD("timings", timings) },
    { 0 },
};

/* Chat has no blocks: one lasts for as long as the same kind of text keeps coming. */
static struct block *current(struct reply *r, enum block_kind kind, const char *field) {
    if (r->count && r->blocks[r->count - 1].kind == kind)
        return &r->blocks[r->count - 1];
    struct block *b = reply_open(r, kind, 0);
    emit_str(&b->extra, "field", field);
    return b;
}

/* False if raw holds no text. */
static bool add(struct reply *r, enum block_kind kind, const char *field, struct span raw) {
    if (raw_inside(raw).len == 0)
        return false;
    reply_add(r, current(r, kind, field), raw);
    return true;
}

/* Moves the first count undecided bytes to thinking or text, as the tag's state has it. */
static void decide(struct reply *r, size_t count) {
    bool thinking = r->tag == TAG_OPEN;
    if (count)
        reply_add_escaped(
            r, current(r, thinking ? BLOCK_THINKING : BLOCK_TEXT, thinking ? "think" : NULL),
            span_head(buf_span(&r->undecided), count));
    buf_drop(&r->undecided, count);
}

/* Servers written in Go escape the brackets of a tag. */
static void add_undecided(struct reply *r, struct span escaped) {
    while (escaped.len) {
        size_t size = escaped.ptr[0] == '\\' ? 2 : 1;
        bool bracket = escaped.len >= 6 && strncmp(escaped.ptr, "\\u003", 5) == 0 &&
                       strchr("cCeE", escaped.ptr[5]);
        if (bracket)
            buf_puts(&r->undecided, strchr("cC", escaped.ptr[5]) ? "<" : ">");
        else
            buf_add(&r->undecided, span_head(escaped, size));
        escaped = span_skip(escaped, bracket ? 6 : size);
    }
}

static bool may_become(const char *text, const char *tag) {
    return strncmp(text, tag, strlen(text)) == 0;
}

/* A <think> that opens the reply starts thinking; a later one is text. */
static void add_content(struct reply *r, struct span raw) {
    if (r->keeps_tags)
        r->tag = TAG_PAST;
    if (r->tag == TAG_PAST) {
        add(r, BLOCK_TEXT, NULL, raw);
        return;
    }
    add_undecided(r, raw_inside(raw));
    if (r->tag == TAG_UNSEEN) {
        const char *start = buf_str(&r->undecided), *at = start;
        while (*at == ' ' || strncmp(at, "\\n", 2) == 0)
            at += *at == ' ' ? 1 : 2;
        bool opens = span_starts(span_of(at), "<think>");
        if (!opens && may_become(at, "<think>") && r->undecided.len < 64)
            return;
        r->tag = opens ? TAG_OPEN : TAG_PAST;
        buf_drop(&r->undecided, opens ? (size_t)(at - start) + strlen("<think>") : 0);
    }
    if (r->tag == TAG_OPEN) {
        const char *start = buf_str(&r->undecided), *closer = strstr(start, "</think>");
        const char *last = strrchr(start, '<');
        const char *end = closer ? closer : last && may_become(last, "</think>") ? last : NULL;
        decide(r, end ? (size_t)(end - start) : r->undecided.len);
        if (!closer)
            return;
        buf_drop(&r->undecided, strlen("</think>"));
        r->tag = TAG_PAST;
    }
    decide(r, r->undecided.len);
}

/* Mistral's content may be a list, with thinking as a list within it. */
static void add_parts(struct reply *r, enum block_kind kind, struct span parts) {
    add(r, kind, NULL, parts);
    for (struct raw_walk w = raw_walk(parts); raw_next(&w);) {
        add(r, kind, NULL, raw_get(w.value, "text"));
        add_parts(r, BLOCK_THINKING, raw_get(w.value, "thinking"));
    }
}

static struct block *find_call(struct reply *r, int64_t index, struct span id, bool named) {
    for (size_t i = r->count; i-- > 0;) {
        struct block *b = &r->blocks[i];
        if (b->kind != BLOCK_CALL || (index != NO_INDEX && b->key != index))
            continue;
        bool same = id.len == 0 || b->id.len == 0 || span_equal(id, buf_span(&b->id));
        /* With neither index nor id, only a second name tells that another call begins. */
        if (index == NO_INDEX && id.len == 0 && named && b->name.len)
            return NULL;
        if (same || (!named && index != NO_INDEX))
            return b;
    }
    return NULL;
}

static void add_call(struct reply *r, struct span piece) {
    struct span function = raw_get(piece, "function"), id = raw_get(piece, "id");
    struct span name = raw_get(function, "name"), arguments = raw_get(function, "arguments");
    struct span extra = raw_get(piece, "extra_content");
    int64_t index = raw_int(raw_get(piece, "index"), NO_INDEX);
    struct block *b = find_call(r, index, raw_inside(id), raw_inside(name).len > 0);
    if (!b)
        b = reply_open(r, BLOCK_CALL, index);
    if (b->id.len == 0)
        reply_name(&b->id, id);
    reply_name(&b->name, name);
    if (raw_kind(extra) == RAW_OBJECT && b->extra.len == 0)
        emit_raw(&b->extra, "extra_content", extra);
    if (raw_kind(arguments) == RAW_OBJECT)
        emit_escaped(&b->text, arguments);
    else
        reply_add(r, b, arguments);
}

/* Some servers say the same reasoning in several members, so only the first counts. */
static void add_reasoning(struct reply *r, const struct event *e) {
    bool said = add(r, BLOCK_THINKING, "reasoning_content", e->reasoning_content) ||
                add(r, BLOCK_THINKING, "reasoning", e->reasoning) ||
                add(r, BLOCK_THINKING, "reasoning_text", e->reasoning_text);
    for (struct raw_walk w = raw_walk(e->details); raw_next(&w);) {
        emit_raw(&r->details, NULL, w.value);
        if (!said) {
            add(r, BLOCK_THINKING, NULL, raw_get(w.value, "text"));
            add(r, BLOCK_THINKING, NULL, raw_get(w.value, "summary"));
        }
    }
}

void chat_decode(struct reply *r, struct span event) {
    struct event e = { 0 };
    if (!reply_read_event(r, event, event_fields, &e))
        return;
    r->begun |= e.delta.ptr || e.finish_reason.ptr;
    reply_name(&r->model, e.model);
    r->from_vllm |= e.fingerprint.ptr && span_starts(e.fingerprint, "\"vllm-");
    add_reasoning(r, &e);
    if (raw_kind(e.content) == RAW_ARRAY)
        add_parts(r, BLOCK_TEXT, e.content);
    else if (raw_inside(e.content).len)
        add_content(r, e.content);
    r->refused |= add(r, BLOCK_TEXT, NULL, e.refusal);
    for (struct raw_walk w = raw_walk(e.calls); raw_next(&w);) {
        decide(r, r->undecided.len);
        add_call(r, w.value);
    }
    for (struct raw_walk w = raw_walk(e.annotations); raw_next(&w);)
        search_add_page(&r->search.cited, raw_get(w.value, "url_citation"));
    reply_stop(r, e.finish_reason);
    struct span usage = raw_kind(e.usage) == RAW_OBJECT          ? e.usage
                        : raw_kind(e.choice_usage) == RAW_OBJECT ? e.choice_usage
                                                                 : raw_get(e.groq, "usage");
    if (usage.ptr)
        wire_usage(r, usage,
                   KEYS("prompt_tokens", "prompt_tokens_details", "completion_tokens",
                        "completion_tokens_details"));
    if (e.timings.ptr)
        r->unlisted_cache_read = raw_int(raw_get(e.timings, "cache_n"), 0);
    if (raw_kind(e.error) > RAW_BOOL ||
        (e.minimax.ptr && raw_int(raw_get(e.minimax, "status_code"), 0)))
        reply_fail(r, event);
}

/* Merges a piece of reasoning_details into the last of list, if it continues that one. */
static void merge_detail(jv *list, jv *last, jv piece) {
    bool continues =
        jv_is_valid(*last) && !json_str(piece, "data") &&
        span_equal(span_of(json_str(*last, "type")), span_of(json_str(piece, "type"))) &&
        json_int(*last, "index", 0) == json_int(piece, "index", 0);
    if (!continues) {
        if (jv_is_valid(*last))
            json_push(list, take_jv(last));
        *last = jv_copy(piece);
        return;
    }
    for (struct json_walk w = json_walk(piece); json_next(&w);) {
        struct span text = json_span(w.value);
        bool grows = strcmp(w.key, "text") == 0 || strcmp(w.key, "summary") == 0;
        if (grows && text.ptr && json_str(*last, w.key)) {
            jv sofar = json_get(*last, w.key);
            json_set(last, w.key, jv_null()); /* so that sofar grows in place */
            json_set(last, w.key, jv_string_concat(sofar, jv_copy(w.value)));
        } else if (text.ptr ? text.len > 0 : !json_is(w.value, JV_KIND_NULL)) {
            json_set(last, w.key, jv_copy(w.value));
        }
    }
}

/* Some templates put the <think> in the prompt, so that only its end comes. A reply that has other
 * thinking, or has an opener or quotes or code around the tag, is only speaking of it. */
static void split_at_lone_closer(struct reply *r) {
    for (size_t i = 0; i < r->count; i++)
        if (r->blocks[i].kind == BLOCK_THINKING)
            return;
    const char *text =
        r->count && r->blocks[0].kind == BLOCK_TEXT ? buf_str(&r->blocks[0].text) : "";
    const char *plain = strstr(text, "</think>"),
               *closer = plain ? plain : strstr(text, "\\u003c/think\\u003e");
    const char *opener = strstr(text, "think>");
    if (!closer || (closer > text && strchr(" \"'(", closer[-1])) || (opener && opener < closer))
        return;
    size_t ticks = 0, slashes = 0;
    for (const char *c = text; c < closer; c++) {
        ticks += *c == '`';
        slashes = *c == '\\' ? slashes + 1 : 0;
    }
    if (ticks % 2 || slashes % 2)
        return;
    struct block thinking = *reply_open(r, BLOCK_THINKING, 0);
    emit_str(&thinking.extra, "field", "think");
    buf_add(&thinking.text, span_between(text, closer));
    buf_drop(&r->blocks[0].text,
             thinking.text.len + strlen(plain ? "</think>" : "\\u003c/think\\u003e"));
    memmove(r->blocks + 1, r->blocks, (r->count - 1) * sizeof *r->blocks);
    r->blocks[0] = thinking;
}

void chat_conclude(struct reply *r) {
    decide(r, r->undecided.len);
    if (!r->keeps_tags)
        split_at_lone_closer(r);
    if (r->details.len == 0)
        return;
    auto_buf struct buf pieces = { 0 };
    buf_printf(&pieces, "[%s]", buf_str(&r->details));
    auto_jv jv list = jv_array(), last = jv_invalid();
    for (struct raw_walk w = raw_walk(buf_span(&pieces)); raw_next(&w);) {
        auto_jv jv piece = jv_invalid();
        struct error err;
        if (json_parse(w.value, &piece, &err) == 0)
            merge_detail(&list, &last, piece);
    }
    if (jv_is_valid(last))
        json_push(&list, take_jv(&last));
    emit_jv(&r->extra, "reasoning_details", list);
}
