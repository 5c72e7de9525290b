#include "tools/spelling.h"

#include <ctype.h>

#include "json/emit.h"
#include "json/json.h"

struct spelling {
    const char *ours, *others;
};

static const struct spelling tools[] = {
    { "todo", "todo todos todowrite todoread todolist writetodos updatetodos updateplan" },
    { "spawn_agent", "spawnagent task agent subagent" },
    { 0 },
};

static const struct spelling todo_parameters[] = {
    { "op", "op action operation command" },
    { "tasks", "tasks todos items plan steps list" },
    { "index", "index id number taskid" },
    { "status", "status state" },
    { 0 },
};

static const struct spelling spawn_parameters[] = {
    { "task", "task prompt message instructions" },
    { "profile_id", "profileid profile subagenttype agenttype" },
    { "max_iterations", "maxiterations maxturns" },
    { "background", "background runinbackground" },
    { "resume", "resume agentid" },
    { 0 },
};

bool spelling_among(struct span word, const char *names) {
    auto_buf struct buf folded = { 0 };
    for (size_t i = 0; i < word.len; i++)
        if (!strchr("_- ", word.ptr[i]))
            buf_putc(&folded, (char)tolower((unsigned char)word.ptr[i]));
    return span_among(buf_span(&folded), names);
}

static const char *look_up(const struct spelling *table, struct span word) {
    while (table->ours && !spelling_among(word, table->others))
        table++;
    return table->ours;
}

const char *spelling_own_tool(struct span name) {
    return look_up(tools,
                   span_skip(name, span_starts(name, "functions.") ? strlen("functions.") : 0));
}

void spelling_emit_input(struct buf *out, const char *tool, struct span input) {
    const struct spelling *table = strcmp(tool, "todo") == 0 ? todo_parameters : spawn_parameters;
    auto_jv jv given = json_of_raw(input), ours = jv_object();
    for (struct json_walk w = json_walk(given); json_next(&w);) {
        const char *name = look_up(table, span_of(w.key));
        if (!json_is(w.value, JV_KIND_NULL))
            json_set(&ours, name ? name : w.key, jv_copy(w.value));
    }
    emit_jv(out, "input", ours);
}
