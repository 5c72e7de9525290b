#include "confine/git/config.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"

/* Takes one character. CRLF counts as LF, and so does the end of the text. */
static char next(struct span *rest) {
    if (span_starts(*rest, "\r\n"))
        *rest = span_skip(*rest, 1);
    char c = (char)(rest->len ? *rest->ptr : '\n');
    *rest = span_skip(*rest, 1);
    return c;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static bool is_name_part(char c) {
    return isascii(c) && (isalnum(c) || c == '-');
}

static void skip_line(struct span *rest) {
    while (next(rest) != '\n')
        ;
}

/* What follows the [ of [section] or [section "subsection"]. */
static bool read_section(struct span *rest, struct buf *out) {
    char c;
    while (is_name_part(c = next(rest)) || c == '.')
        buf_putc(out, (char)tolower(c));
    if (!is_blank(c))
        return c == ']' && out->len;
    while (is_blank(c))
        c = next(rest);
    if (c != '"')
        return false;
    buf_putc(out, '.');
    while ((c = next(rest)) != '"') {
        if (c == '\\')
            c = next(rest);
        if (c == '\n')
            return false;
        buf_putc(out, c);
    }
    return next(rest) == ']';
}

/* What follows the =, to the end of the line and its continuations. */
static bool read_value(struct span *rest, struct buf *out) {
    static const char escapes[] = "tbn\\\"", meanings[] = "\t\b\n\\\"";
    bool quoted = false;
    size_t kept = 0; /* the length without trailing blanks */
    for (char c; (c = next(rest)) != '\n';) {
        if (!quoted && (c == '#' || c == ';')) {
            skip_line(rest);
            break;
        }
        if (!quoted && is_blank(c)) {
            if (out->len)
                buf_putc(out, c);
            continue;
        }
        if (c == '"') {
            quoted = !quoted;
        } else if (c != '\\') {
            buf_putc(out, c);
        } else if ((c = next(rest)) != '\n') {
            const char *escape = strchr(escapes, c);
            if (!escape)
                return false;
            buf_putc(out, meanings[escape - escapes]);
        }
        kept = out->len;
    }
    buf_resize(out, kept);
    return !quoted;
}

static bool read_setting(struct span *rest, struct span section, char c, jv *settings) {
    auto_buf struct buf key = { 0 }, value = { 0 };
    buf_add(&key, section);
    if (section.len)
        buf_putc(&key, '.');
    for (; is_name_part(c); c = next(rest))
        buf_putc(&key, (char)tolower(c));
    while (c == ' ' || c == '\t')
        c = next(rest);
    if (c == '\n')
        buf_puts(&value, "true");
    else if (c != '=' || !read_value(rest, &value))
        return false;
    jv values = json_get(*settings, key.data);
    if (jv_is_valid(values)) /* so that the array is not shared, and grows in place */
        json_set(settings, key.data, jv_null());
    json_push(&values, json_of_text(buf_span(&value)));
    json_set(settings, key.data, values);
    return true;
}

jv git_config_parse(struct span text) {
    auto_jv jv settings = jv_object();
    auto_buf struct buf section = { 0 };
    if (text.len && memchr(text.ptr, '\0', text.len))
        return jv_invalid();
    for (struct span rest = span_skip(text, span_starts(text, "\xef\xbb\xbf") ? 3 : 0); rest.len;) {
        char c = next(&rest);
        if (c == '#' || c == ';') {
            skip_line(&rest);
        } else if (c == '[') {
            buf_resize(&section, 0);
            if (!read_section(&rest, &section))
                return jv_invalid();
        } else if (c != '\n' && !is_blank(c) &&
                   !(isascii(c) && isalpha(c) &&
                     read_setting(&rest, buf_span(&section), c, &settings))) {
            return jv_invalid();
        }
    }
    return take_jv(&settings);
}

jv git_config_read(const char *path) {
    struct stat info;
    if (stat(path, &info) < 0)
        return errno == ENOENT ? jv_object() : jv_invalid();
    auto_fd int fd = S_ISREG(info.st_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    auto_buf struct buf text = { 0 };
    if (fd < 0 || fd_read_all(fd, LIMIT_TEXT_FILE, &text, &(struct error){ 0 }) < 0)
        return jv_invalid();
    return git_config_parse(buf_span(&text));
}
