#include "many/apart.h"

#include "base/mem.h"
#include "config/setup.h"
#include "many/merge.h"
#include "many/roster.h"

int apart_enter(const char *name, struct opening *opening, jv flags, struct error *err) {
    auto_setup struct setup setup = { 0 };
    auto_worktrees struct worktrees all = WORKTREES_NONE;
    auto_worktree struct worktree w = WORKTREE_NONE;
    bool resumes = opening_chosen(opening);
    if (json_str(flags, "server"))
        return fail(err, ERR_USAGE, "-w is for sessions on this machine; drop --server");
    if (setup_alone(&setup, flags, err) < 0)
        return -1;
    auto_jv jv replaced = settings_get(setup.settings, "stages.tool");
    if (json_length(replaced))
        return fail(err, ERR_USAGE,
                    "-w cannot keep a replaced tool stage apart; unset stages.tool");
    if (merge_open(&all, true, err) < 0 ||
        worktree_enter(&w, &all, name, resumes, setup.settings, err) < 0)
        return -1;
    auto_jv jv tenant = resumes ? roster_within(w.path) : jv_invalid();
    if (jv_is_valid(tenant))
        return fail(err, ERR_BUSY,
                    "'%s' is in use by a session that is running; use 'agent attach %s'", name,
                    json_str(tenant, "id"));
    auto_mem char *folder = worktree_folder(&w, setup.cwd);
    if (chdir(folder) < 0 || setenv("PWD", folder, true) < 0)
        return fail(err, ERR_IO, "cannot enter '%s': %m", folder);
    if (!opening->name && (!resumes || opening->fresh))
        opening->name = name;
    if (isatty(STDERR_FILENO))
        cli_say("working in %s; 'agent apply %s' brings the change here", w.path, name);
    return 0;
}
