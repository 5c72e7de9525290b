#include <sha1.h>

#include "base/mem.h"
#include "commands/command.h"
#include "pages/lesson.h"
#include "pages/panel.h"
#include "store/seal.h"
#include "store/state.h"

#define PREFIX "learn-"

static const char *input_id;
static bool do_wait, no_wait;

/* The caller owns the result. */
static char *panel_id(jv lesson) {
    struct span title = span_of(json_str(lesson, "title"));
    const char *names[] = { flags.id, json_str(lesson, "id"), title.ptr };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        auto_mem char *slug = store_slug(names[i] ? names[i] : "");
        if (*slug)
            return mem_format("%s%s", span_starts(span_of(slug), PREFIX) ? "" : PREFIX, slug);
    }
    char hex[SHA1_DIGEST_STRING_LENGTH];
    return mem_format(PREFIX "%.10s", SHA1Data((const uint8_t *)title.ptr, title.len, hex));
}

static void describe(jv *state, jv lesson, bool waits) {
    const char *const items[][2] = { { "Mode", "learn" },
                                     { "Topic", json_str(lesson, "title") },
                                     { "Stage", json_str(lesson, "stage") },
                                     { "Input", waits ? "panel_input" : "display" } };
    jv context = jv_array();
    for (size_t i = 0; i < COUNT_OF(items); i++)
        json_push(&context, state_item(span_of(items[i][0]), span_of(items[i][1])));
    state_withdraw(state, NULL);
    state_set(state, "title", json_str(lesson, "title"));
    state_set(state, "status", "learning");
    command_describe(state, context);
}

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    if (do_wait && no_wait)
        return fail(err, ERR_USAGE, "give --wait or --no-wait, not both");
    auto_buf struct buf bytes = { 0 }, html = { 0 };
    auto_jv jv lesson = jv_invalid();
    if (command_check_input_id(input_id, err) < 0 || command_read_file(&bytes, err) < 0)
        return -1;
    if (lesson_parse(buf_span(&bytes), &lesson, err) < 0)
        return fail_context(err, "in '%s'", flags.file);
    auto_mem char *id = panel_id(lesson);
    if (!json_str(lesson, "id"))
        state_set(&lesson, "id", id);
    auto_jv jv questions = json_get(lesson, "questions");
    bool waits = do_wait || (!no_wait && json_length(questions) > 0);
    const char *awaited = !waits ? NULL : input_id ? input_id : id;
    panel_lesson(&html, lesson, awaited);

    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid(), result = command_result();
    if (command_open(&s, STORE_CREATE, &state, err) < 0)
        return -1;
    seal_add(&s, &html);
    describe(&state, lesson, waits);
    state_set(&result, "mode", "learn");
    state_set(&result, "lesson", json_str(lesson, "id"));
    state_set(&result, "input_id", awaited);
    if (command_publish(&s, &state, id, buf_span(&html), &result, err) < 0 ||
        (waits && command_await(&s, &state, awaited, "panel", &result, err) < 0) ||
        state_save(&s, &state, "learn_panel_updated", err) < 0)
        return -1;
    return command_finish(&s, result, err);
}

static const struct cli_option options[] = {
    { "file", "the lesson, in JSON; - for stdin", .arg = "FILE", .text = &flags.file },
    { "id", "the panel's name, after " PREFIX, .arg = "ID", .text = &flags.id },
    OPTION_TITLE,
    OPTION_CONTEXT,
    OPTION_NO_ACTIVATE,
    { "input-id", "the id of the answers; the panel's by default", .arg = "ID", .text = &input_id },
    { "wait", "await answers even with no questions", .on = &do_wait },
    { "no-wait", "only show it", .on = &no_wait },
    { 0 },
};

const struct cli_command command_learn = {
    .name = "learn",
    .help = "Show a lesson, and await its answers.",
    .run = run,
    .options = options,
};
