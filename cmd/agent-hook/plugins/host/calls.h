/* calls.h: the handlers in host.c's table. Private to this folder. */
#pragma once

#include "plugins/host/host.h"

enum { HOST_DONE, HOST_LATER };

/* The call's fields have been checked against its row. It appends the reply's text to value, and
 * returns HOST_DONE, HOST_LATER or -1. */
typedef int host_handler(struct plugin *p, jv call, struct buf *value, struct error *err);

host_handler host_log, host_notify, host_context, host_send_message; /* talk.c */
host_handler host_fs_read;                                           /* files.c */
host_handler host_store_get, host_store_set;                         /* store.c */
host_handler host_http_get;                                          /* http.c */
host_handler host_call_tool;                                         /* tools.c */

/* For a fetch that is under way; it returns as a handler does. */
int host_http_step(struct plugin *p, struct buf *value, struct error *err);
void host_refuse(struct plugin *p, const char *why);
