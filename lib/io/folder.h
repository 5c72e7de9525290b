/* folder.h: a folder's entries, in an order that no locale changes. */
#pragma once

#include "base/error.h"

struct folder_entry {
    char *name;
    bool is_folder; /* or a link to one */
};

/* Starts as { 0 }. */
struct folder {
    struct folder_entry *entries;
    size_t count;
};

/* Names that start with a dot are left out unless hidden is set; "." and ".." always are. */
int folder_read(const char *path, bool hidden, struct folder *out, struct error *err);
void folder_free(struct folder *f);

#define auto_folder __attribute__((cleanup(folder_free)))
