#include "views/status.h"

#include <strings.h>

#include "base/mem.h"
#include "io/paths.h"

enum { SPIN_MS = 100, WARN_PERCENT = 70, BAD_PERCENT = 90 };

bool status_moves(struct app *a) {
    return (chat_busy(&a->chat) && !a->chat.questions.count && !chat_cut_off(&a->chat)) ||
           a->shell.child;
}

static void add_verb(struct buf *out, const char *tool) {
    static const char *const verbs[][2] = {
        { "bash", "Running" },        { "read", "Reading" },   { "write", "Writing" },
        { "edit", "Editing" },        { "grep", "Searching" }, { "find", "Searching" },
        { "ls", "Listing" },          { "fetch", "Fetching" }, { "spawn_agent", "Delegating" },
        { "apply_patch", "Editing" },
    };
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strcasecmp(tool, verbs[i][0]) == 0) {
            buf_puts(out, verbs[i][1]);
            return;
        }
    }
    buf_printf(out, "Calling %s", tool);
}

/* A call that the model is still writing. */
static void add_draft(struct buf *out, struct span delta) {
    auto_mem char *tool = text_of_raw(raw_get(delta, "name"));
    auto_mem char *path = text_of_raw(raw_get(delta, "path"));
    int64_t lines = raw_int(raw_get(delta, "lines"), 0);
    if (*path)
        add_verb(out, tool);
    buf_printf(out, *path ? " %s" : "Preparing %s", *path ? path : tool);
    if (lines > 1)
        buf_printf(out, MUTED " · %lld lines", (long long)lines);
}

static void add_phase(struct chat *c, struct buf *out) {
    const struct card *growing = c->cards.growing, *call = cards_running(&c->cards);
    if (c->drafted.len)
        add_draft(out, buf_span(&c->drafted));
    else if (call)
        add_verb(out, call->name);
    else
        buf_puts(out, c->phase == PHASE_COMPACTING     ? "Compacting"
                      : !growing                       ? "Working"
                      : growing->kind == CARD_THINKING ? "Thinking"
                      : growing->kind == CARD_PLANNING ? "Planning"
                                                       : "Answering");
}

void status_activity(struct app *a, struct buf *out) {
    static const char *const spinner[] = { "⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏" };
    struct chat *c = &a->chat;
    if (chat_cut_off(c)) {
        buf_printf(out, WARN "! %s…", c->connection);
    } else if (c->questions.count) {
        buf_puts(out, WARN "? " NORMAL "Waiting for your answer");
    } else if (status_moves(a)) {
        int64_t ms = a->look.now - (a->shell.child ? a->shell.card->began : c->busy_since);
        buf_printf(out, ACCENT "%s " NORMAL, spinner[(size_t)(ms / SPIN_MS) % COUNT_OF(spinner)]);
        if (a->shell.child)
            buf_puts(out, "Running");
        else if (a->look.now < c->cards.retry_at)
            buf_printf(out, "Asking again in %llds",
                       (long long)(c->cards.retry_at - a->look.now + 999) / 1000);
        else
            add_phase(c, out);
        buf_printf(out, MUTED " · %s", text_duration(ms).text);
        const char *key = bindings_first(&a->bindings, "tool_cancel");
        if (*key)
            buf_printf(out, " · %s stops", key);
    }
}

void status_place(const struct app *a, struct buf *out) {
    const char *folder = a->chat.cwd ? a->chat.cwd : a->setup.cwd, *home = paths_home();
    bool at_home = strlen(home) > 1 && paths_within(folder, home);
    buf_puts(out, at_home ? "~" : "");
    text_line(out, span_of(folder + (at_home ? strlen(home) : 0)));
    if (a->branch)
        buf_printf(out, " (%s)", a->branch);
}

static void add_short_place(const struct app *a, struct buf *out) {
    text_line(out, span_of(basename(a->chat.cwd ? a->chat.cwd : a->setup.cwd)));
    if (a->branch)
        buf_printf(out, " (%s)", a->branch);
}

void status_model(const struct app *a, struct buf *out) {
    const char *model = a->chat.model ? a->chat.model : settings_str(a->setup.settings, "model");
    text_line(out, span_of(a->chat.fallback ? a->chat.fallback : model ? model : "no model"));
    buf_puts(out, a->chat.fallback ? " (fallback)" : "");
}

void status_tokens(const struct app *a, struct buf *out) {
    const struct usage *u = &a->chat.usage;
    if (usage_sum(*u))
        buf_printf(out, "↑%s ↓%s", text_count(u->input + u->cache_write).text,
                   text_count(u->output).text);
    if (u->cache_read)
        buf_printf(out, " cache %s", text_count(u->cache_read).text);
}

/* As the supervisor has it or, until that has spoken, as our own settings do. The caller owns it.
 */
static char *setting_in_force(const struct app *a, const char *setting) {
    struct span told = raw_get(buf_span(&a->chat.access), setting);
    if (told.ptr)
        return text_of_raw(told);
    return mem_strdup(a->chat.ready ? key_find(setting)->fallback
                                    : settings_str(a->setup.settings, setting));
}

static void add_mode(const struct app *a, struct buf *out) {
    auto_mem char *mode = setting_in_force(a, "permission_mode");
    if (strcmp(mode, "auto") == 0)
        buf_puts(out, NORMAL "auto");
    else
        buf_printf(out, ACCENT "%s",
                   strcmp(mode, "ask") == 0    ? "asks first"
                   : strcmp(mode, "plan") == 0 ? "plan mode"
                                               : "accepts edits");
}

static void add_sandbox(const struct app *a, struct buf *out) {
    auto_mem char *sandbox = setting_in_force(a, "sandbox");
    auto_mem char *mode = setting_in_force(a, "permission_mode");
    buf_puts(out, strcmp(mode, "plan") == 0           ? ACCENT "read-only"
                  : strcmp(sandbox, "off") == 0       ? WARN "unconfined"
                  : strcmp(sandbox, "read-only") == 0 ? ACCENT "read-only"
                                                      : GOOD "sandboxed");
}

static void add_planning(const struct app *a, struct buf *out) {
    buf_puts(out, settings_true(a->setup.settings, "plan") ? "plans first" : "");
}

static void add_until(const struct app *a, struct buf *out) {
    struct span command = span_of(json_str(a->setup.settings, "until"));
    buf_puts(out, command.len ? "until " : "");
    text_line(out, command);
}

static void add_thinking(const struct app *a, struct buf *out) {
    if (a->chat.thinking && strcmp(a->chat.thinking, "off") != 0)
        buf_printf(out, "thinking %s", a->chat.thinking);
}

static void add_profile(const struct app *a, struct buf *out) {
    buf_puts(out, a->chat.profile ? a->chat.profile : "");
}

static void add_name(const struct app *a, struct buf *out) {
    buf_puts(out, a->chat.name ? a->chat.name : "");
}

static void add_connection(const struct app *a, struct buf *out) {
    if (a->chat.connection)
        buf_printf(out, "%s%s", chat_cut_off(&a->chat) ? WARN : "", a->chat.connection);
}

static void add_jobs(const struct app *a, struct buf *out) {
    size_t count = 0;
    for (struct raw_walk w = raw_walk(buf_span(&a->chat.jobs)); raw_next(&w);)
        count++;
    if (count)
        buf_printf(out, ACCENT "%zu job%s", count, text_plural(count));
}

static void add_chord(const struct app *a, struct buf *out) {
    if (*a->bindings.held)
        buf_printf(out, ACCENT "%s …", a->bindings.held);
}

static void add_palette_key(const struct app *a, struct buf *out) {
    const char *key = bindings_first(&a->bindings, "open_palette");
    if (*key && a->chat.prompts.count == 0)
        buf_printf(out, "%s commands", key);
}

static void add_cost(const struct app *a, struct buf *out) {
    if (a->chat.cost > 0)
        buf_printf(out, "$%.*f", a->chat.cost < 1 ? 3 : 2, a->chat.cost);
}

static void add_context(const struct app *a, struct buf *out) {
    const struct chat *c = &a->chat;
    if (c->context_window <= 0) {
        if (c->context_tokens)
            buf_printf(out, "context %s", text_count(c->context_tokens).text);
        return;
    }
    double percent = 100 * (double)c->context_tokens / (double)c->context_window;
    buf_printf(out, "%s%.0f%% of %s",
               percent >= BAD_PERCENT    ? BAD
               : percent >= WARN_PERCENT ? WARN
                                         : "",
               percent, text_count(c->context_window).text);
}

/* In the order in which they stand. Those of a lower rank get their room first. */
static const struct footer_item {
    void (*add)(const struct app *a, struct buf *out);
    int rank;
    bool right;
} parts[] = {
    { add_chord, 0 },
    { add_mode, 1 },
    { add_sandbox, 0 },
    { add_planning, 4 },
    { add_until, 4 },
    { add_jobs, 4 },
    { status_model, 5 },
    { add_thinking, 6 },
    { add_profile, 6 },
    { add_short_place, 8 },
    { add_name, 7 },
    { add_palette_key, 10, true },
    { add_connection, 4, true },
    { status_tokens, 9, true },
    { add_cost, 2, true },
    { add_context, 3, true },
};

enum { PARTS = COUNT_OF(parts), LAST_RANK = 10, BETWEEN = 3, MARGIN = 2 };

void status_footer(const struct app *a, int width, struct rows *out) {
    struct buf texts[PARTS] = { 0 }, sides[2] = { 0 };
    int room = width - MARGIN + BETWEEN;
    for (int rank = 0; rank <= LAST_RANK; rank++) {
        for (size_t i = 0; i < PARTS; i++) {
            if (parts[i].rank != rank)
                continue;
            parts[i].add(a, &texts[i]);
            int cells = text_width(buf_span(&texts[i])) + BETWEEN;
            if (cells > room)
                buf_free(&texts[i]);
            room -= texts[i].len ? cells : 0;
        }
    }
    for (size_t i = 0; i < PARTS; i++) {
        struct buf *side = &sides[parts[i].right];
        if (texts[i].len)
            buf_printf(side, "%s" MUTED "%s",
                       side->len        ? FAINT " · "
                       : parts[i].right ? ""
                                        : "  ",
                       texts[i].data);
        buf_free(&texts[i]);
    }
    rows_spread(out, width, buf_span(&sides[0]), buf_span(&sides[1]));
    buf_free(&sides[0]);
    buf_free(&sides[1]);
}
