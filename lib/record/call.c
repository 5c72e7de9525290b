#include "record/call.h"

#include <ctype.h>

#include "base/mem.h"
#include "record/builtin.h"
#include "json/raw.h"

/* Spellings are listed in lower case and without '_' or '-'. */
struct spelling {
    const char *ours, *others;
};

#define SPELLING(name, only_looks, others) { #name, #name " " others },
static const struct spelling tools[] = { BUILTIN_TOOLS(SPELLING){ 0 } };

static const struct spelling parameters[] = {
    { "path", "path filepath file filename absolutepath dirpath directory" },
    { "content", "content contents filetext" },
    { "old_text", "oldtext oldstring oldstr" },
    { "new_text", "newtext newstring newstr" },
    { "all", "all replaceall" },
    { "command", "command cmd" },
    { "glob", "glob include" },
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
    for (; table->ours; table++)
        for (struct span rest = span_of(table->others), other; span_split(&rest, ' ', &other);)
            if (span_equal(other, buf_span(&folded)))
                return table->ours;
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
        const char *ours = builtin ? look_up(parameters, span_of(written), "") : NULL;
        const char *name = ours ? ours : written;
        size_t at = 0;
        while (at < count && strcmp(kept[at].name, name) != 0)
            at++;
        if (at == count)
            kept[count++].name = mem_strdup(name);
        kept[at].value = w.value;
    }
    emit_object(out, key);
    /* Guards written for bash judge a terminal's calls too, and count on a command. */
    bool lacks_command = span_is(span_of(builtin), "terminal");
    for (size_t i = 0; i < count; i++) {
        bool fills = lacks_command && strcmp(kept[i].name, "command") == 0;
        if (!fills || raw_kind(kept[i].value) != RAW_NULL) {
            emit_raw(out, kept[i].name, kept[i].value);
            lacks_command &= !fills;
        }
        free(kept[i].name);
    }
    emit_str(out, "command", lacks_command ? "" : NULL);
    emit_object_end(out);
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

void call_normalize(struct buf *out, struct span call) {
    auto_mem char *name = raw_dup(raw_get(call, "name"));
    const char *ours = call_builtin_name(span_of(name));
    struct span input = raw_get(call, "input");
    auto_buf struct buf outer = { 0 }, scratch = { 0 };
    unwrap_mcp(&name, &input, &outer, &scratch);
    emit_record(out, "tool_call");
    emit_raw(out, "id", raw_get(call, "id"));
    emit_str(out, "name", ours ? ours : name);
    emit_members(out, call, (const char *[]){ "type", "id", "name", "input", NULL });
    if (raw_kind(input) == RAW_OBJECT || raw_kind(input) <= RAW_NULL)
        emit_input(out, "input", input, ours);
    else
        emit_raw(out, "input", input); /* the tool will say what is wrong with it */
    emit_end(out);
}
