#include <arpa/inet.h>
#include <pty.h>

#include "base/mem.h"
#include "check.h"
#include "confine/broker/denials.h"
#include "confine/broker/http.h"
#include "confine/confine.h"
#include "io/fd.h"
#include "os/process.h"

/* Only the decision: nothing here connects. */
static bool reaches(const char *grant, const char *name, const char *resolved) {
    auto_jv jv grants = JV_ARRAY(jv_string(grant));
    struct host wanted;
    union address a = { .v6 = { AF_INET6, htons(443) } };
    if (inet_pton(AF_INET6, resolved, &a.v6.sin6_addr) != 1) {
        a.v4 = (struct sockaddr_in){ AF_INET, htons(443) };
        inet_pton(AF_INET, resolved, &a.v4.sin_addr);
    }
    return host_parse(span_of(name), &wanted, &(struct error){ 0 }) == 0 &&
           address_read(&a, sizeof a, &a) && hosts_allow_name(grants, &wanted) &&
           hosts_allow_address(grants, &wanted, &a);
}

static void a_grant_covers_its_name_and_only_fitting_addresses(void) {
    static const struct {
        const char *grant, *name, *resolved;
        bool reached;
    } cases[] = {
        { "Example.com.", "example.COM:443", "203.0.113.1", true },
        { "example.com:80", "example.com:443", "203.0.113.1", false },
        { "example.com", "a.example.com:443", "203.0.113.1", false },
        { "*.example.com", "a.b.example.com:443", "2001:db8::1", true },
        { "*.example.com", "badexample.com:443", "203.0.113.1", false },
        { "*.example.com", "a.example.com:443", "172.31.0.1", false },
        { "*.example.com", "a.example.com:443", "172.32.0.1", true },
        { "db", "db:443", "10.0.0.1", true },
        { "example.com", "example.com:443", "127.9.9.9", false },
        { "example.com", "example.com:443", "::ffff:127.0.0.1", false },
        { "example.com", "example.com:443", "0.0.0.0", false },
        { "example.com", "example.com:443", "169.254.1.1", false },
        { "example.com", "example.com:443", "fe80::1", false },
        { "[::1]:443", "localhost:443", "127.0.0.1", true },
        { "2001:DB8:0::1", "[2001:db8::1]:443", "2001:db8::1", true },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK(reaches(cases[i].grant, cases[i].name, cases[i].resolved) == cases[i].reached,
              "case %zu", i);
}

static void add_noise(struct buf *out) {
    static const char *const pieces[] = {
        "a",  "B.c",     ".", ":", "::", "80", "99999", "[",  "]",
        "*.", "1.2.3.4", "@", "/", "?",  " ",  "'",     "~/", "%4"
    };
    for (size_t n = random_below(6); n > 0; n--)
        buf_puts(out, RANDOM_OF(pieces));
    random_text(out, random_below(4) == 0, true);
}

static void any_request_is_refused_or_passed_on_for_the_host_that_was_checked(void) {
    int passed = 0;
    for (int i = 0; i < 20000; i++) {
        auto_buf struct buf request = { 0 }, onward = { 0 };
        buf_puts(&request, random_below(2) ? "CONNECT " : "GET http://");
        add_noise(&request);
        buf_puts(&request, " HTTP/1.1\r\nProxy-Authorization: x\r\n\r\n");
        struct http_head head, again;
        struct error err;
        if (http_parse(buf_span(&request), &head, &err) < 0)
            continue;
        passed++;
        http_forward(&onward, &head, &(struct http_proxy){ 0 });
        CHECK(http_parse(buf_span(&onward), &again, &err) == 0, "%s", onward.data);
        CHECK(strcmp(head.host.name, again.host.name) == 0 && head.host.port == again.host.port &&
                  !strstr(onward.data, "Authorization"),
              "%s", request.data);
    }
    CHECK(passed > 500, "%d", passed);
}

static void any_output_gives_only_whole_lines_of_plain_text(void) {
    struct policy p = { 0 };
    struct denials d = { .channel = -1 };
    policy_plan(&p, jv_invalid(), "/nonexistent/work", "/nonexistent/work");
    for (int i = 0; i < 2000; i++) {
        auto_buf struct buf output = { 0 }, told = { 0 };
        for (int part = 0; part < 3; part++) {
            add_noise(&output);
            buf_puts(&output, random_below(2) ? ": Permission denied" : " /nonexistent/");
        }
        denials_report(&d, &p, 1, buf_span(&output), false, &told);
        for (struct span rest = buf_span(&told), line; span_split(&rest, '\n', &line);)
            CHECK(span_starts(line, "[sandbox] ") && !memchr(line.ptr, '\x1b', line.len), "%s",
                  told.data);
    }
    policy_free(&p);
}

static void many_shells_on_terminals_share_one_warden_and_end_with_it(void) {
    enum { SHELLS = 40 };
    auto_confine struct confine *c = confine_new_sealed((const char *[]){ "/dev/tty", NULL });
    struct proc *shells[SHELLS];
    int masters[SHELLS];
    struct kin first = { 0 }, kin;
    for (int i = 0; i < SHELLS; i++) {
        auto_fd int terminal = -1;
        struct error err;
        CHECK(openpty(&masters[i], &terminal, NULL, NULL, NULL) == 0, "%d", i);
        struct proc_stream stream = { PROC_FD, terminal };
        shells[i] = confine_start(
            c,
            (struct proc_spec){ (char *[]){ "sh", "-c", "read s </dev/tty; exit $s", NULL },
                                .in = stream, .out = stream, .errors = stream,
                                .group = PROC_OWN_SESSION },
            &err);
        CHECK(shells[i] && tree_look_up(shells[i]->pid, i ? &kin : &first), "%s", err.message);
        CHECK(!i || kin.parent == first.parent, "%d", i);
    }
    fd_write(masters[7], span_of("5\n"), &(struct error){ 0 });
    CHECK(proc_wait(shells[7]) == 5, "%d", shells[7]->status);
    confine_free(take_mem(&c));
    for (int i = 0; i < SHELLS; i++) {
        CHECK(i == 7 || proc_wait(shells[i]) == 137, "%d", i);
        proc_free(shells[i]);
        close(masters[i]);
    }
}

int main(void) {
    RUN(a_grant_covers_its_name_and_only_fitting_addresses);
    RUN(any_request_is_refused_or_passed_on_for_the_host_that_was_checked);
    RUN(any_output_gives_only_whole_lines_of_plain_text);
    RUN(many_shells_on_terminals_share_one_warden_and_end_with_it);
    return check_status();
}
