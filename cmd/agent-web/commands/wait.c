#include <math.h>

#include "base/clock.h"
#include "base/mem.h"
#include "commands/command.h"
#include "io/fd.h"
#include "io/lines.h"
#include "io/waits.h"
#include "os/files.h"
#include "store/inbox.h"
#include "store/state.h"
#include "text/text.h"

enum { HINT_MS = 1000, MOST_SECONDS = 1000000000 };

static const char *type = "choice", *timeout, *interval;
static bool cli_fallback;

struct waiting {
    int changes; /* inotify; -1 until we have to sleep */
    int64_t deadline, hint_at;
    struct lines keyboard;
    struct buf typed, value;
    bool served;
};

static void waiting_free(struct waiting *w) {
    drop_fd(&w->changes);
    lines_free(&w->keyboard);
    buf_free(&w->typed);
    buf_free(&w->value);
}

static bool wants(const char *kind) {
    return !strcmp(type, kind) || !strcmp(type, "any");
}

static int read_deadline(int64_t *deadline, struct error *err) {
    char *end = NULL;
    double seconds = timeout ? strtod(timeout, &end) : -1;
    if (timeout && (end == timeout || *end || isnan(seconds)))
        return fail(err, ERR_USAGE, "--timeout takes seconds, not '%s'", timeout);
    bool forever = seconds < 0 || seconds > MOST_SECONDS;
    *deadline = forever ? CLOCK_NEVER : clock_ms() + (int64_t)(seconds * 1000);
    return 0;
}

static int take_typed(const struct store *s, struct waiting *w, struct error *err) {
    buf_add(&w->value, buf_span(&w->typed));
    auto_jv jv event = log_event("cli_override");
    state_set(&event, "wait_type", type);
    state_set(&event, "value", buf_str(&w->value));
    state_set(&event, "reason", "typed in the terminal");
    if (wants("choice"))
        state_set(&event, "choice_id", flags.id);
    if (wants("panel"))
        state_set(&event, "input_id", flags.id);
    return log_append(s, event, err) < 0 ? -1 : 1;
}

/* Done under the lock, so no input can fall between looking and watching. */
static int watch(const struct store *s, struct waiting *w, struct error *err) {
    auto_mem char *inbox = mem_format("%s/" STORE_INBOX, s->session_path);
    if (w->changes < 0)
        w->changes = os_watcher_new();
    if (w->changes < 0 || os_watcher_add(w->changes, inbox, OS_FILE_WRITTEN) < 0)
        return fail(err, ERR_IO, "cannot watch '%s': %m; see fs.inotify in sysctl", inbox);
    return 0;
}

/* A panel may answer again for as long as somebody waits for it. */
static int reopen(const struct store *s, jv *state, struct error *err) {
    if (strcmp(type, "panel") != 0 || json_str(*state, "active_input_id") ||
        !store_valid_id(flags.id))
        return 0;
    state_set(state, "active_input_id", flags.id);
    state_set(state, "status", STATE_WAITING);
    return state_save(s, state, "state_updated", err);
}

/* 1 once w->value holds the answer. */
static int look(struct waiting *w, struct error *err) {
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid();
    if (command_open(&s, STORE_EXISTING, &state, err) < 0)
        return -1;
    /* A caller that gave up without ending us must find the answer there when it asks again. */
    if (waits_one(STDOUT_FILENO, 0, 0))
        return fail(err, ERR_IO, "nobody reads stdout, so the answer is left for another wait");
    int found = wants("choice") ? inbox_consume(&s, &input_choice, flags.id, &w->value, err) : 0;
    if (found == 0 && wants("panel"))
        found = inbox_consume(&s, &input_panel, flags.id, &w->value, err);
    if (found == 0 && w->typed.len)
        found = take_typed(&s, w, err);
    /* The input is spent now, so it must be printed whatever else fails. */
    if (found > 0 && state_withdraw(&state, flags.id) &&
        state_save(&s, &state, "state_updated", err) < 0)
        cli_say("%s", err->message);
    if (found != 0)
        return found;
    w->served = store_served(&s, NULL);
    if (clock_ms() >= w->deadline)
        return 0;
    return w->changes < 0 && reopen(&s, &state, err) < 0 ? -1 : watch(&s, w, err);
}

static int read_keyboard(struct waiting *w, struct error *err) {
    if (lines_fill(&w->keyboard, err) < 0)
        return -1;
    for (struct span line; !w->typed.len && lines_next(&w->keyboard, &line);)
        buf_add(&w->typed, span_trim(line));
    return 0;
}

static const char *server_advice(const struct waiting *w) {
    return w->served ? "" : " (no page is being served: see 'agent-web serve')";
}

static int doze(struct waiting *w, struct error *err) {
    auto_waits struct waits waits = { 0 };
    bool typed;
    waits_add(&waits, w->changes, POLLIN, NULL);
    waits_add(&waits, cli_fallback && !w->keyboard.ended ? STDIN_FILENO : -1, POLLIN, &typed);
    waits_add(&waits, STDOUT_FILENO, 0, NULL);
    waits_until(&waits, w->hint_at);
    waits_until(&waits, w->deadline);
    waits_wait(&waits);
    os_watcher_take(w->changes, "");
    /* Whoever kills us for taking too long gives no warning, so say it beforehand. */
    if (clock_ms() >= w->hint_at && w->deadline == CLOCK_NEVER)
        cli_say("waiting for '%s'%s; if cut short, run this again: no answer is lost", flags.id,
                server_advice(w));
    if (clock_ms() >= w->hint_at)
        w->hint_at = CLOCK_NEVER;
    return typed ? read_keyboard(w, err) : 0;
}

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    __attribute__((cleanup(waiting_free))) struct waiting w = { -1,
                                                                .hint_at = clock_ms() + HINT_MS };
    if (command_require(flags.id, "--id", err) < 0 || read_deadline(&w.deadline, err) < 0)
        return -1;
    if (cli_fallback && !isatty(STDIN_FILENO))
        return fail(err, ERR_INPUT, "--cli-fallback needs a terminal on stdin; drop the flag");
    int found;
    while ((found = look(&w, err)) == 0 && clock_ms() < w.deadline)
        if (doze(&w, err) < 0)
            return -1;
    if (found < 0)
        return -1;
    if (found == 0) {
        auto_jv jv again = command_wait_line(flags.id, type);
        return fail(err, ERR_TIMEOUT, "no answer yet%s; to go on waiting, run: %s --timeout %s",
                    server_advice(&w), jv_string_value(again), timeout);
    }
    auto_buf struct buf out = { 0 };
    (isatty(STDOUT_FILENO) ? plain_add : buf_add)(&out, buf_span(&w.value));
    buf_putc(&out, '\n');
    return fd_flush(STDOUT_FILENO, &out, err);
}

static const struct cli_option options[] = {
    { "id", "the choice or the input to wait for", .arg = "ID", .text = &flags.id },
    { "type", "which of the two; choice by default", .arg = "TYPE", .text = &type,
      .choices = wait_types },
    { "timeout", "give up after so long; never by default", .arg = "SECONDS", .text = &timeout },
    { "interval", "has no effect, since nothing polls", .arg = "SECONDS", .text = &interval },
    { "cli-fallback", "take a line typed in the terminal too", .on = &cli_fallback },
    { 0 },
};

const struct cli_command command_wait = {
    .name = "wait",
    .help = "Wait for an answer, and print it.",
    .run = run,
    .options = options,
};
