#include "oauth/oauth.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/mem.h"
#include "net/hosts.h"
#include "net/url.h"
#include "text/encode.h"
#include "transfer/transfer.h"
#include "json/emit.h"

enum { PATIENCE_MS = 30000, LONGEST_LIFE_S = 366 * 24 * 3600 };

int oauth_check_url(const char *url, bool loopback, struct error *err) {
    struct url parsed;
    if (url && url_parse(url, &parsed, err) == 0 &&
        (parsed.secure || (loopback && host_is_loopback(parsed.host))))
        return 0;
    return fail(err, ERR_POLICY, "'%.200s' is not an HTTPS address, so no sign-in goes there",
                url ? url : "");
}

static void add_escaped(struct buf *out, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        buf_printf(out, (*c < 0x80 && isalnum(*c)) || strchr("-._~", *c) ? "%c" : "%%%02X", *c);
}

void oauth_form(struct buf *out, jv fields) {
    const char *separator = "";
    for (struct json_walk w = json_walk(fields); json_next(&w);) {
        if (!json_span(w.value).ptr)
            continue;
        buf_printf(out, "%s%s=", separator, w.key);
        add_escaped(out, json_span(w.value).ptr);
        separator = "&";
    }
}

jv oauth_query(const char *url) {
    jv fields = jv_object();
    const char *mark = strchr(url, '?');
    auto_mem char *query =
        span_dup((struct span){ mark ? mark + 1 : "", mark ? strcspn(mark + 1, "#") : 0 });
    for (char *plus = query; (plus = strchr(plus, '+'));)
        *plus = ' ';
    for (struct span rest = span_of(query), pair, name; span_split(&rest, '&', &pair);) {
        auto_buf struct buf value = { 0 };
        auto_mem char *key = span_split(&pair, '=', &name) ? span_dup(name) : NULL;
        percent_decode(&value, pair);
        if (key)
            json_set(&fields, key, json_of_text(buf_span(&value)));
    }
    return fields;
}

char *oauth_parameter(const char *challenge, const char *name) {
    for (const char *at = challenge; *(at += strspn(at, " \t,"));) {
        struct span key = { at, strcspn(at, " \t,=") };
        at += key.len + strspn(at + key.len, " \t");
        if (*at != '=') /* it was a scheme */
            continue;
        at += 1 + strspn(at + 1, " \t");
        auto_buf struct buf value = { 0 };
        bool quoted = *at == '"';
        for (at += quoted; *at && !strchr(quoted ? "\"" : " \t,", *at); at++) {
            at += quoted && *at == '\\' && at[1];
            buf_putc(&value, *at);
        }
        at += quoted && *at;
        if (key.len == strlen(name) && span_starts_folded(key, name))
            return buf_take(&value);
    }
    return NULL;
}

static int explain(long status, jv body, struct error *err) {
    auto_jv jv nested = json_get(body, "error");
    const char *reasons[] = { json_str(body, "error_description"), json_str(nested, "message"),
                              json_str(body, "error"), json_str(body, "message"),
                              "no reason given" };
    size_t first = 0;
    while (!reasons[first])
        first++;
    return fail(
        err, status >= 500 || status == 429 || status == 408 ? ERR_NETWORK : ERR_AUTH,
        "HTTP %ld: %.*s", status,
        (int)span_head((struct span){ reasons[first], strcspn(reasons[first], "\r\n") }, 300).len,
        reasons[first]);
}

static int exchange(const char *url, enum oauth_body kind, jv fields, const char *more_headers,
                    jv *answer, struct error *err) {
    static const char *const types[] = {
        [OAUTH_GET] = "",
        [OAUTH_FORM] = "Content-Type: application/x-www-form-urlencoded\n",
        [OAUTH_JSON] = "Content-Type: application/json\n",
    };
    if (oauth_check_url(url, true, err) < 0)
        return -1;
    auto_buf struct buf text = { 0 };
    if (kind == OAUTH_FORM)
        oauth_form(&text, fields);
    if (kind == OAUTH_JSON)
        emit_jv(&text, NULL, fields);
    auto_mem char *headers =
        mem_format("Accept: application/json\n%s%s", types[kind], more_headers);
    struct span body = buf_span(&text);
    int64_t deadline = clock_ms() + PATIENCE_MS;
    struct transfer *http = transfer_new("the address");
    struct transfer_answer got = { 0 };
    int sent = transfer_send(http,
                             &(struct transfer_request){ url, span_of(headers), &body,
                                                         kind != OAUTH_GET, .deadline = &deadline },
                             &got, err);
    transfer_free(http);
    auto_jv jv parsed = jv_invalid();
    json_parse(buf_span(&got.body), &parsed, &(struct error){ 0 });
    buf_free(&got.body);
    if (sent < 0)
        return -1;
    if (got.status / 100 != 2)
        return explain(got.status, parsed, err);
    *answer = take_jv(&parsed);
    return 0;
}

int oauth_ask(const char *url, enum oauth_body kind, jv fields, jv *answer, struct error *err) {
    return exchange(url, kind, fields, "", answer, err);
}

int oauth_ask_as(jv login, const char *endpoint, jv fields, jv *answer, struct error *err) {
    const char *id = json_str(login, "client_id"), *secret = json_str(login, "client_secret");
    auto_jv jv form = jv_copy(fields);
    auto_buf struct buf pair = { 0 }, header = { 0 };
    if (id && secret && json_true(login, "basic")) {
        add_escaped(&pair, id);
        buf_putc(&pair, ':');
        add_escaped(&pair, secret);
        buf_puts(&header, "Authorization: Basic ");
        base64_encode(&header, buf_span(&pair));
    } else {
        json_set(&form, "client_id", json_get(login, "client_id"));
        json_set(&form, "client_secret", json_get(login, "client_secret"));
    }
    return exchange(json_str(login, endpoint), OAUTH_FORM, form, buf_str(&header), answer, err);
}

bool oauth_is_token(const char *text) {
    for (const char *c = text; c && *c; c++)
        if (*c <= ' ' || *c > '~')
            return false;
    return text && *text;
}

int oauth_grant(jv *login, jv fields, struct error *err) {
    auto_jv jv form = jv_copy(fields), answer = jv_invalid();
    json_set(&form, "resource", json_get(*login, "resource"));
    if (oauth_ask_as(*login, "token_url", form, &answer, err) < 0)
        return -1;
    if (!oauth_is_token(json_str(answer, "access_token")))
        return json_str(answer, "error") ? explain(200, answer, err)
                                         : fail(err, ERR_AUTH, "the answer holds no access token");
    static const char *const kept[] = { "access_token", "refresh_token", "scope" };
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (span_of(json_str(answer, kept[i])).len) /* one that is left out stays as it was */
            json_set(login, kept[i], json_get(answer, kept[i]));
    const char *quoted = json_str(answer, "expires_in");
    int64_t life = quoted ? strtol(quoted, NULL, 10) : json_int(answer, "expires_in", 0);
    /* A tenth early, so that no token ends on its way. */
    json_set(login, "renew_at",
             life > 0 && life < LONGEST_LIFE_S ? jv_number((double)(clock_wall_ms() + life * 900))
                                               : jv_invalid());
    return 0;
}
