/* The commands that change what the page shows: panel, learn, choice and status. */
#include <fcntl.h>
#include <sha1.h>
#include <strings.h>

#include "base/mem.h"
#include "commands/command.h"
#include "pages/panel.h"
#include "store/beneath.h"
#include "store/inbox.h"
#include "store/state.h"
#include "store/store.h"
#include "text/text.h"

static const char *format;

static const char *format_by_ending(const char *file) {
    static const char *const endings[][2] = {
        { ".md", "markdown" }, { ".markdown", "markdown" }, { ".diff", "diff" },
        { ".patch", "diff" },  { ".html", "html" },         { ".htm", "html" },
    };
    const char *ending = strrchr(file, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (!strcasecmp(ending, endings[i][0]))
            return endings[i][1];
    return NULL;
}

static const char *format_by_contents(struct span bytes) {
    auto_buf struct buf decoded = { 0 };
    saved_to_utf8(bytes, &decoded, &(struct error){ 0 });
    auto_mem char *text = span_dup(span_trim(decoded.len ? buf_span(&decoded) : bytes));
    if (*text == '<')
        return "html";
    if (span_starts(span_of(text), "# ") || span_starts(span_of(text), "```") ||
        strstr(text, "\n```"))
        return "markdown";
    if (strstr(text, "+++ ") && strstr(text, "@@ -"))
        return "diff";
    return strstr(text, "</") && !strchr(text, '`') ? "html" : "markdown";
}

/* A choice's title is its question, and so goes when something else is asked or shown. */
static void leave_choice(jv *state) {
    auto_jv jv earlier = json_get(*state, "title_before_choice");
    if (json_is(earlier, JV_KIND_STRING))
        json_set(state, "title", take_jv(&earlier));
    json_set(state, "title_before_choice", jv_invalid());
}

/* A lesson's title and context go when its panel does. */
static void leave_panel(const struct store *s, jv *state) {
    if (!json_str(*state, "active_choice_id") || json_true(*state, "lesson_heading"))
        leave_choice(state);
    if (!json_true(*state, "lesson_heading"))
        return;
    json_set(state, "lesson_heading", jv_invalid());
    state_reset_heading(s, state);
    if (span_is(span_of(json_str(*state, "status")), "learning"))
        state_set(state, "status", "idle");
}

static int render(const char *as, struct span bytes, struct buf *html, struct error *err) {
    auto_buf struct buf text = { 0 };
    bool takes_input = !flags.wait_type || strcmp(flags.wait_type, "choice") != 0;
    const char *input_id = takes_input ? flags.wait_id : NULL;
    if (!strcmp(as, "diff")) { /* it quotes files, whatever their encodings and line ends */
        bool decoded = saved_to_utf8(bytes, &text, err) == 0;
        return panel_diff(html, decoded ? buf_span(&text) : bytes, input_id, err);
    }
    if (saved_decode(bytes, &text, err) < 0)
        return fail_context(err, "in '%s'", flags.file);
    if (!strcmp(as, "markdown"))
        panel_markdown(html, buf_span(&text), input_id);
    else
        buf_add(html, buf_span(&text));
    return 0;
}

static int run_panel(const struct cli_args *args, struct error *err) {
    (void)args;
    if (command_require(flags.id, "--id", err) < 0 ||
        command_check_input_id(flags.wait_id, err) < 0)
        return -1;
    auto_mem char *id = store_slug(flags.id);
    if (!*id)
        return fail(err, ERR_INPUT, "'%s' cannot name a panel; use ASCII letters or digits",
                    flags.id);
    auto_buf struct buf bytes = { 0 }, html = { 0 };
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid(), result = command_result();
    if (command_read_file(&bytes, err) < 0)
        return -1;
    const char *as = format ? format : format_by_ending(flags.file);
    as = as ? as : format_by_contents(buf_span(&bytes));
    if (render(as, buf_span(&bytes), &html, err) < 0 ||
        command_open(&s, STORE_CREATE, &state, err) < 0)
        return -1;
    if (strcmp(as, "html") != 0)
        seal_add(&s, &html);
    if (!flags.no_activate)
        leave_panel(&s, &state);
    command_describe(&state, jv_array());
    if (command_publish(&s, &state, id, buf_span(&html), &result, err) < 0 ||
        command_await_flagged(&s, &state, &result, err) < 0 ||
        state_save(&s, &state, "panel_updated", err) < 0)
        return -1;
    return command_finish(&s, result, err);
}

static const struct cli_option panel_options[] = {
    { "id", "the panel's name", .arg = "ID", .text = &flags.id },
    { "file", "its contents; - for stdin", .arg = "FILE", .text = &flags.file },
    { "format", "what they are; by default, what they look like", .arg = "FORMAT", .text = &format,
      .choices = (const char *const[]){ "html", "markdown", "diff", NULL } },
    OPTION_TITLE,
    OPTION_CONTEXT,
    OPTION_NO_ACTIVATE,
    OPTION_WAIT_ID,
    OPTION_WAIT_TYPE,
    { 0 },
};

const struct cli_command command_panel = {
    .name = "panel",
    .help = "Show HTML, Markdown or a diff.",
    .run = run_panel,
    .options = panel_options,
};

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
    life_withdraw(state, &input_choice);
    life_withdraw(state, &input_panel);
    leave_choice(state);
    state_set(state, "title", json_str(lesson, "title"));
    state_set(state, "status", "learning");
    command_describe(state, context);
    json_set(state, "lesson_heading", jv_true());
}

static int run_learn(const struct cli_args *args, struct error *err) {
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

static const struct cli_option learn_options[] = {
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
    .run = run_learn,
    .options = learn_options,
};

static jv buttons;

static int read_options(jv *choices, struct error *err) {
    auto_jv jv seen = jv_object();
    for (size_t i = 0; i < json_length(buttons); i++) {
        struct span id, label;
        command_split(json_str_at(buttons, i), &id, &label);
        if (!id.len || !label.len)
            return fail(err, ERR_INPUT, "the option '%s' has an empty side; write ID=LABEL",
                        json_str_at(buttons, i));
        jv choice = jv_object();
        json_set(&choice, "id", json_of_text(id));
        json_set(&choice, "label", json_of_text(label));
        json_push(choices, choice);
        const char *name = json_str(choice, "id");
        if (json_true(seen, name))
            return fail(err, ERR_INPUT, "two options have the id '%s'; give each its own", name);
        json_set(&seen, name, jv_true());
    }
    return json_length(*choices) ? 0 : command_require(NULL, "--option", err);
}

static int run_choice(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid(), choices = jv_array(), result = command_result();
    if (command_require(flags.id, "--id", err) < 0 || read_options(&choices, err) < 0 ||
        command_open(&s, STORE_CREATE, &state, err) < 0 ||
        inbox_obsolete(&s, &input_choice, flags.id, "published again", err) < 0)
        return -1;
    leave_choice(&state);
    if (flags.title) {
        json_set(&state, "title_before_choice", json_get(state, "title"));
        state_set(&state, "title", flags.title);
    }
    life_open(&state, &input_choice, flags.id);
    json_set(&state, "choices", jv_copy(choices));
    state_advance(&state, "choice_revision");
    state_set(&result, "choice_id", flags.id);
    json_set(&result, "choices", take_jv(&choices));
    if (command_await(&s, &state, flags.id, "choice", &result, err) < 0 ||
        state_save(&s, &state, "choice_requested", err) < 0)
        return -1;
    return command_finish(&s, result, err);
}

static const struct cli_option choice_options[] = {
    { "id", "the choice's name", .arg = "ID", .text = &flags.id },
    { "option", "a button; may be repeated", .arg = "ID=LABEL", .list = &buttons },
    OPTION_TITLE,
    { 0 },
};

const struct cli_command command_choice = {
    .name = "choice",
    .help = "Show buttons, and await a click.",
    .run = run_choice,
    .options = choice_options,
};

static const char *new_status, *stored_panel, *session_label;

static int show(const struct store *s, jv *state, struct error *err) {
    auto_mem char *path = strchr(stored_panel, '/') ? mem_strdup(stored_panel)
                          : store_valid_id(stored_panel)
                              ? mem_format("panels/%s.html", stored_panel)
                              : mem_format("panels/%s", stored_panel);
    if (!span_starts(span_of(path), "panels/") || strstr(path, "/../"))
        return fail(err, ERR_INPUT, "'%s' does not lie under panels/", stored_panel);
    auto_fd int fd = beneath_open(s->folder, path, O_RDONLY, err);
    if (fd < 0)
        return fail(err, ERR_NOT_FOUND, "there is no panel '%s'; 'agent-web panel' stores one",
                    path);
    if (!span_is(span_of(json_str(*state, "active_panel")), path))
        leave_panel(s, state);
    state_show(state, path);
    return 0;
}

static int run_status(const struct cli_args *args, struct error *err) {
    (void)args;
    bool leaves_waiting = new_status && strcmp(new_status, STATE_WAITING) != 0;
    if (flags.wait_id && leaves_waiting)
        return fail(err, ERR_INPUT, "--wait-id means the state " STATE_WAITING "; drop --state");
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid(), result = command_result();
    if (command_check_input_id(flags.wait_id, err) < 0 ||
        command_open(&s, STORE_CREATE, &state, err) < 0)
        return -1;
    auto_jv jv before = jv_copy(state);
    if (stored_panel && show(&s, &state, err) < 0)
        return -1;
    if (leaves_waiting) {
        life_withdraw(&state, &input_choice);
        life_withdraw(&state, &input_panel);
    }
    if (new_status)
        state_set(&state, "status", new_status);
    if (session_label)
        state_set(&state, "session_id", session_label);
    command_describe(&state, jv_array());
    if (command_await_flagged(&s, &state, &result, err) < 0)
        return -1;
    if (!flags.wait_id && span_is(span_of(json_str(state, "status")), STATE_WAITING)) {
        command_await(&s, &state, NULL, NULL, &result, err);
        state_set(&result, "hint", "give --wait-id to be told the command that waits");
    }
    if (!jv_equal(jv_copy(before), jv_copy(state)) &&
        state_save(&s, &state, "state_updated", err) < 0)
        return -1;
    json_set(&result, "state", take_jv(&state));
    return command_finish(&s, result, err);
}

static const struct cli_option status_options[] = {
    { "state", "such as running, reviewing or error", .arg = "TEXT", .text = &new_status },
    OPTION_TITLE,
    { "panel", "a stored panel to show", .arg = "PANEL", .text = &stored_panel },
    { "session-id", "the label that the page shows for the session", .arg = "TEXT",
      .text = &session_label },
    OPTION_CONTEXT,
    OPTION_WAIT_ID,
    OPTION_WAIT_TYPE,
    { 0 },
};

const struct cli_command command_status = {
    .name = "status",
    .help = "Change what the page says, and print its state.",
    .run = run_status,
    .options = status_options,
};
