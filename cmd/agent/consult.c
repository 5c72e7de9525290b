#include "consult.h"

#include "base/mem.h"
#include "config/key.h"
#include "proc/capture.h"

enum { PATIENCE_MS = 120000 };

char **consult_list(jv array) {
    char **list = mem_new((json_length(array) + 1) * sizeof *list);
    for (size_t i = 0; i < json_length(array); i++)
        list[i] = (char *)json_str_at(array, i);
    return list;
}

static jv environment(jv changes) {
    jv entries = jv_array();
    for (char **entry = environ; *entry; entry++) {
        auto_mem char *name = span_dup((struct span){ *entry, strcspn(*entry, "=") });
        auto_jv jv change = json_get(changes, name);
        if (!jv_is_valid(change))
            json_push(&entries, jv_string(*entry));
    }
    for (struct json_walk w = json_walk(changes); json_next(&w);)
        if (json_is(w.value, JV_KIND_STRING))
            json_push(&entries, jv_string_fmt("%s=%s", w.key, jv_string_value(w.value)));
    return entries;
}

int consult(jv words, jv changes, struct buf *out, struct error *err) {
    const char *name = json_str_at(words, 0);
    auto_mem char *program = proc_sibling(name);
    auto_jv jv entries = environment(changes);
    auto_mem char **argv = consult_list(words);
    auto_mem char **env = consult_list(entries);
    argv[0] = program;
    auto_capture struct capture c = { .timeout_ms = PATIENCE_MS };
    /* In our group, since a key command may ask for a passphrase. */
    if (capture_run((struct proc_spec){ argv, env, .group = PROC_OUR_GROUP }, &c, err) < 0)
        return -1;
    if (c.status == 0) {
        buf_add(out, buf_span(&c.out));
        return 0;
    }
    struct span said = span_trim(buf_span(&c.errors));
    auto_mem char *prefix = mem_format("%s: ", name);
    if (!said.len)
        return fail(err, ERR_STAGE, "%s ended with status %d", name, c.status);
    return fail(err, ERR_STAGE, "%.*s",
                SPAN_ARG(span_skip(said, span_starts(said, prefix) ? strlen(prefix) : 0)));
}

int consult_records(jv words, jv changes, const char *type, jv *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    if (consult(words, changes, &text, err) < 0)
        return -1;
    *out = jv_array();
    for (struct span rest = buf_span(&text), line; span_split(&rest, '\n', &line);) {
        auto_jv jv record = jv_invalid();
        if (json_parse(line, &record, &(struct error){ 0 }) == 0 &&
            (!type || span_is(span_of(json_str(record, "type")), type)))
            json_push(out, take_jv(&record));
    }
    return 0;
}

jv consult_words(const char *const words[]) {
    jv array = jv_array();
    for (; *words; words++)
        json_push(&array, jv_string(*words));
    return array;
}

void consult_add_target(jv *words, jv settings) {
    static const char *const names[] = { "provider", "base_url", "api", "model" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_str(settings, names[i]))
            json_push(words, jv_string_fmt("--%s=%s", key_find(names[i])->flag,
                                           json_str(settings, names[i])));
}
