#include "misspelt.h"

#include "base/mem.h"
#include "text/nearest.h"

enum { SHORTEST_GUESSED = 5 };

/* A row fits the word alone, and the word before one of `next`, which has a space at each end. */
static const struct {
    const char *word, *next, *spelling;
} others[] = {
    { "mcp", " list get ", "agent-mcp list" },
    { "mcp", " add add-json remove ", "the setting 'mcp'; see agent-mcp(1)" },
    { "mcp", " serve ", "agent-mcp serve" },
    { "sessions", " list ", "agent-session list" },
    { "session", " list show export search ", "agent-session" },
    { "continue", "", "agent -c" },
    { "fork", "", "agent --fork ID" },
    { "exec", "", "agent -p PROMPT" },
    { "models", " list ", "agent-stream --list-models" },
    { "serve", "", "agent-serve" },
    { "compact", "", "agent -c -p /compact" },
    { "login", "", "agent init" },
    { "plugin", " list install ", "the setting 'plugins'; see agent-plugin(7)" },
    { "update", "", "whatever installed the agent to update it" },
    { "help", "", "agent --help" },
    { "version", "", "agent --version" },
};

static int refuse(const char *word, const char *program, const char *spelling, struct error *err) {
    return fail(err, ERR_USAGE,
                "there is no command '%s'; use %s%s. To send it to the model, put -- before it",
                word, program, spelling);
}

int misspelt_check(const struct cli_args *args, const struct cli_command *const commands[],
                   struct error *err) {
    if (args->before_dashes == 0)
        return 0;
    const char *word = args->words[0];
    auto_mem char *next = args->count > 1 ? mem_format(" %s ", args->words[1]) : NULL;
    if (strcmp(word, "exec") == 0 && args->count == 2 && strchr(args->words[1], ' '))
        return refuse(word, "", "agent -p PROMPT", err); /* a quoted prompt follows */
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(word, others[i].word) == 0 && (!next || strstr(others[i].next, next)))
            return refuse(word, "", others[i].spelling, err);
    struct nearest nearest = { .typed = word };
    for (; *commands; commands++)
        nearest_offer(&nearest, (*commands)->name);
    if (!next && strlen(word) >= SHORTEST_GUESSED && nearest.distance == 1)
        return refuse(word, "agent ", nearest.best, err);
    return 0;
}
