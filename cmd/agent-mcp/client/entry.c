#include "client/entry.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/mem.h"
#include "client/protocol.h"
#include "config/key.h"
#include "io/paths.h"

#define MOST_TIMEOUT_MS ((int64_t)24 * 60 * 60 * 1000)

static int add_variable(struct buf *out, struct span inside, const char *workspace,
                        struct error *err) {
    const char *cut = memmem(inside.ptr, inside.len, ":-", 2);
    auto_mem char *name = span_dup(cut ? span_between(inside.ptr, cut) : inside);
    bool ours = strcmp(name, "AGENT_CWD") == 0 || strcmp(name, "workspaceFolder") == 0;
    const char *value = ours ? workspace : getenv(name);
    if (strcmp(name, "AGENT_API_KEY") == 0)
        return fail(err, ERR_CONFIG,
                    "AGENT_API_KEY is never given to a server; use another variable");
    if (cut && (!value || !*value))
        buf_add(out, span_between(cut + 2, inside.ptr + inside.len));
    else if (value)
        buf_puts(out, value);
    else
        return fail(err, ERR_CONFIG, "the variable %s is not set; set it, or write ${%s:-DEFAULT}",
                    name, name);
    return 0;
}

/* The caller owns the result. A number or a boolean stands for its text. */
static char *expand(jv value, const char *field, const char *workspace, struct error *err) {
    auto_buf struct buf out = { 0 };
    struct span written = json_span(value);
    if (json_is(value, JV_KIND_NUMBER) || json_is(value, JV_KIND_TRUE) ||
        json_is(value, JV_KIND_FALSE)) {
        auto_jv jv text = jv_dump_string(jv_copy(value), 0);
        return span_dup(json_span(text));
    }
    if (!written.ptr || strlen(written.ptr) != written.len)
        return fail_null(err, ERR_CONFIG, "'%s' holds something that is not text; write a string",
                         field);
    const char *rest = written.ptr;
    for (const char *open, *close; (open = strstr(rest, "${")) && (close = strchr(open, '}'));
         rest = close + 1) {
        buf_add(&out, span_between(rest, open));
        if (add_variable(&out, span_between(open + 2, close), workspace, err) < 0)
            return NULL;
    }
    buf_puts(&out, rest);
    return buf_take(&out);
}

void entry_mask(const struct entry *e, const char *name, const char *value) {
    /* An id may look random, but the model must be able to pass it back. */
    if (e->masks && value && fnmatch("*[-_]ID", name, FNM_CASEFOLD) != 0)
        masks_add(e->masks, name, (struct span){ 0 }, span_of(value));
}

static void mask_header(const struct entry *e, const char *name, const char *value) {
    const char *scheme_end = strchr(value, ' ');
    if (strcasecmp(name, "Authorization") == 0)
        entry_mask(e, "MCP_TOKEN", scheme_end ? scheme_end + 1 : value);
    else
        entry_mask(e, name, value);
}

static int read_map(jv entry, const char *field, const char *workspace, jv *out,
                    struct error *err) {
    auto_jv jv map = json_get(entry, field);
    if (jv_is_valid(map) && !json_is(map, JV_KIND_OBJECT))
        return fail(err, ERR_CONFIG, "'%s' is not a map; write {\"NAME\": \"value\"}", field);
    for (struct json_walk w = json_walk(map); json_next(&w);) {
        auto_mem char *text = expand(w.value, field, workspace, err);
        if (!text)
            return -1;
        json_set(out, w.key, jv_string(text));
    }
    return 0;
}

/* A word that is plainly a relative path means the workspace, though the server starts elsewhere.
 */
static jv anchored(const char *word, bool is_program, const char *workspace) {
    const char *equals = word[0] == '-' ? strchr(word, '=') : NULL,
               *path = equals ? equals + 1 : word;
    size_t dots = strspn(path, ".");
    bool dotted = (dots == 1 || dots == 2) && (!path[dots] || path[dots] == '/');
    if (!dotted && !(is_program && path[0] != '/' && strchr(path, '/')))
        return jv_string(word);
    const char *rest = dotted && dots == 1 ? path + 1 + (path[1] == '/') : path;
    return jv_string_fmt("%.*s%s%s%s", (int)(path - word), word, workspace, *rest ? "/" : "", rest);
}

static int read_command(jv entry, jv command, const char *workspace, struct entry *out,
                        struct error *err) {
    auto_jv jv args = json_get(entry, "args");
    if (jv_is_valid(args) && !json_is(args, JV_KIND_ARRAY))
        return fail(err, ERR_CONFIG, "'args' is not a list; write [\"one\", \"two\"]");
    auto_jv jv cwd = json_get(entry, "cwd");
    auto_mem char *folder = jv_is_valid(cwd) ? expand(cwd, "cwd", workspace, err) : NULL;
    if (jv_is_valid(cwd) && !folder)
        return -1;
    if (folder)
        out->cwd =
            strcmp(folder, ".") == 0 ? mem_strdup(workspace) : paths_resolve(workspace, folder);
    for (size_t i = 0; i <= json_length(args); i++) {
        auto_jv jv word = i ? json_at(args, i - 1) : jv_copy(command);
        auto_mem char *text = expand(word, i ? "args" : "command", workspace, err);
        if (!text)
            return -1;
        json_push(&out->argv, out->cwd ? jv_string(text) : anchored(text, i == 0, workspace));
    }
    if (read_map(entry, "env", workspace, &out->env, err) < 0)
        return -1;
    for (struct json_walk w = json_walk(out->env); json_next(&w);)
        entry_mask(out, w.key, json_span(w.value).ptr);
    return 0;
}

static int read_address(jv entry, jv url, const char *workspace, struct entry *out,
                        struct error *err) {
    auto_jv jv headers = jv_object();
    if (span_is(span_of(json_str(entry, "type")), "sse"))
        return fail(err, ERR_CONFIG,
                    "the type 'sse' is a transport that MCP has deprecated; give the server's "
                    "streamable HTTP address, which often ends in /mcp, with the type 'http'");
    if (!(out->url = expand(url, "url", workspace, err)) ||
        read_map(entry, "headers", workspace, &headers, err) < 0)
        return -1;
    if (strncasecmp(out->url, "http://", 7) != 0 && strncasecmp(out->url, "https://", 8) != 0)
        return fail(err, ERR_CONFIG, "'url' must start with http:// or https://");
    for (struct json_walk w = json_walk(headers); json_next(&w);) {
        if (!headers_is_name(span_of(w.key)) || strpbrk(json_span(w.value).ptr, "\r\n"))
            return fail(err, ERR_CONFIG, "the header '%s' must be a word, with a value of one line",
                        w.key);
        buf_printf(&out->headers, "%s: %s\n", w.key, json_span(w.value).ptr);
        mask_header(out, w.key, json_span(w.value).ptr);
    }
    entry_mask(out, "MCP_URL", out->url);
    return 0;
}

int entry_read(jv value, const char *workspace, struct entry *out, struct error *err) {
    auto_jv jv command = json_get(value, "command"), url = json_get(value, "url");
    const struct key *timeout = key_in(key_find("mcp")->members->members, span_of("timeout"));
    out->timeout_ms = json_int(value, "timeout", strtol(timeout->fallback, NULL, 10));
    if (out->timeout_ms < 1 || out->timeout_ms > MOST_TIMEOUT_MS)
        return fail(err, ERR_CONFIG, "'timeout' is in milliseconds, from 1 up to a day");
    if (jv_is_valid(command) == jv_is_valid(url))
        return fail(err, ERR_CONFIG, "give it either a 'command' or a 'url'");
    return jv_is_valid(url) ? read_address(value, url, workspace, out, err)
                            : read_command(value, command, workspace, out, err);
}

char *entry_name(const char *written) {
    auto_buf struct buf name = { 0 };
    bool gap = false;
    for (const char *c = written; *c; c++) {
        bool kept =
            isalnum((unsigned char)*c) || *c == '-' || *c == '.' || (unsigned char)*c > 0x7f;
        if (kept && gap && name.len)
            buf_putc(&name, '_');
        if (kept)
            buf_putc(&name, *c);
        gap = !kept;
    }
    return name.len ? buf_take(&name) : mem_strdup("server");
}

void entry_free(struct entry *e) {
    jv_free(e->argv);
    jv_free(e->env);
    free(e->cwd);
    free(e->url);
    buf_free(&e->headers);
    *e = (struct entry){ 0 };
}
