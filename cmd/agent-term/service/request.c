#include "service/request.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "base/mem.h"

enum { LONGEST_STRING = 4096 };

void request_run(struct request *r, const struct operation *op) {
    auto_buf struct buf data = { 0 };
    struct error err = { 0 };
    emit_object(&data, NULL);
    int result = op->run(r, &data, &err);
    emit_object_end(&data);
    if (result <= 0)
        r->answer(r, buf_span(&data), result < 0 ? &err : NULL);
}

/* A scalar as text, which the caller owns; NULL if it is absent. */
static char *spelled(const struct request *r, const char *key) {
    struct span value = raw_get(r->params, key);
    return raw_kind(value) <= RAW_NULL     ? NULL
           : raw_kind(value) == RAW_STRING ? raw_dup(value)
                                           : span_dup(value);
}

int request_count(const struct request *r, const char *key, int64_t least, int64_t most,
                  int64_t *out, struct error *err) {
    auto_mem char *text = spelled(r, key);
    if (!text)
        return 0;
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || *end || errno || value < least || value > most)
        return fail(err, ERR_INPUT, "%s must be a whole number from %" PRId64 " to %" PRId64, key,
                    least, most);
    *out = value;
    return 0;
}

int request_bool(const struct request *r, const char *key, bool *out, struct error *err) {
    auto_mem char *text = spelled(r, key);
    if (!text)
        return 0;
    bool yes = !strcasecmp(text, "true") || !strcmp(text, "1");
    if (!yes && strcasecmp(text, "false") != 0 && strcmp(text, "0") != 0)
        return fail(err, ERR_INPUT, "%s must be true or false", key);
    *out = yes;
    return 0;
}

int request_text(const struct request *r, const char *key, char **out, struct error *err) {
    struct span value = raw_get(r->params, key);
    auto_buf struct buf text = { 0 };
    if (raw_kind(value) <= RAW_NULL)
        return 0;
    if (raw_kind(value) == RAW_NUMBER)
        buf_add(&text, value);
    raw_text(&text, value);
    if (text.len == 0 || text.len > LONGEST_STRING || strlen(text.data) != text.len)
        return fail(err, ERR_INPUT, "%s must be a string of 1 to %d bytes, with no NUL", key,
                    LONGEST_STRING);
    *out = buf_take(&text);
    return 0;
}

int request_user(const struct request *r, char **out, struct error *err) {
    if (request_text(r, "userId", out, err) < 0)
        return -1;
    return *out || r->client ? 0 : fail(err, ERR_INPUT, "userId is required");
}

struct terminal *request_terminal(const struct request *r, struct error *err) {
    auto_mem char *user = NULL, *word = NULL;
    if (request_user(r, &user, err) < 0 || request_text(r, "terminalId", &word, err) < 0)
        return NULL;
    if (!word)
        return fail_null(err, ERR_INPUT, "terminalId is required");
    struct terminal *found[2] = { 0 }; /* by a whole word, and by a prefix */
    int counts[2] = { 0 };
    for (struct terminal *t = r->service->terminals; t; t = t->next) {
        if (t->removed || (user && strcmp(user, t->user) != 0))
            continue;
        bool whole = !strcasecmp(word, t->id.text) || span_is(span_of(t->name), word);
        if (whole || (r->client && !user && span_starts(span_of(t->id.text), word))) {
            found[!whole] = t;
            counts[!whole]++;
        }
    }
    int best = counts[0] == 0;
    if (counts[best] > 1)
        return fail_null(err, ERR_INPUT, "'%s' fits %d terminals; give more of the id", word,
                         counts[best]);
    return found[best] ? found[best]
                       : fail_null(err, ERR_NOT_FOUND, "there is no terminal '%s'", word);
}
