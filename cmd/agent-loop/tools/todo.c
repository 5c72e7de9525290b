#include "tools/todo.h"

#include "base/embed.h"
#include "base/mem.h"
#include "core/reminder.h"
#include "text/text.h"
#include "tools/spelling.h"
#include "json/emit.h"

EMBED(todo_json, "cmd/agent-loop/tools/todo.json");

const char *const todo_tool = todo_json;

enum { MOST_TASKS = 100, REMINDED_BYTES = 120 };

/* Each with other agents' words for it. */
static const char *const statuses[][2] = {
    { "pending", "pending todo open notstarted queued" },
    { "in_progress", "inprogress doing active started running current" },
    { "done", "done completed complete finished" },
    { "failed", "failed error blocked" },
    { "skipped", "skipped skip cancelled canceled abandoned" },
};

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

static bool is_open(jv task) {
    return strcmp(field(task, "status"), "in_progress") == 0 ||
           strcmp(field(task, "status"), "pending") == 0;
}

size_t todo_count_open(jv tasks) {
    size_t open = 0;
    for (size_t i = 0; i < json_length(tasks); i++) {
        auto_jv jv task = json_at(tasks, i);
        open += is_open(task);
    }
    return open;
}

void todo_remind(struct buf *out, jv tasks) {
    size_t count = json_length(tasks), open = 0, next = count;
    bool begun = false;
    for (size_t i = 0; i < count; i++) {
        auto_jv jv task = json_at(tasks, i);
        bool in_progress = strcmp(field(task, "status"), "in_progress") == 0;
        if (!is_open(task))
            continue;
        if (open++ == 0 || (in_progress && !begun))
            next = i;
        begun = begun || in_progress;
    }
    if (open == 0)
        return;
    auto_jv jv task = json_at(tasks, next);
    struct span text = utf8_head(span_of(field(task, "text")), REMINDED_BYTES);
    buf_printf(out, REMINDER_START "%zu of %zu open; %s %zu. %.*s]", open, count,
               begun ? "now" : "next", next + 1, SPAN_ARG(text));
}

static int set_status(jv *task, jv given, struct error *err) {
    struct span validation = span_trim(span_of(field(given, "validation")));
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        if (!spelling_among(span_of(field(given, "status")), statuses[i][1]))
            continue;
        json_set(task, "status", jv_string(statuses[i][0]));
        json_set(task, "validation", validation.len ? json_of_text(validation) : jv_invalid());
        return 0;
    }
    return fail(err, ERR_INPUT, "a status is pending, in_progress, done, failed or skipped");
}

/* Of a string, or of an object under any agent's name for it. Lent. */
static struct span text_of(jv given) {
    static const char *const keys[] = { "text", "content", "step", "task", "title", "description" };
    struct span text = json_span(given);
    for (size_t i = 0; i < COUNT_OF(keys) && !text.len; i++)
        text = span_of(json_str(given, keys[i]));
    return span_trim(text);
}

/* The caller owns the list. It may have come as JSON in a string, as lines, or as one task. */
static jv list_of(jv input) {
    auto_jv jv given = json_get(input, "tasks"), parsed = jv_invalid();
    if (json_is(given, JV_KIND_OBJECT))
        return JV_ARRAY(take_jv(&given));
    if (!json_is(given, JV_KIND_STRING))
        return take_jv(&given);
    if (span_starts(span_trim(json_span(given)), "[") &&
        json_parse(json_span(given), &parsed, &(struct error){ 0 }) == 0)
        return take_jv(&parsed);
    jv lines = jv_array();
    for (struct span rest = json_span(given), line; span_split(&rest, '\n', &line);)
        if (span_trim(line).len)
            json_push(&lines, json_of_text(line));
    return lines;
}

static int add(jv *tasks, jv input, struct error *err) {
    auto_jv jv given = list_of(input);
    if (!jv_is_valid(given) && text_of(input).len)
        json_push(&given, jv_copy(input));
    if (!json_is(given, JV_KIND_ARRAY) || json_length(*tasks) + json_length(given) > MOST_TASKS)
        return fail(err, ERR_INPUT, "give tasks, a list of up to %d strings", MOST_TASKS);
    for (size_t i = 0; i < json_length(given); i++) {
        auto_jv jv each = json_at(given, i), task = jv_object();
        if (text_of(each).len == 0)
            return fail(err, ERR_INPUT, "task %zu has no text", i + 1);
        json_set(&task, "text", json_of_text(text_of(each)));
        json_set(&task, "status", jv_string("pending"));
        if (json_str(each, "status") && set_status(&task, each, err) < 0)
            return -1;
        json_push(tasks, take_jv(&task));
    }
    return 0;
}

static int clear(jv *tasks, jv input, struct error *err) {
    (void)input, (void)err;
    jv_free(*tasks);
    *tasks = jv_array();
    return 0;
}

static int set(jv *tasks, jv input, struct error *err) {
    clear(tasks, input, err);
    return add(tasks, input, err);
}

/* From 1, by its number or else by its text. 0 if there is none. */
static int64_t index_of(jv tasks, jv given) {
    int64_t index = input_count(given, "index");
    index = index ? index : input_count(given, "id");
    for (size_t i = 0; !index && i < json_length(tasks); i++) {
        auto_jv jv task = json_at(tasks, i);
        index = span_equal(text_of(given), text_of(task)) ? (int64_t)i + 1 : 0;
    }
    return index > 0 && (size_t)index <= json_length(tasks) ? index : 0;
}

static int update_one(jv *tasks, jv given, struct error *err) {
    int64_t index = index_of(*tasks, given);
    if (json_length(*tasks) == 0)
        return fail(err, ERR_INPUT, "the list is empty; make one with set");
    if (index == 0)
        return fail(err, ERR_INPUT, "update needs index, from 1 to %zu", json_length(*tasks));
    auto_jv jv task = json_at(*tasks, (size_t)index - 1);
    if (set_status(&task, given, err) < 0)
        return -1;
    *tasks = jv_array_set(*tasks, (int)index - 1, take_jv(&task));
    return 0;
}

/* A list whose members are all known tasks changes those, and any other is a new list. */
static int update(jv *tasks, jv input, struct error *err) {
    auto_jv jv several = list_of(input);
    if (json_length(several) == 0 || input_count(input, "index"))
        return update_one(tasks, input, err);
    for (size_t i = 0; i < json_length(several); i++) {
        auto_jv jv each = json_at(several, i);
        if (!json_str(each, "status") || !index_of(*tasks, each))
            return set(tasks, input, err);
        if (update_one(tasks, each, err) < 0)
            return -1;
    }
    return 0;
}

static int finish(jv *tasks, jv input, struct error *err) {
    auto_jv jv given = jv_copy(input);
    json_set(&given, "status", jv_string("done"));
    return update_one(tasks, given, err);
}

static const struct {
    const char *names;
    int (*apply)(jv *tasks, jv input, struct error *err);
} operations[] = {
    { "set write create replace", set }, { "add append", add },    { "update mark", update },
    { "done complete finish", finish },  { "clear reset", clear }, { "view list read get show" },
};

/* Without an op, the other parameters tell it. */
static struct span operation_of(jv input) {
    auto_jv jv tasks = json_get(input, "tasks");
    if (json_str(input, "op"))
        return span_of(json_str(input, "op"));
    if (json_str(input, "status") || json_true(input, "merge"))
        return span_of("update");
    return span_of(jv_is_valid(tasks) ? "set" : "view");
}

int todo_run(jv tasks, jv input, struct buf *record, struct buf *text, struct error *err) {
    auto_jv jv changed = json_length(tasks) ? jv_copy(tasks) : jv_array();
    size_t i = 0;
    while (i < COUNT_OF(operations) && !spelling_among(operation_of(input), operations[i].names))
        i++;
    if (i == COUNT_OF(operations))
        return fail(err, ERR_INPUT, "op is set, update, view or clear");
    if (operations[i].apply && operations[i].apply(&changed, input, err) < 0)
        return -1;
    if (operations[i].apply)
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
