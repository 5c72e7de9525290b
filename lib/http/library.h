/* library.h: libwebsockets, loaded when a server starts. Linked in the usual way, it and OpenSSL
 * would double the cost of every command of a program that only sometimes serves. lws.NAME is
 * lws_NAME. Private to this folder. */
#pragma once

#include <libwebsockets.h>

#include "base/error.h"

/* clang-format off */
#define LIBRARY_FUNCTIONS(X) \
    X(add_http_header_by_name) \
    X(adopt_descriptor_vhost) \
    X(adopt_socket_vhost_readbuf) \
    X(callback_on_writable) \
    X(cancel_service) \
    X(client_connect_via_info) \
    X(close_reason) \
    X(context_destroy) \
    X(context_user) \
    X(create_context) \
    X(create_vhost) \
    X(dll2_remove) \
    X(get_context) \
    X(get_opaque_user_data) \
    X(get_socket_fd) \
    X(get_vhost_by_name) \
    X(http_client_http_response) \
    X(is_final_fragment) \
    X(partial_buffered) \
    X(service) \
    X(set_log_level) \
    X(set_opaque_user_data) \
    X(set_timeout) \
    X(sul_schedule) \
    X(write)
/* clang-format on */

#define LIBRARY_MEMBER(name) __typeof__(lws_##name) *name; /* NOLINT(*-parentheses) */

extern struct library { LIBRARY_FUNCTIONS(LIBRARY_MEMBER) } lws;

int library_load(struct error *err);
