#include "store/log.h"

#include <fcntl.h>
#include <time.h>

#include "base/mem.h"
#include "io/fd.h"
#include "store/beneath.h"
#include "json/emit.h"

jv log_time(void) {
    time_t now = time(NULL);
    struct tm parts;
    char text[32] = "";
    size_t len = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S%z", localtime_r(&now, &parts));
    return jv_string_fmt("%.*s:%s", (int)len - 2, text, text + len - 2);
}

jv log_event(const char *type) {
    jv event = jv_object();
    json_set(&event, "type", jv_string(type));
    json_set(&event, "ts", log_time());
    return event;
}

int log_append(const struct store *s, jv event, struct error *err) {
    auto_buf struct buf line = { 0 };
    emit_jv(&line, NULL, event);
    buf_putc(&line, '\n');
    return log_append_lines(s, STORE_LOG, buf_span(&line), err);
}

int log_append_lines(const struct store *s, const char *name, struct span lines,
                     struct error *err) {
    /* The inbox's lock is the session's, and is held already. */
    auto_fd int lock = -1;
    if (!strcmp(name, STORE_LOG) && (lock = beneath_lock(s->folder, STORE_LOG ".lock", err)) < 0)
        return -1;
    auto_fd int fd = beneath_open(s->folder, name, O_RDWR | O_APPEND | O_CREAT, err);
    if (fd < 0)
        return -1;
    off_t size = lseek(fd, 0, SEEK_END);
    char last;
    bool torn = size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
    if ((torn && fd_write(fd, span_of("\n"), err) < 0) || fd_write(fd, lines, err) < 0)
        return fail_context(err, "in '%s/%s'", s->session_path, name);
    return 0;
}

bool log_type_spends(struct span type) {
    return span_ends(type, "_consumed") || span_ends(type, "_obsoleted");
}

bool log_type_reserved(const char *type) {
    static const char *const ours[] = {
        "initialized",         "shell_refreshed",  "state_updated",   "panel_updated",
        "learn_panel_updated", "choice_requested", "choice_received", "panel_input_received",
        "cli_override",        "inbox_cleaned",    "choice",          "panel_input",
    };
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (!strcmp(type, ours[i]))
            return true;
    return log_type_spends(span_of(type));
}
