/* /context: what fills the window, and how the cache has done. */
#include "base/mem.h"
#include "commands/commands.h"
#include "record/usage.h"

enum { LABEL_WIDTH = 15, BAR_WIDTH = 20 };

static void add_cache(struct buf *text, struct record answer) {
    struct usage u = usage_of(record_get(answer, "usage"));
    struct span miss = record_get(answer, "miss");
    double warming = raw_number(record_get(answer, "warming_usd"), 0);
    if (u.cache_read)
        buf_printf(text, MUTED "The cache has served %.0f%% of all input.\n",
                   100.0 * (double)u.cache_read / (double)(usage_sum(u) - u.output));
    auto_mem char *cause = text_of_raw(raw_get(miss, "cause"));
    if (miss.ptr)
        buf_printf(text, MUTED "Its last miss: %s tokens, cause: %s.\n",
                   text_count(raw_int(raw_get(miss, "tokens"), 0)).text, cause);
    if (warming > 0)
        buf_printf(text, MUTED "Keeping it warm has cost $%.4f.\n", warming);
}

static void take_context(struct app *a, struct record answer, const char *words) {
    (void)words;
    auto_buf struct buf text = { 0 };
    int64_t total = raw_int(record_get(answer, "context_tokens"), 0);
    int64_t window = raw_int(record_get(answer, "context_window"), 0);
    int64_t cleared = raw_int(record_get(answer, "cleared_turns"), 0);
    for (struct raw_walk w = raw_walk(record_get(answer, "parts")); total > 0 && raw_next(&w);) {
        auto_mem char *name = text_of_raw(w.key);
        auto_buf struct buf row = { 0 };
        double share = raw_number(w.value, 0) / (double)total;
        buf_printf(&row, "%6s %3.0f%% ", text_count(raw_int(w.value, 0)).text, 100 * share);
        for (int i = 0; i < BAR_WIDTH && i + 0.5 < share * BAR_WIDTH; i++)
            buf_puts(&row, "■");
        report_row(&text, LABEL_WIDTH, name, buf_str(&row));
    }
    if (cleared)
        buf_printf(&text, MUTED "Turns 1 to %lld are cleared; the model can recall them.\n",
                   (long long)cleared);
    add_cache(&text, answer);
    app_note(a, BOLD "Context: %s%s%s tokens\n%s", text_count(total).text, window ? " of " : "",
             window ? text_count(window).text : "", buf_str(&text));
}

void command_context(struct app *a, const char *words) {
    (void)words;
    if (a->chat.connection) {
        app_complain(a, "a server does not break its context down; /session has the total");
        return;
    }
    record_bare(app_commands(a), "context");
    awaited_add(a, "context", take_context, "");
}
