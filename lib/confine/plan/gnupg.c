#include "confine/plan/gnupg.h"

#include "base/mem.h"
#include "confine/plan/cache.h"
#include "io/paths.h"
#include "proc/capture.h"

/* It runs unconfined, so it is not found on a PATH that tools may be able to write. */
static const char script[] =
    "PATH=/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin; gpgconf --launch gpg-agent && "
    "gpgconf --list-dirs agent-extra-socket && gpg --batch --export";

void gnupg_lend(struct policy *p) {
    auto_capture struct capture found = { .timeout_ms = 20 * 1000 };
    struct proc_spec spec = { (char *[]){ "/bin/sh", "-c", (char *)script, NULL }, .cwd = "/",
                              .errors = { PROC_NULL } };
    if (capture_run(spec, &found, &(struct error){ 0 }) < 0 || found.status != 0)
        return;
    struct span keys = buf_span(&found.out), line = { 0 };
    span_split(&keys, '\n', &line);
    auto_mem char *socket = span_dup(line),
                  *pointer = mem_format("%%Assuan%%\nsocket=%s\n", socket);
    const struct {
        const char *name;
        struct span bytes;
    } files[] = { { "gnupg/pubring.gpg", keys },
                  { "gnupg/S.gpg-agent", span_of(pointer) },
                  { "gnupg/gpg.conf", span_of("no-autostart\nno-permission-warning\n") } };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        auto_mem char *path = paths_resolve(p->cache, files[i].name);
        cache_write(p, path, files[i].bytes);
    }
    if (!json_includes(p->hosts, socket))
        json_push(&p->hosts, jv_string(socket));
}
