/* Chat Completions chunks, in every dialect that has been seen. */
#include "wire/chat.h"

#include "wire/wire.h"

#define NO_INDEX INT64_MIN

/* Chat has no blocks: one lasts for as long as the same kind of text keeps coming. */
static struct block *current(struct reply *r, enum block_kind kind, const char *field) {
    if (r->count && r->blocks[r->count - 1].kind == kind)
        return &r->blocks[r->count - 1];
    struct block *b = reply_open(r, kind, 0);
    emit_str(&b->extra, "field", field);
    return b;
}

static void add(struct reply *r, enum block_kind kind, const char *field, struct span raw) {
    if (raw_inside(raw).len)
        reply_add(r, current(r, kind, field), raw);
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
    enum { INDEX, ID, FUNCTION, EXTRA, COUNT };
    struct span found[COUNT], function[2];
    raw_pick(piece, KEYS("index", "id", "function", "extra_content"), found);
    raw_pick(found[FUNCTION], KEYS("name", "arguments"), function);
    int64_t index = raw_int(found[INDEX], NO_INDEX);
    struct block *b = find_call(r, index, raw_inside(found[ID]), raw_inside(function[0]).len > 0);
    if (!b)
        b = reply_open(r, BLOCK_CALL, index);
    if (b->id.len == 0)
        reply_name(&b->id, found[ID]);
    if (b->name.len == 0 && function[0].ptr)
        r->additions += 2; /* no pattern for the decoder: said again, it may begin another call */
    reply_name(&b->name, function[0]);
    if (raw_kind(found[EXTRA]) == RAW_OBJECT && b->extra.len == 0)
        emit_raw(&b->extra, "extra_content", found[EXTRA]);
    if (raw_kind(function[1]) == RAW_OBJECT) {
        emit_escaped(&b->text, function[1]);
        r->additions += 2; /* so that the decoder does not take this event for a pattern */
    } else {
        reply_add(r, b, function[1]);
    }
}

static void add_delta(struct reply *r, struct span delta) {
    static const char *const keys[] = {
        "reasoning_content", "reasoning", "reasoning_text", "reasoning_details",
        "content",           "refusal",   "tool_calls",     NULL,
    };
    enum { DETAILS = 3, CONTENT, REFUSAL, CALLS, COUNT };
    struct span found[COUNT];
    raw_pick(delta, keys, found);
    size_t field = 0;
    while (field < DETAILS && raw_inside(found[field]).len == 0)
        field++;
    if (field < DETAILS)
        add(r, BLOCK_THINKING, keys[field], found[field]);
    for (struct raw_walk w = raw_walk(found[DETAILS]); raw_next(&w); r->additions += 2) {
        emit_raw(&r->details, NULL, w.value);
        if (field == DETAILS) {
            add(r, BLOCK_THINKING, NULL, raw_get(w.value, "text"));
            add(r, BLOCK_THINKING, NULL, raw_get(w.value, "summary"));
        }
    }
    if (raw_kind(found[CONTENT]) == RAW_ARRAY) {
        add_parts(r, BLOCK_TEXT, found[CONTENT]);
    } else if (raw_inside(found[CONTENT]).len) {
        r->additions += r->tag == TAG_PAST ? 0 : 2;
        add_content(r, found[CONTENT]);
    }
    r->refused |= raw_inside(found[REFUSAL]).len > 0;
    add(r, BLOCK_TEXT, NULL, found[REFUSAL]);
    for (struct raw_walk w = raw_walk(found[CALLS]); raw_next(&w);) {
        decide(r, r->undecided.len);
        add_call(r, w.value);
    }
}

static void add_usage(struct reply *r, struct span usage) {
    wire_usage(r, usage,
               KEYS("prompt_tokens", "prompt_tokens_details", "completion_tokens",
                    "completion_tokens_details"));
}

void chat_decode(struct reply *r, struct span event) {
    enum { CHOICES, MODEL, USAGE, GROQ, ERROR, MINIMAX, FINGERPRINT, COUNT };
    struct span found[COUNT], choice[3] = { 0 };
    raw_pick(
        event,
        KEYS("choices", "model", "usage", "x_groq", "error", "base_resp", "system_fingerprint"),
        found);
    struct raw_walk choices = raw_walk(found[CHOICES]);
    if (raw_next(&choices)) {
        r->begun = true;
        raw_pick(choices.value, KEYS("delta", "finish_reason", "usage"), choice);
    }
    reply_name(&r->model, found[MODEL]);
    r->from_vllm |= span_starts(raw_inside(found[FINGERPRINT]), "vllm-");
    add_delta(r, choice[0]);
    reply_stop(r, choice[1]);
    add_usage(r, raw_get(found[GROQ], "usage"));
    add_usage(r, choice[2]);
    add_usage(r, found[USAGE]);
    if (raw_kind(found[ERROR]) > RAW_BOOL || raw_int(raw_get(found[MINIMAX], "status_code"), 0))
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

void chat_conclude(struct reply *r) {
    decide(r, r->undecided.len);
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
