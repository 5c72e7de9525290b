#include <limits.h>
#include <math.h>
#include <signal.h>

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

static const char *type, *timeout, *interval;
static bool cli_fallback;

static const struct input_kind *const kinds[] = { &input_choice, &input_panel };

struct waiting {
    int changes; /* inotify; -1 until we have to sleep */
    int64_t deadline, hint_at;
    struct lines keyboard;
    struct buf typed;
    struct buf advice; /* why no answer may come */
};

static void waiting_free(struct waiting *w) {
    drop_fd(&w->changes);
    lines_free(&w->keyboard);
    buf_free(&w->typed);
    buf_free(&w->advice);
}

/* With no --type, a panel's answer will do unless the page shows a choice of that id. */
static bool wants(jv state, const struct input_kind *kind) {
    if (!type)
        return kind == &input_choice || !life_awaits(state, &input_choice, flags.id);
    return !strcmp(type, "any") || !strcmp(type, kind == &input_choice ? "choice" : "panel");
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

/* From here on only SIGKILL ends us, and that may repeat an answer but cannot lose one: it is
 * printed first, and spent afterwards. */
static int print_answer(struct span answer, struct error *err) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    auto_buf struct buf out = { 0 };
    (isatty(STDOUT_FILENO) ? plain_add : buf_add)(&out, answer);
    buf_putc(&out, '\n');
    if (out.len > PIPE_BUF) /* we hold the session's lock, so a slow reader must not hold us */
        os_widen_pipe(STDOUT_FILENO, OS_WIDE_PIPE);
    return fd_flush(STDOUT_FILENO, &out, err);
}

/* These two return 1 if they have printed an answer, whatever failed afterwards. */
static int take_sent(const struct store *s, jv *state, const struct input_kind *kind,
                     struct error *err) {
    auto_jv jv entry = jv_invalid();
    int found = wants(*state, kind) ? inbox_peek(s, kind, flags.id, &entry, err) : 0;
    auto_jv jv value = json_get(entry, kind->value_key);
    if (found <= 0 || print_answer(json_span(value), err) < 0)
        return found ? -1 : 0;
    if (inbox_consume(s, kind, entry, err) < 0 ||
        (life_take(s, state, kind, entry) && state_save(s, state, "state_updated", err) < 0))
        cli_say("%s", err->message);
    return 1;
}

static int take_typed(const struct store *s, jv *state, const struct waiting *w,
                      struct error *err) {
    auto_jv jv event = log_event("cli_override");
    state_set(&event, "wait_type", type ? type : "choice");
    state_set(&event, "value", buf_str(&w->typed));
    state_set(&event, "reason", "typed in the terminal");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (wants(*state, kinds[i]) && (type || kinds[i] == &input_choice))
            state_set(&event, kinds[i]->id_key, flags.id);
        if (life_awaits(*state, kinds[i], flags.id))
            life_withdraw(state, kinds[i]);
    }
    if (print_answer(buf_span(&w->typed), err) < 0)
        return -1;
    if (log_append(s, event, err) < 0 || state_save(s, state, "state_updated", err) < 0)
        cli_say("%s", err->message);
    return 1;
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

/* A panel may answer again for as long as somebody waits for it. One that is withdrawn while we
 * wait stays so. */
static int reopen(const struct store *s, jv *state, bool first, struct error *err) {
    bool known = life_has(*state, &input_panel, "id", flags.id) &&
                 !life_has(*state, &input_choice, "id", flags.id);
    bool taken = known && life_has(*state, &input_panel, "phase", "taken");
    if (!wants(*state, &input_panel) || json_str(*state, input_panel.awaited_key) ||
        !store_valid_id(flags.id) || !(first ? known || span_is(span_of(type), "panel") : taken))
        return 0;
    life_open(state, &input_panel, flags.id);
    return state_save(s, state, "state_updated", err);
}

static void advise(const struct store *s, jv state, struct buf *advice) {
    bool awaited = false;
    buf_resize(advice, 0);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        awaited |= wants(state, kinds[i]) && life_awaits(state, kinds[i], flags.id);
    const char *choice = json_str(state, input_choice.awaited_key);
    const char *input = json_str(state, input_panel.awaited_key);
    if (!awaited && (choice || input))
        buf_printf(advice, " (the page does not ask for that, but for the %s '%s')",
                   input ? "panel input" : "choice", input ? input : choice);
    else if (!awaited)
        buf_puts(advice, " (the page asks for nothing now)");
    if (!store_served(s, NULL))
        buf_puts(advice, " (no page is being served: see 'agent-web serve')");
}

/* 1 once the answer has been printed. */
static int look(struct waiting *w, struct error *err) {
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid();
    if (command_open(&s, STORE_EXISTING, &state, err) < 0)
        return -1;
    /* A caller that gave up without ending us must find the answer there when it asks again. */
    if (waits_one(STDOUT_FILENO, 0, 0))
        return fail(err, ERR_IO, "nobody reads stdout, so the answer is left for another wait");
    int found = 0;
    for (size_t i = 0; i < COUNT_OF(kinds) && found == 0; i++)
        found = take_sent(&s, &state, kinds[i], err);
    if (found == 0 && w->typed.len)
        found = take_typed(&s, &state, w, err);
    if (found != 0)
        return found;
    if (clock_ms() < w->deadline &&
        (reopen(&s, &state, w->changes < 0, err) < 0 || watch(&s, w, err) < 0))
        return -1;
    advise(&s, state, &w->advice);
    return 0;
}

static int read_keyboard(struct waiting *w, struct error *err) {
    if (lines_fill(&w->keyboard, err) < 0)
        return -1;
    for (struct span line; !w->typed.len && lines_next(&w->keyboard, &line);)
        buf_add(&w->typed, span_trim(line));
    return 0;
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
                buf_str(&w->advice));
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
    if (found != 0)
        return found < 0 ? -1 : 0;
    auto_jv jv again = command_wait_line(flags.id, type ? type : "choice");
    return fail(err, ERR_TIMEOUT, "no answer yet%s; to go on waiting, run: %s --timeout %s",
                buf_str(&w.advice), jv_string_value(again), timeout);
}

static const struct cli_option options[] = {
    { "id", "the choice or the input to wait for", .arg = "ID", .text = &flags.id },
    { "type", "which of the two; by default, the one that has this id", .arg = "TYPE",
      .text = &type, .choices = wait_types },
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
