#include "stage.h"

#include "ask.h"
#include "base/clock.h"
#include "base/mem.h"
#include "cache.h"
#include "client/client.h"
#include "client/route.h"
#include "config/setup.h"
#include "conversation/conversation.h"
#include "fallback.h"
#include "input.h"
#include "link/link.h"
#include "replay.h"
#include "wire/decoder.h"

struct stage {
    jv flags; /* borrowed */
    struct output *out;
    struct input in;
    struct setup setup;
    struct client client, summarizer; /* the second is for summary_model */
    struct fallback fallback;
    struct replay replay;
    struct conversation conversation;
    struct body body;
    bool asked;           /* the model has been, since the last message came */
    struct error failure; /* of the last request */
    bool warned;          /* that the address suggests another api */
    bool chose_model;     /* as none is set, and the user has yet to be told */
    bool has_stand_in;    /* a fallback was asked last, as the supervisor knows */
    bool warned_of_thinking, warned_of_search;
    bool tells_secrets;   /* the supervisor wants to know the key, to have it masked */
    uint64_t told_secret; /* a hash of the last one that it was told */
    bool configured;      /* a configure record has come, even if it failed */
};

static void stage_free(struct stage *s) {
    input_free(&s->in);
    setup_free(&s->setup);
    client_free(&s->client);
    client_free(&s->summarizer);
    jv_free(s->fallback.resting);
    replay_free(&s->replay);
    conversation_free(&s->conversation);
    body_free(&s->body);
}

/* Configures the client, with the model and thinking level of a raw request on top of the settings,
 * and model, unless it is NULL, on top of those. */
static int apply_request(struct stage *s, struct span request, const char *model,
                         struct error *err) {
    auto_jv jv settings = jv_copy(s->setup.settings);
    for (const char *const *name = KEYS("model", "thinking"); *name; name++) {
        auto_mem char *text = raw_dup(raw_get(request, *name));
        jv value;
        if (text && key_parse(key_find(*name), text, &value, err) < 0)
            return fail_context(err, "the request's %s", *name);
        if (text)
            json_set(&settings, *name, value);
    }
    if (model)
        json_set(&settings, "model", jv_string(model));
    if (!span_of(settings_str(settings, "model")).len)
        return fail(err, ERR_CONFIG, "no model is set; run 'agent init', or give --model");
    if (request.ptr && s->client.target.model &&
        jv_equal(jv_copy(settings), jv_copy(s->client.given)))
        return 0;
    s->client.setup = &s->setup;
    int changed = client_configure(&s->client, settings, err);
    if (changed > 0)
        body_free(&s->body);
    if (changed >= 0 && !s->client.target.model)
        return fail(err, ERR_CONFIG, "'%s' names a provider but no model; write NAME/MODEL",
                    s->client.target.name);
    return changed < 0 ? -1 : 0;
}

static int apply_setup(struct stage *s, struct error *err) {
    const char *replay = settings_str(s->setup.settings, "replay");
    if (replay)
        return replay_load(&s->replay, replay, err);
    replay_free(&s->replay);
    const char *usual = route_usual_model(s->setup.settings);
    if (usual)
        json_set(&s->setup.settings, "model", jv_string(usual));
    s->chose_model = usual;
    return apply_request(s, (struct span){ 0 }, NULL, err);
}

static int ensure_setup(struct stage *s, struct error *err) {
    if (s->setup.workspace)
        return 0;
    return setup_alone(&s->setup, s->flags, err) < 0 ? -1 : apply_setup(s, err);
}

static void emit_window(struct stage *s) {
    if (!s->replay.path && s->client.target.facts.window)
        emit_int(&s->out->pending, "context_window", s->client.target.facts.window);
    if (!s->replay.path && s->setup.supervised && s->client.target.model)
        cache_emit_terms(&s->out->pending, &s->client);
}

static void learn(struct stage *s) {
    if (s->setup.supervised && !s->replay.path)
        client_learn(&s->client, json_number(s->setup.settings, "max_cost", 0) > 0);
}

static int on_learn(void *context, struct record r, struct error *err) {
    (void)r;
    struct stage *s = context;
    learn(s);
    emit_record(&s->out->pending, "learnt");
    emit_window(s);
    emit_end(&s->out->pending);
    return output_flush(s->out, err);
}

static void tell_key(struct stage *s, const struct api_key *key) {
    uint64_t hash = span_hash(span_of(key->text));
    if (!s->tells_secrets || !key->text || hash == s->told_secret)
        return;
    s->told_secret = hash;
    emit_record(&s->out->pending, "secrets");
    emit_object(&s->out->pending, "secrets");
    emit_str(&s->out->pending, key->source, key->text);
    emit_object_end(&s->out->pending);
    emit_end(&s->out->pending);
}

static void tell_secret(struct stage *s) {
    tell_key(s, &s->client.key);
}

/* A failure is left for the request to report. */
static int on_find_key(void *context, struct record r, struct error *err) {
    (void)r;
    struct stage *s = context;
    struct client *c = &s->client;
    if (!s->replay.path && !c->has_key)
        c->has_key =
            api_key_find(&c->key, &c->target, c->settings, &s->setup, &(struct error){ 0 }) == 0;
    tell_secret(s);
    record_bare(&s->out->pending, "key_found");
    return output_flush(s->out, err);
}

static int on_configure(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    s->configured = true;
    s->tells_secrets = raw_true(record_get(r, "tell_secrets"));
    if (setup_configure_untrusting(&s->setup, r, err) < 0 || apply_setup(s, err) < 0)
        return -1;
    /* A key command may ask for a passphrase, so it waits for the first request. */
    if (s->tells_secrets && !s->replay.path &&
        !settings_str(s->client.settings, "api_key_command") &&
        !s->client.target.vendor->key_command && !s->client.target.vendor->signs_in)
        api_key_find(&s->client.key, &s->client.target, s->client.settings, &s->setup,
                     &(struct error){ 0 });
    tell_secret(s);
    struct buf *out = &s->out->pending;
    auto_jv jv stored = s->tells_secrets ? api_key_all_stored(s->setup.settings) : jv_invalid();
    if (jv_is_valid(stored)) {
        emit_record(out, "secrets");
        emit_jv(out, "secrets", stored);
        emit_end(out);
    }
    emit_record(out, "ready");
    emit_str(out, "model", s->replay.path ? "replay" : s->client.target.name);
    emit_window(s);
    if (!s->replay.path && !s->client.target.facts.window && !s->client.listed)
        emit_bool(out, "learns", true);
    emit_str(out, "thinking", settings_str(s->setup.settings, "thinking"));
    emit_end(out);
    if (output_flush(s->out, err) < 0)
        return -1;
    if (!s->replay.path)
        client_warm_up(&s->client);
    return 0;
}

static int on_warm(void *context, struct record r, struct error *err) {
    (void)r;
    (void)err;
    struct stage *s = context;
    if (!s->replay.path)
        client_connect(&s->client);
    return 0;
}

static int on_reset(void *context, struct record r, struct error *err) {
    (void)err;
    struct stage *s = context;
    if (raw_is(record_get(r, "keep"), "prompt"))
        conversation_forget(&s->conversation);
    else
        conversation_free(&s->conversation);
    return 0;
}

/* Gives q a conversation of its own, made from the request's first, transcript and text. */
static void set_aside(struct request *q, struct conversation *own, struct span request) {
    int64_t first = raw_int(raw_get(request, "first"), -1);
    int64_t tokens = raw_int(raw_get(request, "transcript"), 0);
    conversation_copy(own, q->conversation, first < 0 ? SIZE_MAX : (size_t)first);
    auto_buf struct buf text = { 0 };
    if (tokens > 0) {
        buf_puts(&text, "<transcript>\n");
        conversation_as_text(&text, own, tokens);
        buf_puts(&text, "</transcript>\n\n");
        conversation_forget(own);
        q->prompt_from = own;
    }
    raw_text(&text, raw_get(request, "text"));
    conversation_say(own, buf_span(&text));
    q->conversation = own;
    q->system = raw_get(request, "system");
}

static void warn_of_settings(struct stage *s) {
    const struct target *t = &s->client.target;
    if (s->chose_model && span_is(span_of(t->name), settings_str(s->setup.settings, "model")))
        record_notice(&s->out->pending, "warning",
                      "no model is set, so %s is asked; 'agent init' or --model chooses", t->name);
    s->chose_model = false;
    if (t->likely_api && !s->warned)
        record_notice(&s->out->pending, "warning", "api is '%s', but the address suggests '%s'",
                      t->wire->name, t->likely_api);
    s->warned = t->likely_api;
    bool thinks_anyway = t->asked_level == LEVEL_OFF && t->level == LEVEL_MINIMAL;
    if (thinks_anyway && !s->warned_of_thinking)
        record_notice(&s->out->pending, "warning",
                      "%s cannot turn thinking off, so it gets the lowest effort", t->model);
    s->warned_of_thinking = thinks_anyway;
    bool lacks_search = t->wants_search && !t->wire->can_search(t);
    if (lacks_search && !s->warned_of_search)
        record_notice(&s->out->pending, "warning", "%s has no web search on this route", t->name);
    s->warned_of_search = lacks_search;
}

static int ask_client(struct stage *s, struct client *c, struct span request, bool *down,
                      struct buf *assistant, struct error *err) {
    struct request q = {
        .conversation = &s->conversation,
        .body = &s->body,
        .prompt_from = &s->conversation,
        .session_id = s->setup.session_id,
        .aside = raw_true(raw_get(request, "aside")),
        .no_calls = raw_true(raw_get(request, "aside")) && !raw_true(raw_get(request, "as_usual")),
        .deltas = !span_is(raw_get(request, "deltas"), "false"),
        .down = down,
    };
    auto_conversation struct conversation own = { 0 };
    auto_body struct body own_body = { 0 };
    if (q.aside) {
        set_aside(&q, &own, request);
        q.body = &own_body;
    }
    int result = ask(c, &q, s->out, assistant, err);
    tell_key(s, &c->key);
    return result;
}

/* Voids what a failed model has said, and tells the user who answers instead. */
static int hand_over(struct stage *s, const char *from, const char *to, struct buf *assistant,
                     struct error *err) {
    emit_record(&s->out->pending, "retry");
    emit_str(&s->out->pending, "kind", error_name(err->kind));
    emit_str(&s->out->pending, "message", err->message);
    emit_end(&s->out->pending);
    record_notice(&s->out->pending, "warning", "going on with %s, as %s does not answer", to, from);
    buf_resize(assistant, 0);
    return output_flush(s->out, err);
}

static int ask_summarizer(struct stage *s, const char *model, struct span request,
                          struct buf *assistant, struct error *err) {
    struct client *c = &s->summarizer;
    auto_jv jv settings = jv_copy(s->setup.settings);
    json_set(&settings, "model", jv_string(model));
    json_set(&settings, "thinking", jv_invalid());
    c->setup = &s->setup;
    c->watch = s->client.watch;
    if (!c->first_url) /* so that the general key goes no further than it would for the session's
                          model */
        c->first_url = mem_strdup(s->client.first_url);
    if (client_configure(c, settings, err) < 0)
        return -1;
    if (!c->target.model)
        return fail(err, ERR_CONFIG, "summary_model names no model; write NAME/MODEL");
    return ask_client(s, c, request, &(bool){ false }, assistant, err);
}

/* model is the fallback that is about to be asked, or NULL for the session's own. */
static void tell_stand_in(struct stage *s, const char *model) {
    if (!s->setup.supervised || (!model && !s->has_stand_in))
        return;
    s->has_stand_in = model != NULL;
    emit_record(&s->out->pending, "fallback");
    emit_str(&s->out->pending, "model", model);
    emit_end(&s->out->pending);
    output_flush(s->out, &(struct error){ 0 }); /* a failure is met again with the reply */
}

static int ask_in_turn(struct stage *s, const char *first, struct span request,
                       struct buf *assistant, struct error *err) {
    auto_jv jv order = fallback_order(&s->fallback, first, s->setup.settings, clock_ms());
    for (size_t i = 0;; i++) {
        const char *model = json_str_at(order, i), *next = json_str_at(order, i + 1);
        bool down = false;
        if (apply_request(s, request, model, err) == 0) {
            tell_stand_in(s, span_is(span_of(model), first) ? NULL : model);
            warn_of_settings(s);
            learn(s);
            if (ask_client(s, &s->client, request, next ? &down : NULL, assistant, err) == 0)
                return 0;
        }
        /* A fallback that is set up wrongly must not keep the next one from its turn. */
        down |= !span_is(span_of(model), first) &&
                (err->kind == ERR_CONFIG || err->kind == ERR_AUTH || err->kind == ERR_PROVIDER);
        if (!next || !down)
            return i ? fail_context(err, "%s", model) : -1;
        fallback_rest(&s->fallback, model, err->kind, clock_ms());
        if (hand_over(s, model, next, assistant, err) < 0)
            return -1;
    }
}

static int get_reply(struct stage *s, struct span request, struct buf *assistant,
                     struct error *err) {
    bool aside = raw_true(raw_get(request, "aside")),
         deltas = !span_is(raw_get(request, "deltas"), "false");
    if (s->replay.path && aside)
        return fail(err, ERR_PROVIDER, "a replay has no model to ask for a summary or a plan");
    if (s->replay.path)
        return replay_next(&s->replay, &s->conversation, deltas ? output_deltas(s->out) : NULL,
                           assistant, err);
    auto_mem char *asked = raw_dup(raw_get(request, "model"));
    const char *first = asked ? asked : settings_str(s->setup.settings, "model");
    const char *summarizer = settings_str(s->setup.settings, "summary_model");
    if (!span_of(first).len)
        return apply_request(s, request, NULL, err);
    if (summarizer && aside && raw_true(raw_get(request, "summary"))) {
        if (ask_summarizer(s, summarizer, request, assistant, err) == 0)
            return 0;
        if (err->kind == ERR_CANCELLED || err->kind == ERR_CLOSED ||
            hand_over(s, summarizer, first, assistant, err) < 0)
            return -1;
    }
    return ask_in_turn(s, first, request, assistant, err);
}

/* A reply that fails is an answer too: only trouble with our own output fails here. */
static int answer(struct stage *s, struct span request, struct error *err) {
    if (ensure_setup(s, err) < 0)
        return -1;
    auto_buf struct buf assistant = { 0 };
    struct buf *out = &s->out->pending;
    s->failure.kind = ERR_NONE;
    if (get_reply(s, request, &assistant, &s->failure) < 0)
        record_error(out, &s->failure);
    tell_secret(s);
    if (s->failure.kind == ERR_CLOSED)
        return fail(err, ERR_CLOSED, "%s", s->failure.message);
    bool aside = raw_true(raw_get(request, "aside"));
    s->asked |= !aside;
    if (assistant.len == 0)
        return 0;
    struct record reply = record_trust(span_trim(buf_span(&assistant)));
    record_forward(out, reply);
    decoder_emit_calls(out, reply);
    return s->setup.supervised || aside || !request.ptr
               ? 0
               : conversation_add(&s->conversation, reply, err);
}

static int on_request(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    auto_mem char *request = span_dup(r.json); /* the input moves on meanwhile */
    if (answer(s, span_of(request), err) < 0)
        return -1;
    emit_record(&s->out->pending, "done");
    emit_raw(&s->out->pending, "id", raw_get(span_of(request), "id"));
    emit_window(s);
    emit_end(&s->out->pending);
    return output_flush(s->out, err);
}

/* The request ends where the last one did, which had the first so many messages. */
static int on_keep_cache(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    auto_conversation struct conversation sent = { 0 };
    auto_body struct body body = { 0 };
    conversation_copy(&sent, &s->conversation, (size_t)raw_int(record_get(r, "first"), 0));
    if (s->client.target.model)
        cache_keep(
            &s->client,
            &(struct request){ &sent, &body, &s->conversation, .session_id = s->setup.session_id },
            &s->out->pending);
    return output_flush(s->out, err);
}

static int on_list_models(void *context, struct record r, struct error *err) {
    (void)r;
    struct stage *s = context;
    if (ensure_setup(s, err) < 0)
        return -1;
    auto_buf struct buf models = { 0 };
    struct error failure;
    struct buf *out = &s->out->pending;
    emit_record(out, "models");
    if (!s->replay.path && client_list_models(&s->client, &models, &failure) < 0)
        emit_str(out, "error", failure.message);
    emit_array(out, "models");
    struct span rest = buf_span(&models);
    for (struct span line; span_split(&rest, '\n', &line);) {
        emit_object(out, NULL);
        emit_members(out, line, KEYS("type"));
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_end(out);
    return output_flush(s->out, err);
}

static int on_other(void *context, struct record r, struct error *err) {
    struct stage *s = context;
    s->asked &= !record_is_message(r);
    if (conversation_add(&s->conversation, r, err) == 0)
        return 0;
    if (!s->setup.supervised)
        return fail_context(err, "line %zu of the input", s->in.number);
    /* One bad tool or damaged message should not cost the user the session. */
    record_notice(&s->out->pending, "warning", "left out: %s", err->message);
    return output_flush(s->out, err);
}

static const struct record_handler handlers[] = {
    { "configure", on_configure },
    { "reset", on_reset },
    { "request", on_request },
    { "learn", on_learn },
    { "list_models", on_list_models },
    { "warm", on_warm },
    { "find_key", on_find_key },
    { "keep_cache", on_keep_cache },
    { NULL, on_other },
};

static int serve(struct stage *s, struct error *err) {
    s->client.watch = &s->in.watch;
    bool served = false;
    struct record r;
    int got;
    while ((got = input_read(&s->in, &r, err)) > 0) {
        served |= record_is(r, "request") || record_is(r, "list_models");
        if (record_dispatch(handlers, s, r, err) < 0)
            return -1;
    }
    s->client.watch = NULL;
    if (got == 0 && !served && !s->setup.supervised && conversation_length(&s->conversation) == 0)
        return fail(err, ERR_USAGE, "there is nothing to ask; give a prompt, or records on stdin");
    return got;
}

int stage_run(jv flags, struct span prompt, struct output *out, struct error *err) {
    __attribute__((cleanup(stage_free))) struct stage s = { .flags = flags, .out = out };
    input_init(&s.in, STDIN_FILENO);
    if (prompt.ptr)
        conversation_say(&s.conversation, prompt);
    else if (serve(&s, err) < 0)
        return s.configured ? serving_fail(&out->pending, true, err) : -1;
    if (s.setup.supervised)
        return 0;
    if (!s.asked && conversation_awaits_reply(&s.conversation) &&
        answer(&s, (struct span){ 0 }, err) < 0)
        return -1;
    if (output_flush(out, err) < 0) /* before the connection is taken down */
        return -1;
    *err = s.failure;
    out->failure_shown = err->kind != ERR_NONE;
    return err->kind ? -1 : 0;
}
