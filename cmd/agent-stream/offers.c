#include "offers.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/mem.h"
#include "client/api_key.h"
#include "transfer/transfer.h"
#include "wire/wire.h"

#define USUAL_PORTS "11434,1234,8080,8000" /* of Ollama, LM Studio, llama.cpp and vLLM */

enum { PATIENCE_MS = 1000 };

/* Appends pattern with each {blank:VARIABLES} as BLANK, and notes the blank's variables. */
static void read_pattern(const char *pattern, struct buf *shown, jv *blanks) {
    for (const char *c = pattern; c && *c; c++) {
        if (*c != '{') {
            buf_putc(shown, *c);
            continue;
        }
        struct span inside = span_between(c + 1, strchr(c, '}')), name;
        c = strchr(c, '}');
        if (!span_split(&inside, ':', &name))
            continue;
        auto_mem char *key = span_dup(name), *variables = span_dup(inside),
                      *set = api_key_first_set(variables);
        json_set(blanks, key,
                 set ? jv_string(set) : json_of_text(span_head(inside, strcspn(variables, " "))));
        for (const char *letter = key; *letter; letter++)
            buf_putc(shown, (char)toupper((unsigned char)*letter));
    }
}

void offers_list_vendors(struct buf *out) {
    for (const struct vendor *v = vendors; v->base_url; v++) {
        struct span variables = span_of(v->key_variables), first = { 0 };
        span_split(&variables, ' ', &first);
        auto_mem char *key = api_key_first_set(v->key_variables),
                      *url = api_key_first_set(v->url_variable);
        auto_buf struct buf shown = { 0 }, endpoint = { 0 };
        auto_jv jv blanks = jv_invalid();
        read_pattern(url ? NULL : v->base_url, &shown, &blanks);
        read_pattern(v->endpoint, &endpoint, &blanks);
        emit_record(out, "vendor");
        emit_str(out, "name", v->name);
        emit_str(out, "api", v->api ? v->api : WIRE_DEFAULT);
        emit_str(out, "base_url", url ? getenv(url) : buf_str(&shown));
        emit_str(out, "url_variable", url);
        emit_jv(out, "cloud", blanks);
        emit_text(out, "key_variable", key ? span_of(key) : first);
        emit_str(out, "key_command", v->key_command);
        emit_str(out, "model", v->model);
        emit_bool(out, "local", v->local);
        if (v->signs_in)
            emit_bool(out, "signed_in", api_key_at_hand(v));
        emit_end(out);
    }
}

/* How well a local model's name bodes for coding with tools; 0 if it cannot converse at all. */
static size_t merit(const char *name) {
    static const char *const rising[] = { "llama",   "gemma",    "qwen", "glm",
                                          "gpt-oss", "devstral", "coder" };
    if (!name || strcasestr(name, "embed") || strcasestr(name, "rerank"))
        return 0;
    size_t rank = COUNT_OF(rising);
    while (rank > 0 && !strcasestr(name, rising[rank - 1]))
        rank--;
    return rank + 1;
}

static void offer_local(struct transfer *http, const char *port, struct buf *out) {
    auto_mem char *base = mem_format("http://127.0.0.1:%s/v1", port),
                  *url = mem_format("%s/models", base), *best = NULL;
    int64_t deadline = clock_ms() + PATIENCE_MS;
    struct transfer_answer answer = { 0 };
    struct error ignored;
    int sent = transfer_send(http, &(struct transfer_request){ url, .deadline = &deadline },
                             &answer, &ignored);
    auto_buf struct buf body = answer.body;
    struct span json = buf_span(&body);
    if (sent < 0 || answer.status != 200 || check_json(&json, &body, &ignored) < 0)
        return;
    for (struct raw_walk w = raw_walk(raw_get(json, "data")); raw_next(&w);) {
        auto_mem char *name = raw_dup(raw_get(w.value, "id"));
        if (merit(name) > merit(best)) {
            free(best);
            best = take_mem(&name);
        }
    }
    if (!best)
        return;
    emit_record(out, "offer");
    emit_str(out, "model", best);
    emit_str(out, "base_url", base);
    emit_end(out);
}

void offers_find(struct buf *out) {
    for (const struct vendor *v = vendors; v->base_url; v++) {
        /* A plan that shares its vendor's key is not offered beside that vendor. */
        bool shares_key = false;
        for (const struct vendor *other = vendors; v->key_variables && other < v; other++)
            shares_key |= span_is(span_of(other->key_variables), v->key_variables);
        if (v->local || shares_key || !api_key_at_hand(v))
            continue;
        auto_mem char *variable = api_key_first_set(v->key_variables);
        emit_record(out, "offer");
        emit_str(out, "provider", v->name);
        emit_str(out, "model", v->model);
        emit_str(out, "key_variable", variable);
        emit_end(out);
    }
    const char *ports = getenv("AGENT_LOCAL_PORTS");
    struct transfer *http = transfer_new("AGENT_LOCAL_PORTS");
    for (struct span rest = span_of(ports ? ports : USUAL_PORTS), word;
         span_split(&rest, ',', &word);) {
        auto_mem char *port = span_dup(span_trim(word));
        if (*port && !port[strspn(port, "0123456789")])
            offer_local(http, port, out);
    }
    transfer_free(http);
}
