#include "consent.h"

#include <termios.h>

#include "ask.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "config/setup.h"
#include "trust/pins.h"

/* Now, and not when each first runs, so that a change in between is noticed too. */
static void pin_commands(jv value, const char *project, jv allow_write) {
    auto_jv jv command = json_get(value, "command");
    auto_jv jv args = json_get(value, "args");
    if (jv_is_valid(command) && json_is(args, JV_KIND_ARRAY) && json_str(value, "cwd"))
        command = jv_array_concat(JV_ARRAY(command), take_jv(&args));
    if (jv_is_valid(command))
        pins_check(command, project, allow_write, &(struct error){ 0 });
    for (struct json_walk w = json_walk(value); json_next(&w);)
        pin_commands(w.value, project, allow_write);
    for (size_t i = 0; json_is(value, JV_KIND_ARRAY) && i < json_length(value); i++) {
        auto_jv jv element = json_at(value, i);
        pin_commands(element, project, allow_write);
    }
}

int consent_grant(struct trust *t, struct error *err) {
    if ((t->state != TRUST_NOTHING && trust_decide(t, true, err) < 0) ||
        pins_accept(t->project, false, NULL, err) < 0)
        return -1;
    auto_setup struct setup setup = { 0 };
    struct error fault = { 0 };
    if (setup_alone(&setup, jv_invalid(), &fault) < 0) {
        cli_say("warning: %s", fault.message);
        return 0;
    }
    auto_jv jv allow_write = settings_get(setup.settings, "allow_write");
    pin_commands(setup.settings, t->project, allow_write);
    return 0;
}

static void show_files(const struct trust *t) {
    enum { MOST = 15 };
    auto_buf struct buf files = { 0 };
    trust_describe(t, true, &files);
    pins_accept(t->project, true, &files, &(struct error){ 0 });
    size_t count = 0;
    for (struct span rest = buf_span(&files), line; span_split(&rest, '\n', &line);)
        if (count++ < MOST)
            cli_tell("%.*s\n", SPAN_ARG(line));
    if (count > MOST)
        cli_tell("  and %zu more, which 'agent trust show' lists\n", count - MOST);
}

int consent_ask(struct trust *t, jv *flags, struct error *err) {
    enum { NO, YES, ONCE, NEVER };
    static const char *const answers[] = { "no", "yes", "once", "never", NULL };
    struct error why = { 0 };
    if (trust_survey(t, &why) < 0) {
        cli_say("warning: this project cannot be trusted: %s", why.message);
        return 0;
    }
    tcflush(STDIN_FILENO, TCIFLUSH); /* what was typed ahead is no answer to this */
    cli_tell("%s %s:\n", t->project,
             t->state == TRUST_CHANGED ? "has changed since you trusted it"
                                       : "has files that steer the agent");
    show_files(t);
    cli_tell("Hooks and MCP servers that they name run unconfined, as you.\n");
    int answer = ask_choice("Trust this project?", answers, err);
    if (answer == ONCE) {
        json_set(flags, "approve", jv_true());
        json_set(flags, "project_digest", jv_string(t->survey.digest.hex));
        return pins_accept(t->project, false, NULL, err);
    }
    return answer == YES     ? consent_grant(t, err)
           : answer == NEVER ? trust_decide(t, false, err)
                             : answer;
}
