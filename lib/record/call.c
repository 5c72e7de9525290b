#include "record/call.h"

#include <ctype.h>
#include <regex.h>

#include "base/mem.h"
#include "io/paths.h"
#include "record/builtin.h"
#include "text/apply_patch.h"
#include "text/encode.h"
#include "text/text.h"
#include "json/raw.h"

/* Spellings are listed in lower case and without '_' or '-'. */
struct spelling {
    const char *ours, *others;
};

#define SPELLING(name, only_looks, others) { #name, #name " " others },
static const struct spelling tools[] = { BUILTIN_TOOLS(SPELLING){ 0 } };

static const struct spelling parameters[] = {
    { "path", "path filepath file filename absolutepath dirpath directory dir folder targetfile "
              "notebookpath" },
    { "content", "content contents filetext" },
    { "old_text", "oldtext oldstring oldstr" },
    { "new_text", "newtext newstring newstr" },
    { "all", "all replaceall allowmultiple" },
    { "count", "expectedreplacements" },
    { "patch", "patch patchtext input" },
    { "command", "command cmd" },
    { "glob", "glob include includepattern filepattern" },
    { "exclude", "exclude excludepattern ignore" },
    { "pattern", "pattern regex" },
    { "offset", "offset startline" },
    { "end_line", "endline" },
    { "limit", "limit headlimit maxresults" },
    { "numbers", "numbers linenumbers" },
    { "output", "output outputmode" },
    { "context", "context c contextlines" },
    { "before", "before b beforecontext" },
    { "after", "after a aftercontext" },
    { "literal", "literal fixedstrings" },
    { "background", "background runinbackground isbackground" },
    { "case_insensitive", "caseinsensitive ignorecase i" },
    { 0 },
};

/* Past this many parameters a call is no tool's, and looking for repeats would be slow. */
enum { MOST_PARAMETERS = 256 };

static const char *look_up(const struct spelling *table, struct span word, const char *suffix) {
    auto_buf struct buf folded = { 0 };
    for (size_t i = 0; i < word.len; i++)
        if (word.ptr[i] != '_' && word.ptr[i] != '-')
            buf_putc(&folded, (char)tolower((unsigned char)word.ptr[i]));
    if (span_ends(buf_span(&folded), suffix))
        buf_resize(&folded, folded.len - strlen(suffix));
    while (table->ours && !span_among(buf_span(&folded), table->others))
        table++;
    return table->ours;
}

/* Parameters that mean something else for one tool, before the table above is looked at. */
static const char *own_spelling(const char *tool, struct span key) {
    static const struct {
        const char *tool;
        struct spelling spellings[5];
    } own[] = {
        { "bash",
          { { "cwd", "cwd workdir workingdirectory directory dirpath dir" },
            { "timeout_ms", "timeoutms yieldtimems" },
            { "timeout", "timeoutseconds timeoutsecs timeoutsec" } } },
        { "read", { { "offset", "start linestart" }, { "end_line", "end lineend" } } },
        { "grep",
          { { "pattern", "query" },
            { "path", "paths" },
            { "word", "w wordregexp" },
            { "only_matching", "o onlymatching" } } },
        { "find", { { "pattern", "glob globpattern query name" } } },
        { "write", { { "content", "text" } } },
        { "edit",
          { { "old_text", "old search" }, { "new_text", "new replace replacement inserttext" } } },
    };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(own[i].tool, tool) == 0)
            return look_up(own[i].spellings, key, "");
    return NULL;
}

/* A parameter with one value that stands for another of ours or, if that is NULL, for nothing. */
struct switch_spelling {
    const char *tool, *others, *value, *ours, *our_value;
};

static const struct switch_spelling *switch_spelling(const char *tool, struct span key,
                                                     struct span value) {
    static const struct switch_spelling switches[] = {
        { "grep", "c count", "true", "output", "\"count\"" },
        { "grep", "l filesonly namesonly fileswithmatches", "true", "output", "\"files\"" },
        { "grep", "c count l filesonly namesonly fileswithmatches linenumbers", "false" },
        { "grep", "casesensitive", "false", "case_insensitive", "true" },
        { "grep", "casesensitive recursive r linenumbers", "true" },
        { "read", "end endline", "-1" },
        { "ls", "recursive", "false" },
        { "bash", "isinput", "false" },
        { "bash", "isinput", "\"false\"" },
        { "bash", "shell", "\"bash\"" },
        { "bash", "shell", "\"/bin/bash\"" },
    };
    for (const struct switch_spelling *s = switches; s < switches + COUNT_OF(switches); s++)
        if (strcmp(s->tool, tool) == 0 && span_is(value, s->value) &&
            look_up((struct spelling[]){ { tool, s->others }, { 0 } }, key, ""))
            return s;
    return NULL;
}

const char *call_builtin_name(struct span name) {
    if (span_starts(name, "functions."))
        name = span_skip(name, strlen("functions."));
    return look_up(tools, name, "tool");
}

bool call_only_looks(const char *name) {
#define LOOKER(tool, only_looks, others) || ((only_looks) && strcmp(name, #tool) == 0)
    return false BUILTIN_TOOLS(LOOKER);
}

bool call_changes_text(struct span name) {
    return raw_is(name, "edit") || raw_is(name, "write");
}

bool call_runs_commands(struct span name) {
    return raw_is(name, "bash") || raw_is(name, "terminal");
}

enum file_use call_file_use(struct span name) {
    struct span tool = span_of(call_builtin_name(name));
    return span_is(tool, "read")    ? FILE_READ
           : span_is(tool, "write") ? FILE_WRITTEN
           : span_is(tool, "edit")  ? FILE_EDITED
                                    : FILE_UNUSED;
}

struct span call_path(struct span input) {
    struct span paths[3];
    raw_pick(input, (const char *[]){ "path", "file_path", "filePath", NULL }, paths);
    return paths[0].ptr ? paths[0] : paths[1].ptr ? paths[1] : paths[2];
}

bool call_reads_whole_file(struct span input) {
    return raw_int(raw_get(input, "offset"), 1) <= 1 && raw_int(raw_get(input, "limit"), 0) == 0;
}

struct span call_subject(struct span input) {
    static const char *const telling[] = { "command", "pattern", "path", "glob", "url",
                                           "task",    "action",  "op",   NULL };
    struct span values[COUNT_OF(telling)];
    raw_pick(input, telling, values);
    for (size_t i = 0; telling[i]; i++)
        if (raw_inside(values[i]).len)
            return values[i];
    return (struct span){ 0 };
}

static void emit_input(struct buf *out, const char *key, struct span input, const char *builtin);

/* Models often quote a list or an object. Returns what value then holds, and else value. */
static struct span unquote(struct span value, struct buf *text, struct buf *scratch) {
    raw_text(text, value);
    struct span inside = buf_span(text);
    return inside.len && check_json_within(2, &inside, scratch, &(struct error){ 0 }) == 0 ? inside
                                                                                           : value;
}

/* Whether a list can be one glob. A search has one root, so several paths must lie within it. */
static bool is_glob_list(const char *tool, const char *key, struct span list) {
    bool paths = strcmp(key, "path") == 0 && (!strcmp(tool, "grep") || !strcmp(tool, "find"));
    size_t count = 0, outside = 0;
    for (struct raw_walk w = raw_walk(list); paths && raw_next(&w); count++)
        outside += span_starts(w.value, "\"/") || span_starts(w.value, "\"~") ||
                   span_is(w.value, "\".\"") || memmem(w.value.ptr, w.value.len, "..", 2);
    return raw_kind(list) == RAW_ARRAY &&
           (paths ? count == 1 || !outside : !strcmp(key, "glob") || !strcmp(key, "exclude"));
}

static void emit_globs(struct buf *out, const char *key, struct span list) {
    auto_buf struct buf all = { 0 };
    size_t count = 0;
    for (struct raw_walk w = raw_walk(list); raw_next(&w); count++) {
        buf_puts(&all, count ? "," : "");
        raw_text(&all, w.value);
    }
    auto_mem char *glob = mem_format(count > 1 ? "{%s}" : "%s", buf_str(&all));
    emit_str(out, key, glob);
}

/* [FIRST, LAST], where a last line of -1 is the file's. */
static void emit_line_range(struct buf *out, struct span range) {
    struct raw_walk w = raw_walk(range);
    if (raw_next(&w))
        emit_raw(out, "offset", w.value);
    if (raw_next(&w) && !span_is(w.value, "-1"))
        emit_raw(out, "end_line", w.value);
}

static void emit_edits(struct buf *out, struct span given) {
    auto_buf struct buf text = { 0 }, scratch = { 0 };
    struct span edits = unquote(given, &text, &scratch);
    if (raw_kind(edits) < RAW_ARRAY) {
        emit_raw(out, "edits", given);
        return;
    }
    emit_array(out, "edits");
    if (raw_kind(edits) == RAW_OBJECT)
        emit_input(out, NULL, edits, "");
    else
        for (struct raw_walk w = raw_walk(edits); raw_next(&w);)
            emit_input(out, NULL, raw_kind(w.value) == RAW_OBJECT ? w.value : span_of("{}"), "");
    emit_array_end(out);
}

static void emit_input(struct buf *out, const char *key, struct span input, const char *builtin) {
    struct {
        char *name;
        struct span value;
    } kept[MOST_PARAMETERS];
    size_t count = 0;
    for (struct raw_walk w = raw_walk(input); count < MOST_PARAMETERS && raw_next(&w);) {
        auto_mem char *written = raw_dup(w.key);
        if (!written)
            continue;
        const char *ours = builtin ? own_spelling(builtin, span_of(written)) : NULL;
        ours = ours || !builtin ? ours : look_up(parameters, span_of(written), "");
        const struct switch_spelling *s =
            builtin ? switch_spelling(builtin, span_of(written), w.value) : NULL;
        const char *name = s ? s->ours : ours ? ours : written;
        if (!name)
            continue;
        size_t at = 0;
        while (at < count && strcmp(kept[at].name, name) != 0)
            at++;
        if (at == count)
            kept[count++].name = mem_strdup(name);
        kept[at].value = s ? span_of(s->our_value) : w.value;
    }
    emit_object(out, key);
    /* Guards written for bash judge a terminal's calls too, and count on a command. */
    bool lacks_command = span_is(span_of(builtin), "terminal");
    for (size_t i = 0; i < count; i++) {
        bool fills = lacks_command && strcmp(kept[i].name, "command") == 0;
        if (span_is(span_of(builtin), "edit") && strcmp(kept[i].name, "edits") == 0) {
            emit_edits(out, kept[i].value);
        } else if (builtin && is_glob_list(builtin, kept[i].name, kept[i].value)) {
            emit_globs(out, kept[i].name, kept[i].value);
        } else if (span_is(span_of(builtin), "read") && strcmp(kept[i].name, "view_range") == 0 &&
                   raw_kind(kept[i].value) == RAW_ARRAY) {
            emit_line_range(out, kept[i].value);
        } else if (!fills || raw_kind(kept[i].value) != RAW_NULL) {
            emit_raw(out, kept[i].name, kept[i].value);
            lacks_command &= !fills;
        }
        free(kept[i].name);
    }
    emit_str(out, "command", lacks_command ? "" : NULL);
    emit_object_end(out);
}

/* Appends a command that is given as a string, or as a list of its words. */
static void add_command(struct buf *out, struct span given) {
    auto_buf struct buf words = { 0 };
    raw_text(out, given);
    for (struct raw_walk w = raw_walk(given); raw_next(&w);) {
        auto_mem char *word = raw_dup(w.value);
        struct raw_walk more = w;
        bool last = !raw_next(&more);
        struct span lead = span_trim(buf_span(&words));
        if (word && last && (!lead.len || span_is(lead, "bash -lc") || span_is(lead, "bash -c"))) {
            buf_puts(out, word);
            return;
        }
        auto_mem char *literal = span_dup(w.value);
        shell_add_word(&words, word ? word : literal);
    }
    buf_add(out, span_trim(buf_span(&words)));
}

/* The seconds, rounded up, in a timeout such as 1.5 or "2m". 0 for any other value. */
static int64_t loose_seconds(struct span timeout) {
    static const struct {
        const char *names;
        double seconds;
    } units[] = { { "s sec secs seconds", 1 }, { "ms", 0.001 }, { "m min minutes", 60 } };
    auto_mem char *text = span_dup(raw_kind(timeout) == RAW_STRING ? raw_inside(timeout) : timeout);
    char *unit;
    double count = strtod(text, &unit), seconds = !*unit && strchr(text, '.') ? count : 0;
    for (size_t i = 0; *unit && i < COUNT_OF(units); i++)
        if (word_among(unit + strspn(unit, " "), units[i].names))
            seconds = count * units[i].seconds;
    return seconds > 0 && seconds < INT32_MAX ? (int64_t)(seconds + 0.999) : 0;
}

/* A folder to run in becomes part of the command, where guards and the user see it. */
static void emit_bash_input(struct buf *out, struct span input) {
    auto_buf struct buf plain = { 0 }, command = { 0 }, line = { 0 };
    emit_input(&plain, NULL, input, "bash");
    input = buf_span(&plain);
    struct span given = raw_get(input, "command"), ms = raw_get(input, "timeout_ms");
    auto_mem char *folder = raw_dup(raw_get(input, "cwd"));
    int64_t seconds = loose_seconds(raw_get(input, "timeout"));
    if (raw_int(ms, 0) > 0 && !raw_get(input, "timeout").ptr)
        seconds = (raw_int(ms, 0) - 1) / 1000 + 1;
    if (raw_kind(given) != RAW_ARRAY &&
        (raw_kind(given) != RAW_STRING || !(folder || ms.ptr || seconds))) {
        emit_raw(out, "input", input);
        return;
    }
    add_command(&command, given);
    if (folder && *folder && strcmp(folder, ".") != 0) {
        auto_mem char *path = paths_resolve(*folder == '-' ? "." : NULL, folder);
        buf_puts(&line, "cd");
        shell_add_word(&line, path);
        buf_puts(&line, strpbrk(buf_str(&command), ";\n&|") ? " || exit; " : " && ");
    }
    buf_add(&line, buf_span(&command));
    emit_object(out, "input");
    emit_text(out, "command", buf_span(&line));
    if (seconds)
        emit_int(out, "timeout", seconds);
    emit_members(out, input,
                 (const char *[]){ "command", "timeout_ms", seconds ? "timeout" : "command",
                                   folder ? "cwd" : NULL, NULL });
    emit_object_end(out);
}

/* A built-in tool's input may come encoded twice, or wrapped in a member of its own. */
static struct span unwrap_input(struct span input, struct buf *text, struct buf *scratch) {
    struct raw_walk w = raw_walk(input);
    struct span inner = input;
    if (raw_next(&w) && (raw_is(w.key, "arguments") || raw_is(w.key, "parameters") ||
                         raw_is(w.key, "args") || raw_is(w.key, "input"))) {
        struct span only = w.value;
        inner = raw_next(&w) ? input : only;
    }
    inner = unquote(inner, text, scratch);
    return raw_kind(inner) == RAW_OBJECT ? inner : input;
}

/* If the call is a sound mcp_call, *name and *input become those of the call within it. */
static void unwrap_mcp(char **name, struct span *input, struct buf *outer, struct buf *scratch) {
    if (!span_is(span_of(*name), CALL_MCP))
        return;
    emit_input(outer, NULL, *input, NULL); /* as the next reader would find it, repeats resolved */
    auto_mem char *server = raw_dup(raw_get(buf_span(outer), "server"));
    auto_mem char *tool = raw_dup(raw_get(buf_span(outer), "tool"));
    struct span arguments = raw_get(buf_span(outer), "arguments");
    if (raw_kind(arguments) == RAW_STRING) { /* models often quote the object */
        raw_text(scratch, arguments);
        arguments = buf_span(scratch);
        if (check_json_within(1, &arguments, scratch, &(struct error){ 0 }) < 0)
            return;
    }
    if (!server || !tool || (raw_kind(arguments) > RAW_NULL && raw_kind(arguments) != RAW_OBJECT))
        return;
    free(*name);
    *name = mem_format(CALL_MCP_PREFIX "%s__%s", server, tool);
    *input = arguments;
}

/* Whether command does nothing but feed *patch, which this sets, to apply_patch in *folder. */
static bool is_patch_command(const char *command, struct span *patch, struct span *folder) {
    static const char *const opening =
        "^\\s*(cd +['\"]?([[:alnum:]_./-]+)['\"]? *&& *)?apply_?patch *"
        "<<-? *['\"]?([[:alnum:]_]+)['\"]?\\s*$";
    const char *begin = strstr(command, "\n" APPLY_PATCH_BEGIN);
    const char *end = begin ? strstr(begin, "\n" APPLY_PATCH_END) : NULL;
    regex_t compiled;
    if (!end || regcomp(&compiled, opening, REG_EXTENDED) != 0)
        return false;
    auto_mem char *head = span_dup(span_between(command, begin));
    regmatch_t groups[4];
    bool opens = regexec(&compiled, head, COUNT_OF(groups), groups, 0) == 0;
    regfree(&compiled);
    end += strlen("\n" APPLY_PATCH_END);
    if (!opens || !span_equal(span_trim(span_of(end)),
                              span_between(head + groups[3].rm_so, head + groups[3].rm_eo)))
        return false;
    *patch = span_between(begin + 1, end);
    if (groups[2].rm_so >= 0)
        *folder = span_between(command + groups[2].rm_so, command + groups[2].rm_eo);
    return true;
}

/* If the call is a patch in any of its forms, appends the input of the edit that it stands for. */
static bool emit_patch(struct buf *out, const char *tool, struct span input) {
    bool is_edit = span_is(span_of(tool), "edit");
    if (!is_edit && !(span_is(span_of(tool), "bash") && input.len &&
                      memmem(input.ptr, input.len, "Begin Patch", 11)))
        return false;
    auto_buf struct buf plain = { 0 }, text = { 0 }, inner = { 0 }, moved = { 0 }, workdir = { 0 };
    emit_input(&plain, NULL, input, tool);
    struct span given = is_edit && raw_kind(input) == RAW_STRING ? input : (struct span){ 0 };
    for (struct raw_walk w = raw_walk(buf_span(&plain)); raw_next(&w);) {
        if (raw_is(w.key, "workdir") || raw_is(w.key, "cwd"))
            raw_text(&workdir, w.value);
        else if ((is_edit && raw_is(w.key, "patch")) ||
                 (raw_is(w.key, "command") && memmem(w.value.ptr, w.value.len, "Begin Patch", 11)))
            given = raw_kind(w.value) == RAW_NULL ? given : w.value;
        else if (span_starts(w.key, "\"allow_") && raw_kind(w.value) != RAW_NULL)
            return false; /* only the shell can ask for more */
    }
    bool bare = is_edit;
    if (raw_kind(given) ==
        RAW_ARRAY) { /* the words of a command, of which the last has the patch */
        struct raw_walk w = raw_walk(given);
        bare |= raw_next(&w) && raw_is(w.value, "apply_patch");
        while (raw_next(&w))
            given = w.value;
    }
    raw_text(&text, given);
    struct span patch = buf_span(&text), folder = { 0 };
    if (raw_kind(given) != RAW_STRING || (!is_patch_command(patch.ptr, &patch, &folder) && !bare))
        return false;
    apply_patch_within(patch, folder, &inner);
    apply_patch_within(buf_span(&inner), buf_span(&workdir), &moved);
    struct apply_patch first = { buf_span(&moved) };
    emit_object(out, NULL);
    if (apply_patch_next(&first, &(struct error){ 0 }) > 0)
        emit_text(out, "path", first.path);
    emit_text(out, "patch", buf_span(&moved));
    emit_raw(out, "unseen", raw_get(buf_span(&plain), "unseen"));
    emit_object_end(out);
    return true;
}

/* Other agents' tools that look at a job or stop it, and the editor whose command names the tool.
 * If the call is one, appends the input of ours and returns its name. */
static const char *emit_translated(struct buf *out, struct span name, struct span input) {
    static const struct spelling kinds[] = {
        { "wait", "bashoutput taskoutput writestdin" },
        { "kill", "killshell killbash taskstop" },
        { "editor", "strreplaceeditor strreplacebasededit" },
        { 0 },
    };
    const char *kind = look_up(kinds, name, "tool");
    if (kind && strcmp(kind, "editor") == 0) {
        static const struct spelling commands[] = {
            { "read", "view" }, { "write", "create" }, { "edit", "strreplace insert" }, { 0 }
        };
        emit_object(out, NULL);
        emit_members(out, input, (const char *[]){ "command", NULL });
        emit_object_end(out);
        return look_up(commands, raw_inside(raw_get(input, "command")), "");
    }
    int64_t id = 0;
    for (struct raw_walk w = raw_walk(input); kind && raw_next(&w);)
        if (span_ends(w.key, "id\""))
            id = raw_int(raw_kind(w.value) == RAW_STRING ? raw_inside(w.value) : w.value, 0);
    if (id <= 1 || raw_inside(raw_get(input, "chars")).len)
        return NULL;
    /* Without a time, these only look, so a server must not hold them up. */
    int64_t ms = raw_int(raw_get(input, "timeout"), raw_int(raw_get(input, "yield_time_ms"), 1000));
    auto_mem char *command = mem_format("%s %lld", kind, (long long)id);
    emit_object(out, NULL);
    emit_str(out, "command", command);
    emit_int(out, "timeout_ms", ms);
    emit_object_end(out);
    return "bash";
}

void call_normalize(struct buf *out, struct span call) {
    auto_mem char *name = raw_dup(raw_get(call, "name"));
    const char *ours = call_builtin_name(span_of(name));
    struct span input = raw_get(call, "input");
    auto_buf struct buf outer = { 0 }, scratch = { 0 }, patch = { 0 };
    auto_buf struct buf translated = { 0 };
    if (!ours && (ours = emit_translated(&translated, span_of(name), input)))
        input = buf_span(&translated);
    else if (ours)
        input = unwrap_input(input, &outer, &scratch);
    else
        unwrap_mcp(&name, &input, &outer, &scratch);
    if (emit_patch(&patch, ours, input)) {
        ours = "edit";
        input = buf_span(&patch);
    }
    emit_record(out, "tool_call");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_str(out, "name", ours ? ours : name);
    emit_members(out, call, (const char *[]){ "type", "id", "name", "input", NULL });
    if (raw_kind(input) == RAW_OBJECT && span_is(span_of(ours), "bash"))
        emit_bash_input(out, input);
    else if (raw_kind(input) == RAW_OBJECT || raw_kind(input) <= RAW_NULL)
        emit_input(out, "input", input, ours);
    else
        emit_raw(out, "input", input); /* the tool will say what is wrong with it */
    emit_end(out);
}

/* Opens a part, up to the inside of its input. */
static void open_part(struct buf *out, const char *tool) {
    emit_record(out, "tool_call");
    emit_str(out, "name", tool);
    emit_object(out, "input");
}

static void close_part(struct buf *out) {
    emit_object_end(out);
    emit_end(out);
}

static void emit_write(struct buf *out, struct span path, struct span content) {
    open_part(out, "write");
    emit_text(out, "path", path);
    emit_text(out, "content", content);
    close_part(out);
}

static void emit_patch_parts(struct buf *out, struct span patch) {
    for (struct apply_patch p = { patch }; apply_patch_next(&p, &(struct error){ 0 }) > 0;) {
        auto_buf struct buf old_text = { 0 }, new_text = { 0 };
        apply_patch_side(&p, " -", &old_text);
        apply_patch_side(&p, " +", &new_text);
        if (p.step != PATCH_CHUNK) { /* a file that goes is judged as one that is emptied */
            emit_write(out, p.path, buf_span(&new_text));
            if (p.step == PATCH_MOVE)
                emit_write(out, p.destination, span_of(""));
            continue;
        }
        open_part(out, "edit");
        emit_text(out, "path", p.path);
        emit_text(out, "old_text", buf_span(&old_text));
        emit_text(out, "new_text", buf_span(&new_text));
        close_part(out);
    }
}

void call_follow_cd(struct span text, char **folder) {
    for (const char *at = text.ptr, *end = at + text.len;
         (at = memmem(at, (size_t)(end - at), "cd ", 3));) {
        bool starts = at == text.ptr || strchr(" \t\n;&|({", at[-1]);
        at += strlen("cd ");
        at += strspn(at, " ");
        const char *stops = *at == '\'' ? "'" : *at == '"' ? "\"" : " \t\n;&|)";
        at += *at == *stops;
        auto_mem char *word = span_dup(span_head(span_of(at), strcspn(at, stops)));
        if (starts && *word) {
            auto_mem char *before = take_mem(folder);
            *folder = paths_resolve(before, word);
        }
        if (at >= end)
            break;
    }
}

/* The command itself, and the changes of each patch that is written out in it. */
static void emit_command_parts(struct buf *out, struct span input) {
    struct span given = raw_get(input, "command");
    if (!given.ptr || !memmem(given.ptr, given.len, APPLY_PATCH_BEGIN, strlen(APPLY_PATCH_BEGIN)))
        return;
    auto_mem char *command = raw_dup(given), *folder = NULL;
    if (!command || !strstr(command, "apply_patch"))
        return;
    open_part(out, "bash");
    emit_members(out, input, (const char *[]){ NULL });
    close_part(out);
    for (const char *rest = command, *begin, *end;
         (begin = strstr(rest, APPLY_PATCH_BEGIN)) && (end = strstr(begin, "\n" APPLY_PATCH_END));
         rest = end) {
        auto_buf struct buf moved = { 0 };
        end += strlen("\n" APPLY_PATCH_END);
        call_follow_cd(span_between(rest, begin), &folder);
        apply_patch_within(span_between(begin, end), span_of(folder), &moved);
        emit_patch_parts(out, buf_span(&moved));
    }
}

void call_parts(struct buf *out, const char *name, struct span input) {
    if (span_is(span_of(name), "bash"))
        emit_command_parts(out, input);
    if (!span_is(span_of(name), "edit"))
        return;
    for (struct raw_walk w = raw_walk(raw_get(input, "edits")); raw_next(&w);) {
        open_part(out, "edit");
        emit_raw(out, "path", raw_get(input, "path"));
        emit_members(out, w.value, (const char *[]){ "path", NULL });
        if (!raw_get(w.value, "all").ptr)
            emit_raw(out, "all", raw_get(input, "all"));
        close_part(out);
    }
    auto_buf struct buf patch = { 0 };
    raw_text(&patch, raw_get(input, "patch"));
    emit_patch_parts(out, buf_span(&patch));
}
