/* Whoever has the port after us gets all that a tab sends, and after a reload all that it stores.
 * So a browser is never given the token. It gets a pass, which ends with this run of the server.
 *
 * With the pass a tab fetches a key, which it holds in memory and never sends. By the key it knows
 * a later run from a stranger, and works out that run's pass: see pages/shell/pass.js. The key is
 * good for one address, so a stranger gains nothing by relaying to a server of ours on another. */
#include "server/server.h"

#include "base/mem.h"
#include "store/state.h"

static struct digest derive(const char *secret, const char *purpose, const char *subject) {
    auto_mem char *text = mem_format("%s %s %s", secret, purpose, subject);
    return digest_of(span_of(text));
}

void pass_issue(struct server *server, const char *token, const char *host, int port) {
    auto_mem char *address = mem_format("%s %d", host, port);
    server->run = id_token();
    server->key = derive(token, "key", address);
    server->pass = derive(server->key.hex, "pass", server->run.text);
}

void pass_give_key(struct http_call *c) {
    const struct server *server = http_context(c);
    auto_jv jv result = jv_object();
    state_set(&result, "key", server->key.hex);
    server_reply(c, result);
}

void pass_prove(struct http_call *c) {
    const struct server *server = http_context(c);
    auto_mem char *subject = mem_format("%s %s", server->run.text, http_param(c, "challenge"));
    auto_jv jv result = jv_object();
    state_set(&result, "run", server->run.text);
    state_set(&result, "proof", derive(server->key.hex, "proof", subject).hex);
    server_reply(c, result);
}
