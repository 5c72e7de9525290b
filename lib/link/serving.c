#include "link/serving.h"

#include <unistd.h>

#include "io/fd.h"

int serving_read(struct lines *input,
                 int (*receive)(void *context, struct record r, struct error *err), void *context,
                 struct error *err) {
    if (lines_fill(input, err) < 0)
        return -1;
    auto_buf struct buf scratch = { 0 };
    for (struct span line; lines_next(input, &line);) {
        struct record r;
        int found = record_parse(line, &scratch, &r, err);
        if (found < 0)
            return fail_context(err, "line %zu", input->number);
        if (found && receive(context, r, err) < 0)
            return -1;
    }
    lines_forget(input);
    return 0;
}

int serving_fail(struct buf *out, bool supervised, const struct error *err) {
    if (err->kind == ERR_CLOSED)
        return -1;
    if (supervised)
        record_error(out, err);
    fd_flush(STDOUT_FILENO, out, &(struct error){ 0 });
    return supervised ? error_status(err->kind) : -1;
}
