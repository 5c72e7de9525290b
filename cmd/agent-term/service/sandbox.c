#include "service/sandbox.h"

#include "base/clock.h"
#include "base/mem.h"
#include "grant/grant.h"
#include "io/file.h"

/* An inspection looks at every process, and all terminals wait for it. Where that is slow, it gets
 * one part in MOST_SHARE of our time: between them the keeper acts by itself, and only the news is
 * late. */
enum { QUICK_MS = 5, MOST_SHARE = 200 };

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
    box->setup = (struct setup){ jv_copy(settings), .cwd = mem_strdup(cwd),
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
    if (box->users)
        sandbox_look(box);
    else
        keeper_begin(&box->keeper, box->granted, &box->told);
    struct proc *shell = shell_start(box->granted, spec, master, err);
    keeper_started(&box->keeper, box->granted, &box->told);
    /* To the keeper a shell is a job left running, so it goes on watching by itself. */
    if (!box->users)
        keeper_end(&box->keeper, true, &box->told);
    box->users += shell != NULL;
    return shell;
}

static int64_t next_turn(int64_t began) {
    int64_t took = clock_ms() - began;
    return took > QUICK_MS ? began + took * MOST_SHARE : 0;
}

void sandbox_look(struct sandbox *box) {
    int64_t began = clock_ms();
    if (box->users > 1 && began < box->next_look)
        return;
    keeper_look(&box->keeper, &box->told);
    box->next_look = next_turn(began);
}

void sandbox_inspect(struct sandbox *box, struct buf *told) {
    int64_t began = clock_ms();
    buf_add(told, buf_span(&box->told));
    buf_free(&box->told);
    if (began < box->next_inspection)
        return;
    keeper_begin(&box->keeper, box->granted, told);
    keeper_end(&box->keeper, true, told);
    box->next_inspection = next_turn(began);
}

void sandboxes_tidy(struct sandbox **list) {
    for (struct sandbox *box; (box = *list);) {
        if (box->users) {
            list = &box->next;
            continue;
        }
        *list = box->next;
        confine_free(box->root);
        keeper_close(&box->keeper, &box->told);
        buf_free(&box->told);
        jv_free(box->grants);
        setup_free(&box->setup);
        free(box);
    }
}
