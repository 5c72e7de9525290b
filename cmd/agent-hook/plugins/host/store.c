/* store_get and store_set: a plugin's own strings, which all sessions share. */
#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "plugins/host/calls.h"

enum { STORE_VERSION = 1, MOST_KEYS = 1000, MOST_KEY = 128 };

static char *store_path(const struct plugin *p, const char *file) {
    auto_mem char *name = mem_format("plugins/%s/%s", p->name, file);
    return paths_in(PLACE_STATE, name);
}

static int read_values(const char *path, jv *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_jv jv stored = jv_invalid();
    if (file_read(path, MIB, &text, err) < 0) {
        if (err->kind != ERR_NOT_FOUND)
            return -1;
        *out = jv_object();
        return 0;
    }
    if (json_parse(buf_span(&text), &stored, err) < 0 ||
        json_int(stored, "version", 0) != STORE_VERSION)
        return fail(err, ERR_INPUT, "'%s' is not a version %d store; mend it or remove it", path,
                    STORE_VERSION);
    *out = json_get(stored, "values");
    return 0;
}

int host_store_get(struct plugin *p, jv call, struct buf *value, struct error *err) {
    auto_mem char *path = store_path(p, "store.json");
    auto_jv jv values = jv_invalid();
    if (read_values(path, &values, err) < 0)
        return -1;
    buf_puts(value, json_str(values, json_str(call, "key")));
    return HOST_DONE;
}

int host_store_set(struct plugin *p, jv call, struct buf *value, struct error *err) {
    (void)value;
    const char *key = json_str(call, "key"), *text = json_str(call, "value");
    if (!*key || jv_string_length_codepoints(jv_string(key)) > MOST_KEY)
        return fail(err, ERR_INPUT, "a key is from 1 to %d characters", MOST_KEY);
    auto_mem char *folder = store_path(p, "");
    auto_mem char *path = store_path(p, "store.json");
    auto_fd int lock = file_lock_folder(folder, err);
    auto_jv jv values = jv_invalid();
    if (lock < 0 || read_values(path, &values, err) < 0)
        return -1;
    /* An empty value reads as an absent one, so it need not count against the limits. */
    json_set(&values, key, *text ? jv_string(text) : jv_invalid());
    if (json_length(values) > MOST_KEYS)
        return fail(err, ERR_TOO_BIG, "past the limit of %d keys; nothing was stored", MOST_KEYS);
    auto_buf struct buf stored = { 0 };
    emit_object(&stored, NULL);
    emit_int(&stored, "version", STORE_VERSION);
    emit_jv(&stored, "values", values);
    emit_end(&stored);
    if (stored.len > MIB)
        return fail(err, ERR_TOO_BIG, "past the limit of 1 MiB for a store; nothing was stored");
    return file_replace(path, buf_span(&stored), 0600, err);
}
