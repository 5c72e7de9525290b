#include "app/bindings.h"

#include <stdio.h>
#include <strings.h>

#include "base/mem.h"
#include "terminal/keys.h"
#include "text/nearest.h"

static const struct action *bound_to(const struct bindings *b, const char *key) {
    for (size_t i = 0; i < b->count; i++)
        if (strcmp(b->all[i].key, key) == 0)
            return b->all[i].action;
    return NULL;
}

static int bind(struct bindings *b, const struct action *action, struct span written,
                struct error *err) {
    auto_buf struct buf key = { 0 };
    if (!keys_spell(&key, written))
        return fail(err, ERR_CONFIG,
                    "keybindings.%s: '%.*s' is no key; join ctrl, alt or shift and a character or "
                    "a key's name with '+'",
                    action->name, SPAN_ARG(written));
    if (bound_to(b, key.data))
        return 0;
    b->all = mem_grow(b->all, b->count, sizeof *b->all);
    b->all[b->count++] = (struct binding){ buf_take(&key), action };
    return 0;
}

static const struct action *action_named(const char *name, struct error *err) {
    struct nearest nearest = { .typed = name };
    for (const struct action *action = actions; action->name; action++) {
        if (strcasecmp(action->name, name) == 0)
            return action;
        nearest_offer(&nearest, action->name);
    }
    return fail_null(err, ERR_CONFIG, "keybindings: there is no action '%s'; the nearest is '%s'",
                     name, nearest.best);
}

int bindings_load(struct bindings *b, jv wanted, struct error *err) {
    bindings_free(b);
    int result = 0;
    auto_jv jv replaced = jv_object();
    for (struct json_walk w = json_walk(wanted); json_next(&w);) {
        const struct action *action = action_named(w.key, err);
        bool sound = action != NULL;
        for (size_t i = 0; sound && i < json_length(w.value); i++)
            sound = bind(b, action, span_of(json_str_at(w.value, i)), err) == 0;
        if (sound)
            json_set(&replaced, action->name, jv_true());
        result = sound ? result : -1;
    }
    for (const struct action *action = actions; action->name; action++)
        for (struct span rest = span_of(action->keys), key; span_split(&rest, ',', &key);)
            if (!json_true(replaced, action->name) && bind(b, action, key, err) < 0)
                result = -1;
    return result;
}

const struct action *bindings_press(struct bindings *b, const char *key) {
    auto_mem char *keys = mem_format("%s%s%s", b->held, *b->held ? " " : "", key);
    const struct action *action = bound_to(b, keys);
    size_t size = strlen(keys);
    *b->held = '\0';
    for (size_t i = 0; !action && i < b->count; i++)
        if (strncmp(b->all[i].key, keys, size) == 0 && b->all[i].key[size] == ' ')
            snprintf(b->held, sizeof b->held, "%s", key);
    return action;
}

const char *bindings_first(const struct bindings *b, const char *action) {
    for (size_t i = 0; i < b->count; i++)
        if (strcmp(b->all[i].action->name, action) == 0)
            return b->all[i].key;
    return "";
}

void bindings_list(const struct bindings *b, const struct action *action, struct buf *out) {
    size_t start = out->len;
    for (size_t i = 0; i < b->count; i++)
        if (b->all[i].action == action)
            buf_printf(out, "%s%s", out->len > start ? ", " : "", b->all[i].key);
}

void bindings_free(struct bindings *b) {
    for (size_t i = 0; i < b->count; i++)
        free(b->all[i].key);
    free(b->all);
    *b = (struct bindings){ 0 };
}
