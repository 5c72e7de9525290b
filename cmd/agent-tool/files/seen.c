#include "files/seen.h"

#include <inttypes.h>

#include "base/mem.h"
#include "files/place.h"
#include "io/file.h"

/* One name for a file, whichever link leads to it and wherever the workspace moves. */
static char *name_of(const char *workspace, const char *path) {
    auto_mem char *real = file_canonical(path);
    return mem_strdup(place_shown(workspace, real));
}

/* Eight bytes a step, since every read pays for it. Sessions store the result. */
static char *hash_of(struct span bytes) {
    uint64_t hash = 0;
    for (size_t at = 0; at < bytes.len && at < SEEN_LARGEST; at += 8) {
        uint64_t word = 0;
        if (bytes.len - at >= 8)
            memcpy(&word, bytes.ptr + at, 8);
        else
            memcpy(&word, bytes.ptr + at, bytes.len - at);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return mem_format("%zx-%" PRIx64, bytes.len, hash);
}

void seen_note(struct buf *notes, const char *workspace, const char *path, struct span bytes,
               int64_t first, int64_t last) {
    if (bytes.len > SEEN_LARGEST)
        return;
    auto_mem char *name = name_of(workspace, path), *hash = hash_of(bytes);
    emit_object(notes, NULL);
    emit_str(notes, "path", name);
    emit_str(notes, "hash", hash);
    if (first > 1)
        emit_int(notes, "first", first);
    if (last < SEEN_TO_END)
        emit_int(notes, "last", last);
    emit_object_end(notes);
}

void seen_record(struct buf *out, struct span notes) {
    if (!notes.ptr)
        return;
    emit_record(out, "seen");
    emit_raw(out, "seen", notes);
    emit_end(out);
}

void seen_take(struct seen *s, struct record r) {
    for (struct raw_walk w = raw_walk(record_get(r, "seen")); raw_next(&w);) {
        auto_mem char *path = raw_dup(raw_get(w.value, "path"));
        auto_mem char *hash = raw_dup(raw_get(w.value, "hash"));
        auto_mem char *first = mem_format("%" PRId64, raw_int(raw_get(w.value, "first"), 1));
        int64_t last = raw_int(raw_get(w.value, "last"), SEEN_TO_END);
        if (!path || !hash)
            continue;
        jv file = json_get(s->files, path);
        bool same = span_is(span_of(json_str(file, "hash")), hash);
        jv parts = same ? json_get(file, "parts") : jv_object();
        if (last > json_int(parts, first, -1))
            json_set(&parts, first, jv_number((double)last));
        json_set(&file, "hash", jv_string(hash));
        json_set(&file, "parts", parts);
        json_set(&s->files, path, file);
    }
}

enum seen_state seen_state(const struct seen *s, const char *workspace, const char *path,
                           struct span bytes) {
    auto_mem char *name = name_of(workspace, path), *hash = hash_of(bytes);
    auto_jv jv file = json_get(s->files, name), parts = json_get(file, "parts");
    if (!span_is(span_of(json_str(file, "hash")), hash))
        return jv_is_valid(file) ? SEEN_BEFORE_A_CHANGE : SEEN_NEVER;
    int64_t reached = 0;
    for (int64_t before = -1; reached > before;) {
        before = reached;
        for (struct json_walk w = json_walk(parts); json_next(&w);)
            if (strtoll(w.key, NULL, 10) <= reached + 1 && json_int(parts, w.key, 0) > reached)
                reached = json_int(parts, w.key, 0);
    }
    return reached >= SEEN_TO_END ? SEEN_WHOLE : SEEN_IN_PART;
}
