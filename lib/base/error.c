#include "base/error.h"

#include <errno.h>
#include <stdio.h>

#include "base/mem.h"

static const struct {
    const char *name;
    int status;
} kinds[] = {
    [ERR_NONE] = { "none", 0 },
    [ERR_IO] = { "io", 1 },
    [ERR_NOT_FOUND] = { "not_found", 1 },
    [ERR_INPUT] = { "input", 1 },
    [ERR_TOO_BIG] = { "too_big", 1 },
    [ERR_BUSY] = { "busy", 1 },
    [ERR_TIMEOUT] = { "timeout", 1 },
    [ERR_STAGE] = { "stage", 1 },
    [ERR_NETWORK] = { "network", 1 },
    [ERR_PROVIDER] = { "provider", 1 },
    [ERR_AUTH] = { "auth", 1 },
    [ERR_QUOTA] = { "quota", 1 },
    [ERR_RATE_LIMIT] = { "rate_limit", 1 },
    [ERR_OVERFLOW] = { "overflow", 1 },
    [ERR_USAGE] = { "usage", 2 },
    [ERR_CONFIG] = { "config", 2 },
    [ERR_POLICY] = { "policy", 3 },
    [ERR_LIMIT] = { "limit", 4 },
    [ERR_CANCELLED] = { "cancelled", 130 },
    [ERR_CLOSED] = { "closed", 141 },
};

void error_set(struct error *err, enum error_kind kind, const char *format, ...) {
    int saved = errno;
    struct error made = { .kind = kind }; /* apart from *err, whose message may be an argument */
    va_list args;
    va_start(args, format);
    if (vsnprintf(made.message, sizeof made.message, format, args) >= (int)sizeof made.message)
        memcpy(made.message + sizeof made.message - sizeof "...", "...", sizeof "...");
    va_end(args);
    *err = made;
    errno = saved;
}

void error_prefix(struct error *err, const char *format, ...) {
    auto_buf struct buf context = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&context, format, args);
    va_end(args);
    error_set(err, err->kind, "%s: %s", buf_str(&context), err->message);
}

const char *error_name(enum error_kind kind) {
    return kinds[kind].name;
}

enum error_kind error_named(struct span name) {
    for (size_t kind = ERR_IO; kind < COUNT_OF(kinds); kind++)
        if (span_is(name, kinds[kind].name))
            return (enum error_kind)kind;
    return ERR_IO;
}

int error_status(enum error_kind kind) {
    return kinds[kind].status;
}
