#include "commands/command.h"
#include "store/log.h"

static const char *type, *message, *data;

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    if (command_require(type, "--type", err) < 0)
        return -1;
    if (log_type_reserved(type))
        return fail(err, ERR_INPUT, "only agent-web logs '%s' events; choose another type", type);
    auto_jv jv extra = jv_invalid(), event = log_event(type), result = command_result();
    if (json_parse(span_of(data ? data : "{}"), &extra, err) < 0)
        return fail_context(err, "--data");
    if (!json_is(extra, JV_KIND_OBJECT))
        return fail(err, ERR_INPUT, "--data must be a JSON object");
    json_set(&event, "message", jv_string(message ? message : ""));
    for (struct json_walk w = json_walk(extra); json_next(&w);) {
        if (!strcmp(w.key, "type") || !strcmp(w.key, "ts"))
            return fail(err, ERR_INPUT, "--data may not set '%s'; use another name", w.key);
        json_set(&event, w.key, jv_copy(w.value));
    }
    auto_store struct store s = STORE_CLOSED;
    if (command_open(&s, STORE_CREATE, NULL, err) < 0 || log_append(&s, event, err) < 0)
        return -1;
    json_set(&result, "event", take_jv(&event));
    return command_finish(&s, result, err);
}

static const struct cli_option options[] = {
    { "type", "the event's type", .arg = "TYPE", .text = &type },
    { "message", "its message", .arg = "TEXT", .text = &message },
    { "data", "more members, as an object", .arg = "JSON", .text = &data },
    { 0 },
};

const struct cli_command command_emit = {
    .name = "emit",
    .help = "Add an event to the log.",
    .run = run,
    .options = options,
};
