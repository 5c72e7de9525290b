#include "store/prompts.h"

#include "base/mem.h"
#include "json/json.h"

/* Where the prompt that starts at first ends. A message that names no run is a prompt by itself. */
static size_t end_of(const struct history *h, size_t first, size_t limit) {
    struct span run = record_get(h->records[first], "run");
    size_t end = first + 1;
    while (end < limit && (!record_is(h->records[end], "user") ||
                           (run.ptr && span_equal(record_get(h->records[end], "run"), run))))
        end++;
    return end;
}

static void emit_prompt(struct buf *out, const char *key, const struct history *h, size_t first,
                        size_t limit) {
    struct record user = h->records[first];
    auto_jv jv tools = jv_array();
    int64_t turns = 0;
    for (size_t i = first, end = end_of(h, first, limit); i < end; i++) {
        turns += record_is(h->records[i], "user");
        if (!record_is(h->records[i], "assistant"))
            continue;
        for (struct raw_walk w = raw_walk(record_get(h->records[i], "content")); raw_next(&w);) {
            auto_mem char *name = raw_dup(raw_get(w.value, "name"));
            if (name && !json_includes(tools, name))
                json_push(&tools, jv_string(name));
        }
    }
    emit_object(out, key);
    emit_raw(out, "run", record_get(user, "run"));
    emit_int(out, "turns", turns);
    emit_raw(out, "text", record_get(user, record_get(user, "typed").ptr ? "typed" : "text"));
    emit_jv(out, "tools", tools);
    emit_object_end(out);
}

void prompts_emit(struct buf *out, const struct history *h) {
    size_t last = h->count;
    emit_record(out, "prompts");
    emit_array(out, "runs");
    for (size_t at = history_before(h, 1); at < h->count; at = end_of(h, at, h->count)) {
        emit_raw(out, NULL, record_get(h->records[at], "run"));
        last = at;
    }
    emit_array_end(out);
    if (last < h->count)
        emit_prompt(out, "last", h, last, h->count);
    if (h->count < h->total)
        emit_prompt(out, "next", h, h->count, h->total);
    emit_end(out);
}
