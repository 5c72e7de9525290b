#include "config/edit.h"

#include <libgen.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "config/splice.h"
#include "config/yaml.h"
#include "io/file.h"
#include "text/text.h"

static const struct key *descend(const struct key *key, struct span rest, jv *path,
                                 struct error *err);

static const struct key *enter_group(const struct key *const tables[], struct span rest, jv *path,
                                     struct error *err) {
    struct span first = { 0 };
    span_split(&rest, '.', &first);
    auto_mem char *name = span_dup(first);
    const struct key *key = key_lookup(tables, name, err);
    if (!key)
        return NULL;
    json_push(path, jv_string(key->name));
    return descend(key, rest, path, err);
}

/* The name is the shortest after which the rest is a key of the element's; else all of it. */
static const struct key *enter_map(const struct key *element, struct span rest, jv *path) {
    for (const char *dot = rest.ptr;
         (dot = memchr(dot + 1, '.', (size_t)(rest.ptr + rest.len - dot - 1)));) {
        auto_jv jv tried =
            jv_array_append(jv_copy(*path), json_of_text(span_between(rest.ptr, dot)));
        const struct key *key = descend(element, span_between(dot + 1, rest.ptr + rest.len), &tried,
                                        &(struct error){ 0 });
        if (key) {
            jv_free(*path);
            *path = take_jv(&tried);
            return key;
        }
    }
    json_push(path, json_of_text(rest));
    return element;
}

static const struct key *descend(const struct key *key, struct span rest, jv *path,
                                 struct error *err) {
    if (!key || !rest.len)
        return key;
    if (key->type == KEY_GROUP)
        return enter_group((const struct key *[]){ key->members, NULL }, rest, path, err);
    const struct key *element = key->type == KEY_ANY ? key : key->members;
    if (element && key->type != KEY_LIST)
        return enter_map(element, rest, path);
    return fail_null(err, ERR_CONFIG, "'%s' has no key '%.*s'; name it as a whole",
                     json_str_at(*path, json_length(*path) - 1), SPAN_ARG(rest));
}

const struct key *address_parse(const char *name, jv *path, struct error *err) {
    auto_jv jv keys = jv_array();
    const struct key *key = enter_group(key_tables, span_of(name), &keys, err);
    if (key)
        *path = take_jv(&keys);
    return key;
}

jv address_spelled(jv document, jv path) {
    jv spelled = jv_array();
    auto_jv jv at = jv_copy(document);
    const struct key *parent = NULL;
    for (size_t i = 0; i < json_length(path); i++) {
        const char *name = json_str_at(path, i), *found = name;
        bool is_ours = i == 0 || (parent && parent->type == KEY_GROUP);
        for (struct json_walk w = json_walk(at); is_ours && json_next(&w);)
            found = strcasecmp(w.key, name) == 0 ? w.key : found;
        json_push(&spelled, jv_string(found));
        auto_jv jv outer = at;
        at = json_get(outer, found);
        parent = i == 0    ? key_find(name)
                 : is_ours ? key_in(parent->members, span_of(name))
                 : parent  ? parent->members
                           : NULL;
    }
    return spelled;
}

jv address_get(jv document, jv path) {
    jv value = jv_copy(document);
    for (size_t i = 0; i < json_length(path); i++) {
        auto_jv jv outer = value;
        value = json_get(outer, json_str_at(path, i));
    }
    return value;
}

static void put_from(jv *object, jv path, size_t depth, jv value) {
    const char *name = json_str_at(path, depth);
    if (depth + 1 < json_length(path)) {
        auto_jv jv inner = json_get(*object, name);
        put_from(&inner, path, depth + 1, value);
        value = json_length(inner) ? take_jv(&inner) : jv_invalid();
    }
    json_set(object, name, value);
}

void address_put(jv *document, jv path, jv value) {
    put_from(document, path, 0, value);
}

static int parse_word(const struct key *key, const char *word, jv *out, struct error *err) {
    bool nests = key->type == KEY_LIST || key->type == KEY_MAP || key->type == KEY_GROUP;
    if (key->type == KEY_ANY || (nests && (word[0] == '[' || word[0] == '{'))) {
        auto_mem char *line = mem_format("value: %s", word);
        auto_jv jv document = jv_invalid();
        if (yaml_read(span_of(line), "the value", NULL, &document, err) < 0)
            return -1;
        *out = json_get(document, "value");
        return 0;
    }
    struct key as_typed =
        *key; /* a ~ is saved as it is, and checks run when the file is read back */
    as_typed.type = key->type == KEY_PATH ? KEY_STRING : key->type;
    as_typed.members = key->members == key_path ? key_string : key->members;
    as_typed.check = NULL;
    return key_parse(&as_typed, word, out, err);
}

int edit_value(const char *name, const char *const words[], jv *out, struct error *err) {
    auto_jv jv path = jv_invalid();
    const struct key *key = address_parse(name, &path, err);
    if (!key)
        return -1;
    if (key->type != KEY_LIST && words[1])
        return fail(err, ERR_USAGE, "'%s' takes one value; put quotes around one with spaces",
                    name);
    if (key->type != KEY_LIST)
        return parse_word(key, words[0], out, err) < 0 ? fail_context(err, "%s", name) : 0;
    auto_jv jv list = jv_array();
    for (; *words; words++) {
        jv more;
        if (parse_word(key, *words, &more, err) < 0)
            return fail_context(err, "%s", name);
        list = (json_is(more, JV_KIND_ARRAY) ? jv_array_concat : jv_array_append)(list, more);
    }
    *out = take_jv(&list);
    return 0;
}

/* Whether the splice did what was asked, and nothing else. */
static bool is_faithful(jv before, struct span text, jv path, jv value) {
    auto_jv jv after = jv_invalid();
    if (yaml_read(text, "", NULL, &after, &(struct error){ 0 }) < 0)
        return false;
    auto_jv jv got = address_get(after, path);
    if (jv_is_valid(value) ? !jv_equal(take_jv(&got), jv_copy(value)) : jv_is_valid(got))
        return false;
    jv rest = jv_copy(before);
    address_put(&rest, path, jv_invalid());
    address_put(&after, path, jv_invalid());
    return jv_equal(rest, take_jv(&after));
}

int edit_bytes(struct span bytes, const char *file, const char *name, jv value, struct buf *out,
               struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_buf struct buf edited = { 0 };
    auto_jv jv before = jv_invalid();
    auto_jv jv path = jv_invalid();
    if (saved_to_utf8(bytes, &text, err) < 0)
        return fail(err, ERR_CONFIG, "%s: %s", file, err->message);
    if (yaml_read(buf_span(&text), file, NULL, &before, err) < 0)
        return -1;
    if (!address_parse(name, &path, err)) {
        /* A key that is no setting can still be taken out. */
        path = jv_string_split(jv_string(name), jv_string("."));
        auto_jv jv stray = address_get(before, path);
        if (jv_is_valid(value) || !jv_is_valid(stray) || !*name)
            return -1;
    }
    auto_jv jv spelled = address_spelled(before, path);
    if (splice_yaml(buf_span(&text), spelled, value, &edited, err) < 0)
        return fail_context(err, "%s", file);
    if (!is_faithful(before, buf_span(&edited), spelled, value))
        return fail(
            err, ERR_CONFIG,
            "%s:%zu: '%s' cannot be changed without changing more, as when an anchor shares "
            "it; edit the file by hand",
            file, splice_line(buf_span(&text), spelled), name);
    return saved_encode_like(bytes, buf_span(&edited), out, err);
}

static int check_bytes(enum layer layer, struct span bytes, const char *file, struct error *err) {
    auto_jv jv values = jv_invalid();
    return layers_parse(layer, bytes, file, &values, err);
}

/* The folder is what is locked, because the file is replaced. */
static int lock_folder(const char *path, mode_t mode, struct error *err) {
    auto_mem char *real = realpath(path, NULL);
    auto_mem char *copy = mem_strdup(real ? real : path);
    const char *folder = dirname(copy);
    return file_make_folder(folder, mode, err) < 0 ? -1 : file_lock_folder(folder, err);
}

int edit_settings(enum layer layer, const char *workspace, jv changes, struct error *err) {
    auto_mem char *path = layers_file(layer, workspace);
    auto_fd int lock = lock_folder(path, layer == LAYER_USER ? 0700 : 0777, err);
    auto_buf struct buf old = { 0 };
    if (lock < 0 || (file_read(path, LIMIT_TEXT_FILE, &old, err) < 0 && err->kind != ERR_NOT_FOUND))
        return -1;
    auto_buf struct buf bytes = { 0 };
    buf_add(&bytes, buf_span(&old));
    bool only_removes = true;
    for (struct json_walk w = json_walk(changes); json_next(&w);) {
        auto_buf struct buf before = bytes;
        bytes = (struct buf){ 0 };
        bool removes = json_is(w.value, JV_KIND_NULL);
        only_removes &= removes;
        if (edit_bytes(buf_span(&before), path, w.key, removes ? jv_invalid() : w.value, &bytes,
                       err) < 0)
            return -1;
    }
    /* A file with several faults may lose them one at a time. */
    bool mending = only_removes && check_bytes(layer, buf_span(&old), path, err) < 0;
    if (!mending && check_bytes(layer, buf_span(&bytes), path, err) < 0)
        return fail_context(err, "nothing was saved");
    if (span_equal(buf_span(&old), buf_span(&bytes)))
        return 0;
    struct stat st = { .st_mode = layer == LAYER_USER ? 0600 : 0644 };
    if (stat(path, &st) == 0 && access(path, W_OK) < 0)
        return fail(err, ERR_IO, "cannot write '%s': %m", path);
    return file_replace_synced(path, buf_span(&bytes), st.st_mode & 0777, err);
}

int edit_setting(const char *name, const char *text, struct error *err) {
    jv value = jv_null();
    if (text && edit_value(name, (const char *[]){ text, NULL }, &value, err) < 0)
        return -1;
    auto_jv jv changes = jv_object_set(jv_object(), jv_string(name), value);
    return edit_settings(LAYER_USER, NULL, changes, err);
}
