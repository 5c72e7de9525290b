#include "many/merge.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/id.h"
#include "base/limits.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "config/setup.h"
#include "consult.h"
#include "io/file.h"
#include "io/paths.h"
#include "many/columns.h"
#include "proc/capture.h"
#include "saved.h"
#include "text/encode.h"
#include "text/text.h"

/* It holds the id of the session whose prompt is being written. */
static char *intent_path(const struct worktrees *all) {
    return paths_resolve(all->folder, ".applying");
}

static int take_back(const struct worktrees *all, struct error *err) {
    auto_mem char *path = intent_path(all);
    auto_buf struct buf id = { 0 }, unused = { 0 };
    struct error why;
    if (file_read(path, KIB, &id, &why) < 0)
        return 0;
    auto_jv jv words = consult_words(
        (const char *[]){ "agent", "undo", "--yes", "--keep", "--session", buf_str(&id), NULL });
    int status = consult(words, jv_invalid(), &unused, &why);
    if (status == 0 || !strstr(why.message, "too full")) /* else the next command tries again */
        unlink(path);
    if (status < 0 && !strstr(why.message, "nothing to undo"))
        return fail(err, ERR_IO,
                    "an apply was cut off, and taking it back says: %s; finish with 'agent undo "
                    "--session %s'",
                    why.message, buf_str(&id));
    cli_say("took back an apply that did not finish");
    return 0;
}

int merge_open(struct worktrees *all, bool needs_git, struct error *err) {
    auto_mem char *workspace = folder_workspace(".");
    return worktrees_open(all, workspace, needs_git, err) < 0 ? -1 : take_back(all, err);
}

int merge_measure(const struct worktree *w, jv *out, struct error *err) {
    auto_buf struct buf counts = { 0 }, names = { 0 };
    struct git g = worktrees_git(w->all);
    if (git_run(g, GIT_WORDS("diff-tree", "-r", "-z", "--numstat", w->base.hex, w->work.hex),
                &counts, err) < 0 ||
        git_run(g,
                GIT_WORDS("diff-tree", "-r", "-z", "--name-only", "--diff-filter=a", w->base.hex,
                          w->work.hex),
                &names, err) < 0)
        return -1;
    double files = 0, added = 0, removed = 0;
    for (struct span rest = buf_span(&counts), line; span_split(&rest, '\0', &line); files++) {
        char *end;
        added += (double)strtol(line.ptr, &end, 10);
        removed += (double)strtol(end, NULL, 10);
    }
    jv altered = jv_array();
    for (struct span rest = buf_span(&names), name; span_split(&rest, '\0', &name);)
        json_push(&altered, json_of_text(name));
    *out = JV_OBJECT(jv_string("files"), jv_number(files), jv_string("added"), jv_number(added),
                     jv_string("removed"), jv_number(removed), jv_string("altered"), altered);
    return 0;
}

struct merge {
    struct worktree *w;
    bool keeps;
    jv flags;
    struct oid ours, merged;
    struct buf conflicts; /* a path a line */
    struct id session, run;
};

/* Touches no file of the user's. Commits are how git's merge is told the base. */
static int compute(struct merge *m, struct error *err) {
    struct git g = worktrees_git(m->w->all);
    struct oid base, ours, theirs;
    auto_buf struct buf told = { 0 };
    if (worktrees_snapshot(m->w->all, &m->ours, err) < 0 ||
        git_commit(g, m->w->base.hex, NULL, &base, err) < 0 ||
        git_commit(g, m->ours.hex, base.hex, &ours, err) < 0 ||
        git_commit(g, m->w->work.hex, base.hex, &theirs, err) < 0)
        return -1;
    /* These words label the markers. */
    auto_mem char *yours = mem_format("%s^{/|yours}", ours.hex),
                  *its = mem_format("%s^{/|%s}", theirs.hex, m->w->name);
    g.tolerated = 1;
    int status = git_run(
        g, GIT_WORDS("merge-tree", "--write-tree", "--name-only", "--no-messages", yours, its),
        &told, err);
    if (status < 0)
        return -1;
    struct span rest = buf_span(&told), line = { 0 };
    if (!span_split(&rest, '\n', &line) || line.len >= sizeof m->merged.hex)
        return fail(err, ERR_IO, "git merge-tree gave no tree; it takes git 2.38 or later");
    memcpy(m->merged.hex, line.ptr, line.len);
    while (span_split(&rest, '\n', &line))
        buf_printf(&m->conflicts, "\n  %.*s", SPAN_ARG(line));
    if (status == 1 && !m->conflicts.len)
        buf_puts(&m->conflicts, "\n  (a folder that was renamed)");
    return 0;
}

/* Cuts path after its first name that is no folder. False if there is nothing of that name. */
static bool find_occupant(char *path, size_t root) {
    struct stat st;
    for (char *slash = path + root; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (lstat(path, &st) < 0)
            return false;
        if (!S_ISDIR(st.st_mode))
            return true;
    }
    return lstat(path, &st) == 0;
}

/* git replaces ignored files without a word, and they are in no snapshot, so in no conflict. */
static int check_ignored(const struct merge *m, struct error *err) {
    const struct worktrees *all = m->w->all;
    struct git g = { all->origin, all->git, all->index };
    auto_buf struct buf added = { 0 }, others = { 0 };
    auto_jv jv words = consult_words(
        (const char *[]){ "--literal-pathspecs", "ls-files", "--others", "--", NULL });
    size_t root = strlen(all->origin), fixed = json_length(words);
    if (git_run(g,
                GIT_WORDS("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", m->ours.hex,
                          m->merged.hex),
                &added, err) < 0)
        return -1;
    for (struct span rest = buf_span(&added), name; span_split(&rest, '\0', &name);) {
        auto_mem char *path = mem_format("%s/%.*s", all->origin, SPAN_ARG(name));
        if (find_occupant(path, root))
            json_push(&words, jv_string(path + root + 1));
    }
    auto_mem char **list = consult_list(words);
    if (json_length(words) > fixed && git_run(g, (const char *const *)list, &others, err) < 0)
        return -1;
    return others.len
               ? fail(err, ERR_BUSY,
                      "the work would replace ignored files of yours; move them first:\n%.*s",
                      SPAN_ARG(span_trim(utf8_head(buf_span(&others), 500))))
               : 0;
}

/* A disk that is filled to the brim would have no room to take the change back. The files that are
 * replaced free nothing, since undo keeps them. */
static int check_room(const struct merge *m, struct error *err) {
    struct git g = worktrees_git(m->w->all);
    auto_buf struct buf changes = { 0 }, blobs = { 0 }, sizes = { 0 };
    struct statvfs disk;
    if (git_run(g, GIT_WORDS("diff-tree", "-r", "--diff-filter=d", m->ours.hex, m->merged.hex),
                &changes, err) < 0)
        return -1;
    for (struct span rest = buf_span(&changes), line, field = { 0 };
         span_split(&rest, '\n', &line);) {
        for (int i = 0; i < 4; i++) /* two modes, the old name and the new */
            span_split(&line, ' ', &field);
        buf_printf(&blobs, "%.*s\n", SPAN_ARG(field));
    }
    g.input = buf_span(&blobs);
    if (git_run(g, GIT_WORDS("cat-file", "--batch-check=%(objectsize)"), &sizes, err) < 0)
        return -1;
    if (statvfs(m->w->all->origin, &disk) < 0 || !disk.f_blocks)
        return 0;
    unsigned long long needed = 64 * KIB, room = (unsigned long long)disk.f_bavail * disk.f_frsize;
    for (struct span rest = buf_span(&sizes), line; span_split(&rest, '\n', &line);)
        needed += strtoull(line.ptr, NULL, 10) + disk.f_frsize;
    return needed <= room ? 0
                          : fail(err, ERR_IO, "the disk is too full; free %llu KiB",
                                 (needed - room) / KIB + 1);
}

static int store_prompt(const struct merge *m, struct error *err) {
    auto_jv jv words =
        consult_words((const char *[]){ "agent-session", "new", m->session.text, NULL });
    auto_buf struct buf lines = { 0 }, unused = { 0 };
    auto_mem char *program = proc_sibling("agent-session"),
                  *text = mem_format("agent apply %s", m->w->name);
    emit_record(&lines, "user");
    emit_str(&lines, "text", text);
    emit_str(&lines, "run", m->run.text);
    emit_end(&lines);
    buf_puts(&lines,
             "{\"type\":\"assistant\",\"content\":[{\"type\":\"text\",\"text\":\"That worktree's "
             "change is merged into this folder.\"}],\"stop\":\"end\"}\n");
    auto_capture struct capture c = { buf_span(&lines) };
    if (consult(words, jv_invalid(), &unused, err) < 0 ||
        capture_run(
            (struct proc_spec){ (char *[]){ program, "append", (char *)m->session.text, NULL } },
            &c, err) < 0)
        return -1;
    return c.status ? fail(err, ERR_IO, "%.*s", SPAN_ARG(span_trim(buf_span(&c.errors)))) : 0;
}

static int checkpoint(struct link *tools, const char *action, const char *run, struct error *err) {
    struct record answer;
    emit_record(&tools->out.data, "checkpoint");
    emit_str(&tools->out.data, "action", action);
    emit_str(&tools->out.data, "run", run);
    emit_end(&tools->out.data);
    if (saved_await(tools, "checkpointed", &answer, err) < 0)
        return -1;
    auto_mem char *why = raw_dup(record_get(answer, "error"));
    return why ? fail(err, ERR_IO, "%s", why) : 0;
}

/* git refuses if a file has changed since the snapshot. Its index is a copy where undo does not
 * look, so the user's own stays as it is. */
static int check_out(const struct merge *m, struct link *tools, struct error *err) {
    auto_buf struct buf command = { 0 };
    buf_puts(&command, "cd");
    shell_add_word(&command, m->w->all->origin);
    buf_puts(&command, " && t=$(mktemp -d) && trap 'rm -rf \"$t\"' EXIT && export "
                       "GIT_INDEX_FILE=$t/index && cp -p");
    shell_add_word(&command, m->w->all->index);
    buf_printf(&command,
               " \"$GIT_INDEX_FILE\" && git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c "
               "core.splitIndex=false read-tree --no-recurse-submodules -m -u %s %s",
               m->ours.hex, m->merged.hex);
    struct buf *out = &tools->out.data;
    emit_record(out, "tool_call");
    emit_str(out, "id", "apply");
    emit_str(out, "name", "bash");
    emit_bool(out, "check", true);
    emit_object(out, "input");
    emit_text(out, "command", buf_span(&command));
    emit_object_end(out);
    emit_end(out);
    struct record result;
    if (saved_await(tools, "tool_result", &result, err) < 0)
        return -1;
    auto_mem char *said = raw_dup(record_get(result, "content"));
    bool whole = raw_int(raw_get(record_get(result, "details"), "exit_code"), -1) == 0 &&
                 !(said && strstr(said, "unable to unlink"));
    return whole ? 0
                 : fail(err, ERR_IO, "%.*s", SPAN_ARG(span_trim(utf8_head(span_of(said), 500))));
}

/* Through the tool stage, so that the journal has each change before it is made. */
static int write_tree(const struct merge *m, struct error *err) {
    auto_setup struct setup setup = { 0 };
    if (setup_alone(&setup, m->flags, err) < 0)
        return -1;
    setup.session_id = mem_strdup(m->session.text);
    if (!settings_is(setup.settings, "sandbox", "off"))
        json_set(&setup.settings, "sandbox", jv_string("workspace"));
    json_set(&setup.settings, "checkpoints", jv_true());
    json_set(&setup.settings, "allow_read", JV_ARRAY(jv_string(m->w->all->index)));
    auto_mem char *program = proc_sibling("agent-tool"), *intent = intent_path(m->w->all);
    auto_link struct link *tools =
        link_spawn((struct proc_spec){ (char *[]){ program, NULL } }, err);
    if (!tools)
        return -1;
    setup_emit(&tools->out.data, &setup);
    emit_end(&tools->out.data);
    if (checkpoint(tools, "begin", m->run.text, err) < 0 || store_prompt(m, err) < 0 ||
        file_replace_synced(intent, span_of(m->session.text), 0600, err) < 0)
        return -1;
    int status = check_out(m, tools, err);
    checkpoint(tools, "end", m->run.text, &(struct error){ 0 }); /* else undo ends it */
    saved_part(tools);
    return status < 0 ? -1 : file_remove_synced(intent, err);
}

static int settle(const struct merge *m, struct error *err) {
    if (m->conflicts.len)
        return 0; /* it stays, in case the user gives up on the markers */
    if (m->keeps) {
        m->w->base = m->w->work;
        return worktree_save(m->w, err);
    }
    m->w->applied = true;
    if (worktree_shelve(m->w, err) < 0)
        return -1;
    if (m->w->branch)
        cli_say("the worktree's commits are on the branch %s", m->w->branch);
    if (!m->w->checked_out)
        return 0;
    cli_say("'%s' is kept, since it holds a repository whose files are not merged", m->w->path);
    return 0;
}

/* In a process of its own, which shares our lock. */
static int carry_out(void *context) {
    const struct merge *m = context;
    struct error err = { 0 }, more;
    if (write_tree(m, &err) < 0) {
        bool whole = take_back(m->w->all, &more) == 0;
        cli_say("cannot apply '%s', whose work is kept: %s\n%s", m->w->name, err.message,
                whole ? "Your files are as they were." : more.message);
        return 1;
    }
    if (settle(m, &err) < 0)
        cli_say("%s", err.message);
    return 0;
}

int merge_apply(struct worktree *w, bool markers, bool keeps, jv flags, struct error *err) {
    struct merge m = { w, keeps, flags, .session = id_uuid(), .run = id_token() };
    auto_jv jv change = jv_invalid();
    bool fits = compute(&m, err) == 0 && check_ignored(&m, err) == 0 && check_room(&m, err) == 0;
    int status = fits ? merge_measure(w, &change, err) : -1;
    auto_buf struct buf conflicts = m.conflicts;
    if (status < 0)
        return fail_context(err, "nothing was changed");
    if (conflicts.len && !markers)
        return fail(
            err, ERR_BUSY,
            "nothing was changed, as the work conflicts with yours; 'agent apply --markers %s' "
            "writes both sides into:%s",
            w->name, buf_str(&conflicts));
    if (strcmp(m.ours.hex, m.merged.hex) == 0 && !conflicts.len) {
        cli_say("'%s' has no change that is not here already", w->name);
        return settle(&m, err);
    }
    auto_proc struct proc *writer = proc_start(&(struct proc_spec){ .body = carry_out,
                                                                    .context = &m,
                                                                    .in = { PROC_NULL },
                                                                    .group = PROC_OWN_SESSION,
                                                                    .death_signal = PROC_OUTLIVES },
                                               err);
    if (!writer)
        return -1;
    if ((status = proc_wait(writer)) != 0)
        return status > 128 && take_back(w->all, err) < 0 ? -1 : 1;
    auto_jv jv holder = JV_OBJECT(jv_string("change"), jv_copy(change)),
               size = columns_change(holder);
    cli_say("applied '%s': %s; 'agent undo' takes it back", w->name, jv_string_value(size));
    if (conflicts.len)
        cli_say("resolve the conflicts, then run 'agent apply --discard %s':%s", w->name,
                buf_str(&conflicts));
    return conflicts.len > 0;
}
