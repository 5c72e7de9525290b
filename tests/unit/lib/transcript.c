#include "transcript/transcript.h"

#include "base/mem.h"
#include "check.h"

enum { ROUNDS = 300, MOST_CALLS = 4096 };

/* The words SECRET are meant for the model alone. */
#define REMINDER "\\n\\n[todo: SECRET]"

/* What a front end would make of the items. */
struct reader {
    struct buf main, nested; /* the conversation, as text: the main agent's, and the subagents' */
    size_t reply_start[2];
    int calls, open, errors;
    bool ended[MOST_CALLS], out_of_order;
};

static void reader_free(struct reader *r) {
    buf_free(&r->main);
    buf_free(&r->nested);
}

static void show(void *context, const struct item *item) {
    struct reader *r = context;
    struct buf *out = item->parent ? &r->nested : &r->main;
    size_t *reply_start = &r->reply_start[item->parent != NULL];
    if (item->kind == ITEM_CALL) {
        item->call->mark = (size_t)++r->calls;
        r->open++;
    }
    if (item->call)
        r->out_of_order |= !item->call->mark || r->ended[item->call->mark];
    if (item->parent)
        r->out_of_order |= r->ended[item->parent->mark];
    if (item->call && item->kind == ITEM_CALL_ENDED) {
        r->ended[item->call->mark] = true;
        r->open--;
        buf_printf(out, "<%.*s %.*s %d>", SPAN_ARG(item->call->name), SPAN_ARG(item->call->subject),
                   item->verdict);
    }
    r->errors += item->kind == ITEM_ERROR && !item->repeated;
    if (item->kind == ITEM_RETRY)
        buf_resize(out, *reply_start);
    else if (!item->repeated && item->kind != ITEM_CALL_OUTPUT)
        raw_text(out, item->text);
    if (item->kind != ITEM_TEXT_DELTA && item->kind != ITEM_THINKING_DELTA)
        *reply_start = out->len;
}

static void read_lines(struct reader *r, struct transcript *t, struct span lines) {
    for (struct span line; span_split(&lines, '\n', &line);)
        transcript_take(t, record_trust(line), show, r);
    transcript_end(t, show, r);
}

/* A run as the supervisor sends it, and as its session stores it. */
struct run {
    struct buf live, stored;
    int serial;
};

static void run_free(struct run *run) {
    buf_free(&run->live);
    buf_free(&run->stored);
}

#define LIVE(...) buf_printf(&run->live, __VA_ARGS__)
#define BOTH(...) (LIVE(__VA_ARGS__), buf_printf(&run->stored, __VA_ARGS__))

static void add_wrapped(struct buf *out, const char *opening, struct span lines) {
    for (struct span line; span_split(&lines, '\n', &line);)
        buf_printf(out, "{%s,\"record\":%.*s}\n", opening, SPAN_ARG(line));
}

static void add_run(struct run *run, int depth);

static void add_result(struct run *run, int id, int depth) {
    static const char *const endings[] = {
        "\"is_error\":false",
        "\"is_error\":true",
        "\"is_error\":true,\"details\":{\"exit_code\":2}",
        "\"is_error\":true,\"details\":{\"blocked\":true}",
    };
    LIVE("{\"type\":\"tool_start\",\"id\":\"%d\"}\n", id);
    LIVE("{\"type\":\"tool_delta\",\"id\":\"%d\",\"text\":\"so far\"}\n", id);
    if (depth < 2 && random_below(4) == 0) { /* whose calls have the same ids as ours */
        __attribute__((cleanup(run_free))) struct run child = { 0 };
        auto_mem char *opening = mem_format("\"type\":\"subagent\",\"id\":\"%d\"", id);
        add_run(&child, depth + 1);
        add_wrapped(&run->live, opening, buf_span(&child.live));
    }
    const char *ending = RANDOM_OF(endings), *reminder = random_below(2) ? REMINDER : "";
    if (random_below(8))
        BOTH("{\"type\":\"tool_result\",\"id\":\"%d\",\"content\":\"out%d%s\",\"reminder\":\"%s\",%"
             "s}\n",
             id, id, reminder, reminder, ending);
}

static void add_reply(struct run *run, int depth) {
    int n = ++run->serial, calls = (int)random_below(4), shift = (int)random_below(4);
    if (random_below(4) == 0)
        LIVE("{\"type\":\"text_delta\",\"text\":\"void\"}\n{\"type\":\"retry\"}\n");
    if (random_below(2))
        LIVE("{\"type\":\"thinking_delta\",\"text\":\"hm\"}\n"
             "{\"type\":\"text_delta\",\"text\":\"say\"}\n"
             "{\"type\":\"text_delta\",\"text\":\"%d\"}\n",
             n);
    BOTH("{\"type\":\"assistant\",\"content\":[{\"type\":\"thinking\",\"text\":\"hm\"},"
         "{\"type\":\"text\",\"text\":\"say%d\"}",
         n);
    for (int i = 0; i < calls; i++)
        BOTH(",{\"type\":\"tool_call\",\"id\":\"%d\",\"name\":\"Read\",\"input\":{\"file_path\":"
             "\"f%d\"}}",
             i, n);
    BOTH("]}\n");
    for (int i = 0; i < calls; i++)
        LIVE("{\"type\":\"tool_call\",\"id\":\"%d\",\"name\":\"read\",\"input\":{\"path\":\"f%d\"}}"
             "\n",
             i, n);
    for (int i = 0; i < calls; i++)
        add_result(run, (i + shift) % calls, depth);
}

static void add_run(struct run *run, int depth) {
    static const char *const prompts[] = {
        "\"text\":\"do it\"",
        "\"text\":\"<environment>\\nSECRET\\n</environment>\\n\\ndo it\"",
        "\"text\":\"<environment>SECRET</environment>\"",
        "\"text\":\"SECRET\",\"typed\":\"/do it\"",
    };
    const char *prompt = RANDOM_OF(prompts);
    BOTH("{\"type\":\"user\",%s}\n", prompt);
    for (size_t replies = random_below(4); replies > 0; replies--)
        add_reply(run, depth);
    LIVE("{\"type\":\"error\",\"message\":\"no\"}\n"
         "{\"type\":\"result\",\"error\":{\"message\":\"no\"}}\n");
}

#define auto_reader __attribute__((cleanup(reader_free)))

static void a_conversation_reads_the_same_live_and_from_its_history(void) {
    for (int round = 0; round < ROUNDS; round++) {
        __attribute__((cleanup(run_free))) struct run run = { 0 };
        auto_buf struct buf past = { 0 };
        auto_transcript struct transcript first = { 0 }, second = { 0 };
        auto_reader struct reader live = { 0 }, later = { 0 };
        int runs = 1 + (int)random_below(3);
        for (int i = 0; i < runs; i++)
            add_run(&run, 0);
        add_wrapped(&past, "\"type\":\"past\"", buf_span(&run.stored));
        read_lines(&live, &first, buf_span(&run.live));
        read_lines(&later, &second, buf_span(&past));
        CHECK(span_equal(buf_span(&live.main), buf_span(&later.main)), "%s\n# %s",
              buf_str(&live.main), buf_str(&later.main));
        CHECK(first.messages == second.messages && live.errors == runs);
        CHECK(!strstr(buf_str(&live.main), "SECRET") && !strstr(buf_str(&live.nested), "SECRET"));
        CHECK(!strstr(buf_str(&live.main), "void") && !strstr(buf_str(&live.main), "Read"));
    }
}

static void whatever_is_lost_or_repeated_each_call_begins_once_and_ends_once(void) {
    for (int round = 0; round < ROUNDS; round++) {
        __attribute__((cleanup(run_free))) struct run run = { 0 };
        auto_buf struct buf damaged = { 0 };
        auto_transcript struct transcript t = { 0 };
        auto_reader struct reader r = { 0 };
        add_run(&run, 0);
        for (struct span rest = buf_span(&run.live), line; span_split(&rest, '\n', &line);)
            for (size_t copies = (random_below(8) + 7) / 7; copies > 0; copies--)
                buf_printf(
                    &damaged, "%.*s\n",
                    SPAN_ARG(random_below(20) ? line : span_head(line, random_below(line.len))));
        read_lines(&r, &t, buf_span(&damaged));
        CHECK(!r.out_of_order && r.open == 0 && t.agent.count == 0, "%s", buf_str(&damaged));
    }
}

static void only_environment_blocks_that_start_a_line_are_hidden(void) {
    static const char *const cases[][2] = {
        { "<environment>a</environment>\n<environment>b\nc</environment>\n\nhi", "hi" },
        { "hi\n\n<environment>a</environment>\n", "hi" },
        { "one\n<environment>a</environment>\ntwo", "one\ntwo" },
        { "<pom>\n  <environment>dev</environment>\n</pom>\n", NULL },
        { "<environment> is never closed\n<environment>", NULL },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        auto_buf struct buf line = { 0 }, words = { 0 };
        emit_record(&line, "user");
        emit_str(&line, "text", cases[i][0]);
        emit_object_end(&line);
        transcript_words(&words, record_trust(buf_span(&line)));
        CHECK(span_is(buf_span(&words), cases[i][1] ? cases[i][1] : cases[i][0]), "%s",
              buf_str(&words));
    }
}

int main(void) {
    RUN(a_conversation_reads_the_same_live_and_from_its_history);
    RUN(whatever_is_lost_or_repeated_each_call_begins_once_and_ends_once);
    RUN(only_environment_blocks_that_start_a_line_are_hidden);
    return check_status();
}
