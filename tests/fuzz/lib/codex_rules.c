/* Codex's rules: each that is read names commands, and one that allows has no wildcard of its own.
 */
#include "fuzz.h"

#include "config/codex_rules.h"

static void fuzz(struct span input) {
    auto_jv jv rules = jv_array(), skipped = jv_array();
    codex_rules_parse(input, "f", &rules, &skipped);
    for (size_t i = 0; i < json_length(rules); i++) {
        auto_jv jv pair = json_at(rules, i), rule = json_get(pair, "rule");
        auto_jv jv patterns = json_get(rule, "command");
        CHECK(json_length(patterns) > 0);
        for (size_t n = 0; json_str_at(patterns, n); n++) {
            const char *pattern = json_str_at(patterns, n);
            CHECK(strcmp(json_str(pair, "effect"), "allow") != 0 ||
                      strcspn(pattern, "*") + 1 == strlen(pattern),
                  "%s", pattern);
        }
    }
}
