#include "record/slash.h"

#include "base/embed.h"
#include "base/mem.h"
#include "text/text.h"

EMBED(init_prompt, "lib/record/init.txt");
EMBED(review_prompt, "lib/record/review.txt");

struct span slash_name(struct span text) {
    size_t end = 1;
    while (end < text.len && !strchr(" \t\n", text.ptr[end]))
        end++;
    struct span name = span_skip(span_head(text, end), 1);
    return span_starts(text, "/") && !memchr(name.ptr, '/', name.len) ? name : span_of(NULL);
}

char *slash_prompt(const char *name, const char *words) {
    bool reviews = strcmp(name, "review") == 0;
    if (!reviews && strcmp(name, "init") != 0)
        return NULL;
    auto_mem char *text = reviews ? mem_format("%s/review %s", review_prompt, words)
                                  : mem_format("%s%s", init_prompt, words);
    return span_dup(span_trim(span_of(text)));
}

int slash_refuse(const char *name, const char *nearest, struct error *err) {
    static const struct {
        const char *theirs, *ours;
    } others[] = {
        { "cost usage stats", "/session" },
        { "approvals allowed-tools sandbox", "/permissions" },
        { "bashes tasks ps", "/jobs" },
        { "agents", "/profile" },
        { "rename", "/name" },
        { "effort", "/thinking LEVEL" },
        { "doctor hooks", "'agent doctor' in a shell" },
        { "login logout", "'agent init' or 'agent logout' in a shell" },
        { "add-dir", "'agent -c --allow-write DIR' in a shell" },
        { "vim", "the setting vi_keys" },
        { "memory", "the file AGENTS.md, and /reload" },
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (word_among(name, others[i].theirs))
            return fail(err, ERR_USAGE, "there is no command /%s; use %s", name, others[i].ours);
    return fail(err, ERR_USAGE,
                "there is no command /%s; the nearest is /%s. To send it as text, put a space "
                "before it",
                name, nearest);
}
