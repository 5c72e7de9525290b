#include "service/sandbox.h"

#include "base/mem.h"
#include "confine/plan/home.h"
#include "grant/grant.h"
#include "io/file.h"
#include "trust/trust.h"

struct sandbox *sandbox_for(struct sandbox **list, const char *cwd, jv settings,
                            struct error *err) {
    auto_jv jv grants = jv_invalid();
    auto_mem char *workspace = folder_workspace(cwd);
    if (grant_list(workspace, &grants, err) < 0)
        return NULL;
    for (struct sandbox *box = *list; box; box = box->next)
        if (box->granted && strcmp(box->setup.workspace, workspace) == 0 &&
            jv_equal(jv_copy(box->setup.settings), jv_copy(settings)) &&
            jv_equal(jv_copy(box->grants), jv_copy(grants)))
            return box;
    struct sandbox *box = mem_new(sizeof *box);
    box->setup =
        (struct setup){ jv_copy(settings), .cwd = mem_strdup(cwd), .project = trust_project(cwd),
                        .workspace = mem_strdup(workspace) };
    box->grants = take_jv(&grants);
    box->root = confine_new(&box->setup);
    box->granted = confine_stored(box->root, err);
    box->next = *list;
    *list = box;
    return box->granted ? box : NULL;
}

struct proc *sandbox_start(struct sandbox *box, const struct shell_spec *spec, int *master,
                           struct error *err) {
    auto_jv jv files = home_shell_files(spec->environment);
    if (!box->shells || !jv_equal(jv_copy(files), jv_copy(box->shell_files))) {
        auto_jv jv grants = JV_OBJECT(jv_string("allow_read"), jv_copy(files));
        box->shells = confine_with(box->granted, grants);
        jv_free(box->shell_files);
        box->shell_files = take_jv(&files);
    }
    struct proc *shell = shell_start(box->shells, spec, master, err);
    box->users += shell != NULL;
    return shell;
}

void sandboxes_tidy(struct sandbox **list) {
    for (struct sandbox *box; (box = *list);) {
        if (box->users) {
            list = &box->next;
            continue;
        }
        *list = box->next;
        confine_free(box->root);
        jv_free(box->grants);
        jv_free(box->shell_files);
        setup_free(&box->setup);
        free(box);
    }
}
