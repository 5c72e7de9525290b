#include "event/event.h"

#include <ctype.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "io/paths.h"
#include "record/call.h"

void context_tell(struct context *c, const char *level, const char *format, ...) {
    auto_buf struct buf message = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    if (c->setup.supervised)
        record_notice(&c->out, level, "%s", buf_str(&message));
    else
        cli_say("%s", buf_str(&message));
}

int condition_compile(struct condition *c, struct error *err) {
    if (c->text && !c->compiled && !(c->compiled = filter_compile(c->text, err)))
        return -1;
    return 0;
}

int condition_holds(struct condition *c, struct span payload, struct error *err) {
    if (!c->text)
        return 1;
    if (condition_compile(c, err) < 0)
        return -1;
    auto_jv jv input = json_of_raw(payload);
    return filter_test(c->compiled, input, err);
}

void condition_free(struct condition *c) {
    filter_free(c->compiled);
}

/* Spelled our way again, so that the next guard judges what the tool will run. */
static int rewrite_call(const struct event *e, struct span update, struct buf *out,
                        struct error *err) {
    (void)err;
    auto_buf struct buf call = { 0 }, normal = { 0 };
    emit_record(&call, "tool_call");
    emit_str(&call, "name", e->subject);
    emit_raw(&call, "input", update);
    emit_object_end(&call);
    call_normalize(&normal, buf_span(&call));
    buf_add(out, raw_get(buf_span(&normal), "input"));
    return 0;
}

static int rewrite_result(const struct event *e, struct span update, struct buf *out,
                          struct error *err) {
    struct span nested = raw_get(update, "tool_response");
    struct span content = raw_get(nested.ptr ? nested : update, "content");
    struct span is_error = raw_get(nested.ptr ? nested : update, "is_error");
    if (content.ptr ? raw_kind(content) != RAW_STRING : raw_kind(is_error) != RAW_BOOL)
        return fail(err, ERR_INPUT, "its rewrite needs a string in \"content\"");
    struct span before = raw_get(buf_span(&e->arguments), "tool_response");
    emit_object(out, NULL);
    emit_raw(out, "tool_input", raw_get(buf_span(&e->arguments), "tool_input"));
    emit_object(out, "tool_response");
    emit_raw(out, "content", content.ptr ? content : raw_get(before, "content"));
    emit_raw(out, "is_error",
             raw_kind(is_error) == RAW_BOOL ? is_error : raw_get(before, "is_error"));
    emit_raw(out, "duration_ms", raw_get(before, "duration_ms"));
    emit_object_end(out);
    emit_object_end(out);
    return 0;
}

static int rewrite_prompt(const struct event *e, struct span update, struct buf *out,
                          struct error *err) {
    struct span prompt = raw_get(update, "prompt");
    if (raw_kind(prompt) != RAW_STRING)
        return fail(err, ERR_INPUT, "its rewrite needs a string in \"prompt\"");
    emit_object(out, NULL);
    emit_members(out, buf_span(&e->arguments), (const char *[]){ "prompt", NULL });
    emit_raw(out, "prompt", prompt);
    emit_object_end(out);
    return 0;
}

/* Each appends the arguments as a hook's update leaves them. */
static typeof(rewrite_call) *const rewrites[] = { [REWRITES_CALL] = rewrite_call,
                                                  [REWRITES_RESULT] = rewrite_result,
                                                  [REWRITES_PROMPT] = rewrite_prompt };

#define KIND(id, name, subject, power, when) { SUBJECT_##subject, power },

static const struct {
    enum event_subject subject;
    enum event_power power;
} kinds[] = { LIFECYCLE_EVENTS(KIND) };

bool event_can_change(enum event_id id) {
    return kinds[id].power != ADVISES;
}

bool event_can_rewrite(enum event_id id) {
    return kinds[id].power > BLOCKS;
}

char *event_title(enum event_id id) {
    struct buf title = { 0 };
    for (struct span rest = span_of(event_names[id]), word; span_split(&rest, '_', &word);)
        buf_printf(&title, "%c%.*s", toupper(word.ptr[0]), SPAN_ARG(span_skip(word, 1)));
    return buf_take(&title);
}

enum event_id event_named(struct span name) {
    enum event_id id = 0;
    while (id < EVENT_COUNT && !span_is(name, event_names[id]))
        id++;
    return id;
}

const char *event_session(const struct event *e, const struct setup *setup) {
    return kinds[e->id].subject == SUBJECT_SESSION && *e->subject ? e->subject : setup->session_id;
}

jv event_files(const struct event *call) {
    struct span path = raw_get(buf_span(&call->arguments), "path");
    return raw_kind(path) == RAW_STRING ? JV_ARRAY(json_of_raw(path)) : jv_array();
}

struct span event_input(const struct event *e) {
    struct span arguments = buf_span(&e->arguments);
    return e->id == EVENT_TOOL_END ? raw_get(arguments, "tool_input") : arguments;
}

/* Appends a call's input, with a relative path put under base. */
static void emit_input(struct buf *out, const char *key, struct span input, const char *base) {
    auto_mem char *typed = raw_dup(raw_get(input, "path"));
    auto_mem char *path = typed ? paths_resolve(base, typed) : NULL;
    if (!path) {
        emit_raw(out, key, input);
        return;
    }
    emit_object(out, key);
    emit_str(out, "path", path);
    emit_members(out, input, (const char *[]){ "path", NULL });
    emit_object_end(out);
}

static void emit_arguments(struct buf *out, const struct event *e, const char *base) {
    struct span arguments = e->arguments.len ? buf_span(&e->arguments) : span_of("{}");
    if (!base) {
        emit_raw(out, "arguments", arguments);
    } else if (e->id == EVENT_TOOL_END) {
        emit_object(out, "arguments");
        emit_input(out, "tool_input", event_input(e), base);
        emit_members(out, arguments, (const char *[]){ "tool_input", NULL });
        emit_object_end(out);
    } else {
        emit_input(out, "arguments", arguments, base);
    }
}

void event_payload(const struct event *e, const struct setup *setup, const char *folder,
                   struct buf *out) {
    bool elsewhere = folder && e->call_id && strcmp(folder, setup->cwd) != 0;
    const char *session = event_session(e, setup);
    emit_object(out, NULL);
    emit_str(out, "event", event_names[e->id]);
    emit_str(out, "tool_name", kinds[e->id].subject == SUBJECT_SHOWN ? e->subject : NULL);
    emit_str(out, "tool_call_id", e->call_id);
    emit_arguments(out, e, elsewhere ? setup->cwd : NULL);
    emit_str(out, "cwd", setup->cwd);
    emit_str(out, "session_id", session ? session : "");
    emit_object_end(out);
}

int event_rewrite(struct event *e, struct span update, struct error *err) {
    auto_buf struct buf arguments = { 0 };
    if (rewrites[kinds[e->id].power](e, update, &arguments, err) < 0)
        return -1;
    buf_set(&e->arguments, buf_span(&arguments));
    return 0;
}

void event_free(struct event *e) {
    free(e->subject);
    free(e->call_id);
    buf_free(&e->arguments);
}
