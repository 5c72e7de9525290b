/* codex_rules.h: the prefix_rule() calls in a .rules file of Codex's, as permission rules. The file
 * is Starlark, of which only calls with literal arguments are understood. No I/O. */
#pragma once

#include "json/json.h"

/* Adds { effect, rule } to the array *rules for each call, and a text to the array *skipped for
 * each statement that is anything else. file is named in a rule's reason. */
void codex_rules_parse(struct span text, const char *file, jv *rules, jv *skipped);
