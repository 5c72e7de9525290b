#include "context/fill.h"

#include <ctype.h>
#include <libgen.h>
#include <strings.h>

#include "base/mem.h"
#include "call/tool.h"
#include "config/claude.h"
#include "config/rules.h"
#include "output/clip.h"
#include "proc/capture.h"
#include "shell/command.h"
#include "text/text.h"

enum { COMMAND_MS = 60 * 1000, MOST_OUTPUT = 50 * 1024, MOST_COMPLAINT = 400 };

/* A quote groups only from the start of a word, so that "don't" needs no care. */
static struct span nth_word(struct span rest, size_t number) {
    struct span word = { 0 };
    for (; number > 0; number--) {
        rest = span_trim(rest);
        if (rest.len == 0)
            return rest;
        bool opens = rest.ptr[0] == '"' || rest.ptr[0] == '\'';
        const char *close = opens ? memchr(rest.ptr + 1, rest.ptr[0], rest.len - 1) : NULL;
        size_t len = 0;
        while (len < rest.len && !isspace((unsigned char)rest.ptr[len]))
            len++;
        word = close ? span_between(rest.ptr + 1, close) : span_head(rest, len);
        rest = span_skip(rest, close ? word.len + 2 : len);
    }
    return word;
}

/* Our own: $1 to $9 are the words of arguments, and $@ and $ARGUMENTS all of it. */
static void fill_ours(struct span body, struct span arguments, struct buf *out) {
    bool placed = false;
    for (size_t size; body.len; body = span_skip(body, size)) {
        size_t number = 0;
        for (size = 1; body.ptr[0] == '$' && size < body.len && size < 10 &&
                       isdigit((unsigned char)body.ptr[size]);
             size++)
            number = number * 10 + (size_t)(body.ptr[size] - '0');
        /* From ten on it is more likely a price. */
        if (number >= 1 && number <= 9 && size == 2) {
            buf_add(out, nth_word(arguments, number));
            placed = true;
        } else if (span_starts(body, "$@") || span_starts(body, "$ARGUMENTS")) {
            size = body.ptr[1] == '@' ? strlen("$@") : strlen("$ARGUMENTS");
            buf_add(out, arguments);
            placed = true;
        } else {
            buf_add(out, span_head(body, size));
        }
    }
    if (!placed && arguments.len)
        buf_printf(out, "\n\n%.*s", SPAN_ARG(arguments));
}

/* Claude Code's and Codex's placeholders. */

struct filling {
    const struct context *context;
    jv template;
    struct span arguments;
    size_t first; /* the number of the first word */
    struct filled *out;
};

static struct span name_at(struct span text) {
    size_t len = 0;
    while (len < text.len && (isalnum((unsigned char)text.ptr[len]) || text.ptr[len] == '_'))
        len++;
    return span_head(text, len);
}

/* What follows KEY= among the arguments, which quotes may group. */
static struct span keyed_word(struct span arguments, struct span key) {
    for (size_t i = 0; i + key.len < arguments.len; i++)
        if ((!i || isspace((unsigned char)arguments.ptr[i - 1])) &&
            arguments.ptr[i + key.len] == '=' &&
            span_equal(span_head(span_skip(arguments, i), key.len), key))
            return nth_word(span_skip(arguments, i + key.len + 1), 1);
    return (struct span){ 0 };
}

/* The size of the ${CLAUDE_...} that text starts with, or 0. */
static size_t read_variable(const struct filling *f, struct span text, struct buf *value) {
    const struct setup *setup = f->context->setup;
    const char *location = json_str(f->template, "location");
    auto_mem char *folder = mem_strdup(location ? location : ".");
    const char *const variables[][2] = {
        { "${CLAUDE_SKILL_DIR}", dirname(folder) },
        { "${CLAUDE_PROJECT_DIR}", setup->project },
        { "${CLAUDE_SESSION_ID}", setup->session_id ? setup->session_id : "" },
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (span_starts(text, variables[i][0])) {
            buf_puts(value, variables[i][1]);
            return strlen(variables[i][0]);
        }
    }
    return 0;
}

/* The size of the placeholder for arguments that text starts with, or 0. A number with no word
 * stays as it is: it may be a price, or awk's. */
static size_t read_placeholder(const struct filling *f, struct span text, struct span *value) {
    struct span name = name_at(span_skip(text, 1)), after = span_skip(text, 1 + name.len);
    auto_jv jv names = json_get(f->template, "names");
    if (span_is(name, "ARGUMENTS")) {
        bool indexed = after.len > 2 && after.ptr[0] == '[' &&
                       isdigit((unsigned char)after.ptr[1]) && after.ptr[2] == ']';
        *value = indexed ? nth_word(f->arguments, (size_t)(after.ptr[1] - '0') + 1) : f->arguments;
        return indexed && !value->len ? 0 : 1 + name.len + (indexed ? strlen("[0]") : 0);
    }
    for (size_t i = 0; json_str_at(names, i); i++) {
        if (span_is(name, json_str_at(names, i))) {
            *value = nth_word(f->arguments, i + 1);
            return 1 + name.len;
        }
    }
    if (name.len == 1 && isdigit((unsigned char)name.ptr[0]))
        *value = nth_word(f->arguments, (size_t)(name.ptr[0] - '0') + 1 - f->first);
    else if (name.len && isupper((unsigned char)name.ptr[0]) &&
             span_is(span_of(json_str(f->template, "dialect")), "codex"))
        *value = keyed_word(f->arguments, name);
    return value->len ? 1 + name.len : 0;
}

/* So that what was typed stays text in a command. quote is the one that is open there, or 0. */
static void add_for_shell(struct buf *out, struct span value, char quote) {
    for (size_t i = 0; i < value.len; i++) {
        char c = value.ptr[i];
        bool plain = isalnum((unsigned char)c) || c & 0x80 || strchr(" _-./:=,+@%", c);
        if (plain || (quote == '\'' && c != '\'') || (quote == '"' && !strchr("$`\"\\", c)))
            buf_putc(out, c);
        else if (quote == '\'')
            buf_puts(out, "'\\''");
        else if (c == '\n')
            buf_putc(out, ' ');
        else
            buf_printf(out, "\\%c", c);
    }
}

static void substitute(const struct filling *f, struct span text, bool for_shell, struct buf *out) {
    char quote = 0;
    for (size_t size; text.len; text = span_skip(text, size)) {
        auto_buf struct buf variable = { 0 };
        struct span value = { 0 };
        char c = text.ptr[0];
        if (c == '$' && (size = read_variable(f, text, &variable))) {
            value = buf_span(&variable);
        } else if (c == '$' && (size = read_placeholder(f, text, &value))) {
            f->out->placed = true;
        } else {
            bool escapes = c == '\\' && quote != '\'' && text.len > 1;
            bool drops = !for_shell && span_starts(text, "\\$") && text.len > 2 &&
                         (isdigit((unsigned char)text.ptr[2]) || span_starts(text, "\\$ARGUMENTS"));
            size = escapes ? 2 : 1;
            buf_add(out, span_skip(span_head(text, size), drops));
            if (for_shell && (quote ? c == quote : c == '"' || c == '\''))
                quote = (char)(quote ? 0 : c);
            continue;
        }
        if (for_shell)
            add_for_shell(out, value, quote);
        else
            buf_add(out, value);
    }
}

/* Commands in a body. */

static bool is_allowed(jv settings, jv template, jv command) {
    auto_jv jv rules = settings_get(settings, "permissions.allow"),
               own = json_get(template, "allowed");
    for (size_t i = 0; i < json_length(rules); i++) {
        auto_jv jv rule = json_at(rules, i), tools = json_get(rule, "tool");
        auto_jv jv patterns = json_get(rule, "command");
        if (!rules_name_tool(tools, "bash") || json_str(rule, "when"))
            continue;
        for (size_t n = 0; json_str_at(patterns, n); n++)
            if (command_is(json_str_at(patterns, n), command))
                return true;
    }
    return claude_allows_command(own, command);
}

/* Nobody is asked, so a rule that asks refuses too, as does one whose filter would have to run. */
static int check_rules(jv settings, const char *path, const char *line, struct error *err) {
    auto_jv jv rules = settings_get(settings, path);
    for (size_t i = 0; i < json_length(rules); i++) {
        auto_jv jv rule = json_at(rules, i), tools = json_get(rule, "tool");
        auto_jv jv patterns = json_get(rule, "command");
        bool fits = !jv_is_valid(patterns);
        for (size_t n = 0; json_str_at(patterns, n); n++)
            fits |= command_runs(json_str_at(patterns, n), line);
        if (fits && rules_name_tool(tools, "bash"))
            return fail(err, ERR_POLICY, "%s",
                        json_str(rule, "reason") ? json_str(rule, "reason")
                                                 : "a permission rule names it");
    }
    return 0;
}

static int check_command(const struct filling *f, const char *line, struct error *err) {
    jv settings = f->context->setup->settings;
    if (!tool_offered(tool_named("bash"), settings))
        return fail(err, ERR_POLICY, "the bash tool is not on offer");
    if (check_rules(settings, "permissions.deny", line, err) < 0 ||
        check_rules(settings, "permissions.ask", line, err) < 0)
        return -1;
    auto_jv jv commands = command_split(line);
    enum permission_mode mode = permission_mode_of(settings);
    for (size_t i = 0; i < json_length(commands) && mode != MODE_AUTO && mode != MODE_PLAN; i++) {
        auto_jv jv command = json_at(commands, i);
        if (!is_allowed(settings, f->template, command))
            return fail(err, ERR_POLICY, "it needs approval; name it in the file's allowed-tools");
    }
    return 0;
}

static int run_command(const struct filling *f, struct span written, struct error *err) {
    const struct context *c = f->context;
    auto_buf struct buf line = { 0 }, masked = { 0 };
    auto_capture struct capture run = { .timeout_ms = COMMAND_MS };
    substitute(f, span_trim(written), true, &line);
    struct proc_spec spec = { .argv = (char *[]){ "bash", "-c", (char *)buf_str(&line), NULL },
                              .cwd = c->setup->cwd,
                              .in = { PROC_NULL } };
    if (check_command(f, buf_str(&line), err) < 0 ||
        capture_run(confine_spec(c->confine, spec), &run, err) < 0)
        return fail_context(err, "cannot run `%s`", buf_str(&line));
    buf_add(&run.out, buf_span(&run.errors));
    struct span printed = span_trim(masks_hide(c->masks, buf_span(&run.out), &masked));
    /* Status 1 with no complaint is how grep and diff answer. */
    if (run.status > 1 || (run.status && run.errors.len))
        return fail(err, ERR_INPUT, "`%s` exited with status %d: %.*s", buf_str(&line), run.status,
                    SPAN_ARG(utf8_tail(printed, MOST_COMPLAINT)));
    struct span shown = clip_head(printed, MOST_OUTPUT, SIZE_MAX);
    buf_add(&f->out->text, shown);
    buf_puts(&f->out->text, shown.len < printed.len ? "\n[cut here]" : "");
    return 0;
}

/* The size of the !`command` or the fence marked ! that text starts with, or 0. */
static size_t command_at(struct span text, struct span *command) {
    bool fenced = span_starts(text, "```!");
    if (!fenced && !span_starts(text, "!`"))
        return 0;
    const char *mark = fenced ? "```" : "`";
    struct span rest = span_skip(text, strlen(mark) + 1);
    const char *close = memmem(rest.ptr, rest.len, mark, strlen(mark));
    if (!close || close == rest.ptr)
        return 0;
    *command = span_between(rest.ptr, close);
    return (size_t)(close - text.ptr) + strlen(mark);
}

static void add_prose(const struct filling *f, struct span prose) {
    size_t start = f->out->text.len;
    substitute(f, prose, false, &f->out->text);
    buf_printf(&f->out->mentions, "%s\n", buf_str(&f->out->text) + start);
}

int fill_body(const struct context *c, jv template, struct span arguments, struct filled *out,
              struct error *err) {
    const char *body = json_str(template, "body"), *prose = body;
    bool is_claudes = span_is(span_of(json_str(template, "dialect")), "claude");
    /* Claude Code counts from 0, but once counted from 1: a body with no $0 is from then. */
    bool from_zero = is_claudes && strstr(body, "$ARGUMENTS[");
    for (const char *at = body; is_claudes && (at = strstr(at, "$0")); at++)
        from_zero |= at[2] != '.' || !isdigit((unsigned char)at[3]);
    const struct filling f = { c, template, arguments, !from_zero, out };
    const char *end = body + strlen(body);
    for (const char *at = body; is_claudes && at < end;) {
        struct span command;
        bool may_start = at == body || isspace((unsigned char)at[-1]);
        size_t size = may_start ? command_at(span_between(at, end), &command) : 0;
        if (size) {
            add_prose(&f, span_between(prose, at));
            if (run_command(&f, command, err) < 0)
                return -1;
            prose = at + size;
        }
        at += size ? size : 1;
    }
    add_prose(&f, span_between(prose, end));
    return 0;
}

void fill_delegate(const struct context *c, jv template, struct buf *out) {
    const char *name = json_str(template, "subagent");
    if (!name)
        return;
    auto_jv jv profiles = profile_all(c->setup->settings);
    buf_puts(out, "Have a subagent do this: call spawn_agent");
    for (struct json_walk w = json_walk(profiles); json_next(&w);)
        if (strcasecmp(w.key, name) == 0)
            buf_printf(out, " with profile_id \"%s\"", w.key);
    buf_puts(out,
             ", give it all that follows, or else the work at hand, and report its answer.\n\n");
}

int fill_template(const struct context *c, jv template, struct span arguments, struct filled *out,
                  struct error *err) {
    if (!json_str(template, "dialect")) {
        fill_ours(span_of(json_str(template, "body")), arguments, &out->text);
        return 0;
    }
    fill_delegate(c, template, &out->text);
    if (fill_body(c, template, arguments, out, err) < 0)
        return -1;
    if (arguments.len && !out->placed)
        buf_printf(&out->text, "\n\nARGUMENTS: %.*s", SPAN_ARG(arguments));
    return 0;
}

void filled_free(struct filled *f) {
    buf_free(&f->text);
    buf_free(&f->mentions);
}
