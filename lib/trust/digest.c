#include "trust/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"

struct digest digest_of(struct span bytes) {
    struct digest made;
    SHA256Data((const uint8_t *)bytes.ptr, bytes.len, made.hex);
    return made;
}

static int describe(const char *word, struct digest *out) {
    snprintf(out->hex, sizeof out->hex, "%s", word);
    return 0;
}

static int too_big(const char *path, struct error *err) {
    return fail(err, ERR_TOO_BIG, "'%s' takes the files to be hashed past the limit of %zu MiB",
                path, LIMIT_TRUSTED_BYTES / MIB);
}

int digest_file(const char *path, size_t *budget, struct buf *copy, struct digest *out,
                struct error *err) {
    struct stat st;
    if (stat(path, &st) < 0)
        return describe("missing", out);
    if (!S_ISREG(st.st_mode))
        return describe("not a file", out);
    if ((size_t)st.st_size > *budget)
        return too_big(path, err);
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 && errno == EACCES)
        return describe("unreadable", out);

    SHA2_CTX context;
    SHA256Init(&context);
    char chunk[32 * KIB];
    for (ssize_t got; (got = fd < 0 ? -1 : read(fd, chunk, sizeof chunk)) != 0;) {
        if (got < 0)
            return fail(err, ERR_IO, "cannot read '%s': %m", path);
        if ((size_t)got > *budget)
            return too_big(path, err);
        *budget -= (size_t)got;
        SHA256Update(&context, (const uint8_t *)chunk, (size_t)got);
        if (copy)
            buf_add(copy, (struct span){ chunk, (size_t)got });
    }
    SHA256End(&context, out->hex);
    return 0;
}
