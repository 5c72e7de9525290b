/* A session of Pi's becomes records of ours, whatever it holds. */
#include "fuzz.h"

#include "exported.h"
#include "import/import.h"

static void fuzz(struct span input) {
    auto_buf struct buf ours = { 0 }, notices = { 0 };
    auto_history struct history h = { 0 };
    if (!pi_recognize(input) || pi_convert(&ours, input, &notices, "f", &(struct error){ 0 }) < 0)
        return;
    CHECK(are_records(buf_span(&notices)), "%s", notices.data);
    CHECK(are_records(buf_span(&ours)), "%s", ours.data);
    CHECK(span_count_lines(buf_span(&ours)) <= span_count_lines(input), "%s", ours.data);
    history_read(&h, buf_span(&ours), &(struct damage){ 0 });
    the_exports_are_sound(&(struct head){ 0 }, &h);
}
