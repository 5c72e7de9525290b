/* agent-tool tunnel: ssh's ProxyCommand, since ssh cannot use the sandbox's proxy by itself. */
#include <arpa/inet.h>

#include "base/mem.h"
#include "confine/broker/http.h"
#include "confine/commands.h"
#include "io/fd.h"

static int run(const struct cli_args *args, struct error *err) {
    const char *name = args->words[0], *port = args->words[1];
    auto_mem char *typed = mem_format(strchr(name, ':') ? "[%s]:%s" : "%s:%s", name, port);
    struct host host;
    struct http_proxy proxy;
    if (host_parse(span_of(typed), &host, err) < 0)
        return -1;
    if (!http_proxy_parse(getenv("https_proxy"), &proxy) ||
        strcmp(proxy.host.name, "localhost") != 0)
        return fail(err, ERR_USAGE,
                    "there is no sandbox's proxy here; run this in a confined command");
    struct sockaddr_in to = { AF_INET,
                              htons((uint16_t)proxy.host.port),
                              { htonl(INADDR_LOOPBACK) } };
    auto_fd int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(fd, (struct sockaddr *)&to, sizeof to) < 0)
        return fail(err, ERR_NETWORK, "cannot reach the sandbox's proxy: %m");
    auto_buf struct buf request = { 0 };
    http_forward(&request, &(struct http_head){ .host = host, .tunnel = true }, &proxy);
    if (fd_flush(fd, &request, err) < 0 || http_await_tunnel(fd, err) < 0)
        return fail_context(err, "%s", typed);
    relay_run(STDIN_FILENO, STDOUT_FILENO, fd);
    return 0;
}

const struct cli_command command_tunnel = {
    .name = "tunnel",
    .usage = "HOST PORT",
    .help = "Inside the sandbox, join stdin and stdout to a granted host",
    .run = run,
    .min_words = 2,
    .max_words = 2,
};
