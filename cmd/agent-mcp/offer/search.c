#include "offer/search.h"

#include <ctype.h>

#include "base/mem.h"
#include "client/features.h"
#include "record/call.h"
#include "text/text.h"

enum { MOST_DESCRIBED = 5, MOST_SUMMARIZED = 60, SUMMARY_BYTES = 100, PROSE_BYTES = 2000 };

void search_announce(struct buf *out, const struct pool *p) {
    auto_buf struct buf text = { 0 };
    buf_puts(&text, "Find tools and resources of these MCP servers: ");
    for (size_t i = 0; i < p->count; i++) {
        const char *about = json_str(p->all[i]->written, "description");
        buf_printf(&text, "%s%s", i ? ", " : "", p->all[i]->name);
        if (about)
            buf_printf(&text, " (%.*s)", SPAN_ARG(utf8_head(span_of(about), SUMMARY_BYTES)));
    }
    emit_record(out, "tool");
    emit_str(out, "name", SEARCH_TOOL);
    emit_text(out, "description", buf_span(&text));
    emit_raw(
        out, "parameters",
        span_of(
            "{\"type\":\"object\",\"properties\":{\"query\":{\"type\":\"string\",\"description\":"
            "\"Keywords or a tool's name; omit to list all\"},\"server\":{\"type\":\"string\"}}}"));
    emit_str(out, "source", "mcp");
    emit_bool(out, "read_only", true);
    emit_end(out);

    emit_record(out, "tool");
    emit_str(out, "name", CALL_MCP);
    emit_str(out, "description", "Call a tool found with " SEARCH_TOOL);
    emit_raw(out, "parameters",
             span_of("{\"type\":\"object\",\"properties\":{\"server\":{\"type\":\"string\"},"
                     "\"tool\":{\"type\":\"string\"},\"arguments\":{\"type\":\"object\","
                     "\"additionalProperties\":true}},\"required\":[\"server\",\"tool\"]}"));
    emit_str(out, "source", "mcp");
    emit_str(out, "prefix", CALL_MCP_PREFIX);
    emit_end(out);
}

static bool next_word(struct span *rest, struct span *word) {
    for (; rest->len; *rest = span_skip(*rest, 1)) {
        size_t size = 0;
        while (size < rest->len &&
               (isalnum((unsigned char)rest->ptr[size]) || (unsigned char)rest->ptr[size] > 0x7f))
            size++;
        if (size) {
            *word = span_head(*rest, size);
            *rest = span_skip(*rest, size);
            return true;
        }
    }
    return false;
}

/* How well a raw tool fits the words of a query; 0 if not at all. */
static int score_tool(const char *server, struct span tool, struct span query) {
    auto_buf struct buf name = { 0 }, prose = { 0 };
    raw_text(&name, raw_get(tool, "name"));
    raw_text(&prose, raw_get(tool, "title"));
    buf_printf(&prose, " %s ", server);
    raw_text(&prose, raw_get(tool, "description"));
    int score = span_equal(span_trim(query), buf_span(&name)) ? 1000 : 0;
    for (struct span word; next_word(&query, &word);) {
        bool plural = word.len > 3 && span_ends(word, "s");
        auto_mem char *stem = span_dup(span_head(word, word.len - plural));
        int weight = word.len > 2 ? 3 : 1; /* "a" and "of" are found everywhere */
        score +=
            weight * (3 * !!strcasestr(buf_str(&name), stem) + !!strcasestr(buf_str(&prose), stem));
    }
    return score;
}

void search_summary(struct buf *out, struct span tool) {
    auto_buf struct buf text = { 0 };
    raw_text(&text, raw_get(tool, "description"));
    struct span rest = span_trim(buf_span(&text)), line = { 0 };
    span_split(&rest, '\n', &line);
    line = span_trim(line);
    buf_add(out, utf8_head(line, SUMMARY_BYTES));
    buf_puts(out, line.len > SUMMARY_BYTES ? "..." : "");
}

struct tool_match {
    const struct server *server;
    struct span tool;
    int score;
    size_t order;
};

static int by_score(const void *left, const void *right) {
    const struct tool_match *a = left, *b = right;
    return a->score != b->score ? b->score - a->score
                                : (a->order > b->order) - (a->order < b->order);
}

static void describe(struct buf *out, const struct tool_match *h) {
    auto_mem char *text = raw_dup(raw_get(h->tool, "description"));
    emit_object(out, NULL);
    emit_str(out, "server", h->server->name);
    emit_raw(out, "tool", raw_get(h->tool, "name"));
    emit_text(out, "description", utf8_head(span_of(text), PROSE_BYTES));
    emit_raw(out, "arguments", raw_get(h->tool, "inputSchema"));
    emit_end(out);
}

/* Names, under their servers; with summaries, unless there are many. */
static void name_all(struct buf *out, const struct tool_match *hits, size_t count) {
    bool brief = count > MOST_SUMMARIZED;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || hits[i].server != hits[i - 1].server)
            buf_printf(out, "%sserver %s:", i ? "\n" : "", hits[i].server->name);
        buf_puts(out, brief ? " " : "\n  ");
        raw_text(out, raw_get(hits[i].tool, "name"));
        if (!brief) {
            buf_puts(out, ": ");
            search_summary(out, hits[i].tool);
        }
    }
    buf_puts(out, count ? "\n" : "");
}

static void add_instructions(struct buf *out, const struct tool_match *hits, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct server *s = hits[i].server;
        size_t first = 0;
        while (hits[first].server != s)
            first++;
        if (first == i && s->instructions)
            buf_printf(out, "The server %s says: %.*s\n", s->name,
                       SPAN_ARG(utf8_head(span_trim(span_of(s->instructions)), PROSE_BYTES)));
    }
}

static void report(struct buf *out, struct tool_match *hits, size_t count, bool asked) {
    size_t found = 0;
    qsort(hits, count, sizeof *hits, by_score);
    while (found < count && hits[found].score > 0)
        found++;
    if (found == 0 && count > MOST_DESCRIBED) {
        buf_printf(out, "%sSearch for one of these by name to see its arguments.\n",
                   asked ? "Nothing matches. " : "");
        name_all(out, hits, count);
        return;
    }
    found = found ? found : count;
    size_t shown = found < MOST_DESCRIBED ? found : MOST_DESCRIBED;
    size_t named = found - shown < MOST_SUMMARIZED / 3 ? found - shown : MOST_SUMMARIZED / 3;
    for (size_t i = 0; i < shown; i++) {
        auto_buf struct buf line = { 0 };
        describe(&line, &hits[i]);
        buf_add(out, buf_span(&line));
    }
    if (named)
        buf_printf(out,
                   "%zu more match less well; search by name for their arguments. The next are:\n",
                   found - shown);
    name_all(out, hits + shown, named);
    add_instructions(out, hits, shown);
}

int search_run(struct pool *p, struct span input, const struct waiter *w, struct buf *out,
               struct error *err) {
    auto_mem char *query = raw_dup(raw_get(input, "query")),
                  *name = raw_dup(raw_get(input, "server"));
    auto_buf struct buf remarks = { 0 };
    const struct server *only = NULL;
    if ((name && *name && !(only = pool_find(p, name, err))) ||
        pool_list(p, only, w, &remarks, err) < 0)
        return -1;
    auto_mem struct tool_match *hits = NULL;
    size_t count = 0, withheld = 0;
    for (size_t i = 0; i < p->count; i++) {
        const struct server *s = p->all[i];
        if (!s->listed || (only && s != only))
            continue;
        for (struct span rest = buf_span(&s->tools), tool; span_split(&rest, '\n', &tool);) {
            if (!tools_is_allowed(s, tool)) {
                withheld++;
                continue;
            }
            hits = mem_grow(hits, count, sizeof *hits);
            hits[count] =
                (struct tool_match){ s, tool, score_tool(s->name, tool, span_of(query)), count };
            count++;
        }
    }
    if (!hits && remarks.len)
        return fail(err, ERR_STAGE, "%.*s", SPAN_ARG(span_trim(buf_span(&remarks))));
    if (hits)
        report(out, hits, count, query && *query);
    else
        buf_puts(out, "There are no tools.\n");
    if (withheld)
        buf_printf(out, "This run is read-only, so %zu that may change things are left out.\n",
                   withheld);
    buf_add(out, buf_span(&remarks));
    return 0;
}
