/* Claude Code's settings: whatever they hold becomes rows of our own kinds. No hook is run. */
#include "fuzz.h"

#include "config/claude.h"
#include "config/settings.h"
#include "text/text.h"

static void fuzz(struct span input) {
    setenv("CLAUDE_CONFIG_DIR", "/nonexistent", 1);
    setenv("CODEX_HOME", "/nonexistent", 1);
    auto_survey struct survey files = { 0 };
    __attribute__((cleanup(claude_free))) struct claude read = { 0 };
    buf_add(&files.claude, input);
    claude_read("/nonexistent", &files, &read);
    CHECK(json_length(read.report) == (input.len > 0));
    for (struct json_walk w = json_walk(read.settings); json_next(&w);) {
        if (word_among(w.key, "permission_mode context_excludes")) {
            CHECK(json_is(w.value, JV_KIND_ARRAY) || span_is(json_span(w.value), "ask"));
            continue;
        }
        if (strcmp(w.key, "env") == 0) {
            auto_jv jv set = json_get(w.value, "set");
            CHECK(json_length(w.value) == 1 && json_length(set) > 0);
            continue;
        }
        bool of_hooks = strcmp(w.key, "hooks") == 0;
        CHECK(of_hooks || strcmp(w.key, "permissions") == 0, "a project set %s", w.key);
        for (struct json_walk list = json_walk(w.value); json_next(&list);) {
            CHECK(key_in(key_find(w.key)->members, span_of(list.key)), "%s", list.key);
            for (size_t i = 0; i < json_length(list.value); i++) {
                auto_jv jv row = json_at(list.value, i), tools = json_get(row, "tool");
                CHECK(of_hooks ? json_str(row, "command") : json_str_at(tools, 0));
            }
        }
    }
}
