/* digest.h: SHA-256, in hex. */
#pragma once

#include "base/error.h"

struct digest {
    char hex[65];
};

struct digest digest_of(struct span bytes);
/* What is at path, with links followed: the hash of a regular file's bytes, else a word such as
 * "missing". Nothing else is ever opened, so a FIFO or a device cannot stall it. The file's size is
 * taken from *budget, and more than that is ERR_TOO_BIG. Appends the bytes to copy, if it is given.
 */
int digest_file(const char *path, size_t *budget, struct buf *copy, struct digest *out,
                struct error *err);
