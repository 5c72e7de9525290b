/* The routes that make and change sessions. */
#include "base/mem.h"
#include "client_settings.h"
#include "link/socket.h"
#include "rest/form.h"
#include "rest/rest.h"
#include "server/live.h"
#include "stored.h"

/* Appends the answer's members. */
typedef int change(struct http_call *c, jv entry, struct buf *out, struct error *err);

static void apply(struct http_call *c, change *make, int status) {
    const struct server *s = http_context(c);
    auto_jv jv entry = jv_invalid();
    auto_buf struct buf out = { 0 };
    struct error err;
    emit_object(&out, NULL);
    emit_str(&out, "session_id", http_param(c, "id"));
    if (stored_find(&s->setup, http_param(c, "id"), false, &entry, &err) < 0 ||
        make(c, entry, &out, &err) < 0) {
        server_fail(c, &err);
        return;
    }
    emit_object_end(&out);
    http_json(c, status, buf_span(&out));
}

static int create(const struct server *s, struct span profile, struct buf *out, struct error *err) {
    auto_jv jv asked = jv_object(), chosen = jv_invalid();
    if (raw_kind(profile) > RAW_NULL)
        json_set(&asked, "profile", json_of_raw(profile));
    if (client_settings_check(&s->setup, asked, &chosen, err) < 0)
        return err->kind == ERR_CONFIG ? fail(err, ERR_NOT_FOUND, "%s", err->message) : -1;
    const char *name = json_str(json_length(chosen) ? chosen : s->setup.settings, "profile");
    struct id id = id_uuid();
    auto_buf struct buf printed = { 0 };
    if ((json_length(chosen) && note_set(id.text, "profile", jv_string(name), err) < 0) ||
        stored_command((const char *[]){ "new", id.text, NULL }, &printed, err) < 0)
        return -1;
    auto_jv jv entry = jv_invalid();
    if (stored_find(&s->setup, id.text, false, &entry, err) < 0)
        return -1;
    emit_object(out, NULL);
    emit_str(out, "session_id", id.text);
    emit_str(out, "profile_id", name ? name : "default");
    emit_str(out, "created_at", json_str(entry, "time"));
    emit_object_end(out);
    return 0;
}

void rest_create(struct http_call *c) {
    auto_buf struct buf out = { 0 };
    struct span body;
    struct error err;
    if (!http_object(c, &body))
        return;
    if (create(http_context(c), raw_get(body, "profile_id"), &out, &err) < 0)
        server_fail(c, &err);
    else
        http_json(c, 201, buf_span(&out));
}

static int delete_session(struct http_call *c, jv entry, struct buf *out, struct error *err) {
    const char *id = json_str(entry, "id");
    struct live *l = live_find(http_context(c), id);
    auto_link struct link *other = l && !l->foreign ? NULL : socket_connect(id, err);
    if (other)
        return fail(err, ERR_BUSY, "another program has the session open; end that first");
    if (unlink(json_str(entry, "path")) < 0)
        return fail(err, ERR_IO, "cannot remove '%s': %m", json_str(entry, "path"));
    note_remove(id);
    uploads_remove(id);
    if (l) {
        live_evict(l, &(struct error){ ERR_NOT_FOUND, "the session has been deleted" });
        live_quit(l);
    }
    emit_bool(out, "deleted", true);
    return 0;
}

void rest_delete(struct http_call *c) {
    apply(c, delete_session, 200);
}

static int pin(struct http_call *c, jv entry, struct buf *out, struct error *err) {
    bool pinned = raw_true(raw_get(span_trim(http_body(c)), "pinned"));
    emit_bool(out, "pinned", pinned);
    return note_set(json_str(entry, "id"), "pinned", jv_bool(pinned), err);
}

void rest_pin(struct http_call *c) {
    struct span body;
    if (!http_object(c, &body))
        return;
    if (raw_kind(raw_get(body, "pinned")) == RAW_BOOL)
        apply(c, pin, 200);
    else
        http_fail(c, 400, "give \"pinned\": true or false");
}

static int upload(struct http_call *c, jv entry, struct buf *out, struct error *err) {
    const char *type = http_header(c, "content-type");
    struct form_file file = { span_of(http_query(c, "name")), http_body(c) };
    if (form_is(type) && form_file(type, http_body(c), &file, err) < 0)
        return -1;
    auto_mem char *name = span_dup(file.name);
    auto_mem char *path = uploads_store(json_str(entry, "id"), name, file.bytes, err);
    if (!path)
        return -1;
    emit_str(out, "name", strrchr(path, '/') + 1);
    emit_str(out, "path", path);
    emit_int(out, "size", (int64_t)file.bytes.len);
    return 0;
}

void rest_upload(struct http_call *c) {
    apply(c, upload, 201);
}
