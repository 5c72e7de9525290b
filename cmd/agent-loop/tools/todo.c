#include "tools/todo.h"

#include "base/embed.h"
#include "base/mem.h"
#include "machine/state.h"
#include "text/text.h"
#include "tools/tools.h"

EMBED(todo_record, "cmd/agent-loop/tools/todo.json");

enum { MOST_TASKS = 100, REMINDED_BYTES = 120 };

static const char *const statuses[] = { "pending", "in_progress", "done", "failed", "skipped" };

static const char *field(jv task, const char *key) {
    return json_str(task, key) ? json_str(task, key) : "";
}

bool todo_any(const struct todos *t) {
    return json_length(t->tasks) > 0;
}

void todo_free(struct todos *t) {
    jv_free(take_jv(&t->tasks));
}

void todo_load(struct todos *t, struct span tasks) {
    if (raw_kind(tasks) != RAW_ARRAY)
        return;
    todo_free(t);
    t->tasks = json_of_raw(tasks);
}

void todo_emit(struct buf *out, const struct todos *t) {
    emit_record(out, "todos");
    emit_jv(out, "tasks", t->tasks);
    emit_end(out);
}

static void store_tasks(struct machine *m, jv tasks) {
    auto_buf struct buf line = { 0 };
    todo_emit(&line, &(struct todos){ tasks });
    store_add(m, buf_span(&line));
}

static jv pending_tasks(jv texts) {
    jv tasks = jv_array();
    for (size_t i = 0; i < json_length(texts); i++) {
        jv task = jv_object();
        json_set(&task, "text", json_at(texts, i));
        json_set(&task, "status", jv_string("pending"));
        json_push(&tasks, task);
    }
    return tasks;
}

void todo_set(struct machine *m, jv texts) {
    auto_jv jv tasks = pending_tasks(texts);
    store_tasks(m, tasks);
}

static void list_tasks(struct buf *out, jv tasks) {
    for (size_t i = 0; i < json_length(tasks); i++) {
        auto_jv jv task = json_at(tasks, i);
        buf_printf(out, "%s%zu. [%s] %s", i ? "\n" : "", i + 1, field(task, "status"),
                   field(task, "text"));
        if (*field(task, "validation"))
            buf_printf(out, " (%s)", field(task, "validation"));
    }
}

void todo_recite(struct buf *out, const struct todos *t) {
    if (!todo_any(t))
        return;
    buf_puts(out, "\n\n## Todo list\n");
    list_tasks(out, t->tasks);
}

void todo_remind(struct buf *out, const struct todos *t) {
    size_t count = json_length(t->tasks), open = 0, next = count;
    bool begun = false;
    for (size_t i = 0; i < count; i++) {
        auto_jv jv task = json_at(t->tasks, i);
        bool in_progress = strcmp(field(task, "status"), "in_progress") == 0;
        if (!in_progress && strcmp(field(task, "status"), "pending") != 0)
            continue;
        if (open++ == 0 || (in_progress && !begun))
            next = i;
        begun = begun || in_progress;
    }
    if (open == 0)
        return;
    auto_jv jv task = json_at(t->tasks, next);
    struct span text = utf8_head(span_of(field(task, "text")), REMINDED_BYTES);
    buf_printf(out, "\n\n[todo: %zu of %zu open; %s %zu. %.*s]", open, count,
               begun ? "now" : "next", next + 1, SPAN_ARG(text));
}

static int set(jv *tasks, jv input, struct error *err) {
    auto_jv jv texts = json_get(input, "tasks");
    bool good = json_is(texts, JV_KIND_ARRAY) && json_length(texts) <= MOST_TASKS;
    for (size_t i = 0; good && i < json_length(texts); i++)
        good = span_trim(span_of(json_str_at(texts, i))).len > 0;
    if (!good)
        return fail(err, ERR_INPUT, "set needs tasks, a list of up to %d strings", MOST_TASKS);
    jv_free(*tasks);
    *tasks = pending_tasks(texts);
    return 0;
}

static int update(jv *tasks, jv input, struct error *err) {
    int64_t index = tools_count(input, "index");
    const char *status = field(input, "status");
    struct span validation = span_trim(span_of(field(input, "validation")));
    size_t known = 0;
    while (known < COUNT_OF(statuses) && strcmp(statuses[known], status) != 0)
        known++;
    if (json_length(*tasks) == 0)
        return fail(err, ERR_INPUT, "the list is empty; make one with set");
    if (index < 1 || (size_t)index > json_length(*tasks))
        return fail(err, ERR_INPUT, "update needs index, from 1 to %zu", json_length(*tasks));
    if (known == COUNT_OF(statuses))
        return fail(err, ERR_INPUT,
                    "update needs status: pending, in_progress, done, failed or skipped");
    if (strcmp(status, "done") == 0 && validation.len == 0)
        return fail(err, ERR_INPUT, "done needs validation: say how you checked the result");
    jv task = json_at(*tasks, (size_t)index - 1);
    json_set(&task, "status", jv_string(status));
    json_set(&task, "validation", validation.len ? json_of_text(validation) : jv_invalid());
    *tasks = jv_array_set(*tasks, (int)index - 1, task);
    return 0;
}

static int apply(jv *tasks, jv input, struct error *err) {
    const char *op = field(input, "op");
    if (strcmp(op, "set") == 0)
        return set(tasks, input, err);
    if (strcmp(op, "update") == 0)
        return update(tasks, input, err);
    if (strcmp(op, "clear") == 0) {
        jv_free(*tasks);
        *tasks = jv_array();
        return 0;
    }
    return strcmp(op, "view") == 0 ? 0 : fail(err, ERR_INPUT, "op is set, update, view or clear");
}

static void run(struct machine *m, struct call *call, struct span raw) {
    auto_jv jv input = json_of_raw(raw);
    auto_jv jv tasks = jv_copy(m->todos.tasks);
    auto_buf struct buf text = { 0 };
    struct error err;
    if (apply(&tasks, input, &err) < 0) {
        call_finish(m, call, true, err.message, (struct span){ 0 });
        return;
    }
    if (strcmp(field(input, "op"), "view") != 0)
        store_tasks(m, tasks);
    list_tasks(&text, tasks);
    call_finish(m, call, false, text.len ? buf_str(&text) : "The list is empty.",
                (struct span){ 0 });
}

const struct own_tool tool_todo = { .name = "todo", .record = todo_record, .run = run };
