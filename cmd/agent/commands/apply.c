/* agent apply: lists this project's worktrees, and merges, shows or drops one. */
#include "ask.h"
#include "base/mem.h"
#include "commands/commands.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "many/columns.h"
#include "many/merge.h"
#include "many/roster.h"
#include "text/text.h"

static bool markers, discards, shows, yes, keeps;

static int list(const struct worktrees *all, struct error *err) {
    auto_jv jv names = worktrees_names(all);
    auto_jv jv rows = json_of_raw(span_of("[[\"NAME\",\"CHANGE\",\"FOLDER\"]]"));
    for (size_t i = 0; i < json_length(names); i++) {
        auto_worktree struct worktree w = WORKTREE_NONE;
        auto_jv jv change = jv_invalid();
        struct error why = { 0 };
        if (worktree_find(&w, all, json_str_at(names, i), &why) < 0 ? why.kind == ERR_NOT_FOUND
                                                                    : w.applied)
            continue;
        if (why.kind || worktree_snapshot(&w, &why) < 0 || merge_measure(&w, &change, &why) < 0)
            cli_say("%s", why.message);
        auto_jv jv holder = jv_object();
        json_set(&holder, "change", take_jv(&change));
        json_push(&rows,
                  JV_ARRAY(json_at(names, i), why.kind ? jv_string("?") : columns_change(holder),
                           columns_cell(w.checked_out ? w.path : "-", SIZE_MAX)));
    }
    auto_buf struct buf out = { 0 };
    columns_add(&out, rows, 0);
    return fd_flush(STDOUT_FILENO, &out, err);
}

static int show(const struct worktree *w, struct error *err) {
    auto_buf struct buf patch = { 0 }, safe = { 0 };
    if (git_run(worktrees_git(w->all),
                GIT_WORDS("diff-tree", "-p", "--binary", w->base.hex, w->work.hex), &patch,
                err) < 0)
        return -1;
    if (!isatty(STDOUT_FILENO))
        return fd_flush(STDOUT_FILENO, &patch, err);
    plain_add(&safe, buf_span(&patch));
    return fd_flush(STDOUT_FILENO, &safe, err);
}

/* 1 if the checkout has ignored files, which no snapshot holds. */
static int has_ignored(const struct worktree *w, struct error *err) {
    auto_mem char *index = paths_resolve(w->notes, "index");
    auto_buf struct buf paths = { 0 };
    if (w->checked_out &&
        git_run((struct git){ w->path, w->all->git, index },
                GIT_WORDS("ls-files", "--others", "--ignored", "--exclude-standard", "--directory",
                          "--no-empty-directory"),
                &paths, err) < 0)
        return -1;
    return paths.len > 0;
}

static int discard(struct worktree *w, struct error *err) {
    bool is_empty = !yes && worktree_snapshot(w, err) == 0 && has_ignored(w, err) == 0 &&
                    !worktree_has_repository(w) && !worktree_has_commits(w) &&
                    (w->applied || strcmp(w->base.hex, w->work.hex) == 0);
    auto_mem char *question =
        mem_format("Delete '%s' for good, with what has not been applied?", w->name);
    if (!yes && !is_empty && !isatty(STDIN_FILENO))
        return fail(err, ERR_USAGE,
                    "'%s' has files or commits that were not applied; pass --yes to delete them",
                    w->name);
    int choice =
        yes || is_empty ? 1 : ask_choice(question, (const char *[]){ "no", "yes", NULL }, err);
    if (choice == 1)
        worktree_remove(w);
    return choice < 0 ? -1 : choice != 1;
}

static int run(const struct cli_args *args, struct error *err) {
    auto_worktrees struct worktrees all = WORKTREES_NONE;
    auto_worktree struct worktree w = WORKTREE_NONE;
    if (markers + discards + shows > 1 || (!args->count && (markers || discards || shows)))
        return fail(err, ERR_USAGE,
                    "give a worktree's name, and one of --markers, --diff and --discard");
    /* From inside a worktree, its own name means it. */
    auto_mem char *here = folder_workspace("."), *origin = folder_origin(here);
    if (origin && args->count && strcmp(basename(here), args->words[0]) == 0 && (keeps = true) &&
        chdir(origin) < 0)
        return fail(err, ERR_IO, "cannot enter '%s': %m", origin);
    if (merge_open(&all, true, err) < 0)
        return -1;
    if (!args->count)
        return list(&all, err);
    if (worktree_find(&w, &all, args->words[0], err) < 0)
        return -1;
    auto_jv jv tenant = roster_within(w.path);
    if (!shows &&
        (worktree_is_held(&w) || (jv_is_valid(tenant) && (discards || !roster_is(tenant, "idle")))))
        return fail(err, ERR_BUSY,
                    "an agent is still running in '%s'; see 'agent ps', and wait for it or stop it",
                    w.name);
    if (discards)
        return discard(&w, err);
    int ignored = worktree_snapshot(&w, err) < 0 ? -1 : has_ignored(&w, err);
    if (ignored < 0 || shows)
        return ignored < 0 ? -1 : show(&w, err);
    bool stays = w.checked_out && (keeps || ignored || jv_is_valid(tenant));
    int status = merge_apply(&w, markers, stays, args->flags, err);
    if (status == 0 && stays && !keeps)
        cli_say("'%s' is kept, since %s; 'agent apply --discard %s' removes it", w.name,
                ignored ? "it has ignored files, which are not merged" : "a session is open there",
                w.name);
    return status;
}

void apply_offer(struct buf *words) {
    auto_worktrees struct worktrees all = WORKTREES_NONE;
    auto_mem char *workspace = folder_workspace(".");
    worktrees_locate(&all, workspace);
    auto_jv jv names = worktrees_names(&all);
    for (size_t i = 0; i < json_length(names); i++)
        buf_printf(words, "%s\n", json_str_at(names, i));
}

static const struct cli_option options[] = {
    { "markers", "if there are conflicts, write both sides into the files", .on = &markers },
    { "keep", "leave the worktree, to go on there", .on = &keeps },
    { "diff", "only print its change", .on = &shows },
    { "discard", "delete it, and merge nothing", .on = &discards },
    { "yes", "do not ask before deleting", .letter = 'y', .on = &yes },
    { 0 },
};

const struct cli_command command_apply = {
    .name = "apply",
    .usage = "[NAME]",
    .help = "Merge a worktree's change into this tree, or list the worktrees.",
    .run = run,
    .options = options,
    .settings = (const struct key *const[]){ keys_confine, NULL },
    .stands_alone = true,
    .max_words = 1,
    .complete = apply_offer,
};
