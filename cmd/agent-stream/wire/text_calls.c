#include "wire/text_calls.h"

#include <ctype.h>

#include "base/mem.h"
#include "record/call.h"

enum {
    MOST_TRIES = 16, /* places at which the calls may begin, which keeps the work linear */
    MOST_CALLS = 256,
    LONGEST_NAME = 128,
};

struct call_parser {
    char *const *tools;
    size_t tool_count;
    struct span rest;
    struct reply found; /* only its blocks, which are the calls */
};

size_t text_calls_mend_json(struct buf *out, struct span text) {
    bool quoted = false;
    long depth = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i], next = (char)(i + 1 < text.len ? text.ptr[i + 1] : 0);
        if (quoted && c == '\\' && next && strchr("\"\\/bfnrtu", next)) {
            buf_add(out, (struct span){ text.ptr + i++, 2 });
        } else if (quoted && (c == '\\' || (unsigned char)c < ' ')) {
            buf_printf(out, "\\u%04x", c);
        } else if (!quoted && c == ',') {
            size_t at = i + 1;
            while (at < text.len && isspace((unsigned char)text.ptr[at]))
                at++;
            buf_puts(out, at < text.len && strchr("}]", text.ptr[at]) ? "" : ",");
        } else {
            buf_putc(out, c);
            quoted ^= c == '"';
            depth += !quoted && (c == '{' || c == '[');
            if (!quoted && (c == '}' || c == ']') && --depth == 0)
                return i + 1;
        }
    }
    return text.len;
}

static bool take(struct call_parser *p, const char *word) {
    p->rest = span_trim(p->rest);
    bool found = span_starts(p->rest, word);
    p->rest = span_skip(p->rest, found ? strlen(word) : 0);
    return found;
}

static bool take_until(struct call_parser *p, const char *end, struct span *before) {
    const char *at = memmem(p->rest.ptr, p->rest.len, end, strlen(end));
    if (!at)
        return false;
    *before = span_between(p->rest.ptr, at);
    p->rest = span_skip(p->rest, before->len + strlen(end));
    return true;
}

/* Servers drop a closing tag that is also the token to stop at. */
static bool take_close(struct call_parser *p, const char *tag) {
    return take(p, tag) || p->rest.len == 0;
}

static struct span take_name(struct call_parser *p) {
    take(p, "functions.");
    size_t len = 0;
    while (len < p->rest.len && len < LONGEST_NAME && p->rest.ptr[len] &&
           (isalnum((unsigned char)p->rest.ptr[len]) || strchr("_-.", p->rest.ptr[len])))
        len++;
    struct span name = span_head(p->rest, len);
    p->rest = span_skip(p->rest, len);
    return name;
}

/* The result is raw, lent from text; missing if it is no JSON. */
static struct span take_json(struct call_parser *p, struct buf *text) {
    p->rest = span_trim(p->rest);
    p->rest = span_skip(p->rest, text_calls_mend_json(text, p->rest));
    struct span json = buf_span(text);
    return check_json(&json, text, &(struct error){ 0 }) == 0 ? json : (struct span){ 0 };
}

static bool add_call(struct call_parser *p, struct span name, struct span arguments) {
    if (name.len == 0 || !arguments.ptr || p->found.count == MOST_CALLS)
        return false;
    struct block *b = reply_open(&p->found, BLOCK_CALL, 0);
    emit_escaped(&b->name, name);
    emit_escaped(&b->text, arguments);
    return true;
}

static struct span tool_named(const struct call_parser *p, struct span name) {
    for (size_t i = 0; i < p->tool_count; i++)
        if (span_equal(raw_inside(raw_get(span_of(p->tools[i]), "name")), name))
            return span_of(p->tools[i]);
    return (struct span){ 0 };
}

/* {"name":N,"arguments":A}. One with no tag around it could be an answer, so it must be exact. */
static bool add_object(struct call_parser *p, struct span object, bool tagged) {
    object =
        raw_kind(raw_get(object, "function")) == RAW_OBJECT ? raw_get(object, "function") : object;
    struct span name = raw_inside(raw_get(object, "name")),
                arguments = raw_get(object, "arguments");
    arguments = arguments.ptr ? arguments : raw_get(object, "parameters");
    if (!tagged && (raw_kind(arguments) != RAW_OBJECT ||
                    !(tool_named(p, name).ptr || call_builtin_name(name))))
        return false;
    return add_call(p, name, arguments.ptr ? arguments : span_of("{}"));
}

static bool take_objects(struct call_parser *p, bool tagged) {
    auto_buf struct buf text = { 0 };
    struct span json = take_json(p, &text);
    if (raw_kind(json) != RAW_ARRAY)
        return add_object(p, json, tagged);
    size_t before = p->found.count;
    for (struct raw_walk w = raw_walk(json); raw_next(&w);)
        if (!add_object(p, w.value, tagged))
            return false;
    return p->found.count > before;
}

static bool take_arguments(struct call_parser *p, struct span name) {
    auto_buf struct buf text = { 0 };
    struct span json = take_json(p, &text);
    return raw_kind(json) == RAW_OBJECT && add_call(p, name, json);
}

/* A value between tags is text, unless the tool's schema says otherwise. */
static void emit_typed(struct buf *out, struct span tool, struct span key, struct span value) {
    auto_mem char *name = span_dup(span_trim(key));
    auto_buf struct buf scratch = { 0 };
    struct span schema = raw_get(raw_get(raw_get(tool, "parameters"), "properties"), name);
    struct span type = raw_get(schema, "type"), json = value;
    if (raw_is(type, "boolean") && (span_is(value, "True") || span_is(value, "False")))
        emit_bool(out, name, *value.ptr == 'T');
    else if (raw_kind(type) == RAW_STRING && !raw_is(type, "string") &&
             check_json(&json, &scratch, &(struct error){ 0 }) == 0)
        emit_raw(out, name, json);
    else
        emit_text(out, name, value);
}

static const struct pair_form {
    const char *open, *key_end, *value_open, *close;
    bool padded; /* by one newline on each side of the value */
} qwen = { "<parameter=", ">", NULL, "</parameter>", true },
  glm = { "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>" },
  invoke = { "<parameter name=\"", "\">", NULL, "</parameter>" };

static bool take_pairs(struct call_parser *p, struct span name, const struct pair_form *form) {
    auto_buf struct buf object = { 0 };
    emit_object(&object, NULL);
    for (struct span key, value; take(p, form->open);) {
        if (!take_until(p, form->key_end, &key) ||
            (form->value_open && !take(p, form->value_open)) || !take_until(p, form->close, &value))
            return false;
        value = span_skip(value, form->padded && span_starts(value, "\n"));
        value.len -= form->padded && span_ends(value, "\n");
        emit_typed(&object, tool_named(p, name), key, value);
    }
    emit_object_end(&object);
    return add_call(p, name, buf_span(&object));
}

static bool is_json_next(struct call_parser *p) {
    p->rest = span_trim(p->rest);
    return span_starts(p->rest, "{") || span_starts(p->rest, "[");
}

/* Qwen3-Coder's pairs, or Llama's JSON. Qwen at times leaves out only the opening <tool_call>. */
static bool after_function(struct call_parser *p) {
    struct span name = take_name(p);
    if (!take(p, ">"))
        return false;
    if (is_json_next(p) ? !take_arguments(p, name) || !take_close(p, "</function>")
                        : !take_pairs(p, name, &qwen) || !take(p, "</function>"))
        return false;
    take(p, "</tool_call>");
    return true;
}

/* MiniMax's form, which Claude's imitators write too. */
static bool after_invoke(struct call_parser *p) {
    struct span name = take_name(p);
    return take(p, "\">") && take_pairs(p, name, &invoke) && take(p, "</invoke>");
}

/* Kimi: "functions.N:INDEX<|tool_call_argument_begin|>A". */
static bool after_kimi_tag(struct call_parser *p) {
    struct span name = take_name(p);
    if (take(p, ":"))
        take_name(p);
    return take(p, "<|tool_call_argument_begin|>") && take_arguments(p, name) &&
           take_close(p, "<|tool_call_end|>");
}

/* DeepSeek: the name, a separator and A; before V3.1, "function", that, the name and A in a fence.
 */
static bool after_deepseek_tag(struct call_parser *p) {
    bool fenced = take(p, "function<｜tool▁sep｜>");
    struct span name = take_name(p);
    return take(p, fenced ? "```json" : "<｜tool▁sep｜>") && take_arguments(p, name) &&
           (!fenced || take(p, "```")) && take_close(p, "<｜tool▁call▁end｜>");
}

/* Hermes, Qwen and GLM. JSON that is past mending is still a call, which is told what is wrong. */
static bool after_tool_call(struct call_parser *p) {
    if (take(p, "<function="))
        return after_function(p);
    if (!is_json_next(p))
        return take_pairs(p, take_name(p), &glm) && take(p, "</tool_call>");
    struct span start = p->rest, broken;
    if (take_objects(p, true))
        return take_close(p, "</tool_call>");
    p->rest = start;
    struct span name = raw_inside(raw_get(start, "name"));
    return take_until(p, "</tool_call>", &broken) && name.len < LONGEST_NAME &&
           add_call(p, name, broken);
}

/* A small model's slip for "<tool_call>[". Such a model also echoes results in this tag, on lines
 * of their own as templates show them, and what a result holds must not run. */
static bool after_tool_response(struct call_parser *p) {
    return span_starts(p->rest, "[") && take_objects(p, false) && take_close(p, "</tool_response>");
}

static bool after_python_tag(struct call_parser *p) {
    bool found = take_objects(p, true);
    while (found && take(p, ";"))
        found = take_objects(p, true);
    take(p, "<|eom_id|>");
    return found;
}

static bool after_mistral_tag(struct call_parser *p) {
    if (is_json_next(p))
        return take_objects(p, true);
    struct span name = take_name(p);
    if (take(p, "[CALL_ID]"))
        take_name(p);
    take(p, "[ARGS]");
    return take_arguments(p, name);
}

/* gpt-oss: "functions.N <|constrain|>json<|message|>A<|call|>". The channel may follow the name. */
static bool after_recipient(struct call_parser *p) {
    struct span name = take_name(p);
    take(p, "<|channel|>commentary");
    take(p, "<|constrain|>");
    take(p, "json");
    return take(p, "<|message|>") && take_arguments(p, name) && take_close(p, "<|call|>");
}

static bool after_channel(struct call_parser *p) {
    return (take(p, "commentary") || take(p, "analysis")) && take(p, "to=") && after_recipient(p);
}

/* A tag around the calls, or the token that ends the turn, holds nothing itself. */
static bool after_frame(struct call_parser *p) {
    (void)p;
    return true;
}

static const struct call_syntax {
    const char *opening;
    bool (*take_rest)(struct call_parser *p);
} forms[] = {
    { "<tool_call>", after_tool_call },
    { "<tool_response>", after_tool_response },
    { "<function=", after_function },
    { "<|python_tag|>", after_python_tag },
    { "[TOOL_CALLS]", after_mistral_tag },
    { "<|start|>assistant<|channel|>", after_channel },
    { "<|channel|>", after_channel },
    { "<|start|>assistant to=", after_recipient },
    { "<invoke name=\"", after_invoke },
    { "<|tool_call_begin|>", after_kimi_tag },
    { "<｜tool▁call▁begin｜>", after_deepseek_tag },
    { "<minimax:tool_call>", after_frame },
    { "</minimax:tool_call>", after_frame },
    { "<function_calls>", after_frame },
    { "</function_calls>", after_frame },
    { "<|tool_calls_section_begin|>", after_frame },
    { "<|tool_calls_section_end|>", after_frame },
    { "<｜tool▁calls▁begin｜>", after_frame },
    { "<｜tool▁calls▁end｜>", after_frame },
    { "<|im_end|>", after_frame },
    { "<|eot_id|>", after_frame },
};

static const struct call_syntax *form_at(struct span text) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (span_starts(text, forms[i].opening))
            return &forms[i];
    return NULL;
}

/* Whether all of text is calls. */
static bool take_all(struct call_parser *p, struct span text) {
    reply_empty(&p->found);
    for (p->rest = text; (p->rest = span_trim(p->rest)).len;) {
        const struct call_syntax *form = form_at(p->rest);
        if (form ? !take(p, form->opening) || !form->take_rest(p) : !take_objects(p, false))
            return false;
    }
    return p->found.count > 0;
}

/* Where the calls that end text begin, or NULL. Markdown's code and quotations hold none. */
static const char *find_calls(struct call_parser *p, struct span text) {
    bool fenced = false;
    int tries = 0;
    if ((span_starts(span_trim(text), "{") || span_starts(span_trim(text), "[{")) &&
        take_all(p, text))
        return text.ptr;
    for (struct span rest = text, line; span_split(&rest, '\n', &line);) {
        fenced ^= span_starts(span_trim(line), "```") || span_starts(span_trim(line), "~~~");
        if (fenced || span_starts(line, ">") || span_starts(line, "    "))
            continue;
        bool in_code = false;
        for (const char *at = line.ptr; at < line.ptr + line.len; at++) {
            struct span tail = span_between(at, text.ptr + text.len);
            in_code ^= *at == '`';
            if (in_code || (*at != '<' && *at != '[') || !form_at(tail))
                continue;
            if (take_all(p, tail))
                return at;
            /* What it has passed may hold tags as data. */
            if (++tries == MOST_TRIES || p->found.count || at == line.ptr)
                return NULL;
        }
    }
    return NULL;
}

void text_calls_recover(struct reply *r, char *const tools[], size_t tool_count) {
    size_t last = r->count;
    for (size_t i = 0; i < r->count; i++) {
        if (r->blocks[i].kind == BLOCK_CALL)
            return;
        last = r->blocks[i].kind == BLOCK_TEXT ? i : last;
    }
    if (last == r->count || !r->complete || r->stop != STOP_END || r->refused)
        return;
    auto_buf struct buf quoted = { 0 }, text = { 0 };
    emit_quoted(&quoted, NULL, buf_span(&r->blocks[last].text));
    raw_text(&text, buf_span(&quoted));
    struct call_parser p = { tools, tool_count };
    const char *start = find_calls(&p, buf_span(&text));
    if (start) {
        buf_resize(&r->blocks[last].text, 0);
        emit_escaped(&r->blocks[last].text, span_trim(span_between(buf_str(&text), start)));
        for (size_t i = 0; i < p.found.count; i++)
            *reply_open(r, BLOCK_CALL, 0) = p.found.blocks[i];
        p.found.count = 0;
    }
    reply_free(&p.found);
}
