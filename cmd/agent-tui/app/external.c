#include "app/external.h"

#include <fcntl.h>

#include "app/app.h"
#include "app/screen.h"
#include "base/id.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "proc/capture.h"

static const char *variable(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

static int run_editor(struct app *a, char *path, struct error *err) {
    const char *editor = variable("VISUAL", variable("EDITOR", "vi"));
    auto_mem char *script = mem_format("%s \"$1\"", editor);
    char *argv[] = { "sh", "-c", script, "sh", path, NULL };
    screen_lend(a);
    auto_proc struct proc *child =
        proc_start(&(struct proc_spec){ argv, .group = PROC_OUR_GROUP }, err);
    int status = child ? proc_wait(child) : -1;
    screen_return(a);
    if (status > 0)
        return fail(err, ERR_IO, "'%s' ended with status %d, so nothing was taken from it", editor,
                    status);
    return status;
}

/* Not in /tmp, where a running tool could change what the user is about to say. */
char *external_write(struct span text, struct error *err) {
    auto_mem char *folder = paths_in(PLACE_STATE, NULL);
    auto_mem char *path = paths_in(PLACE_STATE, "draft-XXXXXX.md");
    if (file_make_folder(folder, 0700, err) < 0)
        return NULL;
    auto_fd int fd = mkostemps(path, (int)strlen(".md"), O_CLOEXEC);
    if (fd < 0)
        return fail_null(err, ERR_IO, "cannot create '%s': %m", path);
    if (fd_write(fd, text, err) == 0)
        return take_mem(&path);
    unlink(path);
    error_prefix(err, "in '%s'", path);
    return NULL;
}

int external_edit(struct app *a, struct buf *text, struct error *err) {
    auto_mem char *path = external_write(buf_span(text), err);
    if (!path)
        return -1;
    if (run_editor(a, path, err) < 0) {
        unlink(path);
        return -1;
    }
    auto_buf struct buf edited = { 0 };
    if (file_read_text(path, &edited, err) < 0)
        return -1; /* the file stays, and the message names it */
    unlink(path);
    buf_set(text, buf_span(&edited));
    return 0;
}

enum { PATIENCE_MS = 3000 };

char *clipboard_save_image(struct error *err) {
    char *wayland[] = { "wl-paste", "--type", "image/png", NULL };
    char *x11[] = { "xclip", "-selection", "clipboard", "-target", "image/png", "-out", NULL };
    char **argv = getenv("WAYLAND_DISPLAY") ? wayland : x11;
    auto_capture struct capture c = { .timeout_ms = PATIENCE_MS };
    if (argv == x11 && !getenv("DISPLAY"))
        return fail_null(err, ERR_IO,
                         "there is no desktop here to paste from; attach an image with @PATH");
    if (capture_run((struct proc_spec){ argv, .group = PROC_OWN_SESSION }, &c, err) < 0) {
        error_prefix(err, "pasting an image takes %s", argv[0]);
        return NULL;
    }
    if (!span_starts(buf_span(&c.out), "\x89PNG"))
        return fail_null(err, ERR_INPUT,
                         "the clipboard holds no image; paste text with the terminal's own key");
    auto_mem char *name = mem_format("pasted/%.8s.png", id_uuid_random().text);
    auto_mem char *path = paths_in(PLACE_CACHE, name);
    return file_replace(path, buf_span(&c.out), 0600, err) < 0 ? NULL : take_mem(&path);
}
