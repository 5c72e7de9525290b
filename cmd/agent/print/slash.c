#include "print/slash.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "base/mem.h"
#include "record/slash.h"
#include "text/nearest.h"

#define NAMES(name, hint, help, ...) { #name, __VA_ARGS__ },

static const char *const interactive[][4] = { SLASH_COMMANDS(NAMES) SLASH_DEFAULTS(NAMES) };

/* What does the work of a command of the terminal interface, in a script. */
static const char *const stand_ins[][2] = {
    { "help", "agent --help" },
    { "new", "agent -p PROMPT" },
    { "sessions", "agent-session list" },
    { "switch", "agent -p --session ID" },
    { "fork", "agent -p --fork ID" },
    { "name", "agent -p --name NAME" },
    { "model", "agent -p --model NAME" },
    { "profile", "agent -p --profile NAME" },
    { "permissions", "agent -p --permission-mode MODE" },
    { "plan", "agent -p --permission-mode plan" },
    { "until", "agent -p --until COMMAND" },
    { "thinking", "agent -p --thinking LEVEL" },
    { "undo", "agent undo" },
    { "rewind", "agent undo" },
    { "redo", "agent redo" },
    { "diff", "agent diff" },
    { "export", "agent-session export" },
    { "save", "agent-session export --format markdown" },
    { "import", "agent-session import" },
    { "settings", "agent config" },
    { "tools", "agent-tool list" },
    { "mcp", "agent-mcp list" },
};

bool slash_is_command(struct record message) {
    if (!span_starts(record_get(message, "text"), "\"/"))
        return false;
    auto_mem char *text = raw_dup(record_get(message, "text"));
    struct span name = slash_name(span_of(text));
    return name.len && isalnum((unsigned char)name.ptr[0]);
}

static const char *interactive_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(interactive); i++)
        for (const char *const *alias = interactive[i]; *alias; alias++)
            if (strcasecmp(*alias, name) == 0)
                return interactive[i][0];
    return NULL;
}

static int refuse_interactive(const char *name, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        if (strcmp(stand_ins[i][0], name) == 0)
            return fail(err, ERR_USAGE, "/%s is for the terminal interface; use '%s'", name,
                        stand_ins[i][1]);
    return fail(err, ERR_USAGE, "/%s works only in the terminal interface", name);
}

static int refuse_unknown(const char *name, struct span commands, struct error *err) {
    struct nearest nearest = { .typed = name };
    auto_buf struct buf names = { 0 };
    for (struct raw_walk w = raw_walk(commands); raw_next(&w); buf_putc(&names, '\0'))
        raw_text(&names, raw_get(w.value, "name"));
    for (struct span rest = buf_span(&names), each; span_split(&rest, '\0', &each);)
        nearest_offer(&nearest, each.ptr);
    for (size_t i = 0; i < COUNT_OF(interactive); i++)
        nearest_offer(&nearest, interactive[i][0]);
    return slash_refuse(name, nearest.best, err);
}

int slash_resolve(struct record message, struct record catalog, struct buf *out,
                  struct error *err) {
    auto_mem char *text = raw_dup(record_get(message, "text"));
    auto_mem char *name = span_dup(slash_name(span_of(text))), *path = mem_format("/%s", name);
    auto_mem char *words = span_dup(span_trim(span_of(text + strlen(path))));
    struct span commands = record_get(catalog, "commands"), announced = { 0 };
    for (struct raw_walk w = raw_walk(commands); raw_next(&w);)
        announced = raw_is(raw_get(w.value, "name"), name) ? w.value : announced;
    const char *own = announced.ptr ? NULL : interactive_named(name);
    auto_mem char *prompt = own ? slash_prompt(own, words) : NULL;
    bool expands = raw_true(raw_get(announced, "expands")) &&
                   (*words || !raw_true(raw_get(announced, "invoked_alone")));
    if (expands || (!announced.ptr && !own && access(path, F_OK) == 0)) {
        record_forward(out, message);
        return true;
    }
    if (prompt) {
        emit_record(out, "user");
        emit_str(out, "text", prompt);
        emit_raw(out, "literal", record_get(message, "literal"));
    } else if (announced.ptr || span_is(span_of(own), "compact")) {
        emit_record(out, own ? "compact" : "invoke");
        emit_str(out, "name", own ? NULL : name);
        emit_str(out, "text", *words || !own ? words : NULL);
    } else {
        return own ? refuse_interactive(own, err) : refuse_unknown(name, commands, err);
    }
    emit_end(out);
    return prompt != NULL;
}
