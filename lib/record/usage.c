#include "record/usage.h"

#include "json/emit.h"
#include "json/raw.h"

/* Bounded, so that no sum of what a server or a file claims can overflow. */
static int64_t count(struct span raw, const char *key) {
    int64_t value = raw_int(raw_get(raw, key), 0);
    return value < 0 || value > (int64_t)1 << 40 ? 0 : value;
}

struct usage usage_of(struct span raw) {
    return (struct usage){ count(raw, "input"), count(raw, "output"), count(raw, "cache_read"),
                           count(raw, "cache_write") };
}

void usage_add(struct usage *total, struct usage more) {
    total->input += more.input;
    total->output += more.output;
    total->cache_read += more.cache_read;
    total->cache_write += more.cache_write;
}

int64_t usage_sum(struct usage u) {
    return u.input + u.output + u.cache_read + u.cache_write;
}

void usage_emit(struct buf *out, const char *key, struct usage u) {
    emit_object(out, key);
    emit_int(out, "input", u.input);
    emit_int(out, "output", u.output);
    emit_int(out, "cache_read", u.cache_read);
    emit_int(out, "cache_write", u.cache_write);
    emit_object_end(out);
}
