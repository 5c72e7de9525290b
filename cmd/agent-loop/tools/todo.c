#include "tools/todo.h"

#include "base/embed.h"
#include "base/mem.h"
#include "text/text.h"
#include "json/emit.h"

EMBED(todo_json, "cmd/agent-loop/tools/todo.json");

const char *const todo_tool = todo_json;

enum { MOST_TASKS = 100, REMINDED_BYTES = 120 };

static const char *const statuses[] = { "pending", "in_progress", "done", "failed", "skipped" };

static const char *field(jv task, const char *key) {
    return json_str(task, key) ? json_str(task, key) : "";
}

void todo_emit(struct buf *out, jv tasks) {
    emit_record(out, "todos");
    emit_jv(out, "tasks", tasks);
    emit_end(out);
}

jv todo_of_texts(jv texts) {
    jv tasks = jv_array();
    for (size_t i = 0; i < json_length(texts); i++) {
        jv task = jv_object();
        json_set(&task, "text", json_at(texts, i));
        json_set(&task, "status", jv_string("pending"));
        json_push(&tasks, task);
    }
    return tasks;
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

void todo_recite(struct buf *out, jv tasks) {
    if (json_length(tasks) == 0)
        return;
    buf_puts(out, "\n\n## Todo list\n");
    list_tasks(out, tasks);
}

void todo_remind(struct buf *out, jv tasks) {
    size_t count = json_length(tasks), open = 0, next = count;
    bool begun = false;
    for (size_t i = 0; i < count; i++) {
        auto_jv jv task = json_at(tasks, i);
        bool in_progress = strcmp(field(task, "status"), "in_progress") == 0;
        if (!in_progress && strcmp(field(task, "status"), "pending") != 0)
            continue;
        if (open++ == 0 || (in_progress && !begun))
            next = i;
        begun = begun || in_progress;
    }
    if (open == 0)
        return;
    auto_jv jv task = json_at(tasks, next);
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
    *tasks = todo_of_texts(texts);
    return 0;
}

static int update(jv *tasks, jv input, struct error *err) {
    int64_t index = input_count(input, "index");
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

int todo_run(jv tasks, jv input, struct buf *record, struct buf *text, struct error *err) {
    auto_jv jv changed = jv_copy(tasks);
    if (apply(&changed, input, err) < 0)
        return -1;
    if (strcmp(field(input, "op"), "view") != 0)
        todo_emit(record, changed);
    list_tasks(text, changed);
    buf_puts(text, text->len ? "" : "The list is empty.");
    return 0;
}

int64_t input_count(jv input, const char *key) {
    const char *text = json_str(input, key);
    char *end = NULL;
    int64_t count = text ? strtoll(text, &end, 10) : json_int(input, key, 0);
    return end && *end ? 0 : count;
}
