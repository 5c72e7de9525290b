#include <fcntl.h>
#include <sys/file.h>

#include "base/limits.h"
#include "base/mem.h"
#include "commands/command.h"
#include "io/fd.h"
#include "proc/proc.h"
#include "server/server.h"
#include "store/beneath.h"
#include "store/state.h"
#include "json/emit.h"

enum { USUAL_PORT = 8765, PORTS_TO_TRY = 50 };

static const char *host = "127.0.0.1", *log_level = "warning";
static int64_t port = -1;
static bool init, allow_remote, custom_shell, detach;

/* address is {host, port, pid, pass}. Closes the store. */
static int announce(struct store *s, jv address, struct error *err) {
    const char *name = json_str(address, "host"), *pass = json_str(address, "pass");
    if (!pass)
        return fail(err, ERR_BUSY, "an older server runs, as process %d; end it and try again",
                    (int)json_int(address, "pid", 0));
    if (!name || !strcmp(name, "0.0.0.0") || !strcmp(name, "::"))
        name = "127.0.0.1";
    bool v6 = strchr(name, ':');
    auto_mem char *session =
        flags.session ? mem_format("session=%s&", flags.session) : mem_strdup("");
    auto_jv jv result = command_result();
    json_set(&result, "url",
             jv_string_fmt("http://%s%s%s:%d/?%stoken=%s", v6 ? "[" : "", name, v6 ? "]" : "",
                           (int)json_int(address, "port", 0), session, pass));
    static const char *const copied[] = { "host", "port", "pid" };
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        json_set(&result, copied[i], json_get(address, copied[i]));
    command_locate(&result, s);
    state_set(&result, "note", "Open url in a browser. Whoever has it can answer for you.");
    return command_finish(s, result, err);
}

/* Returns a descriptor whose lock tells others that we run. */
static int advertise(const struct store *s, jv address, struct error *err) {
    auto_buf struct buf text = { 0 };
    emit_jv(&text, NULL, address);
    if (beneath_replace(s->folder, STORE_SERVER, buf_span(&text), err) < 0)
        return -1;
    return beneath_lock(s->folder, STORE_SERVER, err);
}

/* By default the one that this session had last, where its tabs still look for it. */
static int first_port(const struct store *s) {
    if (port >= 0)
        return port > INT32_MAX ? INT32_MAX : (int)port;
    auto_buf struct buf text = { 0 };
    auto_jv jv address = jv_invalid();
    struct error ignored;
    if (beneath_read(s->folder, STORE_SERVER, &text, &ignored) == 0)
        json_parse(buf_span(&text), &address, &ignored);
    int64_t last = json_int(address, "port", 0);
    return last >= USUAL_PORT && last < USUAL_PORT + PORTS_TO_TRY ? (int)last : USUAL_PORT;
}

static void fall_silent(void) {
    auto_fd int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
}

static int serve(struct error *err) {
    auto_store struct store s = STORE_CLOSED;
    auto_jv jv state = jv_invalid(), address = jv_object();
    auto_buf struct buf running = { 0 };
    if (command_open(&s, init ? STORE_COMPLETE : STORE_CREATE, &state, err) < 0 ||
        store_provide_token(&s, err) < 0 || (custom_shell && files_check_shell(&s, err) < 0))
        return -1;
    if (detach && store_served(&s, &running)) {
        auto_jv jv theirs = jv_invalid();
        return json_parse(buf_span(&running), &theirs, err) < 0 ? -1 : announce(&s, theirs, err);
    }
    auto_mem char *token = store_token(&s, err), *project = mem_strdup(s.project);
    auto_server struct server server = { project, s.session, .custom_shell = custom_shell,
                                         .verbose = !strcmp(log_level, "debug") ||
                                                    !strcmp(log_level, "info") };
    struct http_site site = { host, first_port(&s), PORTS_TO_TRY - 1, allow_remote,
                              .token = token };
    int bound = token ? server_listen(&server, site, err) : -1;
    if (bound < 0)
        return -1;
    json_set(&address, "version", jv_number(1));
    state_set(&address, "host", host);
    json_set(&address, "port", jv_number(bound));
    json_set(&address, "pid", jv_number(getpid()));
    state_set(&address, "pass", server.pass.hex);
    auto_fd int advertisement = advertise(&s, address, err);
    if (advertisement < 0 || announce(&s, address, err) < 0)
        return -1;
    if (detach)
        fall_silent();
    http_run(server.http);
    return 0;
}

static int serve_in_child(void *unused) {
    (void)unused;
    struct error err = { 0 };
    if (serve(&err) == 0)
        return 0;
    cli_say("%s", err.message);
    return error_status(err.kind);
}

static int run(const struct cli_args *args, struct error *err) {
    (void)args;
    if (!detach)
        return serve(err);
    struct proc_spec spec = { .body = serve_in_child,
                              .in = { PROC_NULL },
                              .out = { PROC_PIPE },
                              .group = PROC_OWN_SESSION,
                              .death_signal = PROC_OUTLIVES };
    auto_proc struct proc *child = proc_start(&spec, err);
    auto_buf struct buf said = { 0 };
    if (!child || fd_read_all(child->out, MIB, &said, err) < 0)
        return -1;
    if (!said.len)
        return proc_wait(child);
    proc_abandon(take_mem(&child));
    return fd_flush(STDOUT_FILENO, &said, err);
}

static const struct cli_option options[] = {
    { "host", "the address to listen on", .arg = "HOST", .text = &host },
    { "port", "the first of 50 ports to try; 8765 by default, 0 for any", .arg = "PORT",
      .count = &port },
    { "init", "first make whatever is missing", .on = &init },
    { "allow-remote", "allow a --host that other machines can reach", .on = &allow_remote },
    { "detach", "serve in the background, unless a server runs already", .on = &detach },
    { "custom-shell", "serve the page in shell/, not the built-in one", .on = &custom_shell },
    { "log-level", "with info or debug, report pages and inputs", .arg = "LEVEL",
      .text = &log_level,
      .choices = (const char *const[]){ "debug", "info", "warning", "error", "critical", NULL } },
    { 0 },
};

const struct cli_command command_serve = {
    .name = "serve",
    .help = "Serve the page, and print its address.",
    .run = run,
    .options = options,
};
