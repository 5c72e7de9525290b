#include "checkpoints/preload.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/mem.h"

enum { SHARE = 1000, MOST_THREADS = 16 };

struct preload {
    const struct manifest *known;
    struct entry *found;
    atomic_size_t next; /* the start of the first share that nobody has taken */
};

/* By name within an open folder, which spares the kernel the rest of each path. */
static void stat_share(const struct preload *p, size_t from, size_t to) {
    auto_fd int fd = -1;
    struct span open_folder = span_of("");
    for (size_t i = from; i < to; i++) {
        if (S_ISDIR(manifest_at(p->known, i)->mode))
            continue;
        const char *path = manifest_path(p->known, i), *slash = strrchr(path, '/');
        struct span folder = slash ? span_between(path, slash) : span_of(".");
        if (!span_equal(folder, open_folder)) {
            auto_mem char *name = span_dup(open_folder = folder);
            drop_fd(&fd);
            fd = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
        }
        struct stat st;
        if (fd >= 0 && fstatat(fd, slash ? slash + 1 : path, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISDIR(st.st_mode))
            p->found[i] = entry_of(&st);
    }
}

static void *take_shares(void *context) {
    struct preload *p = context;
    size_t count = manifest_count(p->known);
    for (size_t from; (from = atomic_fetch_add(&p->next, SHARE)) < count;)
        stat_share(p, from, from + SHARE < count ? from + SHARE : count);
    return NULL;
}

struct entry *preload_stat(const struct manifest *known) {
    size_t shares = manifest_count(known) / SHARE, started = 0;
    cpu_set_t cores;
    if (shares < 2 || sched_getaffinity(0, sizeof cores, &cores) < 0 || CPU_COUNT(&cores) < 2)
        return NULL;
    struct preload p = { known, mem_new(known->entries.len) };
    pthread_t threads[MOST_THREADS];
    while (started < MOST_THREADS && started + 1 < shares &&
           started + 1 < (size_t)CPU_COUNT(&cores) &&
           pthread_create(&threads[started], NULL, take_shares, &p) == 0)
        started++;
    take_shares(&p);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return p.found;
}
