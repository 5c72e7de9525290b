#include "frames/message.h"

#include "base/mem.h"
#include "stored.h"

enum { MOST_IMAGES = 10, MOST_IMAGE_BYTES = 5000000, MOST_ID = 200 };

#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* Each format's first bytes, in base64. */
static const char *media_type(const char *data) {
    static const char *const starts[][2] = {
        { "iVBORw0KGg", "image/png" },
        { "/9j/", "image/jpeg" },
        { "R0lGOD", "image/gif" },
        { "UklGR", "image/webp" },
    };
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(span_of(data), starts[i][0]))
            return starts[i][1];
    return NULL;
}

static int emit_image(struct buf *out, struct span raw, struct error *err) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw);
    const char *data = buf_str(&text), *comma = strchr(data, ',');
    if (span_starts(span_of(data), "data:") && comma)
        data = comma + 1;
    size_t len = strlen(data), digits = strspn(data, BASE64);
    if (len / 4 * 3 > MOST_IMAGE_BYTES)
        return fail(err, ERR_TOO_BIG, "an image may hold 5 MB");
    if (!media_type(data) || len % 4 || len - digits > 2 ||
        digits + strspn(data + digits, "=") != len)
        return fail(err, ERR_INPUT, "an image must be a PNG, JPEG, GIF or WebP file in base64");
    emit_object(out, NULL);
    emit_str(out, "media_type", media_type(data));
    emit_str(out, "data", data);
    emit_object_end(out);
    return 0;
}

static int emit_images(struct buf *out, struct span images, struct error *err) {
    int count = 0;
    for (struct raw_walk w = raw_walk(images); raw_next(&w);) {
        if (++count > MOST_IMAGES)
            return fail(err, ERR_TOO_BIG, "a message may have %d images", MOST_IMAGES);
        if (count == 1)
            emit_array(out, "images");
        if (emit_image(out, w.value, err) < 0)
            return -1;
    }
    if (count)
        emit_array_end(out);
    return 0;
}

/* As the literal part, so that nothing in a file's name is expanded. */
static int emit_files(struct buf *out, struct span files, const char *session_id,
                      struct error *err) {
    auto_buf struct buf list = { 0 };
    for (struct raw_walk w = raw_walk(files); raw_next(&w);) {
        auto_mem char *given = raw_dup(raw_get(w.value, "path"));
        auto_mem char *path = uploads_find(session_id, given ? given : "", err);
        if (!path)
            return -1;
        buf_printf(&list, "%s\n- %s", list.len ? "" : "Attached files:", path);
    }
    if (list.len)
        emit_text(out, "literal", buf_span(&list));
    return 0;
}

static bool is_optional(struct span raw, enum raw_kind kind) {
    return raw_kind(raw) == kind || raw_kind(raw) <= RAW_NULL;
}

int message_translate(struct buf *out, struct record frame, const char *session_id,
                      struct error *err) {
    struct span id = record_get(frame, "id"), plan = record_get(frame, "plan");
    struct span images = record_get(frame, "images"), files = record_get(frame, "files");
    if (raw_blank(record_get(frame, "content")))
        return fail(err, ERR_INPUT, "a message needs \"content\", a text that is not empty");
    if (!is_optional(id, RAW_STRING) || id.len > MOST_ID || raw_is(id, ""))
        return fail(err, ERR_INPUT, "a message's \"id\" must be a short string, and not empty");
    if (!is_optional(images, RAW_ARRAY) || !is_optional(files, RAW_ARRAY))
        return fail(err, ERR_INPUT, "\"images\" and \"files\" must be lists");
    size_t before = out->len;
    emit_record(out, "user");
    emit_bool(out, "remote", true);
    emit_raw(out, "text", record_get(frame, "content"));
    if (raw_kind(id) == RAW_STRING)
        emit_raw(out, "id", id);
    if (raw_kind(plan) == RAW_BOOL)
        emit_raw(out, "plan", plan);
    if (emit_images(out, images, err) < 0 || emit_files(out, files, session_id, err) < 0) {
        buf_resize(out, before);
        return -1;
    }
    emit_end(out);
    return 0;
}
