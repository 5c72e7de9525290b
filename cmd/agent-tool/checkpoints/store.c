#include "checkpoints/store.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/mem.h"
#include "checkpoints/moved.h"
#include "checkpoints/snapshot.h"
#include "checkpoints/step.h"
#include "io/file.h"
#include "io/paths.h"

static char *file_of(const struct store *s, const char *run, const char *ending) {
    return mem_format("%s/%s.%s", s->folder, run, ending);
}

/* Fills *now, and makes it the latest. */
static int take(const struct store *s, const struct manifest *known, bool ending,
                struct manifest *now, struct error *err) {
    auto_objects struct objects o = { s->folder, -1 };
    auto_mem char *latest = paths_resolve(s->folder, "latest");
    if (objects_waiting(&o) > s->limit && objects_import(&o, err) < 0)
        return -1;
    uint64_t room = s->limit / 4 < SNAPSHOT_MOST_BYTES ? s->limit / 4 : SNAPSHOT_MOST_BYTES;
    if (snapshot_take(&o, (struct walk_spec){ known, ending, s->ours }, room, now, err) < 0)
        return -1;
    return manifest_equal(known, now) ? 0 : manifest_save(latest, now, err);
}

static int close_run(const struct store *s, const char *run, int64_t ended_ns, struct error *err) {
    auto_mem char *opening = file_of(s, run, "before"), *alive = file_of(s, run, "alive");
    auto_mem char *closing = file_of(s, run, "step");
    auto_manifest struct manifest before = { 0 }, after = { 0 }, step = { 0 };
    if (manifest_load(opening, &before, err) < 0 || take(s, &before, true, &after, err) < 0)
        return -1;
    moved_mark(&before, &after, moved_birth(alive));
    step_between(&before, &after, ended_ns, &step);
    if (manifest_save(closing, &step, err) < 0)
        return -1;
    unlink(opening);
    unlink(alive);
    return 0;
}

/* ERR_BUSY if it is still under way. */
static int close_dead_run(const struct store *s, const char *run, struct error *err) {
    auto_mem char *alive = file_of(s, run, "alive");
    auto_fd int fd = open(alive, O_RDONLY | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return fail(err, ERR_NOT_FOUND, "the prompt has no checkpoint");
    if (flock(fd, LOCK_EX | LOCK_NB) < 0)
        return fail(err, ERR_BUSY, "that prompt is still at work; wait for it, or cancel it");
    return close_run(s, run, entry_of(&st).mtime + INT64_C(2000000) * STORE_PULSE_MS, err);
}

/* Before another run muddles what they did with what it does. */
static void close_dead_runs(const struct store *s) {
    auto_folder struct folder f = { 0 };
    struct error err;
    folder_read(s->folder, false, &f, &err);
    for (size_t i = 0; i < f.count; i++) {
        char *name = f.entries[i].name;
        if (!span_ends(span_of(name), ".alive"))
            continue;
        auto_mem char *alive = paths_resolve(s->folder, name);
        *strrchr(name, '.') = '\0';
        auto_mem char *before = file_of(s, name, "before");
        if (close_dead_run(s, name, &err) < 0 && err.kind != ERR_BUSY && err.kind != ERR_IO) {
            unlink(before);
            unlink(alive);
        }
    }
}

int store_begin(struct store *s, const char *run, struct error *err) {
    drop_fd(&s->alive);
    close_dead_runs(s);
    auto_mem char *latest = paths_resolve(s->folder, "latest");
    auto_mem char *before = file_of(s, run, "before"), *alive = file_of(s, run, "alive");
    auto_manifest struct manifest known = { 0 }, now = { 0 };
    manifest_load(latest, &known, err); /* without it, all is read again */
    if (take(s, &known, false, &now, err) < 0)
        return -1;
    auto_fd int fd = open(alive, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
        return fail(err, ERR_IO, "cannot write '%s': %m", alive);
    if (link(latest, before) < 0 && manifest_save(before, &now, err) < 0)
        return -1;
    s->alive = take_fd(&fd);
    return 0;
}

void store_pulse(const struct store *s) {
    /* This sets its time, and needs no room on the disk. */
    if (s->alive >= 0)
        (void)!ftruncate(s->alive, 0);
}

int store_end(struct store *s, const char *run, struct error *err) {
    store_pulse(s);
    drop_fd(&s->alive);
    return close_run(s, run, STEP_NO_END, err) < 0 && err->kind != ERR_NOT_FOUND ? -1 : 0;
}

int store_step(struct store *s, const char *run, struct manifest *out, struct error *err) {
    auto_mem char *file = file_of(s, run, "step");
    if (access(file, F_OK) < 0 && close_dead_run(s, run, err) < 0)
        return -1;
    return manifest_load(file, out, err);
}
