#include "service/sandbox.h"

#include "base/clock.h"
#include "base/mem.h"

/* An inspection looks at every process, and all terminals wait for it. Where that is slow, it gets
 * one part in MOST_SHARE of our time: between them the keeper acts by itself, and only the news is
 * late. */
enum { QUICK_MS = 5, MOST_SHARE = 200 };

struct sandbox *sandbox_for(struct sandbox **list, const char *workspace, jv settings,
                            struct error *err) {
    for (struct sandbox *box = *list; box; box = box->next)
        if (box->granted && strcmp(box->setup.workspace, workspace) == 0 &&
            jv_equal(jv_copy(box->setup.settings), jv_copy(settings)))
            return box;
    struct sandbox *box = mem_new(sizeof *box);
    box->setup = (struct setup){ jv_copy(settings), .workspace = mem_strdup(workspace) };
    box->root = confine_new(&box->setup);
    box->granted = confine_stored(box->root, err);
    box->next = *list;
    *list = box;
    return box->granted ? box : NULL;
}

struct proc *sandbox_start(struct sandbox *box, const struct shell_spec *spec, int *master,
                           struct error *err) {
    auto_buf struct buf told = { 0 };
    if (!box->users)
        keeper_begin(&box->keeper, box->granted, &told);
    struct proc *shell = shell_start(box->granted, spec, master, err);
    /* To the keeper a shell is a job left running, so it goes on watching by itself. */
    if (!box->users)
        keeper_end(&box->keeper, true, &told);
    box->users += shell != NULL;
    return shell;
}

void sandbox_inspect(struct sandbox *box, struct buf *told) {
    int64_t began = clock_ms();
    if (began < box->next_inspection)
        return;
    keeper_begin(&box->keeper, box->granted, told);
    keeper_end(&box->keeper, true, told);
    int64_t took = clock_ms() - began;
    box->next_inspection = took > QUICK_MS ? began + took * MOST_SHARE : 0;
}

void sandboxes_tidy(struct sandbox **list) {
    for (struct sandbox *box; (box = *list);) {
        if (box->users) {
            list = &box->next;
            continue;
        }
        auto_buf struct buf told = { 0 };
        *list = box->next;
        confine_free(box->root);
        keeper_close(&box->keeper, &told);
        setup_free(&box->setup);
        free(box);
    }
}
