#include "interactive.h"

#include "ask.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "config/layers.h"
#include "config/settings.h"
#include "link/socket.h"
#include "wizard.h"

static int become_tui(char *const options[], const struct cli_args *args, struct error *err) {
    size_t count = 0;
    while (options[count])
        count++;
    auto_mem char *program = proc_sibling("agent-tui");
    auto_mem char **argv = mem_new((1 + count + 1 + args->count + 1) * sizeof *argv);
    argv[0] = program;
    char **words = mempcpy(argv + 1, options, count * sizeof *argv);
    if (args->count) {
        words[0] = "--";
        memcpy(words + 1, args->words, args->count * sizeof *argv);
    }
    execvp(program, argv);
    return fail(err, ERR_IO, "cannot start '%s': %m; 'agent -p' works without it", program);
}

/* One line, without its newline. */
static char *configure_text(const struct opening *opening, jv flags) {
    auto_buf struct buf record = { 0 };
    opening_emit(&record, opening, flags);
    emit_bool(&record, "can_ask", true);
    emit_end(&record);
    return span_dup(span_trim(buf_span(&record)));
}

int interactive_run(struct opening opening, const struct cli_args *args, struct error *err) {
    auto_jv jv flags = jv_copy(args->flags);
    auto_layers struct layers layers = { 0 };
    if (layers_read(".", flags, &layers, err) < 0)
        return -1;
    auto_jv jv settings = layers_merge(&layers);
    bool local = !json_str(flags, "server");
    if (local && wizard_needed(settings)) {
        cli_tell("No model is set yet. Choose one; 'agent init' can change it later.\n");
        if (wizard_welcome(err) < 0)
            return -1;
    }
    if (local && layers.undecided && consent_ask(&layers.trust, &flags, err) < 0)
        return -1;
    opening.last |= !opening_chosen(&opening) && settings_is(settings, "resume", "last");
    auto_mem char *configure = configure_text(&opening, flags);
    return become_tui((char *[]){ "--configure", configure, NULL }, args, err);
}

int interactive_attach(const char *session_id, jv flags, struct error *err) {
    auto_mem char *socket = socket_path(session_id);
    auto_mem char *configure = configure_text(&(struct opening){ .session = session_id }, flags);
    char *options[] = { "--attach", socket, json_length(flags) ? "--configure" : NULL, configure,
                        NULL };
    return become_tui(options, &(struct cli_args){ 0 }, err);
}
