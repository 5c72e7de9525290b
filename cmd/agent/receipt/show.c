/* A receipt as Markdown, and as flags. */
#include "base/mem.h"
#include "many/columns.h"
#include "receipt/receipt.h"
#include "text/encode.h"

enum { MOST_LINES = 100, MOST_CHARACTERS = 300 };

/* As a code span, within which nothing is markup, a link or a mention. */
static void add_code(struct buf *out, const char *text) {
    auto_jv jv cell = columns_cell(text, MOST_CHARACTERS);
    auto_buf struct buf fence = { 0 };
    for (buf_putc(&fence, '`'); strstr(jv_string_value(cell), buf_str(&fence));)
        buf_putc(&fence, '`');
    const char *pad = fence.len > 1 || !json_span(cell).len ? " " : "";
    buf_printf(out, "%s%s%s%s%s", fence.data, pad, jv_string_value(cell), pad, fence.data);
}

static void show_text(struct buf *out, jv item) {
    add_code(out, json_span(item).ptr);
}

static void show_sentence(struct buf *out, jv item) {
    buf_add(out, json_span(item));
}

static void show_file(struct buf *out, jv file) {
    const char *area = json_str(file, "area");
    add_code(out, json_str(file, "path"));
    buf_printf(out, " %s", json_str(file, "change"));
    if (json_int(file, "added", -1) >= 0)
        buf_printf(out, ", +%lld -%lld", (long long)json_int(file, "added", 0),
                   (long long)json_int(file, "removed", 0));
    buf_puts(out, strcmp(area, "outside") == 0   ? ", **outside the workspace**"
                  : strcmp(area, "ignored") == 0 ? ", ignored by git"
                                                 : "");
}

static void show_command(struct buf *out, jv command) {
    long long status = json_int(command, "exit_code", -1);
    add_code(out, json_str(command, "command"));
    buf_printf(out,
               status < 0 ? ": no exit status"
               : status   ? ": **exit %lld**"
                          : ": exit %lld",
               status);
    if (span_is(span_of(json_str(command, "by")), "subagent"))
        buf_puts(out, ", by a subagent");
}

static void show_check(struct buf *out, jv check) {
    add_code(out, json_str(check, "command"));
    buf_puts(out, json_true(check, "passed") ? ": passed" : ": **failed**");
}

static void show_refusal(struct buf *out, jv refusal) {
    add_code(out, json_str(refusal, json_str(refusal, "subject") ? "subject" : "name"));
    buf_puts(out, ": ");
    add_code(out, json_str(refusal, "reason"));
}

static void show_grant(struct buf *out, jv grant) {
    add_code(out, json_str(grant, json_str(grant, "flag") ? "flag" : "question"));
    if (json_str(grant, "subject")) {
        buf_puts(out, " for ");
        add_code(out, json_str(grant, "subject"));
    }
    buf_printf(out, ": %s%s",
               json_str(grant, "flag")       ? "set beforehand"
               : json_true(grant, "allowed") ? "allowed"
                                             : "denied",
               json_true(grant, "always") ? ", always" : "");
}

static const struct section {
    const char *list, *title;
    void (*show)(struct buf *out, jv item);
    bool optional; /* it is left out if it is empty */
} sections[] = {
    { "prompts", "Prompts", show_text, true },
    { "files", "Files changed", show_file },
    { "checks", "Checks", show_check },
    { "commands", "Commands", show_command },
    { "calls", "Other tools", show_text, true },
    { "hosts", "Hosts reached", show_text },
    { "refused", "Refused", show_refusal },
    { "grants", "Grants", show_grant },
    { "models", "Models", show_text, true },
    { "unknown", "What this cannot know", show_sentence },
};

void receipt_markdown(struct buf *out, jv receipt) {
    auto_jv jv cost = columns_cost(receipt), usage = json_get(receipt, "usage");
    buf_puts(out, "## Receipt for session ");
    add_code(out, json_str(receipt, "session_id"));
    buf_printf(out, "\n\nCost: %s, for %.0f tokens in and %lld out.\n",
               span_is(json_span(cost), "-") ? "unknown" : jv_string_value(cost),
               json_number(usage, "input", 0) + json_number(usage, "cache_read", 0) +
                   json_number(usage, "cache_write", 0),
               (long long)json_int(usage, "output", 0));
    if (json_str(receipt, "failure")) {
        buf_puts(out, "\nThe last run **failed**: ");
        add_code(out, json_str(receipt, "failure"));
        buf_putc(out, '\n');
    }
    for (const struct section *s = sections; s < sections + COUNT_OF(sections); s++) {
        auto_jv jv items = json_get(receipt, s->list);
        size_t count = json_length(items), first = count > MOST_LINES ? count - MOST_LINES : 0;
        if (count || !s->optional)
            buf_printf(out, "\n### %s\n\n%s", s->title, count ? "" : "None recorded.\n");
        if (first)
            buf_printf(out, "- %zu more, which `agent receipt --json` lists\n", first);
        for (size_t i = first; i < count; i++) {
            auto_jv jv item = json_at(items, i);
            buf_puts(out, "- ");
            s->show(out, item);
            buf_putc(out, '\n');
        }
    }
}

void receipt_policy(struct buf *out, jv receipt) {
    auto_jv jv flags = json_get(receipt, "policy");
    for (size_t i = 0; i < json_length(flags); i++) {
        const char *flag = json_str_at(flags, i), *value = strchr(flag, '=');
        auto_mem char *name = span_dup(span_head(span_of(flag), strcspn(flag, "=")));
        shell_add_word(out, name);
        if (value)
            shell_add_word(out, value + 1);
    }
    buf_putc(out, '\n');
}
