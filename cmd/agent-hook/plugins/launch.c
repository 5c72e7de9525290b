#include "plugins/launch.h"

#include "base/mem.h"

int launch_plugin(struct plugin *p, struct error *err) {
    return fail(err, ERR_POLICY, "'%s' cannot be confined by this build, so it is not run",
                p->path);
}

void launch_stop(struct plugin *p) {
    link_free(take_mem(&p->link));
}
