/* error.h: the one way to fail. A function returns -1 or NULL, leaves its outputs untouched, and
 * puts a kind and "cause; fix" in *err. Only a program's top level reports it, once. */
#pragma once

#include "base/buf.h"

enum error_kind {
    ERR_NONE,
    ERR_IO,
    ERR_NOT_FOUND,
    ERR_INPUT,   /* data that is malformed or does not apply */
    ERR_TOO_BIG, /* past one of limits.h */
    ERR_BUSY,
    ERR_TIMEOUT,
    ERR_STAGE, /* a stage died, or broke the protocol */
    ERR_NETWORK,
    ERR_PROVIDER,
    ERR_AUTH,
    ERR_QUOTA,
    ERR_RATE_LIMIT,
    ERR_OVERFLOW, /* the conversation does not fit the model's window */
    ERR_USAGE,
    ERR_CONFIG,
    ERR_POLICY,
    ERR_LIMIT, /* a turn, token or cost limit that the user set */
    ERR_CANCELLED,
    ERR_CLOSED, /* whoever read our output has left */
};

struct error {
    enum error_kind kind;
    char message[1024];
};

__attribute__((format(printf, 3, 4))) void error_set(struct error *err, enum error_kind kind,
                                                     const char *format, ...);
__attribute__((format(printf, 2, 3))) void error_prefix(struct error *err, const char *format, ...);

/* Macros, so that compilers and analysers see the -1. "%m" works, and errno survives. */
#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
/* Puts "context: " before the message that a callee left. */
#define fail_context(...) (error_prefix(__VA_ARGS__), -1)

/* A kind's name in records, and back. An unknown name gives ERR_IO. */
const char *error_name(enum error_kind kind);
enum error_kind error_named(struct span name);
int error_status(enum error_kind kind);
