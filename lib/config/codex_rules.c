#include "config/codex_rules.h"

#include <ctype.h>

#include "base/mem.h"

enum { MOST_DEPTH = 4, MOST_PATTERNS = 1024 };

static void skip_blanks(struct span *rest) {
    struct span comment;
    for (*rest = span_trim(*rest); span_starts(*rest, "#"); *rest = span_trim(*rest))
        span_split(rest, '\n', &comment);
}

static bool accept(struct span *rest, const char *mark) {
    skip_blanks(rest);
    bool found = span_starts(*rest, mark);
    *rest = span_skip(*rest, found ? strlen(mark) : 0);
    return found;
}

static jv read_string(struct span *rest) {
    static const char *const quotes[] = { "\"\"\"", "'''", "\"", "'" };
    auto_buf struct buf text = { 0 };
    size_t kind = 0;
    while (kind < COUNT_OF(quotes) && !accept(rest, quotes[kind]))
        kind++;
    if (kind == COUNT_OF(quotes))
        return jv_invalid();
    for (; rest->len && !span_starts(*rest, quotes[kind]); *rest = span_skip(*rest, 1)) {
        bool escaped = rest->ptr[0] == '\\' && rest->len > 1;
        *rest = span_skip(*rest, escaped);
        buf_putc(&text, (char)(escaped && rest->ptr[0] == 'n' ? '\n' : rest->ptr[0]));
    }
    return accept(rest, quotes[kind]) ? json_of_text(buf_span(&text)) : jv_invalid();
}

static jv read_value(struct span *rest, int depth) {
    if (depth > MOST_DEPTH || !accept(rest, "["))
        return read_string(rest);
    auto_jv jv list = jv_array();
    while (!accept(rest, "]")) {
        jv element = read_value(rest, depth + 1);
        if (!jv_is_valid(element))
            return element;
        json_push(&list, element);
        accept(rest, ",");
    }
    return take_jv(&list);
}

/* The arguments by name, up to the closing bracket. */
static jv read_arguments(struct span *rest) {
    auto_jv jv arguments = jv_object();
    while (!accept(rest, ")")) {
        size_t len = 0;
        while (len < rest->len && (isalpha((unsigned char)rest->ptr[len]) || rest->ptr[len] == '_'))
            len++;
        auto_mem char *name = span_dup(span_head(*rest, len));
        *rest = span_skip(*rest, len);
        jv value = !len || accept(rest, "=") ? read_value(rest, 0) : jv_invalid();
        if (!jv_is_valid(value))
            return value;
        json_set(&arguments, len ? name : "pattern", value);
        accept(rest, ",");
    }
    return take_jv(&arguments);
}

/* Each word is one string or a list of choices. A word that our patterns would read as several, or
 * as a wildcard, must not allow anything. */
static jv patterns_of(jv words, bool allows) {
    auto_jv jv patterns = JV_ARRAY(jv_string(""));
    for (size_t i = 0; i < json_length(words); i++) {
        auto_jv jv word = json_at(words, i), longer = jv_array();
        auto_jv jv choices = json_is(word, JV_KIND_ARRAY) ? jv_copy(word) : JV_ARRAY(jv_copy(word));
        if (!json_length(choices) || json_length(patterns) * json_length(choices) > MOST_PATTERNS)
            return jv_invalid();
        for (size_t n = 0; n < json_length(choices); n++) {
            const char *choice = json_str_at(choices, n);
            if (!choice || !*choice || (allows && strpbrk(choice, "*? \t\n[\\'\"")))
                return jv_invalid();
            for (size_t p = 0; json_str_at(patterns, p); p++)
                json_push(&longer, jv_string_fmt("%s%s %s", json_str_at(patterns, p), choice,
                                                 i + 1 == json_length(words) ? "*" : ""));
        }
        jv_free(patterns);
        patterns = take_jv(&longer);
    }
    return json_length(words) ? take_jv(&patterns) : jv_invalid();
}

static jv rule_of(jv arguments, const char *file) {
    struct span decision = span_of(json_str(arguments, "decision"));
    bool allows = !decision.ptr || span_is(decision, "allow");
    const char *effect = allows ? "allow" : span_is(decision, "prompt") ? "ask" : "deny";
    const char *why = json_str(arguments, "justification");
    auto_jv jv words = json_get(arguments, "pattern"), patterns = patterns_of(words, allows);
    if (!jv_is_valid(patterns))
        return jv_invalid();
    jv rule = JV_OBJECT(jv_string("tool"), JV_ARRAY(jv_string("bash")));
    json_set(&rule, "command", take_jv(&patterns));
    if (!allows)
        json_set(&rule, "reason",
                 why ? jv_string(why) : jv_string_fmt("%s has a rule for it", file));
    return JV_OBJECT(jv_string("effect"), jv_string(effect), jv_string("rule"), rule);
}

/* To the next line that starts a statement. */
static void skip_statement(struct span *rest) {
    struct span line;
    while (span_split(rest, '\n', &line) && rest->len && !isalpha((unsigned char)rest->ptr[0]))
        ;
}

void codex_rules_parse(struct span text, const char *file, jv *rules, jv *skipped) {
    size_t line = 1;
    const char *counted = text.ptr;
    for (skip_blanks(&text); text.len; skip_blanks(&text)) {
        struct span rest = text;
        auto_jv jv arguments = accept(&rest, "prefix_rule") && accept(&rest, "(")
                                   ? read_arguments(&rest)
                                   : jv_invalid();
        jv rule = rule_of(arguments, file);
        for (; counted < text.ptr; counted++)
            line += *counted == '\n';
        if (jv_is_valid(rule)) {
            json_push(rules, rule);
            text = rest;
        } else {
            json_push(skipped,
                      jv_string_fmt("line %zu: only prefix_rule() with plain words is read", line));
            skip_statement(&text);
        }
    }
}
