/* resources.h: the host calls by which a plugin reaches files, its store and the web. */
#pragma once

#include "plugins/plugin.h"

enum { HOST_DONE, HOST_LATER };

/* The call's fields have been checked against its row. It appends the reply's text to value, and
 * returns HOST_DONE, HOST_LATER or -1. */
typedef int host_handler(struct plugin *p, jv call, struct buf *value, struct error *err);

host_handler host_fs_read, host_store_get, host_store_set, host_http_get;

/* For a fetch that is under way; it returns as a handler does. */
int host_http_step(struct plugin *p, struct buf *value, struct error *err);
