/* form.h: the file in a multipart/form-data body (RFC 7578). libmicrohttpd's parser will not
 * do: it misses a file's name that is not quoted, and a boundary that other parameters follow. */
#pragma once

#include "base/error.h"

/* Both are lent from the body. */
struct form_file {
    struct span name, bytes;
};

bool form_is(const char *content_type);
/* Finds the first part that has a file's name. */
int form_file(const char *content_type, struct span body, struct form_file *out, struct error *err);
