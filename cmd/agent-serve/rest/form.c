#include "rest/form.h"

#include "base/mem.h"

bool form_is(const char *content_type) {
    return span_starts_folded(span_of(content_type), "multipart/form-data");
}

/* Moves what comes before mark from *rest to *before, and drops the mark. */
static bool cut(struct span *rest, const char *mark, struct span *before) {
    const char *found = memmem(rest->ptr, rest->len, mark, strlen(mark));
    if (!found)
        return false;
    *before = span_between(rest->ptr, found);
    *rest = span_skip(*rest, before->len + strlen(mark));
    return true;
}

/* The value of a header's parameter, without its quotes; missing if there is none. */
static struct span parameter(struct span header, const char *name) {
    struct span key, value;
    while (cut(&header, ";", &key) && cut(&header, "=", &key)) {
        header = span_trim(header);
        if (span_starts(header, "\"")) {
            header = span_skip(header, 1);
            if (!cut(&header, "\"", &value))
                break;
        } else {
            const char *end = memchr(header.ptr, ';', header.len);
            value = span_trim(end ? span_between(header.ptr, end) : header);
        }
        key = span_trim(key);
        if (key.len == strlen(name) && span_starts_folded(key, name))
            return value;
    }
    return (struct span){ 0 };
}

static struct span file_name(struct span headers) {
    for (struct span line; span_split(&headers, '\n', &line);)
        if (span_starts_folded(line, "content-disposition:"))
            return parameter(line, "filename");
    return (struct span){ 0 };
}

int form_file(const char *content_type, struct span body, struct form_file *out,
              struct error *err) {
    struct span boundary = parameter(span_of(content_type), "boundary"), part, headers;
    auto_mem char *delimiter = mem_format("\r\n--%.*s", SPAN_ARG(boundary));
    if (boundary.len && cut(&body, delimiter + 2, &part)) {
        while (cut(&body, delimiter, &part) && cut(&part, "\r\n\r\n", &headers)) {
            if (file_name(headers).ptr) {
                *out = (struct form_file){ file_name(headers), part };
                return 0;
            }
        }
    }
    return fail(err, ERR_INPUT,
                "the form holds no whole file; send one as 'curl -F file=@NAME' does");
}
