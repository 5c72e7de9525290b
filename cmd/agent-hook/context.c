#include "context.h"

#include "cli/cli.h"

void context_tell(struct context *c, const char *level, const char *format, ...) {
    auto_buf struct buf message = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    if (c->setup.supervised)
        record_notice(&c->out, level, "%s", buf_str(&message));
    else
        cli_say("%s", buf_str(&message));
}
