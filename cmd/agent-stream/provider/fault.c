#include "provider/fault.h"

#include <ctype.h>
#include <curl/curl.h>

#include "base/mem.h"
#include "text/text.h"
#include "json/raw.h"

#define LONGEST_WAIT_MS 60000
#define PHRASES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The first row with a phrase in the error's message or codes decides. Codes are in brackets. */
static const struct error_class {
    enum error_kind kind;
    bool transient;
    const char *const *phrases;
} classes[] = {
    { ERR_QUOTA, false,
      PHRASES("insufficient_quota", "usage_limit_reached", "usage_limit_exceeded", "[1113]",
              "[1308]", "[1008]", "insufficient balance", "insufficient credits",
              "credit balance is too low", "arrearage", "billing_error", "billing_hard_limit",
              "specified API usage limits", "budget_exceeded", "budget has been exceeded",
              "exceeded_current_quota", "key limit exceeded", "monthly spending limit") },
    /* Before overflow: a limit on tokens per minute speaks of tokens too. */
    { ERR_RATE_LIMIT, true,
      PHRASES("rate_limit", "rate limit", "too many requests", "per minute", "[1302]", "throttling",
              "resource_exhausted", "slow_down", "rate increased too quickly") },
    { ERR_OVERFLOW, false,
      PHRASES("prompt is too long", "prompt too long", "request_too_large", "exceed context limit",
              "context_length_exceeded", "exceeds the context window", "maximum context length",
              "input is too long", "longer than the model", "context window exceeded",
              "contextwindowexceeded", "maximum allowed input length",
              "context window exceeds limit", "range of input length should be", "[1261]",
              "prompt exceeds max length", "more than max tokens allowed", "input token count",
              "reduce the length of the messages", "maximum prompt length is",
              "too large for model with", "exceeds the available context size",
              "exceed_context_size_error", "context size has been exceeded",
              "greater than the context length", "exceeded model token limit",
              "context length exceeded", "too many input tokens", "maximum model length",
              "`inputs` tokens + `max_new_tokens`", "input tokens exceed") },
    { ERR_AUTH, false,
      PHRASES("authentication_error", "invalid_api_key", "incorrect api key", "api key not valid",
              "api key expired", "expiredtoken", "token is expired", "token has expired") },
    /* llama.cpp gives these lasting faults a 500. */
    { ERR_PROVIDER, false, PHRASES("--jinja", "image input is not supported") },
    { ERR_PROVIDER, true,
      PHRASES("overloaded", "[api_error]", "server_error", "timeout_error", "[1305]",
              "[unavailable", "usage_unavailable", "user_unavailable", "service_unavailable",
              "[internal_error]", "serviceUnavailableException", "internalServerException") },
};

const struct cause_row fault_causes[CAUSE_COUNT] = {
    [CAUSE_IMAGES] = { "images", "without the images so far",
                       PHRASES("image", "multimodal", "multi-modal", " vision") },
    [CAUSE_SIGNATURES] = { "thinking", "without the model's thinking so far",
                           PHRASES("signature", "encrypted content", "encrypted_content") },
    [CAUSE_API] = { "api", "with the protocol that this model needs",
                    PHRASES("/v1/responses", "responses api") },
    [CAUSE_ENDPOINT] = { "endpoint", "with the protocol that this server has",
                         PHRASES("operation is unsupported", "model not supported") },
    [CAUSE_SUMMARIES] = { "summaries", "without summaries of the model's reasoning",
                          PHRASES("reasoning summar", "reasoning.summary") },
    [CAUSE_BINDING] = { "binding", "without block_binding",
                        PHRASES("block_binding", "thinking-binding", "invalid beta") },
    [CAUSE_EAGER_INPUT] = { "eager_input", "without eager_input_streaming",
                            PHRASES("eager_input") },
    [CAUSE_SEARCH] = { NULL, "without web search, which the provider refuses",
                       PHRASES("web_search", "web search", "server_tool_use") },
    [CAUSE_FREEFORM] = { "freeform", "without the apply_patch tool",
                         PHRASES("custom", "grammar", "tools[", "tools.") },
    [CAUSE_CACHE_HINTS] = { "cache_hints", "without hints for the provider's cache",
                            PHRASES("cache_control", "prompt_cache_") },
    [CAUSE_THINKING_STYLE] = { "thinking_style", "with the kind of thinking that this model has",
                               PHRASES("adaptive", "thinking.type.enabled") },
    [CAUSE_LEVEL] = { NULL, "without the thinking level, which this model does not take",
                      PHRASES("reasoning_effort", "reasoningEffort", "reasoning effort",
                              "reasoning.effort", "effort level", "effort parameter",
                              "cannot be disabled", "not support thinking", "enable_thinking",
                              "thinking.type", "adaptive", "between_tools") },
    [CAUSE_OUTPUT_LIMIT] = { NULL, "with a lower output limit",
                             PHRASES("max_tokens", "max tokens") },
};

static const char *const advice[] = {
    [ERR_AUTH] = "check the API key",
    [ERR_QUOTA] = "check the account's plan and balance",
    [ERR_OVERFLOW] = "compact the conversation, or start a new one",
};

static bool mentions(const char *text, const char *const *phrases) {
    while (*phrases && !strcasestr(text, *phrases))
        phrases++;
    return *phrases;
}

/* The object that describes the error, wherever this vendor keeps it. */
static struct span find_error(struct span json) {
    struct raw_walk list = raw_walk(json);
    if (raw_kind(json) == RAW_ARRAY && raw_next(&list))
        json = list.value;
    for (const char *const *key = PHRASES("response", "error", "base_resp"); *key; key++)
        if (raw_kind(raw_get(json, *key)) == RAW_OBJECT)
            json = raw_get(json, *key);
    return json;
}

static void describe(struct span error, struct buf *message, struct buf *codes) {
    for (const char *const *key = PHRASES("message", "error", "detail", "status_msg");
         *key && message->len == 0; key++)
        raw_text(message, raw_get(error, *key));
    struct span upstream = raw_get(raw_get(error, "metadata"), "raw");
    if (raw_kind(upstream) == RAW_STRING) {
        buf_puts(message, ": ");
        raw_text(message, upstream);
    }
    for (const char *const *key = PHRASES("type", "code", "status", "status_code"); *key; key++) {
        struct span code = raw_get(error, *key);
        buf_printf(codes, "[%.*s]",
                   SPAN_ARG(raw_kind(code) == RAW_STRING ? raw_inside(code) : code));
    }
}

/* A page's title, or else its first words. */
static void describe_page(const char *html, struct buf *message) {
    const char *title = strcasestr(html, "<title");
    const char *end = title ? strcasestr(title, "</title") : NULL;
    bool in_tag = false;
    for (const char *c = end ? title : html; *c && c != end && message->len < 300; c++) {
        in_tag |= *c == '<';
        if (!in_tag && !isspace((unsigned char)*c))
            buf_putc(message, *c);
        else if (message->len && !span_ends(buf_span(message), " "))
            buf_putc(message, ' ');
        in_tag &= *c != '>';
    }
    buf_resize(message, span_trim(buf_span(message)).len);
}

/* An error within a stream may give the status that it would have had. */
static long status_in(struct span error) {
    struct span code = raw_get(error, "code");
    int64_t status = raw_int(raw_kind(code) == RAW_STRING ? raw_inside(code) : code, 0);
    return status >= 400 && status < 600 ? (long)status : 0;
}

static int64_t window_in(const char *message) {
    for (const char *const *lead =
             PHRASES("maximum context length is ", "maximum prompt length is ", " tokens > ",
                     "context length (", "maximum context length of ", "max input tokens=",
                     "tokens allowed (", "model token limit: ", "too large for model with ",
                     "should be [1, ", "allowed input length of ", "maximum model length of ",
                     "`max_new_tokens` must be <= ", "configured limit of ");
         *lead; lead++) {
        const char *at = strcasestr(message, *lead);
        int64_t window = 0;
        for (at = at ? at + strlen(*lead) : "";
             window < INT32_MAX && *at && strchr("0123456789,", *at); at++)
            window = *at == ',' ? window : 10 * window + (*at - '0');
        if (window >= 100) /* no model has less, so the number is of something else */
            return window;
    }
    return 0;
}

/* Vendors word it in many ways, but the limit is the least of the round numbers in the message. */
static int64_t output_limit_in(const char *message) {
    int64_t least = 0;
    for (const char *at = message; *(at += strcspn(at, "123456789"));
         at += strspn(at, "0123456789")) {
        int64_t n = strtoll(at, NULL, 10);
        if (n >= 1024 && (n % 1024 == 0 || n % 1000 == 0) && (least == 0 || n < least))
            least = n;
    }
    return least;
}

static struct error_class classify(long status, const char *text) {
    bool transient = status == 408 || status == 409 || status == 429 || status >= 500;
    for (const struct error_class *s = classes; s < classes + COUNT_OF(classes); s++)
        if (mentions(text, s->phrases) && (status != 429 || s->kind == ERR_QUOTA) &&
            (!s->transient || transient || status == 0 || s->kind == ERR_RATE_LIMIT))
            return (struct error_class){ s->kind, s->transient && (transient || status == 0) };
    enum error_kind kind = status == 429                                ? ERR_RATE_LIMIT
                           : status == 402                              ? ERR_QUOTA
                           : status == 401 || status == 403             ? ERR_AUTH
                           : status == 413 || (status == 400 && !*text) ? ERR_OVERFLOW
                                                                        : ERR_PROVIDER;
    return (struct error_class){ kind, transient };
}

void fault_read(struct fault *f, long status, struct span body) {
    auto_buf struct buf scratch = { 0 }, message = { 0 }, words = { 0 }, shown = { 0 };
    body = span_trim(body);
    struct span json = span_starts(body, "data:") ? span_skip(body, 5) : body, error = { 0 };
    if (check_json(&json, &scratch, &f->error) == 0)
        describe(error = find_error(json), &message, &words);
    if (span_starts(body, "<")) {
        auto_mem char *html = span_dup(body);
        describe_page(html, &message);
    } else if (message.len == 0) {
        buf_add(&message, utf8_head(body, 300));
    }
    buf_add(&words, buf_span(&message));

    struct error_class class = classify(status ? status : status_in(error), buf_str(&words));
    *f = (struct fault){ .transient = class.transient };
    if (class.kind == ERR_OVERFLOW)
        f->window = raw_int(raw_get(error, "n_ctx"), window_in(buf_str(&message)));
    f->busy = f->transient && (class.kind == ERR_RATE_LIMIT || status > 501 ||
                               strcasestr(buf_str(&words), "overloaded"));
    for (int i = 0; class.kind == ERR_PROVIDER && !class.transient && i < CAUSE_COUNT; i++)
        if (mentions(buf_str(&words), fault_causes[i].phrases))
            f->causes |= CAUSE_BIT(i);
    if (status == 404 || status == 405)
        f->causes |= CAUSE_BIT(CAUSE_ENDPOINT);
    if (f->causes & CAUSE_BIT(CAUSE_OUTPUT_LIMIT))
        f->output_limit = output_limit_in(buf_str(&message));

    if (status)
        buf_printf(&shown, "HTTP %ld%s", status, message.len ? ": " : "");
    plain_add(&shown, utf8_head(buf_span(&message), 700));
    for (char *c = shown.data; c && (c = strchr(c, '\n'));)
        *c = ' ';
    const char *fix = (size_t) class.kind < COUNT_OF(advice) ? advice[class.kind] : NULL;
    if (status == 404)
        fix = "check the model's name, base_url and api";
    if (status == 407)
        fix = "put the proxy's user and password in http_proxy";
    if (status >= 300 && status < 400)
        fix = "redirects are not followed, so set base_url to the final address";
    if (fix && span_ends(buf_span(&shown), "."))
        buf_resize(&shown, shown.len - 1);
    error_set(&f->error, class.kind, "%s%s%s", buf_str(&shown), fix ? "; " : "", fix ? fix : "");
}

static int64_t read_delay(const char *value, double unit_ms, int64_t now_ms) {
    char *end;
    double number = strtod(value, &end);
    if (end > value && !*end)
        return number >= 0 && number < 1e9 ? (int64_t)(number * unit_ms) : -1;
    time_t date = curl_getdate(value, NULL);
    int64_t left = (int64_t)date * 1000 - now_ms;
    return date < 0 ? -1 : left > 0 ? left : 0;
}

int64_t fault_asked_delay(const char *after_ms, const char *after, int64_t now_ms) {
    int64_t asked = after_ms ? read_delay(after_ms, 1, now_ms) : -1;
    return asked < 0 && after ? read_delay(after, 1000, now_ms) : asked;
}

int64_t fault_delay(int64_t first_ms, int64_t attempt, int64_t asked_ms, uint64_t chance) {
    int64_t delay = asked_ms >= 0 ? asked_ms : first_ms;
    while (asked_ms < 0 && --attempt > 0 && delay > 0 && delay < LONGEST_WAIT_MS)
        delay *= 2;
    delay = delay < LONGEST_WAIT_MS ? delay : LONGEST_WAIT_MS;
    return asked_ms >= 0 ? delay : delay - (int64_t)(chance % (uint64_t)(delay / 4 + 1));
}
