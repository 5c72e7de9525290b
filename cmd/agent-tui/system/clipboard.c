#include "system/clipboard.h"

#include "base/id.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/paths.h"
#include "proc/capture.h"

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
