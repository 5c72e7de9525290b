#include <signal.h>
#include <strings.h>

#include "base/mem.h"
#include "commands/commands.h"
#include "os/process.h"
#include "web/site.h"

static const char *port, *ui_port = "2555", *host, *idle, *lines, *most, *origin, *level;
static bool allow_remote;
static const char *const levels[] = { SITE_LOG_LEVELS, NULL };

static const struct cli_option options[] = {
    { "port", "the REST API's; by default 2556", .arg = "PORT", .text = &port },
    { "ui-port", "the page's; by default 2555", .arg = "PORT", .text = &ui_port },
    { "host", "the address to listen on; by default 127.0.0.1", .arg = "ADDRESS", .text = &host },
    { "allow-remote", "let that be one that other machines can reach", .on = &allow_remote },
    { "idle-timeout", "end a terminal after this long unused; by default a day", .arg = "MS",
      .text = &idle },
    { "buffer-lines", "lines kept for each terminal; by default 10000", .arg = "N",
      .text = &lines },
    { "max-terminals", "by default 1000", .arg = "N", .text = &most },
    { "cors-origin", "let the pages of this origin use the API, with the token", .arg = "ORIGIN",
      .text = &origin },
    { "log-level", "what to report on stderr; by default error", .arg = "LEVEL", .text = &level,
      .choices = levels },
    JSON_OPTION,
    { 0 },
};

static const char *given_or(const char *given, const char *variable, const char *fallback) {
    const char *value = given ? given : getenv(variable);
    return value && *value ? value : fallback;
}

/* Other programs read $LOG_LEVEL too, so a word that is not ours is passed over. */
static int64_t level_wanted(void) {
    const char *word = given_or(level, "LOG_LEVEL", "");
    for (int64_t i = 0; levels[i]; i++)
        if (strncasecmp(word, levels[i], strlen(levels[i])) == 0)
            return i;
    return 0;
}

static int announce(struct span data, struct error *err) {
    /* The page is given by number: a browser tries localhost at ::1 first, where anyone may listen.
     */
    const char *name = host ? host : "127.0.0.1";
    auto_mem char *place = mem_format(strchr(name, ':') ? "http://[%s]" : "http://%s", name);
    auto_mem char *text =
        mem_format("API:  %s:%.*s/api\nPage: %s:%.*s/#token=%.*s",
                   host ? place : "http://localhost", SPAN_ARG(raw_get(data, "port")), place,
                   SPAN_ARG(raw_get(data, "uiPort")), SPAN_ARG(raw_inside(raw_get(data, "token"))));
    return print_text(span_of(text), err);
}

static int run(const struct cli_args *args, struct error *err) {
    auto_fd int signals = signals_open((int[]){ SIGTERM, SIGINT, SIGHUP, 0 }, err);
    auto_link struct link *l = signals < 0 ? NULL : ask_begin("serve", NULL, err);
    if (!l || emit_surroundings(&l->out.data, args->flags, err) < 0)
        return -1;
    struct buf *out = &l->out.data;
    struct span data;
    /* Some shells export the machine's name as HOST. */
    host = allow_remote ? given_or(host, "HOST", NULL) : host;
    emit_str(out, "host", host);
    emit_bool(out, "allowRemote", allow_remote);
    emit_str(out, "port", given_or(port, "PORT", "2556"));
    emit_str(out, "uiPort", ui_port);
    emit_str(out, "idle-timeout", given_or(idle, "SESSION_TIMEOUT", NULL));
    emit_str(out, "buffer-lines", given_or(lines, "MAX_BUFFER_SIZE", NULL));
    emit_str(out, "max-terminals", most);
    emit_str(out, "cors-origin", given_or(origin, "CORS_ORIGIN", NULL));
    emit_int(out, "log-level", level_wanted());
    auto_mem char *here = getcwd(NULL, 0);
    emit_object(out, "owner");
    emit_str(out, "userId", login_name());
    emit_str(out, "cwd", here);
    emit_object_end(out);
    if (ask(l, &data, err) < 0) {
        err->kind = err->kind == ERR_INPUT ? ERR_USAGE : err->kind;
        return -1;
    }
    if (!wants_json && announce(data, err) < 0)
        return -1;
    while (term_await(l, signals, &data, err) == 0) {
        auto_mem char *line = raw_dup(data);
        cli_say("%s", line ? line : "");
    }
    if (err->kind != ERR_CANCELLED)
        return -1;
    /* The service hangs up once it has closed the ports. */
    link_finish(l);
    int found;
    while ((found = link_read(l, &(struct record){ 0 }, err)) > 0)
        continue;
    return found;
}

const struct cli_command command_serve = {
    .name = "serve",
    .help = "open the REST API and the page, until interrupted",
    .run = run,
    .options = options,
    .settings = (const struct key *const[]){ keys_confine, NULL },
};
