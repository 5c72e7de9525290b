#include "hooks/hook.h"

#include <signal.h>
#include <stdio.h>

#include "base/mem.h"
#include "config/rules.h"
#include "confine/plan/environment.h"
#include "hooks/claude.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/files.h"
#include "os/process.h"
#include "record/call.h"
#include "rules/rule.h"
#include "text/text.h"
#include "unconfined/unconfined.h"

/* With the tool stage on another machine, the workspace is not here. */
static char *folder_for(jv entry, const struct setup *setup) {
    const char *given = json_str(entry, "cwd");
    if (access(setup->cwd, X_OK) < 0)
        return mem_strdup("/");
    auto_mem char *folder = given ? paths_resolve(setup->project, given) : NULL;
    return folder ? file_canonical(folder) : mem_strdup(setup->cwd);
}

static int add_hook(struct hooks *h, enum event_id event, jv entry, struct error *err) {
    const char *command = json_str(entry, "command"), *matcher = json_str(entry, "matcher");
    if (!command)
        return fail(err, ERR_CONFIG, "a %s hook has no command", event_names[event]);
    h->all = mem_grow(h->all, h->count, sizeof *h->all);
    struct hook *hook = &h->all[h->count++];
    *hook = (struct hook){ .event = event,
                           .entry = jv_copy(entry),
                           .command = command,
                           .is_claudes = span_is(span_of(json_str(entry, "format")), "claude"),
                           .when = { json_str(entry, "when") } };
    if (matcher_takes_all(matcher))
        return 0;
    if (matcher_compile(matcher, &hook->matcher, err) < 0)
        return -1;
    hook->selective = true;
    return 0;
}

int hooks_load(struct hooks *h, const struct setup *setup, struct error *err) {
    jv settings = setup->settings;
    if (!settings_true(settings, "run_hooks"))
        return 0;
    auto_jv jv by_event = settings_get(settings, "hooks");
    for (enum event_id event = 0; event < EVENT_COUNT; event++) {
        auto_jv jv entries = json_get(by_event, event_names[event]);
        for (size_t i = 0; i < json_length(entries); i++) {
            auto_jv jv entry = json_at(entries, i);
            if (add_hook(h, event, entry, err) < 0)
                return -1;
            /* Before any tool runs. A change is reported when the hook is due. */
            auto_jv jv command = json_get(entry, "command");
            auto_mem char *folder = folder_for(entry, setup);
            unconfined_check(&(struct unconfined){ setup, command, folder }, &(struct error){ 0 });
        }
    }
    return 0;
}

/* A guard written for "Glob" or "shell" is meant for the tool that such a call becomes. */
static bool names_by_other_spelling(const struct hook *hook, const char *subject) {
    struct span rest = span_of(json_str(hook->entry, "matcher")), word;
    while (span_split(&rest, '|', &word))
        if (span_is(span_of(call_builtin_name(word)), subject))
            return true;
    return false;
}

static bool names(const struct hook *hook, const char *subject) {
    return regexec(&hook->matcher, subject, 0, NULL, 0) == 0 ||
           (hook->is_claudes && regexec(&hook->matcher, claude_tool(subject), 0, NULL, 0) == 0) ||
           names_by_other_spelling(hook, subject);
}

/* A terminal must be no way round a guard on bash. */
static bool hook_matches(const struct hook *hook, enum event_id event, const char *subject) {
    return hook->event == event && (!subject || !hook->selective || names(hook, subject) ||
                                    (strcmp(subject, "terminal") == 0 && names(hook, "bash")));
}

bool hooks_any(const struct hooks *h, enum event_id event, const char *subject) {
    for (size_t i = 0; i < h->count; i++)
        if (hook_matches(&h->all[i], event, subject))
            return true;
    return false;
}

bool hooks_may_redact(const struct hooks *h, const char *tool) {
    for (size_t i = 0; i < h->count; i++)
        if (!h->all[i].is_claudes && hook_matches(&h->all[i], EVENT_TOOL_END, tool))
            return true;
    return false;
}

void hooks_free(struct hooks *h) {
    for (size_t i = 0; i < h->count; i++) {
        if (h->all[i].selective)
            regfree(&h->all[i].matcher);
        condition_free(&h->all[i].when);
        jv_free(h->all[i].entry);
    }
    free(h->all);
    *h = (struct hooks){ 0 };
}

/* The kernel tells only our own child that we have died. This one passes it on to its group, as a
 * timeout would. What a hook leaves running when it ends is its own affair. */
static int watch_parent(void *program) {
    struct error err = { 0 };
    pid_t parent = getppid();
    os_close_others(NULL, 0);
    auto_fd int orphaned = signals_open((int[]){ SIGTERM, 0 }, &err);
    auto_proc struct proc *child = orphaned < 0 ? NULL : proc_start(program, &err);
    if (!child) {
        dprintf(STDERR_FILENO, "%s\n", err.message);
        return 127;
    }
    auto_waits struct waits w = { 0 };
    for (bool ended = false; !ended;) {
        waits_add(&w, child->exit_fd, POLLIN, &ended);
        waits_add(&w, orphaned, POLLIN, NULL);
        waits_wait(&w);
        /* A hook may send its own group that signal. */
        if (!ended && signals_next(orphaned) && getppid() != parent)
            kill(0, SIGKILL);
    }
    return proc_wait(child);
}

/* Fails if a file that it names has changed since it was pinned. Replaces what *run held. payload
 * is borrowed until the hook ends. */
static int hook_start(const struct hook *hook, const struct event *e, const struct setup *setup,
                      struct span payload, struct capture *run, struct error *err) {
    const char *session = event_session(e, setup);
    auto_mem char *title = event_title(e->id);
    const char *const ours[][2] = {
        { "AGENT_EVENT", title },
        { "AGENT_CWD", setup->project },
        { "CLAUDE_PROJECT_DIR", setup->project },
        { "AGENT_SESSION_ID", session ? session : "" },
        { "AGENT_TOOL_NAME", e->call_id ? e->subject : NULL },
        { "AGENT_TOOL_CALL_ID", e->call_id },
    };
    /* Those without a value may have come from an agent around us. */
    auto_jv jv given = jv_object(), command = json_get(hook->entry, "command");
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        json_set(&given, ours[i][0], ours[i][1] ? jv_string(ours[i][1]) : jv_null());
    auto_mem char *folder = folder_for(hook->entry, setup);
    struct unconfined u = { setup, command, folder };
    auto_environment char **env = unconfined_environment(&u, given, err);
    auto_mem char *bash = env ? unconfined_find(env, "bash", err) : NULL;
    if (!bash)
        return -1;

    capture_free(run);
    *run =
        (struct capture){ .input = payload, .timeout_ms = json_int(hook->entry, "timeout", 5000) };
    struct proc_spec spec = { .argv = (char *[]){ bash, "-c", (char *)hook->command, "bash", NULL },
                              .env = env,
                              .cwd = u.folder,
                              .group = PROC_OUR_GROUP };
    return capture_start(
        (struct proc_spec){ .body = watch_parent, .context = &spec, .death_signal = SIGTERM }, run,
        err);
}

enum { MOST_COMMAND = 80, MOST_STDERR = 200, MOST_REASON = 8192 };

/* Takes message. */
static void block(struct chain *c, struct context *context, char *message) {
    if (event_can_change(c->event.id)) {
        c->refusal = message;
        return;
    }
    context_tell(context, "warning", "%s (ignored: this event cannot be blocked)", message);
    free(message);
}

static char *name_of(const struct hook *hook) {
    struct span whole = span_trim(span_of(hook->command)), rest = whole, line = { 0 };
    span_split(&rest, '\n', &line);
    line = utf8_head(line, MOST_COMMAND);
    return mem_format("the %s hook '%.*s%s'", event_names[hook->event], SPAN_ARG(line),
                      line.len < whole.len ? "..." : "");
}

/* A complaint may quote the very text that the hook was there to redact. A refusal of a result is
 * stored, so there the complaint is only shown. */
static void report_failure(struct chain *c, const struct hook *hook, struct context *context,
                           const char *why, struct span complaint, bool blocks) {
    auto_mem char *name = name_of(hook);
    complaint = utf8_head(span_trim(complaint), MOST_STDERR);
    if (complaint.len && c->event.id == EVENT_TOOL_END) {
        context_tell(context, "warning", "%s said: %.*s", name, SPAN_ARG(complaint));
        complaint.len = 0;
    }
    auto_mem char *message = mem_format("%s failed: %s%s%.*s", name, why,
                                        complaint.len ? ". It said: " : "", SPAN_ARG(complaint));
    c->broken = blocks;
    if (blocks)
        block(c, context, take_mem(&message));
    else
        context_tell(context, "warning", "%s", message);
}

static void add_line(struct buf *out, struct span text) {
    buf_puts(out, out->len && text.len ? "\n" : "");
    buf_add(out, utf8_head(text, MOST_REASON));
}

static void apply_verdict(struct chain *c, const struct hook *hook, struct context *context) {
    struct span out = buf_span(&c->run.out), errors = buf_span(&c->run.errors);
    __attribute__((cleanup(verdict_free))) struct verdict v =
        hook->is_claudes ? claude_verdict(&c->event, c->run.status, out, errors)
                         : verdict_of(c->run.status, out, errors);
    auto_mem char *name = name_of(hook);
    struct error err = { 0 };
    add_line(&c->context, buf_span(&v.context));
    add_line(&c->question, buf_span(&v.question));
    if (v.notice.len)
        context_tell(context, "info", "%.*s",
                     SPAN_ARG(utf8_head(buf_span(&v.notice), MOST_REASON)));
    /* An approval is for the call as that hook left it. */
    c->event.approved = v.approves || (c->event.approved && v.kind != VERDICT_REWRITE);
    switch (v.kind) {
    case VERDICT_ALLOW:
        break;
    case VERDICT_REWRITE:
        if (!event_can_rewrite(c->event.id))
            break;
        if (event_rewrite(&c->event, buf_span(&v.text), &err) < 0)
            report_failure(c, hook, context, err.message, span_of(""), true);
        else
            c->rewritten = true;
        break;
    case VERDICT_BLOCK:
        block(c, context,
              v.text.len ? mem_format("%.*s", SPAN_ARG(utf8_head(buf_span(&v.text), MOST_REASON)))
                         : mem_format("%s gave no reason", name));
        break;
    case VERDICT_BROKEN:
        report_failure(c, hook, context, buf_str(&v.text), errors, !hook->is_claudes);
        break;
    }
}

static bool passes_if(const struct hook *hook, const struct event *e, const struct setup *setup) {
    auto_jv jv rule = json_get(hook->entry, "if");
    if (!jv_is_valid(rule))
        return true;
    auto_buf struct buf input = { 0 };
    buf_add(&input, event_input(e));
    return rule_fits(rule, &(struct event){ EVENT_TOOL_START, e->subject, NULL, input }, setup);
}

/* A guard that was written for Claude Code must not find its fields missing, and allow, even if it
 * is set as one of ours. */
static void add_claudes_fields(struct chain *c, const struct hook *hook,
                               const struct setup *setup) {
    if (hook->is_claudes) {
        buf_resize(&c->payload, 0);
        claude_payload(&c->event, json_str(hook->entry, "event"), setup, &c->payload);
    } else if (c->event.id == EVENT_TOOL_START) {
        buf_resize(&c->payload, c->payload.len - strlen("}"));
        claude_emit_input(&c->payload, &c->event, setup);
        emit_object_end(&c->payload);
    }
}

static void begin(struct chain *c, struct hook *hook, struct context *context) {
    struct error err = { 0 };
    if (!passes_if(hook, &c->event, &context->setup) ||
        !claude_is_due(&c->event, json_str(hook->entry, "event")))
        return;
    auto_mem char *folder = folder_for(hook->entry, &context->setup);
    buf_resize(&c->payload, 0);
    event_payload(&c->event, &context->setup, folder, &c->payload);
    int wanted = condition_holds(&hook->when, buf_span(&c->payload), &err);
    add_claudes_fields(c, hook, &context->setup);
    buf_putc(&c->payload, '\n');
    if (wanted < 0)
        report_failure(c, hook, context, "its 'when' filter is faulty", span_of(err.message), true);
    else if (wanted &&
             hook_start(hook, &c->event, &context->setup, buf_span(&c->payload), &c->run, &err) < 0)
        report_failure(c, hook, context, err.message, span_of(""),
                       !hook->is_claudes || c->event.id == EVENT_TOOL_START);
}

/* False while it still runs. */
static bool collect(struct chain *c, const struct hook *hook, struct context *context) {
    struct error err = { 0 };
    int ended = capture_step(&c->run, &err);
    if (ended > 0)
        apply_verdict(c, hook, context);
    if (ended < 0) {
        auto_mem char *why = mem_format(
            err.kind == ERR_TIMEOUT ? "it timed out (%s); raise its 'timeout'" : "%s", err.message);
        report_failure(c, hook, context, why, buf_span(&c->run.errors), !hook->is_claudes);
    }
    return ended != 0;
}

bool chain_advance(struct chain *c, struct hooks *hooks, struct context *context) {
    for (; c->next < hooks->count && !c->refusal; c->next++) {
        struct hook *hook = &hooks->all[c->next];
        const char *subject = hook->is_claudes && !c->event.call_id
                                  ? claude_subject(&c->event, json_str(hook->entry, "event"))
                                  : c->event.subject;
        if (!c->run.child && hook_matches(hook, c->event.id, subject))
            begin(c, hook, context);
        if (c->run.child && !collect(c, hook, context))
            return false;
    }
    return true;
}

void chain_free(struct chain *c) {
    capture_free(&c->run);
    event_free(&c->event);
    buf_free(&c->payload);
    buf_free(&c->context);
    buf_free(&c->question);
    free(c->refusal);
}
