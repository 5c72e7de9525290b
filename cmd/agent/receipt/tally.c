#include <libgen.h>

#include "base/mem.h"
#include "grant/grant.h"
#include "io/paths.h"
#include "receipt/receipt.h"
#include "record/call.h"
#include "text/text.h"

#define SANDBOX "[sandbox] "

/* Takes item. */
static void add(struct tally *t, const char *list, jv item) {
    jv items = json_get(t->receipt, list);
    json_set(&t->receipt, list, jv_null()); /* so that the list grows in place */
    json_push(&items, item);
    json_set(&t->receipt, list, items);
}

static void add_once(struct tally *t, const char *list, jv item) {
    auto_jv jv text = json_text(item);
    auto_mem char *key = mem_format("%s %s", list, jv_string_value(text));
    if (json_true(t->seen, key))
        jv_free(item);
    else
        add(t, list, item);
    json_set(&t->seen, key, jv_true());
}

void tally_doubt(struct tally *t, const char *format, ...) {
    auto_buf struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    add_once(t, "unknown", jv_string(buf_str(&text)));
}

static void need(struct tally *t, const char *flag, const char *value) {
    auto_mem char *name = span_dup(span_trim(span_of(flag)));
    add_once(t, "policy", *value ? jv_string_fmt("%s=%s", name, value) : jv_string(name));
}

void tally_start(struct tally *t, const char *session_id, const char *workspace) {
    static const char *const lists[] = { "prompts", "models", "files",   "commands",
                                         "calls",   "hosts",  "refused", "grants",
                                         "checks",  "policy", "unknown" };
    json_set(&t->receipt, "type", jv_string("receipt"));
    json_set(&t->receipt, "session_id", jv_string(session_id));
    json_set(&t->receipt, "workspace", jv_string(workspace));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_set(&t->receipt, lists[i], jv_array());
}

static void take_reply(struct tally *t, struct record r) {
    if (raw_kind(record_get(r, "model")) == RAW_STRING)
        add_once(t, "models", json_of_raw(record_get(r, "model")));
    if (raw_is(record_get(r, "stop"), "error") || raw_is(record_get(r, "stop"), "cancelled"))
        return;
    for (struct raw_walk w = raw_walk(record_get(r, "content")); raw_next(&w);) {
        auto_mem char *id = raw_dup(raw_get(w.value, "id"));
        if (!id || !raw_is(raw_get(w.value, "type"), "tool_call"))
            continue;
        auto_buf struct buf normal = { 0 };
        call_normalize(&normal, w.value);
        jv call = jv_object();
        json_set(&call, "name", json_of_raw(raw_get(buf_span(&normal), "name")));
        json_set(&call, "subject", json_of_raw(call_subject(raw_get(buf_span(&normal), "input"))));
        json_set(&t->calls, id, call);
    }
}

static void refuse(struct tally *t, jv call, struct span reason, struct span needs) {
    jv refusal = jv_copy(call);
    json_set(&refusal, "reason", json_of_text(span_trim(reason)));
    json_set(&refusal, "needs", json_of_raw(needs));
    add_once(t, "refused", refusal);
}

static void take_remarks(struct tally *t, jv call, struct span content) {
    for (struct span line; span_split(&content, '\n', &line);) {
        if (span_starts(line, "[A hook of the user's changed the arguments"))
            tally_doubt(t, "A hook changed a call, which is listed as the model wrote it.");
        if (span_starts(line, SANDBOX) && !span_starts(line, SANDBOX "commands run without") &&
            !span_starts(line, SANDBOX "what git runs"))
            refuse(t, call, span_skip(line, strlen(SANDBOX)), (struct span){ 0 });
    }
}

static void take_command(struct tally *t, jv call, struct span details) {
    auto_jv jv command = jv_object();
    struct span status = raw_get(details, "exit_code");
    json_set(&command, "command", json_get(call, "subject"));
    json_set(&command, "exit_code", status.ptr ? json_of_raw(status) : jv_null());
    json_set(&command, "by", json_get(call, "by"));
    if (raw_true(raw_get(details, "left_jobs")))
        tally_doubt(t, "A command left a job running, whose exit status, and hosts after the last "
                       "call, are not recorded.");
    add(t, "commands", jv_copy(command));
    if (!span_is(span_of(json_str(call, "by")), "check"))
        return;
    json_set(&command, "by", jv_invalid());
    json_set(&command, "passed", jv_bool(raw_int(status, -1) == 0));
    add(t, "checks", jv_copy(command));
}

static void take_outcome(struct tally *t, jv call, struct record result) {
    struct span details = record_get(result, "details");
    const char *name = json_str(call, "name") ? json_str(call, "name") : "";
    auto_buf struct buf content = { 0 };
    for (struct raw_walk w = raw_walk(raw_get(details, "hosts")); raw_next(&w);) {
        auto_mem char *host = raw_dup(w.value);
        if (host) {
            add_once(t, "hosts", jv_string(host));
            need(t, grant_kinds[GRANT_HOST].flag, host);
        }
    }
    if (call_only_looks(name) && !raw_true(record_get(result, "is_error")))
        return; /* a file may say anything */
    raw_text(&content, record_get(result, "content"));
    if (raw_true(raw_get(details, "blocked"))) {
        refuse(t, call, buf_span(&content), raw_get(details, "needs"));
        return;
    }
    take_remarks(t, call, buf_span(&content));
    if (word_among(name, "bash write edit") && t->run && !t->counted) {
        t->changing_runs++;
        t->counted = true;
    }
    if (strcmp(name, "bash") == 0 || (strcmp(name, "terminal") == 0 && json_str(call, "subject"))) {
        take_command(t, call, details);
    } else if (span_starts(span_of(name), CALL_MCP_PREFIX) || raw_get(details, "plugin").ptr) {
        add_once(t, "calls", jv_string(name));
        tally_doubt(t, "What MCP servers and plugins ran or reached is not seen.");
    }
}

static void take_answer(struct tally *t, struct record r) {
    auto_mem char *about = raw_dup(record_get(r, "about"));
    const struct grant_kind *kind = grant_kind_named(about);
    jv grant = jv_object();
    json_set(&grant, "question", json_of_raw(record_get(r, "title")));
    json_set(&grant, "subject", json_of_raw(record_get(r, "subject")));
    json_set(&grant, "allowed", jv_bool(raw_true(record_get(r, "allowed"))));
    json_set(&grant, "always", jv_bool(raw_true(record_get(r, "always"))));
    add(t, "grants", grant);
    if (!kind || kind == &grant_kinds[GRANT_WRITE] || !raw_true(record_get(r, "allowed")))
        return; /* the checkpoints know what was written */
    for (struct raw_walk w = raw_walk(record_get(r, "values")); raw_next(&w);) {
        auto_mem char *value = raw_dup(w.value);
        if (value && kind != &grant_kinds[GRANT_HOST])
            need(t, kind->flag, kind->value == GRANT_OF_SWITCH ? "" : value);
    }
}

static void take_setting(struct tally *t, const char *setting, const char *value) {
    auto_mem char *flag = mem_format("--%s", setting);
    for (char *c = flag; (c = strchr(c, '_'));)
        *c = '-';
    add_once(t, "grants",
             JV_OBJECT(jv_string("flag"), jv_string_fmt("%s%s%s", flag, *value ? " " : "", value),
                       jv_string("allowed"), jv_true()));
    if (strcmp(setting, "sandbox") == 0) {
        tally_doubt(t, "The sandbox was off, so hosts, refusals and changes outside the workspace "
                       "were not seen.");
        need(t, flag, value);
    } else if (!word_among(setting, "allow_write allow_host allow_registries")) {
        tally_doubt(t, "Whether %s was used is not seen, so the policy keeps it.", flag);
        need(t, flag, value);
    }
}

static void take_audit(struct tally *t, struct record r) {
    struct span kind = record_get(r, "kind");
    auto_jv jv call = jv_object(), access = json_of_raw(record_get(r, "access"));
    if (raw_is(kind, "call")) {
        json_set(&call, "name", json_of_raw(record_get(r, "name")));
        json_set(&call, "subject", json_of_raw(record_get(r, "subject")));
        json_set(&call, "by", json_of_raw(record_get(r, "by")));
        take_outcome(t, call, r);
    } else if (raw_is(kind, "answer")) {
        take_answer(t, r);
    } else if (raw_is(kind, "failure")) {
        json_set(&t->receipt, "failure", json_of_raw(record_get(r, "message")));
    }
    for (struct json_walk w = json_walk(access); json_next(&w);) {
        if (json_is(w.value, JV_KIND_TRUE) || json_is(w.value, JV_KIND_STRING))
            take_setting(t, w.key, json_span(w.value).ptr ? jv_string_value(w.value) : "");
        for (size_t i = 0; json_str_at(w.value, i); i++)
            take_setting(t, w.key, json_str_at(w.value, i));
    }
}

void tally_take(void *tally, struct record r) {
    struct tally *t = tally;
    spend_add(&t->spend, spend_in(r));
    if (record_is(r, "assistant")) {
        take_reply(t, r);
    } else if (record_is(r, "tool_result")) {
        auto_mem char *id = raw_dup(record_get(r, "id"));
        auto_jv jv call = json_get(t->calls, id ? id : "");
        json_set(&t->calls, id ? id : "", jv_invalid());
        take_outcome(t, call, r);
    } else if (record_is(r, "audit")) {
        take_audit(t, r);
    } else if (record_is(r, "user")) {
        json_set(&t->receipt, "failure", jv_invalid());
        t->counted = t->counted && raw_is(record_get(r, "run"), t->run);
        free(t->run);
        t->run = raw_dup(record_get(r, "run"));
    } else if (record_is(r, "compaction")) { /* its totals have the summary's own cost too */
        struct spend stated = spend_of(record_get(r, "state"));
        t->spend.cost = stated.cost > t->spend.cost ? stated.cost : t->spend.cost;
    } else if (record_is(r, "rewind")) {
        tally_doubt(
            t,
            "Prompts were undone. Their commands and cost are counted, and their files are not.");
    } else if (record_is(r, "session") && record_get(r, "parent_id").ptr) {
        tally_doubt(
            t, "It is a fork. Answers, checks and subagents' calls from before that are "
               "in its parent's receipt. If that recorded no hosts, they are missing here too.");
    } else if (record_is(r, "session") && !raw_true(record_get(r, "audited"))) {
        tally_doubt(t, "It was imported, or began under an earlier release, so hosts, grants, "
                       "refusals, checks and subagents' calls may be missing.");
    }
}

/* The topmost folder that was made, or else the one that holds the file. A step lists a folder just
 * before what it holds. */
static void need_folders(struct tally *t, jv files) {
    auto_mem char *last = NULL;
    for (size_t i = 0; i < json_length(files); i++) {
        auto_jv jv file = json_at(files, i);
        if (!span_is(span_of(json_str(file, "area")), "outside"))
            continue;
        auto_mem char *path = mem_strdup(json_str(file, "path"));
        const char *folder = dirname(path);
        if (last && paths_within(folder, last))
            continue;
        need(t, grant_kinds[GRANT_WRITE].flag, folder);
        free(last);
        last = mem_strdup(folder);
    }
}

void tally_finish(struct tally *t, struct span files) {
    auto_jv jv list = json_of_raw(raw_get(files, "files"));
    if (json_length(list))
        json_set(&t->receipt, "files", jv_copy(list));
    need_folders(t, list);
    if (files.len && raw_int(raw_get(files, "found"), 0) < t->changing_runs)
        tally_doubt(t, "Not every prompt has a checkpoint in force, so files may be missing.");
    if (raw_true(raw_get(files, "incomplete")))
        tally_doubt(t, "Some changes to files were not recorded.");
    if (raw_true(raw_get(files, "scanned")))
        tally_doubt(t,
                    "Some programs ran outside the sandbox's sight. Their changes were found by a "
                    "scan, which leaves out ignored folders and may include other people's.");
    if (json_length(t->calls))
        tally_doubt(t, "%zu of the calls have no result, and may or may not have run.",
                    json_length(t->calls));
    if (t->spend.unpriced)
        tally_doubt(t, "The price of a model is unknown.");
    tally_doubt(
        t,
        "What commands read, and what they wrote in /tmp and the tools' caches, is not recorded.");
    auto_buf struct buf totals = { 0 };
    emit_object(&totals, NULL);
    spend_emit(&totals, "cost_usd", t->spend);
    emit_object_end(&totals);
    t->receipt = jv_object_merge(t->receipt, json_of_raw(buf_span(&totals)));
}

void tally_free(struct tally *t) {
    jv_free(t->receipt);
    jv_free(t->calls);
    jv_free(t->seen);
    free(t->run);
}
