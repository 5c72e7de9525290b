/* An uploaded file is a part of the form, and comes out as it went in. */
#include "fuzz.h"

#include "rest/form.h"

static void any_bytes_arrive_whole(struct span bytes) {
    auto_buf struct buf body = { 0 };
    struct form_file file;
    if (memmem(bytes.ptr, bytes.len, "--b", 3)) /* a client picks another boundary */
        return;
    buf_puts(&body, "--b\r\nContent-Disposition: form-data; filename=\"f\"\r\n\r\n");
    buf_add(&body, bytes);
    buf_puts(&body, "\r\n--b--\r\n");
    CHECK(form_file("multipart/form-data; boundary=b", buf_span(&body), &file,
                    &(struct error){ 0 }) == 0);
    CHECK(span_equal(file.bytes, bytes));
}

/* The media type, and the body. */
static void fuzz(struct span input) {
    auto_mem char *type = span_dup(next_part(&input));
    struct form_file file;
    any_bytes_arrive_whole(input);
    if (form_is(type) && form_file(type, input, &file, &(struct error){ 0 }) == 0)
        CHECK(file.name.ptr > input.ptr && file.name.ptr + file.name.len < file.bytes.ptr &&
              file.bytes.ptr + file.bytes.len < input.ptr + input.len);
}
