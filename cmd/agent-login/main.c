/* agent-login: signs in through a browser. It is a program of its own, since it alone is both a
 * client and a server of HTTP. */
#include <strings.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "oauth/login.h"
#include "services.h"

static struct attempt attempt = { .port = -1 };
static bool leaving;

static const struct cli_option options[] = {
    { "out", "sign out", .on = &leaving },
    { "port", "the loopback port that the browser comes back to", .arg = "N",
      .count = &attempt.port },
    { "client-id", "sign in as a client that you have registered", .arg = "ID",
      .text = &attempt.client_id },
    { "scope", "what to ask an MCP server for", .arg = "SCOPES", .text = &attempt.scope },
    { "issuer", "sign in there, in place of the usual server", .arg = "URL",
      .text = &attempt.issuer },
    { "resource", "the API that a ChatGPT token is for", .arg = "URL", .text = &attempt.resource },
    { 0 },
};

static int end(const char *name, struct error *err) {
    struct error unrevoked = { 0 };
    if (login_end(name, &unrevoked, err) == 0)
        cli_tell("Signed out.%s%s\n",
                 unrevoked.kind ? " The token is gone from here, but was not revoked: " : "",
                 unrevoked.kind ? unrevoked.message : "");
    else if (err->kind == ERR_NOT_FOUND)
        cli_tell("You were not signed in.\n");
    else
        return -1;
    return 0;
}

static int chatgpt_sign_out(struct error *err) {
    return end("chatgpt", err);
}

#define NO_CLAUDE                                                                                  \
    "Anthropic does not let other programs use a Claude subscription; give 'agent init' an API "   \
    "key"
#define NO_COPILOT                                                                                 \
    "signing in to Copilot would mean posing as GitHub's own editor; use an API key, or chatgpt"

static const struct service {
    const char *name;
    int (*sign_in)(const struct attempt *a, struct error *err);
    int (*sign_out)(struct error *err);
    const char *refusal;
} services[] = {
    { "chatgpt", chatgpt_sign_in, chatgpt_sign_out },
    { "openai", chatgpt_sign_in, chatgpt_sign_out },
    { "openrouter", openrouter_sign_in, openrouter_sign_out },
    { "claude", .refusal = NO_CLAUDE },
    { "anthropic", .refusal = NO_CLAUDE },
    { "copilot", .refusal = NO_COPILOT },
    { "github", .refusal = NO_COPILOT },
};

static int run(const struct cli_args *args, struct error *err) {
    const char *name = args->words[0];
    if (attempt.port > UINT16_MAX)
        return fail(err, ERR_USAGE, "--port is at most %d", UINT16_MAX);
    if (name && strstr(name, "://")) {
        auto_mem char *login = login_name_of(name);
        return leaving ? end(login, err) : mcp_sign_in(name, &attempt, err);
    }
    for (const struct service *s = services; name && s < services + COUNT_OF(services); s++)
        if (strcasecmp(name, s->name) == 0)
            return s->refusal ? fail(err, ERR_USAGE, "%s", s->refusal)
                   : leaving  ? s->sign_out(err)
                              : s->sign_in(&attempt, err);
    return fail(err, ERR_USAGE,
                "name chatgpt or openrouter; for an MCP server, run 'agent-mcp %s SERVER'",
                leaving ? "logout" : "login");
}

static void complete(struct buf *words) {
    buf_puts(words, "chatgpt\nopenrouter\n");
}

static const struct cli_command program = {
    .name = "agent-login",
    .usage = "chatgpt|openrouter|URL",
    .help = "Sign in to a model provider, or to the MCP server at an address.",
    .run = run,
    .options = options,
    .max_words = 1,
    .complete = complete,
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
