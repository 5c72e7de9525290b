#include "pages/panel.h"

#include <strings.h>

#include "base/mem.h"
#include "commands/command.h"
#include "store/seal.h"
#include "store/state.h"
#include "text/text.h"

static const char *format;

static const char *format_by_ending(const char *file) {
    static const char *const endings[][2] = {
        { ".md", "markdown" },
        { ".markdown", "markdown" },
        { ".diff", "diff" },
        { ".patch", "diff" },
    };
    const char *ending = strrchr(file, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (!strcasecmp(ending, endings[i][0]))
            return endings[i][1];
    return "html";
}

static int render(const char *as, struct buf *html, struct error *err) {
    auto_buf struct buf bytes = { 0 }, text = { 0 };
    if (command_read_file(&bytes, err) < 0)
        return -1;
    bool takes_input = !flags.wait_type || strcmp(flags.wait_type, "choice") != 0;
    const char *input_id = takes_input ? flags.wait_id : NULL;
    if (!strcmp(as, "diff")) { /* it quotes files, whatever their encodings and line ends */
        bool decoded = saved_to_utf8(buf_span(&bytes), &text, err) == 0;
        return panel_diff(html, buf_span(decoded ? &text : &bytes), input_id, err);
    }
    if (saved_decode(buf_span(&bytes), &text, err) < 0)
        return fail_context(err, "in '%s'", flags.file);
    if (!strcmp(as, "markdown"))
        panel_markdown(html, buf_span(&text), input_id);
    else
        buf_add(html, buf_span(&text));
    return 0;
}

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    if (command_require(flags.id, "--id", err) < 0 ||
        command_check_input_id(flags.wait_id, err) < 0)
        return -1;
    auto_mem char *id = store_slug(flags.id);
    if (!*id)
        return fail(err, ERR_INPUT, "'%s' cannot name a panel; use ASCII letters or digits",
                    flags.id);
    auto_buf struct buf html = { 0 };
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid(), result = command_result();
    const char *as = format ? format : format_by_ending(flags.file ? flags.file : "");
    if (render(as, &html, err) < 0 || command_open(&s, STORE_CREATE, &state, err) < 0)
        return -1;
    if (strcmp(as, "html") != 0)
        seal_add(&s, &html);
    command_describe(&state, jv_array());
    if (command_publish(&s, &state, id, buf_span(&html), &result, err) < 0 ||
        command_await_flagged(&s, &state, &result, err) < 0 ||
        state_save(&s, &state, "panel_updated", err) < 0)
        return -1;
    return command_finish(&s, result, err);
}

static const struct cli_option options[] = {
    { "id", "the panel's name", .arg = "ID", .text = &flags.id },
    { "file", "its contents; - for stdin", .arg = "FILE", .text = &flags.file },
    { "format", "what they are; by the file's ending, else html", .arg = "FORMAT", .text = &format,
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
    .run = run,
    .options = options,
};
