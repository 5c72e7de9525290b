/* listing.h: a folder's entries, in no order. */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>

/* A folder that could not be opened has no entries, and its fd is -1. */
struct listing {
    DIR *stream;
    int fd; /* lent */
};

/* flags are added to those of openat(). False with errno. */
bool listing_open(struct listing *l, int folder, const char *path, int flags);
/* Never "." or "..". Lent until the next call; NULL at the end. */
const struct dirent *listing_next(struct listing *l);
void listing_close(struct listing *l);

#define auto_listing __attribute__((cleanup(listing_close)))
