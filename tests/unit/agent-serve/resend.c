#include "records/records.h"

#include "check.h"

/* One end, with all that it has written and read, and the messages on their way from it. */
struct end {
    struct resend resend;
    struct buf written, read;
    struct buf flying[8];
    size_t count;
};

static void write_line(struct end *e) {
    size_t size = random_below(20) ? random_below(40) : random_below(150000),
           start = e->written.len;
    memset(buf_room(&e->written, size), 'a' + (int)random_below(26), size);
    buf_resize(&e->written, start + size);
    buf_putc(&e->written, '\n');
    buf_add(&e->resend.lines, span_skip(buf_span(&e->written), start));
}

static bool send_one(struct end *e, bool forced) {
    bool sent = e->count < 8 && resend_next(&e->resend, forced, NULL, &e->flying[e->count]);
    e->count += sent;
    return sent;
}

static bool deliver(struct end *from, struct end *to, size_t most) {
    bool good = true;
    for (size_t i = 0; i < from->count; i++) {
        struct span header, lines = { 0 };
        if (i < most)
            good &= resend_take(&to->resend, buf_span(&from->flying[i]), &header, &lines,
                                &(struct error){ 0 }) == 0;
        buf_add(&to->read, lines);
        buf_free(&from->flying[i]);
    }
    from->count = 0;
    return good;
}

static void every_line_arrives_once_however_often_the_connection_drops(void) {
    static struct end ends[2];
    for (int step = 0; step < 5000; step++) {
        size_t side = random_below(2), action = random_below(10);
        struct end *e = &ends[side], *other = &ends[!side];
        if (action < 4) {
            write_line(e);
        } else if (action < 7) {
            send_one(e, random_below(2));
        } else if (action < 9) {
            CHECK(deliver(e, other, SIZE_MAX));
        } else {
            CHECK(deliver(e, other, random_below(3)) && deliver(other, e, random_below(3)));
            CHECK(resend_resume(&e->resend, other->resend.taken) &&
                  resend_resume(&other->resend, e->resend.taken));
        }
    }
    for (size_t round = 0; round < 4; round++) {
        struct end *e = &ends[round % 2], *other = &ends[!(round % 2)];
        CHECK(deliver(e, other, SIZE_MAX));
        for (bool forced = true; send_one(e, forced); forced = false)
            CHECK(deliver(e, other, SIZE_MAX));
    }
    for (size_t side = 0; side < 2; side++) {
        CHECK(span_equal(buf_span(&ends[side].written), buf_span(&ends[!side].read)));
        CHECK(resend_held(&ends[side].resend) == 0);
    }
}

static void a_count_that_cannot_be_is_refused(void) {
    static const char *const messages[] = {
        "",
        "\n",
        "{\"type\":\"resend\"}\n",
        "{\"type\":\"resend\",\"count\":4}\n",
        "{\"type\":\"resend\",\"count\":0}\nhalf a line",
        "{\"type\":\"user\",\"count\":0}\n",
    };
    static struct resend t;
    struct span header, lines;
    buf_puts(&t.lines, "ab\n");
    for (size_t i = 0; i < sizeof messages / sizeof *messages; i++)
        CHECK(resend_take(&t, span_of(messages[i]), &header, &lines, &(struct error){ 0 }) < 0,
              "%zu", i);
    CHECK(resend_resume(&t, 3) && !resend_resume(&t, 0));
}

int main(void) {
    RUN(every_line_arrives_once_however_often_the_connection_drops);
    RUN(a_count_that_cannot_be_is_refused);
    return check_status();
}
