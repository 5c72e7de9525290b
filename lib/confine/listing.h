/* listing.h: a folder's entries, as they come. readdir() would add three system calls and a large
 * allocation for each folder, which is half of the cost. Private to this folder. */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>

/* Owns fd, which is negative if the folder could not be opened. Then it has no entries. */
struct listing {
    int fd;
    size_t at, len;
    _Alignas(struct dirent64) char bytes[4096];
};

/* flags are added to those of openat(). False with errno. */
bool listing_open(struct listing *l, int folder, const char *path, int flags);
/* Never "." or "..". Lent until the next call; NULL at the end. */
const struct dirent64 *listing_next(struct listing *l);
void listing_close(struct listing *l);

#define auto_listing __attribute__((cleanup(listing_close)))
