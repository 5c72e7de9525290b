/* agent trust: saves, shows or takes back the decision on the project in the current folder. */
#include "ask.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "io/fd.h"
#include "text/text.h"
#include "trust/pins.h"

static int report(const struct trust *t, const char *state, const struct buf *files,
                  struct error *err) {
    auto_buf struct buf out = { 0 };
    plain_add(&out, span_of(t->project));
    buf_printf(&out, " %s\n%s", state, files ? buf_str(files) : "");
    return fd_flush(STDOUT_FILENO, &out, err);
}

static int list_files(struct trust *t, bool only_changes, struct buf *files, struct error *err) {
    if (trust_look(".", t, err) < 0 || trust_survey(t, err) < 0)
        return -1;
    trust_describe(t, only_changes, files);
    return pins_accept(t->project, true, files, err);
}

static int grant(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_trust struct trust t = { 0 };
    auto_buf struct buf files = { 0 };
    if (list_files(&t, true, &files, err) < 0 || consent_grant(&t, err) < 0)
        return -1;
    bool nothing = t.state == TRUST_NOTHING && !files.len;
    return report(&t, nothing ? "has no agent files to trust" : "is trusted as it is now", &files,
                  err);
}

static int show(const struct cli_args *args, struct error *err) {
    static const char *const states[] = {
        [TRUST_NOTHING] = "has no agent files to trust",
        [TRUST_UNDECIDED] = "is not trusted yet",
        [TRUST_CHANGED] = "has changed since it was trusted",
        [TRUST_GRANTED] = "is trusted",
        [TRUST_REFUSED] = "is distrusted",
    };
    (void)args;
    auto_trust struct trust t = { 0 };
    auto_buf struct buf files = { 0 };
    if (list_files(&t, false, &files, err) < 0 || report(&t, states[t.state], &files, err) < 0)
        return -1;
    return t.state == TRUST_GRANTED || t.state == TRUST_NOTHING ? 0 : error_status(ERR_POLICY);
}

static int revoke_trust(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_trust struct trust t = { 0 };
    if (trust_look(".", &t, err) < 0 || trust_decide(&t, false, err) < 0)
        return -1;
    return report(&t, "is distrusted", NULL, err);
}

static int forget(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_trust struct trust t = { 0 };
    if (trust_look(".", &t, err) < 0 || trust_forget(&t, err) < 0)
        return -1;
    return report(&t, "has no saved decision", NULL, err);
}

static const struct cli_command *const commands[] = {
    &(const struct cli_command){ "show", NULL, "Say whether it is trusted, and list its files.",
                                 show },
    &(const struct cli_command){ "revoke", NULL, "Distrust it, and do not ask again.",
                                 revoke_trust },
    &(const struct cli_command){ "forget", NULL, "Remove the saved decision.", forget },
    NULL,
};

const struct cli_command command_trust = {
    .name = "trust",
    .help = "Trust the project in this folder, as it is now.",
    .run = grant,
    .commands = commands,
    .stands_alone = true,
};
