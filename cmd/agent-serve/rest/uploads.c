#include "rest/uploads.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"

enum { LONGEST_NAME = 200 };

/* Only what lies above it is resolved: the folder itself is never followed as a link. */
static char *folder_of(const char *session_id) {
    auto_mem char *named = paths_in(PLACE_CACHE, "uploads"), *all = file_canonical(named);
    return mem_format("%s/%s", all, session_id);
}

static int open_folder(const char *folder) {
    return open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_name(const char *name) {
    auto_buf struct buf plain = { 0 };
    plain_add(&plain, span_of(name));
    return *name && strlen(name) <= LONGEST_NAME && !strpbrk(name, "/\\\n\t") &&
           strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, buf_str(&plain)) == 0;
}

char *uploads_store(const char *session_id, const char *name, struct span bytes,
                    struct error *err) {
    if (!is_name(name))
        return fail_null(err, ERR_INPUT,
                         "give the file a name of up to %d bytes, with no folder and no control "
                         "characters",
                         LONGEST_NAME);
    auto_mem char *folder = folder_of(session_id);
    if (file_make_folder(folder, 0700, err) < 0)
        return NULL;
    auto_fd int within = open_folder(folder);
    const char *dot = strrchr(name + 1, '.');
    int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
    for (unsigned number = 1; within >= 0; number++) {
        auto_mem char *chosen = number == 1
                                    ? mem_strdup(name)
                                    : mem_format("%.*s-%u%s", stem, name, number, name + stem);
        auto_fd int fd = openat(within, chosen, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd < 0 && errno == EEXIST)
            continue;
        if (fd < 0)
            break;
        if (fd_write(fd, bytes, err) == 0)
            return mem_format("%s/%s", folder, chosen);
        unlinkat(within, chosen, 0);
        error_prefix(err, "in '%s'", folder);
        return NULL;
    }
    return fail_null(err, ERR_IO, "cannot store a file in '%s': %m", folder);
}

char *uploads_find(const char *session_id, const char *given, struct error *err) {
    auto_mem char *folder = folder_of(session_id), *named = paths_resolve(folder, given);
    auto_mem char *path = realpath(named, NULL);
    struct stat st;
    if (path && paths_within(path, folder) && stat(path, &st) == 0 && S_ISREG(st.st_mode))
        return take_mem(&path);
    return fail_null(err, ERR_POLICY,
                     "'%s' is not one of this session's uploads; POST the file to "
                     "/sessions/%s/files, and give the path in the answer",
                     given, session_id);
}

void uploads_remove(const char *session_id) {
    auto_mem char *folder = folder_of(session_id);
    int within = open_folder(folder);
    DIR *listing = within < 0 ? NULL : fdopendir(within);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));)
        unlinkat(within, entry->d_name, 0);
    closedir(listing);
    rmdir(folder);
}
