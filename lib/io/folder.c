#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/mem.h"

static int by_name(const void *a, const void *b) {
    return strcmp(((const struct folder_entry *)a)->name, ((const struct folder_entry *)b)->name);
}

static bool is_folder(DIR *dir, const struct dirent *entry) {
    struct stat st;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(dir), entry->d_name, &st, 0) == 0 && S_ISDIR(st.st_mode);
}

int folder_read(const char *path, bool hidden, struct folder *out, struct error *err) {
    DIR *dir = opendir(path);
    if (!dir)
        return fail(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_IO, "cannot list '%s': %m", path);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        const char *name = entry->d_name;
        if (name[0] == '.' && (!hidden || !name[1] || strcmp(name, "..") == 0))
            continue;
        out->entries = mem_grow(out->entries, out->count, sizeof *out->entries);
        out->entries[out->count++] =
            (struct folder_entry){ mem_strdup(name), is_folder(dir, entry) };
    }
    closedir(dir);
    if (out->count)
        qsort(out->entries, out->count, sizeof *out->entries, by_name);
    return 0;
}

void folder_free(struct folder *f) {
    for (size_t i = 0; i < f->count; i++)
        free(f->entries[i].name);
    free(f->entries);
    *f = (struct folder){ 0 };
}
