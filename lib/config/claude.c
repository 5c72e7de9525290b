#include "config/claude.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "config/codex_rules.h"
#include "config/foreign.h"
#include "config/front.h"
#include "config/rules.h"
#include "config/subagent.h"
#include "glob/glob.h"
#include "io/file.h"
#include "io/paths.h"
#include "record/call.h"
#include "shell/command.h"
#include "text/text.h"

enum { HOOK_SECONDS = 600 };

#define NO_BREAK_SPACE "\xc2\xa0"

/* One file, while it is read. */
struct source {
    const char *path;
    const char *root; /* where a rule's /path starts */
    bool of_project, trusted;
    jv settings, skipped;
    size_t rules, hooks, servers, folders, variables, subagents, waiting;
};

__attribute__((format(printf, 2, 3))) static void skip(struct source *s, const char *format, ...) {
    va_list args;
    va_start(args, format);
    json_push(&s->skipped, jv_string_vfmt(format, args));
    va_end(args);
}

/* Takes row. */
static void add_row(struct source *s, const char *group, const char *list, jv row) {
    jv members = json_get(s->settings, group), rows = json_get(members, list);
    json_push(&rows, row);
    json_set(&members, list, rows);
    json_set(&s->settings, group, members);
}

/* A lone value stands for a list of one. */
static jv list_in(jv object, const char *key) {
    jv value = json_get(object, key);
    return json_is(value, JV_KIND_ARRAY)                         ? value
           : jv_is_valid(value) && !json_is(value, JV_KIND_NULL) ? JV_ARRAY(value)
                                                                 : jv_array();
}

/* Permission rules. */

static const struct tool_row {
    const char *theirs, *ours;
    enum { TAKES_NOTHING, TAKES_COMMAND, TAKES_PATH, TAKES_DOMAIN, TAKES_PROFILE } takes;
} tools[] = {
    { "Bash", "bash", TAKES_COMMAND },        { "Read", "read", TAKES_PATH },
    { "Edit", "edit|write", TAKES_PATH },     { "MultiEdit", "edit|write", TAKES_PATH },
    { "Write", "write", TAKES_PATH },         { "Grep", "grep", TAKES_PATH },
    { "Glob", "find", TAKES_PATH },           { "LS", "ls", TAKES_PATH },
    { "WebFetch", "fetch", TAKES_DOMAIN },    { "Agent", "spawn_agent", TAKES_PROFILE },
    { "Task", "spawn_agent", TAKES_PROFILE }, { "TodoWrite", "todo" },
};

static jv glob_of(const struct source *s, const char *spec, bool restricts) {
    if (span_starts(span_of(spec), "//"))
        return jv_string(spec + 1);
    if (spec[0] == '/') {
        auto_buf struct buf glob = { 0 };
        for (const char *c = s->root; *c; c++)
            buf_printf(&glob, "%s%c", strchr("*?[{\\", *c) ? "\\" : "", *c);
        return jv_string_fmt("%s%s", buf_str(&glob), spec);
    }
    bool is_folder = span_is(span_of(strchr(spec, '/')), "/**") && spec[0] != '~' &&
                     spec[strspn(spec, ".")] != '/';
    return jv_string_fmt("%s%s", restricts && is_folder ? "**/" : "", spec);
}

static bool add_spec(const struct source *s, jv *rule, const struct tool_row *tool,
                     const char *spec, bool restricts) {
    struct span text = span_of(spec);
    auto_buf struct buf name = { 0 };
    switch (tool->takes) {
    case TAKES_COMMAND:
        json_set(rule, "command",
                 span_ends(text, ":*")
                     ? JV_ARRAY(jv_string_fmt("%.*s *", (int)text.len - 2, spec), jv_string(spec))
                     : JV_ARRAY(jv_string(spec)));
        return true;
    case TAKES_PATH:
        json_set(rule, "path", JV_ARRAY(glob_of(s, spec, restricts)));
        return true;
    case TAKES_DOMAIN:
        json_set(rule, "host", JV_ARRAY(json_of_text(span_skip(text, strlen("domain:")))));
        return span_starts(text, "domain:");
    case TAKES_PROFILE:
        emit_str(&name, NULL, spec);
        json_set(rule, "when",
                 jv_string_fmt(
                     "(.arguments | .profile_id // .profile // \"\" | ascii_downcase) == (%s | "
                     "ascii_downcase)",
                     buf_str(&name)));
        return true;
    case TAKES_NOTHING:
        break;
    }
    return false;
}

/* Tool or Tool(spec), as one of our rules. Invalid if we have no such tool or spec. */
static jv rule_of(const struct source *s, struct span text, bool restricts) {
    text = span_trim(text);
    const char *open = text.len ? memchr(text.ptr, '(', text.len) : NULL;
    if (!text.len || (open && !span_ends(text, ")")))
        return jv_invalid();
    auto_mem char *name = span_dup(open ? span_trim(span_between(text.ptr, open)) : text);
    auto_mem char *spec =
        span_dup(open ? span_trim(span_between(open + 1, text.ptr + text.len - 1)) : span_of(""));
    for (char *at; (at = strstr(spec, NO_BREAK_SPACE)); *at = ' ') /* as pasted from a page */
        memmove(at, at + 1, strlen(at));
    bool bare = !*spec || strcmp(spec, "*") == 0;
    auto_jv jv rule = jv_object();
    if (bare && (span_starts(text, CALL_MCP_PREFIX) || strcmp(name, "*") == 0)) {
        bool is_server = *name != '*' && !strstr(name + strlen(CALL_MCP_PREFIX), "__");
        json_set(&rule, "tool", JV_ARRAY(jv_string_fmt("%s%s", name, is_server ? "__*" : "")));
        return take_jv(&rule);
    }
    for (const struct tool_row *tool = tools; tool < tools + COUNT_OF(tools); tool++) {
        if (strcasecmp(name, tool->theirs) != 0)
            continue;
        json_set(&rule, "tool", JV_ARRAY(jv_string(tool->ours)));
        return bare || add_spec(s, &rule, tool, spec, restricts) ? take_jv(&rule) : jv_invalid();
    }
    return jv_invalid();
}

static void read_rules(struct source *s, jv permissions, const char *effect) {
    auto_jv jv texts = list_in(permissions, effect);
    bool restricts = strcmp(effect, "allow") != 0;
    for (size_t i = 0; i < json_length(texts); i++) {
        auto_jv jv element = json_at(texts, i), text = json_text(element);
        auto_jv jv rule = rule_of(s, json_span(element), restricts);
        auto_jv jv named = json_get(rule, "tool"), paths = json_get(rule, "path");
        if (!jv_is_valid(rule)) {
            skip(s, "%s %s: there is no such tool or rule here", effect, jv_string_value(text));
            continue;
        }
        if (!restricts && !s->trusted) {
            s->waiting++;
            continue;
        }
        /* What may not be read may not be overwritten either. Such a rule is often for
         * node_modules or a lock file, which a build must still read. */
        if (strcmp(effect, "deny") == 0 && jv_is_valid(paths) && json_includes(named, "read")) {
            json_set(&rule, "tool", JV_ARRAY(jv_string("read|write")));
            json_set(&rule, "programs", jv_string("viewers"));
        }
        if (strcmp(effect, "deny") == 0 && json_length(rule) == 1)
            json_set(&rule, "hide", jv_true());
        if (restricts)
            json_set(
                &rule, "reason",
                jv_string_fmt("%s has the %s rule %s", s->path, effect, jv_string_value(text)));
        add_row(s, "permissions", effect, take_jv(&rule));
        s->rules++;
    }
}

static void read_folders(struct source *s, jv permissions) {
    auto_jv jv given = list_in(permissions, "additionalDirectories"), folders = jv_array();
    for (size_t i = 0; json_str_at(given, i); i++) {
        auto_mem char *folder = paths_resolve(NULL, json_str_at(given, i));
        if (s->of_project)
            skip(s, "the folder %s: a project cannot widen the sandbox; pass --allow-write",
                 folder);
        else
            json_push(&folders, jv_string(folder));
    }
    if ((s->folders = json_length(folders)))
        json_set(&s->settings, "allow_write", take_jv(&folders));
}

/* Only a mode that asks for more than ours does is taken. */
static void read_mode(struct source *s, jv mode) {
    const char *name = json_span(mode).ptr;
    const char *ours = word_among(name, "default manual dontAsk") ? "ask"
                       : word_among(name, "acceptEdits")          ? "accept-edits"
                       : word_among(name, "plan")                 ? "plan"
                                                                  : NULL;
    if (ours) {
        json_set(&s->settings, "permission_mode", jv_string(ours));
        s->rules++;
    }
    if (!word_among(name, "default manual acceptEdits plan auto"))
        skip(s, "defaultMode %s: %s", name ? name : "",
             ours ? "taken as ask" : "see --permission-mode and --sandbox");
}

static void read_permissions(struct source *s, jv permissions) {
    for (struct json_walk w = json_walk(permissions); json_next(&w);) {
        if (!strcmp(w.key, "deny") || !strcmp(w.key, "ask") || !strcmp(w.key, "allow"))
            read_rules(s, permissions, w.key);
        else if (strcmp(w.key, "additionalDirectories") == 0)
            read_folders(s, permissions);
        else if (strcmp(w.key, "defaultMode") == 0)
            read_mode(s, w.value);
        else
            skip(s, "permissions.%s", w.key);
    }
}

/* Hooks. */

static const struct event_row {
    const char *theirs, *ours;
    bool matches;       /* it has a subject */
    const char *caveat; /* what it cannot do here */
} events[] = {
    { "PreToolUse", "tool_execution_start", true },
    { "PostToolUse", "tool_execution_end", true },
    { "PostToolUseFailure", "tool_execution_end", true },
    { "UserPromptSubmit", "input" },
    { "SessionStart", "session_start", true },
    { "SessionStart", "session_compact", true },
    { "SessionEnd", "session_shutdown", true },
    { "PreCompact", "session_before_compact", true, "stop a compaction" },
    { "PostCompact", "session_compact", true },
    { "Stop", "before_agent_end" },
    { "SubagentStop", "before_subagent_end" },
};

/* Names that are only listed are exact. The caller owns the result. */
static char *matcher_of(const char *given) {
    auto_buf struct buf names = { 0 };
    if (!given || matcher_takes_all(given))
        return mem_strdup("*");
    for (const char *c = given; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr("_-|, ", *c))
            return mem_strdup(given);
        if (*c != ' ')
            buf_putc(&names, (char)(*c == ',' ? '|' : *c));
    }
    return mem_format("^(%s)$", buf_str(&names));
}

/* With args no shell reads the words, and only the project's folder is filled in. */
static void add_word(struct buf *line, const char *word) {
    static const char variable[] = "${CLAUDE_PROJECT_DIR}";
    buf_puts(line, line->len ? " '" : "'");
    while (*word) {
        bool fills = strncmp(word, variable, strlen(variable)) == 0;
        if (fills || *word == '\'')
            buf_puts(line, fills ? "'\"$CLAUDE_PROJECT_DIR\"'" : "'\\''");
        else
            buf_putc(line, *word);
        word += fills ? strlen(variable) : 1;
    }
    buf_putc(line, '\'');
}

static jv command_of(jv hook) {
    auto_jv jv args = json_get(hook, "args");
    auto_buf struct buf line = { 0 };
    if (json_is(args, JV_KIND_ARRAY))
        add_word(&line, json_str(hook, "command"));
    else
        buf_puts(&line, json_str(hook, "command"));
    for (size_t i = 0; json_str_at(args, i); i++)
        add_word(&line, json_str_at(args, i));
    if (json_true(hook, "async"))
        return jv_string_fmt("{ %s\n} <<<\"$(cat)\" >/dev/null 2>&1 &", buf_str(&line));
    return json_of_text(buf_span(&line));
}

static int hook_of(const struct source *s, const struct event_row *event, const char *pattern,
                   jv hook, jv *row, struct error *err) {
    const char *type = json_str(hook, "type"), *condition = json_str(hook, "if");
    if (!json_str(hook, "command") || (type && strcmp(type, "command") != 0))
        return fail(err, ERR_CONFIG, "only those with a command are run");
    auto_mem char *matcher = matcher_of(event->matches ? pattern : NULL);
    regex_t compiled;
    if (!matcher_takes_all(matcher) && matcher_compile(matcher, &compiled, err) < 0)
        return -1;
    if (!matcher_takes_all(matcher))
        regfree(&compiled);
    auto_jv jv rule = rule_of(s, span_of(condition), true);
    if (condition && !jv_is_valid(rule))
        return fail(err, ERR_CONFIG, "there is no such rule as %s here", condition);
    double seconds = json_number(hook, "timeout", HOOK_SECONDS);
    json_set(row, "command", command_of(hook));
    json_set(row, "format", jv_string("claude"));
    json_set(row, "event", jv_string(event->theirs));
    json_set(row, "matcher", jv_string(matcher));
    json_set(row, "when", json_get(rule, "when"));
    json_set(row, "if", take_jv(&rule));
    json_set(row, "cwd", s->of_project ? jv_string(".") : jv_invalid());
    json_set(
        row, "timeout",
        jv_number((double)(int64_t)(1000 *
                                    (seconds >= 0.001 && seconds < 1e6 ? seconds : HOOK_SECONDS))));
    return 0;
}

static void read_group(struct source *s, const struct event_row *event, jv group) {
    auto_jv jv hooks = list_in(group, "hooks");
    bool repeated = event > events && strcmp(event[-1].theirs, event->theirs) == 0;
    const char *pattern = json_str(group, "matcher");
    if (strcmp(event->theirs, "SubagentStop") == 0 && pattern && !matcher_takes_all(pattern))
        skip(s, "the matcher %s of SubagentStop: its hooks run for every subagent", pattern);
    if (!json_length(hooks) && !repeated)
        skip(s, "a %s entry: it has no list of \"hooks\"", event->theirs);
    for (size_t i = 0; i < json_length(hooks); i++) {
        auto_jv jv hook = json_at(hooks, i), row = jv_object();
        struct error why = { 0 };
        if (hook_of(s, event, pattern, hook, &row, &why) < 0) {
            if (!repeated)
                skip(s, "a %s hook: %s", event->theirs, why.message);
            continue;
        }
        if (s->trusted)
            add_row(s, "hooks", event->ours, take_jv(&row));
        *(s->trusted ? &s->hooks : &s->waiting) += !repeated;
    }
}

static void read_hooks(struct source *s, jv by_event) {
    for (struct json_walk w = json_walk(by_event); json_next(&w);) {
        auto_jv jv groups = list_in(by_event, w.key);
        bool known = false;
        for (const struct event_row *event = events; event < events + COUNT_OF(events); event++) {
            if (strcasecmp(w.key, event->theirs) != 0)
                continue;
            known = true;
            for (size_t i = 0; i < json_length(groups); i++) {
                auto_jv jv group = json_at(groups, i);
                read_group(s, event, group);
            }
            if (event->caveat && json_length(groups))
                skip(s, "blocks by %s hooks: they run, but cannot %s", w.key, event->caveat);
        }
        if (!known && json_length(groups))
            skip(s, "the %s hooks: there is no such event here", w.key);
    }
}

/* MCP servers. */

static jv servers_of(jv entries) {
    jv servers = jv_object();
    for (struct json_walk w = json_walk(entries); json_next(&w);) {
        jv kept = jv_object();
        for (const struct key *key = key_find("mcp")->members->members; key->name; key++) {
            auto_jv jv value = json_get(w.value, key->name);
            if (!json_is(value, JV_KIND_NULL))
                json_set(&kept, key->name, take_jv(&value));
        }
        /* Some agents count this one in seconds. */
        if (json_int(kept, "timeout", 0) < 1000)
            json_set(&kept, "timeout", jv_invalid());
        json_set(&servers, w.key, kept);
    }
    return servers;
}

/* *json is lent from scratch, and is missing if the file is blank. */
static int check_file(struct span bytes, size_t limit, struct buf scratch[2], struct span *json,
                      struct error *err) {
    if (bytes.len > limit)
        return fail(err, ERR_TOO_BIG, "it is past the limit of %zu MiB", limit / MIB);
    if (saved_decode(bytes, &scratch[0], err) < 0)
        return -1;
    *json = span_trim(buf_span(&scratch[0])).len ? buf_span(&scratch[0]) : (struct span){ 0 };
    if (json->ptr && check_json(json, &scratch[1], err) < 0)
        return fail(err, ERR_CONFIG,
                    "%s; JSON has no comments or trailing commas, and 'jq . FILE' shows the line",
                    err->message);
    return 0;
}

static void drop_scratch(struct buf (*scratch)[2]) {
    buf_free(&(*scratch)[0]);
    buf_free(&(*scratch)[1]);
}

#define auto_scratch __attribute__((cleanup(drop_scratch)))

int claude_parse_servers(struct span bytes, jv *out, struct error *err) {
    auto_scratch struct buf scratch[2] = { 0 };
    struct span json;
    if (check_file(bytes, LIMIT_TEXT_FILE, scratch, &json, err) < 0)
        return -1;
    auto_jv jv document = json_of_raw(json), entries = json_get(document, "mcpServers");
    bool empty = !json.ptr || (json_is(document, JV_KIND_OBJECT) && !json_length(document));
    if (!empty && !json_is(entries, JV_KIND_OBJECT))
        return fail(
            err, ERR_CONFIG,
            "it has no mcpServers object; write {\"mcpServers\": {\"NAME\": {\"command\": ...}}}");
    *out = servers_of(entries);
    return 0;
}

/* The file has their account and history too, of which nothing is looked at. */
static void read_servers(struct source *s, struct span json, const char *project,
                         struct claude *out) {
    struct span local = raw_get(raw_get(json, "projects"), project);
    auto_jv jv users = json_of_raw(raw_get(json, "mcpServers"));
    auto_jv jv projects = json_of_raw(raw_get(local, "mcpServers"));
    auto_jv jv disabled = json_of_raw(raw_get(local, "disabledMcpServers"));
    out->local_servers = servers_of(projects);
    auto_jv jv servers = jv_object_merge(servers_of(users), jv_copy(out->local_servers));
    for (size_t i = 0; json_str_at(disabled, i); i++)
        json_set(&servers, json_str_at(disabled, i), jv_invalid());
    for (struct json_walk w = json_walk(servers); json_next(&w);) {
        const char *type = json_str(w.value, "type");
        if (type && (strcmp(type, "sse") == 0 || strcmp(type, "ws") == 0))
            skip(s, "the MCP server %s: its transport, %s, is not supported", w.key, type);
    }
    if ((s->servers = json_length(servers)))
        json_set(&s->settings, "mcp", take_jv(&servers));
}

/* Whole files. */

/* Claude Code's own variables mean nothing here, and may hold its key. */
static void read_variables(struct source *s, jv given) {
    jv kept = jv_invalid();
    for (struct json_walk w = json_walk(given); json_next(&w);) {
        if (!*w.key || strchr(w.key, '=') || glob_any("ANTHROPIC_*|CLAUDE_*|OTEL_*", w.key) ||
            foreign_is_secret(w.key))
            skip(s, "env.%s", w.key);
        else if (!s->trusted)
            skip(s, "env.%s, until you run 'agent trust'", w.key);
        else
            json_set(&kept, w.key, json_text(w.value));
    }
    if ((s->variables = json_length(kept)))
        json_set(&s->settings, "env", JV_OBJECT(jv_string("set"), kept));
}

static jv strings_in(jv list) {
    jv strings = jv_array();
    for (size_t i = 0; json_str_at(list, i); i++)
        json_push(&strings, json_at(list, i));
    return strings;
}

static void read_settings(struct source *s, struct span json) {
    auto_jv jv document = json_of_raw(json);
    auto_buf struct buf others = { 0 };
    for (struct json_walk w = json_walk(document); json_next(&w);) {
        bool is_object = json_is(w.value, JV_KIND_OBJECT);
        if (is_object && strcmp(w.key, "permissions") == 0)
            read_permissions(s, w.value);
        else if (is_object && strcmp(w.key, "hooks") == 0 &&
                 !json_true(document, "disableAllHooks"))
            read_hooks(s, w.value);
        else if (is_object && strcmp(w.key, "env") == 0)
            read_variables(s, w.value);
        else if (strcmp(w.key, "claudeMdExcludes") == 0 && s->trusted)
            json_set(&s->settings, "context_excludes", strings_in(w.value));
        else if (strcmp(w.key, "$schema") != 0)
            buf_printf(&others, "%s%s", others.len ? ", " : "", w.key);
    }
    if (others.len)
        skip(s, "%s", others.data);
}

static void finish(struct source *s, const struct error *fault, struct claude *out) {
    auto_buf struct buf taken = { 0 };
    foreign_count(&taken, s->rules, "rule");
    foreign_count(&taken, s->hooks, "hook");
    foreign_count(&taken, s->servers, "MCP server");
    foreign_count(&taken, s->folders, "folder");
    foreign_count(&taken, s->variables, "variable");
    foreign_count(&taken, s->subagents, "subagent");
    out->rules += s->rules;
    out->hooks += s->hooks;
    out->servers += s->servers;
    if (s->waiting)
        skip(s, "%zu of its hooks and allow rules, until you run 'agent trust'", s->waiting);
    jv entry = jv_object();
    json_set(&entry, "file", jv_string(s->path));
    json_set(&entry, "taken", jv_string(taken.len ? taken.data : "nothing"));
    json_set(&entry, "skipped", s->skipped);
    json_set(&entry, "fault", fault->kind ? jv_string(fault->message) : jv_invalid());
    json_push(&out->report, entry);
    auto_jv jv earlier = take_jv(&out->settings), later = s->settings;
    out->settings = key_merge_all(earlier, later, false);
}

/* bytes are the file's if they have been read already. With a project, it is the list of servers.
 */
static void read_file(struct source s, const struct buf *bytes, const char *project,
                      struct claude *out) {
    auto_scratch struct buf scratch[2] = { 0 };
    auto_buf struct buf found = { 0 };
    struct error fault = { 0 };
    struct span json = { 0 };
    struct stat st;
    size_t limit = project ? LIMIT_RECORD : LIMIT_TEXT_FILE;
    if (bytes ? !bytes->len : stat(s.path, &st) < 0 || !S_ISREG(st.st_mode))
        return;
    if ((bytes || file_read(s.path, limit, &found, &fault) == 0) &&
        check_file(buf_span(bytes ? bytes : &found), limit, scratch, &json, &fault) == 0) {
        if (json.ptr && raw_kind(json) != RAW_OBJECT)
            error_set(&fault, ERR_CONFIG, "it is not a JSON object");
        else if (project)
            read_servers(&s, json, project, out);
        else
            read_settings(&s, json);
    }
    finish(&s, &fault, out);
}

/* Folders of files. */

/* One of the user's files or, with a survey, of the project's, as text. */
static int read_text(const char *project, const struct survey *survey, const char *name,
                     struct buf *out, struct error *err) {
    auto_buf struct buf bytes = { 0 };
    if ((survey ? survey_read(survey, project, name, &bytes, err)
                : file_read(name, LIMIT_TEXT_FILE, &bytes, err)) < 0)
        return -1;
    saved_modernize(&bytes);
    return saved_decode(buf_span(&bytes), out, err);
}

/* folder is absolute, or with a survey within the project. */
static void read_subagents(const char *project, const struct survey *survey, const char *folder,
                           struct claude *out) {
    auto_mem char *path = paths_resolve(project, folder);
    auto_jv jv files = front_files(path);
    if (!json_length(files))
        return;
    struct source s = { path };
    jv profiles = jv_object(), known = json_get(out->settings, "profiles");
    for (size_t i = 0; json_str_at(files, i); i++) {
        const char *name = json_str_at(files, i);
        auto_mem char *file = mem_format("%s/%s", folder, name);
        auto_buf struct buf text = { 0 };
        struct error why = { 0 };
        if (read_text(project, survey, file, &text, &why) < 0)
            skip(&s, "%s: %s", name, why.message);
        else if (subagent_read(buf_span(&text), name, &profiles, &s.skipped, &why) < 0)
            skip(&s, "%s", why.message);
    }
    s.subagents = json_length(profiles);
    /* A later one replaces an earlier one whole. */
    for (struct json_walk w = json_walk(profiles); json_next(&w);) {
        if (!json_includes(out->subagents, w.key))
            json_push(&out->subagents, jv_string(w.key));
        json_set(&known, w.key, jv_copy(w.value));
    }
    jv_free(profiles);
    json_set(&out->settings, "profiles", known);
    finish(&s, &(struct error){ 0 }, out);
}

static void read_codex_rules(const char *project, const struct survey *survey, const char *folder,
                             bool trusted, struct claude *out) {
    auto_mem char *place = paths_resolve(project, folder);
    auto_folder struct folder files = { 0 };
    folder_read(place, false, &files, &(struct error){ 0 });
    for (size_t i = 0; i < files.count; i++) {
        auto_mem char *name = mem_format("%s/%s", folder, files.entries[i].name);
        auto_mem char *path = paths_resolve(project, name);
        struct stat st;
        if (!span_ends(span_of(name), ".rules") || stat(path, &st) < 0 || !S_ISREG(st.st_mode))
            continue;
        struct source s = { path };
        auto_buf struct buf text = { 0 };
        auto_jv jv rules = jv_invalid();
        struct error fault = { 0 };
        if (read_text(project, survey, survey ? name : path, &text, &fault) == 0)
            codex_rules_parse(buf_span(&text), path, &rules, &s.skipped);
        for (size_t n = 0; n < json_length(rules); n++) {
            auto_jv jv pair = json_at(rules, n);
            bool waits = !trusted && strcmp(json_str(pair, "effect"), "allow") == 0;
            if (!waits)
                add_row(&s, "permissions", json_str(pair, "effect"), json_get(pair, "rule"));
            ++*(waits ? &s.waiting : &s.rules);
        }
        finish(&s, &fault, out);
    }
}

static void read_codex(const char *project, const struct survey *trusted, bool at_home,
                       struct claude *out) {
    auto_mem char *hooks = foreign_path(FOREIGN_CODEX, "hooks.json");
    auto_mem char *rules = foreign_path(FOREIGN_CODEX, "rules");
    auto_mem char *projects = paths_resolve(project, SURVEY_CODEX_HOOKS);
    auto_buf struct buf bytes = { 0 };
    read_file((struct source){ hooks, ".", .trusted = true }, NULL, NULL, out);
    read_codex_rules(project, NULL, rules, true, out);
    if (at_home)
        return;
    bool holds =
        trusted && json_str(trusted->files, SURVEY_CODEX_HOOKS) &&
        survey_read(trusted, project, SURVEY_CODEX_HOOKS, &bytes, &(struct error){ 0 }) == 0;
    read_file((struct source){ projects, ".", true, holds }, holds ? &bytes : NULL, NULL, out);
    read_codex_rules(project, trusted, SURVEY_CODEX_RULES, trusted != NULL, out);
}

bool claude_allows_command(jv texts, jv command) {
    for (size_t i = 0; json_str_at(texts, i); i++) {
        auto_jv jv rule =
            rule_of(&(struct source){ .root = "." }, span_of(json_str_at(texts, i)), false);
        auto_jv jv named = json_get(rule, "tool"), patterns = json_get(rule, "command");
        if (json_includes(named, "bash") && !jv_is_valid(patterns))
            return true;
        for (size_t n = 0; json_str_at(patterns, n); n++)
            if (command_is(json_str_at(patterns, n), command))
                return true;
    }
    return false;
}

static void summarize(struct claude *c) {
    auto_buf struct buf text = { 0 };
    foreign_count(&text, json_length(c->subagents), "subagent");
    foreign_count(&text, c->rules, "rule");
    foreign_count(&text, c->hooks, "hook");
    foreign_count(&text, c->servers, "MCP server");
    c->summary = text.len ? buf_take(&text) : NULL;
}

void claude_read(const char *project, const struct survey *trusted, struct claude *out) {
    const char *moved = getenv("CLAUDE_CONFIG_DIR");
    auto_mem char *given = foreign_path(FOREIGN_CLAUDE, NULL);
    auto_mem char *subagents = paths_resolve(given, "agents");
    auto_mem char *users = paths_resolve(given, "settings.json");
    auto_mem char *servers = paths_resolve(moved && *moved ? given : paths_home(), ".claude.json");
    auto_mem char *shared = paths_resolve(project, SURVEY_CLAUDE);
    auto_mem char *local = paths_resolve(project, SURVEY_CLAUDE_LOCAL);
    auto_mem char *home = file_canonical(paths_home());
    out->settings = jv_object();
    read_file((struct source){ servers, .trusted = true }, NULL, project, out);
    read_file((struct source){ users, given, .trusted = true }, NULL, NULL, out);
    if (strcmp(project, home) != 0)
        read_file((struct source){ shared, ".", true, trusted != NULL },
                  trusted ? &trusted->claude : NULL, NULL, out);
    read_file((struct source){ local, ".", true, trusted != NULL },
              trusted ? &trusted->claude_local : NULL, NULL, out);
    read_file((struct source){ FOREIGN_MANAGED "/managed-settings.json", FOREIGN_MANAGED,
                               .trusted = true },
              NULL, NULL, out);
    read_subagents(project, NULL, subagents, out);
    if (trusted && strcmp(project, home) != 0)
        read_subagents(project, trusted, SURVEY_SUBAGENTS, out);
    read_codex(project, trusted, strcmp(project, home) == 0, out);
    summarize(out);
}

void claude_free(struct claude *c) {
    jv_free(c->settings);
    jv_free(c->local_servers);
    jv_free(c->report);
    jv_free(c->subagents);
    free(c->summary);
    *c = (struct claude){ 0 };
}
