#include "acp/acp.h"

#include "acp/chat.h"
#include "base/mem.h"
#include "base/version.h"
#include "io/fd.h"
#include "pump.h"
#include "rpc/rpc.h"
#include "stored.h"

void editor_settle(struct editor *e) {
    if (fd_flush(STDOUT_FILENO, &e->out, &(struct error){ 0 }) < 0) {
        buf_free(&e->out);
        e->leaving = true;
    }
    for (struct chat *c = e->chats; c && e->leaving; c = c->next)
        chat_close(c, (struct span){ 0 });
    if (e->leaving && !e->chats)
        http_stop(e->http);
}

void editor_fail(struct editor *e, struct span id, const struct error *err) {
    static const int codes[ERR_CLOSED + 1] = {
        [ERR_NOT_FOUND] = ACP_NOT_FOUND,
        [ERR_AUTH] = ACP_AUTH_REQUIRED,
        [ERR_INPUT] = RPC_INVALID_PARAMS,
        [ERR_USAGE] = RPC_INVALID_PARAMS,
    };
    /* An editor answers that code by offering the auth method, which is 'agent init'. */
    int code = err->kind == ERR_CONFIG && strstr(err->message, "agent init") ? ACP_AUTH_REQUIRED
                                                                             : codes[err->kind];
    rpc_error(&e->out, id, code ? code : RPC_INTERNAL_ERROR, err->message);
}

struct acp_request {
    struct editor *editor;
    struct rpc rpc;
    struct chat *chat; /* for a method that needs one */
};

struct acp_process {
    struct editor editor;
    struct console console;
};

static struct buf *result(const struct acp_request *q) {
    rpc_result(&q->editor->out, q->rpc.id);
    return &q->editor->out;
}

static int initialize(const struct acp_request *q, struct error *err) {
    (void)err;
    static const char capabilities[] =
        "{\"loadSession\":true,\"promptCapabilities\":{\"image\":true,\"embeddedContext\":true},"
        "\"mcpCapabilities\":{\"http\":true},\"sessionCapabilities\":{\"list\":{},\"resume\":{},"
        "\"close\":{},\"title\":{},\"additionalDirectories\":{}}}";
    struct span session = raw_get(raw_get(q->rpc.params, "clientCapabilities"), "session");
    q->editor->shows_notices = raw_kind(raw_get(session, "notices")) == RAW_OBJECT;
    struct buf *out = result(q);
    emit_int(out, "protocolVersion", 1);
    emit_raw(out, "agentCapabilities", span_of(capabilities));
    emit_array(out, "authMethods");
    emit_object(out, NULL);
    emit_str(out, "id", "init");
    emit_str(out, "name", "Choose a model");
    emit_str(out, "description", "Run 'agent init' in a terminal");
    if (raw_true(
            raw_get(raw_get(raw_get(q->rpc.params, "clientCapabilities"), "auth"), "terminal"))) {
        emit_str(out, "type", "terminal");
        emit_raw(out, "args", span_of("[\"--init\"]"));
    }
    emit_object_end(out);
    emit_array_end(out);
    emit_raw(out, "agentInfo", span_of("{\"name\":\"agent\",\"version\":\"" AGENT_VERSION "\"}"));
    rpc_end(out);
    return 0;
}

/* Each session reads the config afresh, so opening one tells whether the user has run it. */
static int authenticate(const struct acp_request *q, struct error *err) {
    if (!raw_is(raw_get(q->rpc.params, "methodId"), "init"))
        return fail(err, ERR_INPUT, "the only methodId is 'init'");
    rpc_end(result(q));
    return 0;
}

static int open_new(const struct acp_request *q, struct error *err) {
    return chat_open(q->editor, &q->rpc, CHAT_NEW, err);
}

static int load(const struct acp_request *q, struct error *err) {
    return chat_open(q->editor, &q->rpc, CHAT_LOAD, err);
}

static int resume(const struct acp_request *q, struct error *err) {
    return chat_open(q->editor, &q->rpc, CHAT_RESUME, err);
}

static int list(const struct acp_request *q, struct error *err) {
    auto_mem char *cwd = raw_dup(raw_get(q->rpc.params, "cwd"));
    auto_jv jv none = jv_object(), entries = jv_invalid();
    auto_link struct link *stage = stored_open(&(struct setup){ none, none, cwd ? cwd : "/" }, err);
    if (!stage || stored_list(stage, !cwd, NULL, &entries, err) < 0)
        return -1;
    struct buf *out = result(q);
    emit_array(out, "sessions");
    for (size_t i = 0; i < json_length(entries); i++) {
        auto_jv jv entry = json_at(entries, i);
        if (!json_str(entry, "cwd"))
            continue;
        emit_object(out, NULL);
        emit_str(out, "sessionId", json_str(entry, "id"));
        emit_str(out, "cwd", cwd ? cwd : json_str(entry, "cwd"));
        emit_str(out, "title", json_str(entry, json_str(entry, "name") ? "name" : "title"));
        emit_str(out, "updatedAt", json_str(entry, "updated"));
        emit_object_end(out);
    }
    emit_array_end(out);
    rpc_end(out);
    return 0;
}

static int prompt(const struct acp_request *q, struct error *err) {
    return chat_prompt(q->chat, &q->rpc, err);
}

static int close_chat(const struct acp_request *q, struct error *err) {
    (void)err;
    chat_close(q->chat, q->rpc.id);
    return 0;
}

static int set_title(const struct acp_request *q, struct error *err) {
    struct span title = raw_get(q->rpc.params, "title");
    if (raw_kind(title) != RAW_STRING)
        return fail(err, ERR_INPUT, "give a \"title\"");
    struct buf *command = pump_out(&q->chat->pump);
    emit_record(command, "name");
    emit_raw(command, "name", title);
    emit_end(command);
    emit_raw(result(q), "title", title);
    rpc_end(&q->editor->out);
    return 0;
}

static int set_mode(const struct acp_request *q, struct error *err) {
    auto_mem char *mode = raw_dup(raw_get(q->rpc.params, "modeId"));
    if (choices_set(&q->chat->choices, "profile", mode, pump_out(&q->chat->pump), err) < 0)
        return -1;
    choices_emit_options(&q->chat->choices,
                         updates_begin(&q->chat->updates, "config_option_update"));
    updates_end(&q->chat->updates);
    rpc_end(result(q));
    return 0;
}

static int set_option(const struct acp_request *q, struct error *err) {
    auto_mem char *name = raw_dup(raw_get(q->rpc.params, "configId"));
    auto_mem char *value = raw_dup(raw_get(q->rpc.params, "value"));
    if (choices_set(&q->chat->choices, name, value, pump_out(&q->chat->pump), err) < 0)
        return -1;
    if (strcmp(name, "profile") == 0) {
        emit_str(updates_begin(&q->chat->updates, "current_mode_update"), "currentModeId", value);
        updates_end(&q->chat->updates);
    }
    choices_emit_options(&q->chat->choices, result(q));
    rpc_end(&q->editor->out);
    return 0;
}

static const struct method {
    const char *name;
    int (*serve)(const struct acp_request *q, struct error *err);
    bool needs_chat;
} methods[] = {
    { "initialize", initialize },
    { "authenticate", authenticate },
    { "session/new", open_new },
    { "session/load", load },
    { "session/resume", resume },
    { "session/list", list },
    { "session/prompt", prompt, true },
    { "session/close", close_chat, true },
    { "session/set_title", set_title, true },
    { "session/set_mode", set_mode, true },
    { "session/set_config_option", set_option, true },
};

static void serve(const struct acp_request *q) {
    struct error err = { ERR_NOT_FOUND, "that session is not open; make or load it first" };
    const struct method *m = methods;
    while (m < methods + COUNT_OF(methods) && !raw_is(q->rpc.method, m->name))
        m++;
    if (m == methods + COUNT_OF(methods))
        rpc_error(&q->editor->out, q->rpc.id, RPC_NO_METHOD, "there is no such method");
    else if ((m->needs_chat && (!q->chat || q->chat->state != CHAT_OPEN)) || m->serve(q, &err) < 0)
        editor_fail(q->editor, q->rpc.id, &err);
}

static void take_notification(const struct acp_request *q) {
    if (raw_is(q->rpc.method, "session/cancel") && q->chat)
        chat_cancel(q->chat);
    for (struct chat *c = q->editor->chats; c && raw_is(q->rpc.method, "$/cancel_request");
         c = c->next)
        if (c->prompter.len &&
            span_equal(buf_span(&c->prompter), raw_get(q->rpc.params, "requestId")))
            chat_cancel(c);
}

static void take_line(void *context, struct span line) {
    struct acp_request q = { &((struct acp_process *)context)->editor };
    auto_buf struct buf scratch = { 0 };
    struct error err;
    int fault = rpc_parse(line, &scratch, &q.rpc, &err);
    q.chat = chat_find(q.editor, raw_get(q.rpc.params, "sessionId"));
    if (fault)
        rpc_error(&q.editor->out, q.rpc.id, fault, err.message);
    else if (q.rpc.kind == RPC_REQUEST)
        serve(&q);
    else if (q.rpc.kind == RPC_NOTIFICATION)
        take_notification(&q);
    else
        for (struct chat *c = q.editor->chats; c; c = c->next)
            chat_take_reply(c, &q.rpc);
}

static void settled(void *context) {
    struct acp_process *p = context;
    for (struct chat *c = p->editor.chats; c; c = c->next)
        pump_flush(&c->pump);
    p->editor.leaving |= p->console.in.ended;
    editor_settle(&p->editor);
}

static void take_signal(void *context, int number) {
    (void)number;
    struct editor *e = &((struct acp_process *)context)->editor;
    if (e->leaving)
        http_stop(e->http);
    e->leaving = true;
    editor_settle(e);
}

int acp_run(jv flags, struct error *err) {
    struct acp_process p = { { http_new(), flags } };
    p.console = (struct console){ p.editor.http, take_line, settled, take_signal, &p };
    int status = console_open(&p.console, err);
    if (status == 0)
        http_run(p.editor.http);
    while (p.editor.chats)
        chat_free(p.editor.chats);
    console_close(&p.console);
    http_free(p.editor.http);
    buf_free(&p.editor.out);
    return status;
}
