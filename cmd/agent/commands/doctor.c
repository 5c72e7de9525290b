/* agent doctor: checks all that a run depends on, and gives a fix for each fault. */
#include <glob.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "base/version.h"
#include "commands/commands.h"
#include "config/layers.h"
#include "config/settings.h"
#include "consult.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"
#include "trust/pins.h"

static bool offline, live;

enum verdict { FINE, NOTE, FAULT };

struct checkup {
    jv flags, settings; /* settings is invalid if the config does not load */
    struct layers layers;
    const char *subject;
    struct buf out;
    int faults;
};

__attribute__((format(printf, 3, 4))) static void report(struct checkup *c, enum verdict verdict,
                                                         const char *format, ...) {
    static const char *const words[] = { [FINE] = "ok", [NOTE] = "note", [FAULT] = "FAULT" };
    auto_buf struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    bool first = true;
    for (struct span rest = buf_span(&text), line; span_split(&rest, '\n', &line); first = false) {
        buf_printf(&c->out, "%-6s%-13s", first ? words[verdict] : "", first ? c->subject : "");
        plain_add(&c->out, line);
        buf_putc(&c->out, '\n');
    }
    c->faults += verdict == FAULT;
}

static void check_config(struct checkup *c) {
    struct error err = { 0 };
    if (layers_read(".", c->flags, &c->layers, &err) < 0) {
        report(c, FAULT, "%s", err.message);
        return;
    }
    c->settings = layers_merge(&c->layers);
    auto_mem char *file = layers_file(LAYER_USER, NULL);
    report(c, FINE, "%s%s", file, access(file, F_OK) == 0 ? "" : " does not exist yet");
}

static void check_project(struct checkup *c) {
    auto_buf struct buf changed = { 0 };
    auto_mem char *here = getcwd(NULL, 0);
    if (here)
        pins_accept(here, true, &changed, &(struct error){ 0 });
    if (c->layers.notice)
        report(c, NOTE, "%s", c->layers.notice);
    else if (c->layers.trust.places)
        report(c, FINE, "%s: %s", c->layers.trusted ? "trusted" : "distrusted",
               c->layers.trust.places);
    if (changed.len)
        report(c, FAULT,
               "commands that name these will not run; review them, then run 'agent trust'\n%s",
               buf_str(&changed));
}

static void check_claude(struct checkup *c) {
    for (size_t i = 0; i < json_length(c->layers.claude.report); i++) {
        auto_jv jv file = json_at(c->layers.claude.report, i), skipped = json_get(file, "skipped");
        auto_buf struct buf rest = { 0 };
        for (size_t n = 0; json_str_at(skipped, n); n++)
            buf_printf(&rest, "\nnot used: %s", json_str_at(skipped, n));
        if (json_str(file, "fault"))
            report(c, FAULT, "%s: %s", json_str(file, "file"), json_str(file, "fault"));
        else
            report(c, rest.len ? NOTE : FINE, "%s: %s taken%s", json_str(file, "file"),
                   json_str(file, "taken"), buf_str(&rest));
    }
}

static void check_sources(struct checkup *c) {
    auto_jv jv words = consult_words((const char *[]){ "agent-tool", "sources",
                                                       json_true(c->flags, "distrust")  ? "-N"
                                                       : json_true(c->flags, "approve") ? "-a"
                                                                                        : NULL,
                                                       NULL });
    auto_jv jv notices = jv_invalid();
    auto_buf struct buf taken = { 0 }, rest = { 0 };
    /* If it cannot run, a later check says so. */
    consult_records(words, jv_invalid(), "notice", &notices, &(struct error){ 0 });
    for (size_t i = 0; i < json_length(notices); i++) {
        auto_jv jv notice = json_at(notices, i);
        buf_printf(span_is(span_of(json_str(notice, "level")), "info") ? &taken : &rest, "%s\n",
                   json_str(notice, "message"));
    }
    report(c, FINE, "%s", buf_str(&taken));
    report(c, NOTE, "%s", buf_str(&rest));
}

static void check_private(struct checkup *c, const char *path) {
    struct stat st;
    if (stat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_mode & 077)
        report(c, FAULT, "other users may read a key; run: chmod 600 '%s'", path);
}

static void check_keys(struct checkup *c) {
    auto_mem char *folder = paths_in(PLACE_CONFIG, NULL);
    auto_mem char *keys = paths_resolve(folder, "keys");
    auto_mem char *pattern = paths_resolve(keys, "*");
    __attribute__((cleanup(globfree))) glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_private(c, found.gl_pathv[i]);
    const char *named = settings_str(c->settings, "api_key_file");
    auto_mem char *path = named ? paths_resolve(folder, named) : NULL;
    if (path && !paths_within(path, keys))
        check_private(c, path);
}

static void check_state(struct checkup *c) {
    struct error err = { 0 };
    auto_mem char *folder = paths_in(PLACE_STATE, NULL);
    auto_mem char *trial = mem_format("%s/doctor.%d", folder, (int)getpid());
    if (file_replace(trial, span_of("trial\n"), 0600, &err) < 0)
        report(c, FAULT, "%s; make that folder writable, or set XDG_STATE_HOME", err.message);
    else
        report(c, FINE, "%s", folder);
    unlink(trial);
}

static const struct program {
    const char *name;
    const char *package; /* NULL for our own */
    const char *only_for;
    const char *flag; /* that prints its version; NULL for --version */
} programs[] = {
    { "agent-loop" },
    { "agent-stream" },
    { "agent-tool" },
    { "agent-session" },
    { "agent-hook" },
    { "agent-login", .only_for = "signing in" },
    { "agent-tui", .only_for = "the terminal interface" },
    { "bash", "bash" },
    { "rg", "ripgrep", "the grep and find tools" },
    { "git", "git", "work in repositories" },
    { "curl", "curl", "fetch and plugins" },
    { "w3m", "w3m", "fetching HTML", "-version" },
};

static bool check_program(struct checkup *c, const struct program *p) {
    auto_jv jv words =
        consult_words((const char *[]){ p->name, p->flag ? p->flag : "--version", NULL });
    auto_buf struct buf version = { 0 };
    struct error err = { 0 };
    if (consult(words, jv_invalid(), &version, &err) == 0) {
        if (p->package || span_ends(buf_span(&version), " " AGENT_VERSION "\n"))
            return true;
        error_set(&err, ERR_STAGE, "%s is not of release %s", p->name, AGENT_VERSION);
    }
    report(c, p->only_for ? NOTE : FAULT, "%s; %s%s%s%s", err.message,
           p->package ? "install the package " : "run 'make install' again",
           p->package ? p->package : "", p->only_for ? ", for " : "",
           p->only_for ? p->only_for : "");
    return false;
}

static void check_programs(struct checkup *c) {
    auto_buf struct buf found = { 0 };
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (check_program(c, &programs[i]))
            buf_printf(&found, "%s%s", found.len ? " " : "", programs[i].name);
    report(c, FINE, "%s", buf_str(&found));
}

static void check_confinement(struct checkup *c) {
    if (settings_is(c->settings, "sandbox", "off")) {
        report(c, NOTE, "tools are not confined; 'sandbox: workspace' would confine them");
        return;
    }
    auto_mem char *level = mem_format("--sandbox=%s", settings_str(c->settings, "sandbox"));
    auto_jv jv policy = consult_words((const char *[]){ "agent-tool", "policy", level, NULL });
    auto_jv jv trial =
        consult_words((const char *[]){ "agent-tool", "run", level, "--", "true", NULL });
    auto_buf struct buf text = { 0 };
    struct error err = { 0 };
    if (consult(trial, jv_invalid(), &text, &err) < 0 ||
        consult(policy, jv_invalid(), &text, &err) < 0)
        report(c, FAULT, "%s", err.message);
    else
        report(c, strstr(buf_str(&text), "under another sandbox") ? NOTE : FINE, "%s",
               buf_str(&text));
}

static void check_model(struct checkup *c) {
    auto_jv jv stage = settings_get(c->settings, "stages.stream");
    if (offline || jv_is_valid(stage)) {
        report(c, NOTE, "not asked, %s", offline ? "for --offline" : "as stages.stream is set");
        return;
    }
    auto_jv jv words = consult_words((const char *[]){ "agent-stream", "--probe", NULL });
    auto_jv jv probes = jv_invalid();
    struct error err = { 0 };
    consult_add_target(&words, c->settings);
    if (consult_records(words, jv_invalid(), "probe", &probes, &err) < 0) {
        report(c, FAULT, "%s%s", err.message,
               strstr(err.message, "agent init") ? "" : "\n'agent init' sets the model up afresh");
        return;
    }
    auto_jv jv probe = json_at(probes, 0);
    const char *source = json_str(probe, "key_source");
    report(c, FINE, "%s answers at %s (%s), with %s%s", json_str(probe, "model"),
           json_str(probe, "base_url"), json_str(probe, "api"), source ? "the key from " : "no key",
           source ? source : "");
    if (!json_int(probe, "context_window", 0) && !settings_count(c->settings, "context_window"))
        report(c, NOTE, "its window is unknown; run 'agent config set context_window TOKENS'");
}

static const struct {
    const char *subject;
    void (*run)(struct checkup *c);
    bool needs_settings;
} checks[] = {
    { "config", check_config },       { "project", check_project, true },
    { "other agents", check_claude }, { "context", check_sources, true },
    { "keys", check_keys },           { "state", check_state },
    { "programs", check_programs },   { "confinement", check_confinement, true },
    { "model", check_model, true },
};

static void report_check(struct checkup *c, jv check) {
    auto_jv jv usage = json_get(check, "usage");
    const char *verdict = json_str(check, "verdict");
    c->subject = json_str(check, "name");
    if (!span_is(span_of(verdict), "ok"))
        report(c, span_is(span_of(verdict), "note") ? NOTE : FAULT, "%s",
               json_str(check, "message"));
    else
        report(c, FINE, "%.1f s; tokens: %.0f in, %.0f out, %.0f from the cache, %.0f to it",
               json_number(check, "duration_ms", 0) / 1000, json_number(usage, "input", 0),
               json_number(usage, "output", 0), json_number(usage, "cache_read", 0),
               json_number(usage, "cache_write", 0));
}

/* This report is for sending to others, so it has none of the other checks, which name paths. */
static int doctor_live(const struct cli_args *args, struct error *err) {
    auto_layers struct layers layers = { 0 };
    if (layers_read(".", args->flags, &layers, err) < 0)
        return -1;
    auto_jv jv settings = layers_merge(&layers),
               words = consult_words((const char *[]){ "agent-stream", "--trial", NULL });
    auto_jv jv records = jv_invalid();
    consult_add_target(&words, settings);
    cli_tell("Sending three requests of about 5,000 tokens each...\n");
    if (consult_records(words, jv_invalid(), NULL, &records, err) < 0)
        return -1;
    auto_jv jv trial = json_at(records, json_length(records) - 1),
               changes = json_get(trial, "adaptations");
    struct checkup c = { .subject = "request" };
    buf_printf(&c.out, "agent %s: %s at %s, by %s\n", AGENT_VERSION, json_str(trial, "model"),
               json_str(trial, "provider"), json_str(trial, "api"));
    for (size_t i = 0; json_str_at(changes, i); i++)
        report(&c, NOTE, "it goes %s", json_str_at(changes, i));
    for (size_t i = 0; i < json_length(records); i++) {
        auto_jv jv record = json_at(records, i);
        if (json_str(record, "verdict"))
            report_check(&c, record);
    }
    if (json_number(trial, "cost_usd", 0) > 0)
        buf_printf(&c.out, "It cost $%.3f. ", json_number(trial, "cost_usd", 0));
    buf_puts(&c.out, "This report holds no key, address or content.\n");
    int result = fd_flush(STDOUT_FILENO, &c.out, err);
    buf_free(&c.out);
    if (c.faults)
        cli_tell("'agent-stream --trial' shows each repeat, and 'agent doctor' the provider's own "
                 "words.\n");
    return result < 0 ? -1 : c.faults > 0;
}

static int doctor(const struct cli_args *args, struct error *err) {
    if (live)
        return offline ? fail(err, ERR_USAGE, "give either --live or --offline")
                       : doctor_live(args, err);
    struct checkup c = { .flags = args->flags };
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(checks) && result == 0; i++) {
        c.subject = checks[i].subject;
        if (checks[i].needs_settings && !jv_is_valid(c.settings))
            report(&c, NOTE, "not checked until the config loads");
        else
            checks[i].run(&c);
        result = fd_flush(STDOUT_FILENO, &c.out, err);
    }
    jv_free(c.settings);
    layers_free(&c.layers);
    buf_free(&c.out);
    return result < 0 ? -1 : c.faults > 0;
}

static const struct cli_option options[] = {
    { "live", "spend a few cents on trying the model, and print a report to share", .on = &live },
    { "offline", "do not ask the model", .on = &offline },
    { 0 },
};

const struct cli_command command_doctor = {
    .name = "doctor",
    .help = "Check the config, the model, confinement and the programs that are run.",
    .run = doctor,
    .options = options,
    .settings = key_tables,
    .stands_alone = true,
};
