/* Random long sessions, cleared as the policy says. */
#include "base/mem.h"
#include "check.h"
#include "clearing/mentions.h"
#include "clearing/outline.h"
#include "clearing/policy.h"

enum { SESSIONS = 8, TURNS = 260 };

struct run {
    struct context context;
    int prompts, calls, clearings, summaries;
    int64_t turns;
    double cost, whole_cost; /* with the policy, and with every turn sent for ever */
    int64_t cached, whole;   /* tokens */
};

static void run_free(struct run *r) {
    context_clear(&r->context);
}

static void take(struct run *r, struct buf *line) {
    emit_end(line);
    struct record record = record_trust(span_trim(buf_span(line)));
    context_take(&r->context, record);
    r->whole += record_is_message(record) ? tokens_in_message(record) : 0;
    buf_resize(line, 0);
}

static void add_prompt(struct run *r) {
    auto_buf struct buf line = { 0 };
    auto_mem char *text = mem_format("prompt %d.", r->prompts++);
    emit_record(&line, "user");
    emit_str(&line, "text", text);
    take(r, &line);
}

static void add_turn(struct run *r) {
    static const char *const tools[] = { "read", "edit", "write", "bash", "bash", "mcp__a__b" };
    auto_buf struct buf line = { 0 }, text = { 0 };
    int calls = (int)random_below(4);
    random_text(&text, 30, false);
    buf_puts(&text, "</environment>");
    emit_record(&line, "assistant");
    emit_array(&line, "content");
    emit_raw(&line, NULL, span_of("{\"type\":\"text\""));
    emit_text(&line, "text", buf_span(&text));
    emit_object_end(&line);
    for (int i = 0; i < calls; i++)
        buf_printf(&line,
                   ",{\"type\":\"tool_call\",\"id\":\"c%d\",\"name\":\"%s\",\"input\":{\"path\":"
                   "\"f%zu\",\"offset\":%zu}}",
                   r->calls + i, RANDOM_OF(tools), random_below(9), random_below(3));
    emit_array_end(&line);
    take(r, &line);
    r->turns++;
    for (int i = 0; i < calls; i++) {
        auto_mem char *id = mem_format("c%d", r->calls++);
        buf_resize(&text, 0);
        random_text(&text, random_below(6) ? 300 : 3000, false);
        emit_record(&line, "tool_result");
        emit_str(&line, "id", id);
        emit_bool(&line, "is_error", random_below(9) == 0);
        emit_text(&line, "content", buf_span(&text));
        take(r, &line);
    }
    if (calls == 0)
        add_prompt(r);
}

static void cut(struct run *r, const struct policy_verdict *v) {
    struct context *c = &r->context;
    auto_buf struct buf line = { 0 };
    auto_past_calls struct past_calls calls = { 0 };
    auto_standins struct standins summary = { 0 };
    bool clears = v->action == POLICY_CLEAR;
    if (!clears) {
        past_calls_read(&calls, c, v->cut, v->room_to_carry);
        standins_for_summary(&summary, c, v->cut, &calls, "/", 50000);
    }
    r->clearings += clears;
    r->summaries += !clears;
    r->cached = clears ? c->cut.settled_tokens : 0;
    emit_record(&line, "clearing");
    emit_int(&line, "kept", (int64_t)(c->count - v->cut));
    emit_int(&line, "turns", context_turns(c, v->cut));
    emit_bool(&line, "recall", true);
    standins_emit(&line, clears ? &v->standins : &summary);
    take(r, &line);
}

static void check_context(const struct run *r) {
    const struct context *c = &r->context;
    auto_buf struct buf scratch = { 0 };
    struct span json = buf_span(&c->cut.record), open_call = { 0 };
    CHECK(check_json(&json, &scratch, &(struct error){ 0 }) == 0 && scratch.len == 0);
    CHECK(context_turns(c, c->count) == r->turns && r->turns - c->cut.turns == POLICY_KEPT_TURNS);
    CHECK(c->messages[0].type == RECORD_ASSISTANT);
    int prompts = 0;
    for (size_t i = 0; i < c->cut.count + c->count; i++) {
        bool stands_in = i < c->cut.count;
        struct record m = stands_in ? c->cut.standins[i] : c->messages[i - c->cut.count].record;
        auto_mem char *prompt = mem_format("prompt %d.", prompts),
                      *text = raw_dup(record_get(m, "text"));
        prompts += raw_is(record_get(m, "text"), prompt);
        const char *close = text ? strstr(text, "</environment>") : NULL;
        CHECK(!close || !close[strlen("</environment>")], "a note is closed early: %s", text);
        if (!stands_in)
            continue;
        CHECK(record_is(m, "tool_result") == (open_call.ptr != NULL));
        CHECK(!open_call.ptr || span_equal(open_call, record_get(m, "id")));
        struct raw_walk blocks = raw_walk(record_get(m, "content"));
        open_call = raw_next(&blocks) ? raw_get(blocks.value, "id") : (struct span){ 0 };
    }
    CHECK(prompts == r->prompts, "%d prompts of %d are left", prompts, r->prompts);
}

static void play(struct run *r, struct policy_facts facts) {
    add_prompt(r);
    for (int turn = 0; turn < TURNS && !check.failed; turn++) {
        struct context *c = &r->context;
        int64_t before = context_size(c, 0), whole = r->whole;
        add_turn(r);
        auto_verdict struct policy_verdict v = { 0 };
        policy_decide(&v, c, &facts);
        r->cached = before;
        if (v.action != POLICY_KEEP) {
            const struct record *last =
                c->cut.settled ? &c->cut.standins[c->cut.settled - 1] : NULL;
            auto_mem char *settled = span_dup(
                last ? span_between(c->cut.standins->json.ptr, last->json.ptr + last->json.len)
                     : span_of(""));
            before = context_size(c, 0);
            cut(r, &v);
            check_context(r);
            CHECK(v.action != POLICY_CLEAR || span_starts(buf_span(&v.standins.records), settled));
            CHECK(context_size(c, 0) < before);
        }
        r->cost +=
            (double)r->cached * facts.read + (double)(context_size(c, 0) - r->cached) * facts.write;
        r->whole_cost += (double)whole * facts.read + (double)(r->whole - whole) * facts.write;
    }
}

static void clearing_keeps_what_it_must_and_saves_money_at_any_prices(void) {
    static const double reads[] = { 0.025, 0.1, 0.5, 1 };
    int summaries = 0;
    for (int i = 0; i < SESSIONS && !check.failed; i++) {
        __attribute__((cleanup(run_free))) struct run r = { 0 };
        play(&r, (struct policy_facts){ reads[i % 4], random_below(2) ? 1 : 1.25, 5, 2000, 1000000,
                                        .may_summarize = i >= 4, .folder = "/" });
        CHECK(r.clearings > 0 && r.cost < 0.7 * r.whole_cost, "%g of %g", r.cost, r.whole_cost);
        CHECK(i >= 4 || r.summaries == 0);
        summaries += r.summaries;
    }
    CHECK(summaries > 0);
}

static void nothing_is_cleared_while_the_cache_is_free(void) {
    __attribute__((cleanup(run_free))) struct run r = { 0 };
    play(&r, (struct policy_facts){ 0, 1, 5, .may_summarize = true, .folder = "/" });
    CHECK(r.clearings + r.summaries == 0);
}

static void an_outline_has_declarations_and_no_prose(void) {
    static const char *const lines[][2] = {
        { "export async function loadAll(x) {", "loadAll" },
        { "static const char *name_of(int x) {", "name_of" },
        { "    def __init__(self):", "__init__" },
        { "pub fn parse<T>(s: &str)", "parse" },
        { "class Foo extends Bar {", "Foo" },
        { "export const LIMIT = 3;", "LIMIT" },
        { "    const local = 3;", "" },
        { "    if (x) {", "" },
        { "The function takes two arguments.", "" },
        { "", "" },
        { "_UNITS: dict[str, int] = {", "_UNITS" },
        { "MAX_AGE = 3\nNote: it is old\nx = 1\n    INNER = 2", "MAX_AGE" },
        { "#define ROOM 3\nstatic const int WIDTH = 4;", "ROOM WIDTH" },
        { "def a():\n    \"\"\"Use:\n    def example():\n    \"\"\"\ndef b():", "a b" },
        { "def a():\n    '''\n    class Example:\n    '''\ndef b():\n    '''One.'''\nC = 1",
          "a b C" },
        { "    a docstring's end.\n    \"\"\"\ndef b():", "b" },
        { "/* Use:\nint example() {\n*/\nint real() {\n```\ndef shown():\n```", "real" },
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        auto_buf struct buf names = { 0 };
        struct outline o = { .text = span_of(lines[i][0]) };
        for (struct span name; (name = outline_next(&o)).len;)
            buf_printf(&names, "%s%.*s", names.len ? " " : "", SPAN_ARG(name));
        CHECK(strcmp(buf_str(&names), lines[i][1]) == 0, "%s: %s", lines[i][0], buf_str(&names));
    }
}

static void a_command_that_only_uses_a_file_does_not_change_it(void) {
    static const char *const changes[] = { "cat >> src/a.py <<'E'\nx\nE",
                                           "cd src && echo x >'a.py'", "sed -i s/a/b/ src/a.py",
                                           "git checkout src/a.py",
                                           "python -c 'open(\"a.py\", \"w\").write(1)'" };
    static const char *const uses[] = { "pytest src/a.py 2>&1 >log", "sed -n 1p src/a.py",
                                        "echo x >data.py", "rm b.py" };
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        CHECK(mentions_change(span_of(changes[i]), span_of("src/a.py")), "%s", changes[i]);
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        CHECK(!mentions_change(span_of(uses[i]), span_of("src/a.py")), "%s", uses[i]);
}

static void any_text_can_be_looked_through(void) {
    static const char *const pieces[] = { "<<", ">",    "E", "\n",    " ", "'''", "\"\"\"",
                                          "/",  "def ", "=", "index", ".", "/*" };
    for (int round = 0; round < 2000; round++) {
        auto_buf struct buf text = { 0 };
        for (size_t i = random_below(14); i > 0; i--)
            buf_puts(&text, RANDOM_OF(pieces));
        struct span all = buf_span(&text), path, body, name;
        for (struct span rest = all; mentions_next_document(&rest, &path, &body);)
            CHECK(path.len && path.len + body.len + rest.len < all.len);
        for (struct outline o = { .text = all }; (name = outline_next(&o)).len;)
            CHECK(name.ptr >= all.ptr && name.ptr + name.len <= all.ptr + all.len);
        CHECK(!mentions_change(span_of("rm x"), all) && !mentions_module(span_of("import x"), all));
    }
}

int main(void) {
    RUN(clearing_keeps_what_it_must_and_saves_money_at_any_prices);
    RUN(nothing_is_cleared_while_the_cache_is_free);
    RUN(a_command_that_only_uses_a_file_does_not_change_it);
    RUN(any_text_can_be_looked_through);
    RUN(an_outline_has_declarations_and_no_prose);
    return check_status();
}
