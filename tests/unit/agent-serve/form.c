#include "rest/form.h"

#include "base/mem.h"
#include "check.h"

static void any_file_comes_out_whole_and_a_cut_form_gives_none(void) {
    static const char *const types[] = { "multipart/form-data; boundary=XyZ",
                                         "Multipart/Form-Data; charset=utf-8; BOUNDARY=\"XyZ\"" };
    static const char *const names[] = { "a.txt", "semi;colon=é", "" };
    for (int round = 0; round < 500; round++) {
        auto_buf struct buf bytes = { 0 }, body = { 0 };
        const char *type = RANDOM_OF(types), *name = RANDOM_OF(names);
        random_text(&bytes, 30, true);
        buf_puts(&body, random_below(2)
                            ? "--XyZ\r\nContent-Disposition: form-data; name=\"x\"\r\n\r\n\r\n"
                            : "");
        buf_printf(&body,
                   "--XyZ\r\ncontent-disposition: form-data; name=\"a;filename=b\"; "
                   "filename=\"%s\"\r\nContent-Type: text/plain\r\n\r\n",
                   name);
        buf_add(&body, buf_span(&bytes));
        size_t cut = random_below(body.len);
        buf_puts(&body, "\r\n--XyZ--\r\n");
        struct form_file file;
        struct error err;
        CHECK(form_is(type) && form_file(type, buf_span(&body), &file, &err) == 0, "%s",
              err.message);
        CHECK(span_is(file.name, name) && span_equal(file.bytes, buf_span(&bytes)));
        auto_mem char *part = span_dup(span_head(buf_span(&body), cut));
        CHECK(form_file(type, (struct span){ part, cut }, &file, &err) < 0);
    }
}

int main(void) {
    RUN(any_file_comes_out_whole_and_a_cut_form_gives_none);
    return check_status();
}
