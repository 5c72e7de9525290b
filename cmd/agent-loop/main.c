/* agent-loop: the supervisor. Commands in, events out; see agent-loop(1). */
#include <fcntl.h>

#include "base/mem.h"
#include "cli/cli.h"
#include "io/fd.h"
#include "io/file.h"
#include "run/result.h"
#include "schema/schema.h"
#include "serve.h"
#include "worktree/worktree.h"

/* A client hears of a failure to start in the way that it hears of any other. */
static int refuse(const struct error *why) {
    auto_buf struct buf out = { 0 };
    record_error(&out, why);
    result_emit_unstarted(&out, why);
    fd_flush(STDOUT_FILENO, &out, &(struct error){ 0 });
    return error_status(why->kind);
}

/* Our own flags lie under those of a configure record. */
static int configure(struct setup *setup, struct record r, jv flags, struct error *err) {
    if (json_length(flags) == 0)
        return setup_configure(setup, r, err);
    auto_jv jv theirs = json_of_raw(record_get(r, "flags"));
    auto_jv jv both = settings_merge(flags, theirs);
    auto_buf struct buf line = { 0 };
    emit_record(&line, "configure");
    emit_members(&line, r.json, (const char *[]){ "type", "flags", NULL });
    emit_jv(&line, "flags", both);
    emit_end(&line);
    return setup_configure(setup, record_trust(buf_span(&line)), err);
}

/* Leaves *out alone if no schema is set. */
static int read_schema(jv settings, jv *out, struct error *err) {
    const char *path = json_str(settings, "schema");
    auto_buf struct buf text = { 0 };
    if (path && file_read_text(path, &text, err) < 0)
        return fail(err, ERR_CONFIG, "--schema: %s", err->message);
    if (path && (json_parse(buf_span(&text), out, err) < 0 || schema_check(*out, err) < 0))
        return fail(err, ERR_CONFIG, "in the schema '%s': %s", path, err->message);
    return 0;
}

/* Moves a subagent's setup into the worktree, which it has had before if it is being continued. The
 * project, and so the hooks, stay its parent's. */
static int enter_worktree(struct setup *setup, const char *name, struct worktrees *all,
                          struct worktree *w, struct error *err) {
    auto_jv jv replaced = settings_get(setup->settings, "stages.tool");
    if (json_length(replaced))
        return fail(err, ERR_USAGE,
                    "with a replaced tool stage there are no worktrees; do without");
    w->temporary = true;
    if (worktrees_open(all, setup->workspace, true, err) < 0 ||
        worktree_enter(w, all, name, true, setup->settings, err) < 0)
        return -1;
    worktrees_unlock(all);
    char *folder = worktree_folder(w, setup->cwd);
    free(setup->cwd);
    free(setup->workspace);
    setup->cwd = folder;
    setup->workspace = mem_strdup(w->path);
    return 0;
}

static int shelve_worktree(struct worktrees *all, struct worktree *w, struct error *err) {
    if (worktrees_lock(all, err) < 0 || worktree_snapshot(w, err) < 0)
        return -1;
    w->applied = strcmp(w->base.hex, w->work.hex) == 0;
    return worktree_shelve(w, err);
}

static int run(const struct cli_args *args, struct error *err) {
    auto_link struct link *stdio = serve_stdio();
    auto_setup struct setup setup = { 0 };
    struct record first = { 0 };
    int found = link_read(stdio, &first, err);
    if (found == 0)
        return 0;
    bool configured = record_is(first, "configure");
    if (found < 0 || (configured ? configure(&setup, first, args->flags, err)
                                 : setup_alone(&setup, args->flags, err)) < 0)
        return refuse(err);
    auto_jv jv schema = jv_invalid();
    if (read_schema(setup.settings, &schema, err) < 0)
        return refuse(err);
    auto_worktrees struct worktrees all = WORKTREES_NONE;
    auto_worktree struct worktree tree = WORKTREE_NONE;
    auto_mem char *name = configured ? raw_dup(record_get(first, "worktree")) : NULL;
    if (name && enter_worktree(&setup, name, &all, &tree, err) < 0)
        return refuse(err);
    /* The parent goes on once our output closes, and that must wait for the shelving. */
    auto_fd int output = name ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
    struct machine *m =
        machine_new(&setup, configured ? first.json : (struct span){ 0 }, setup_reload);
    machine_expect(m, take_jv(&schema));
    int status = serve(m, take_mem(&stdio), configured ? (struct record){ 0 } : first, err);
    machine_free(m);
    return name && shelve_worktree(&all, &tree, err) < 0 ? -1 : status;
}

static const struct cli_command program = {
    .name = "agent-loop",
    .help = "Run the agent for a program: commands on stdin, events on stdout.",
    .run = run,
    .settings = key_tables,
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
