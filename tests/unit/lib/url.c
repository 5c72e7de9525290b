#include "net/url.h"

#include "base/mem.h"
#include "check.h"

static void an_allowlist_goes_by_the_parsed_host(void) {
    static const struct {
        const char *entry, *url;
        int listing; /* -1: the URL is refused */
    } cases[] = {
        { "a.com", "https://A.com.:8443/x", URL_NAMED },
        { "a.com", "http://b.a.com", URL_MATCHED },
        { "a.com", "http://ba.com", URL_UNLISTED },
        { "a.com", "http://a.com.b.org", URL_UNLISTED },
        { "a.com", "http://b.org/a.com?a.com#a.com", URL_UNLISTED },
        { "a.com", "http://a.com@b.org", -1 },
        { "a.com", "http://a.com:80@b.org", -1 },
        { "a.com", "http://b.org\\.a.com", -1 },
        { "a.com", "ftp://a.com", -1 },
        { "*.a.com", "http://a.com", URL_UNLISTED },
        { "*.a.com", "http://c.b.a.com", URL_MATCHED },
        { "*", "http://b.org", URL_MATCHED },
        { "::1", "http://[::1]:8/", URL_NAMED },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        auto_jv jv list = jv_array_append(jv_array(), jv_string(cases[i].entry));
        struct url url;
        struct error err;
        int got = url_parse(cases[i].url, &url, &err) < 0 ? -1 : (int)url_listed(&url, list);
        CHECK(got == cases[i].listing, "%s", cases[i].url);
    }
}

static void what_is_fetched_reads_as_what_was_checked(void) {
    static const char *const pieces[] = { "a", "B.c", ".", ":", "80",  "@", "/",  "\\", "[",
                                          "]", "::1", "?", "#", "%2e", " ", "\n", "é" };
    for (int round = 0; round < 20000; round++) {
        auto_buf struct buf text = { 0 }, once = { 0 }, twice = { 0 };
        buf_puts(&text, "http://");
        for (size_t n = random_below(7); n > 0; n--)
            buf_puts(&text, RANDOM_OF(pieces));
        struct url first, second;
        struct error err;
        if (url_parse(buf_str(&text), &first, &err) < 0)
            continue;
        url_format(&first, &once);
        CHECK(url_parse(buf_str(&once), &second, &err) == 0, "%s", buf_str(&text));
        url_format(&second, &twice);
        CHECK(span_equal(buf_span(&once), buf_span(&twice)), "%s", buf_str(&text));
        CHECK(!strpbrk(first.host, "@/\\%[] \n"), "%s", buf_str(&text));
    }
}

int main(void) {
    RUN(an_allowlist_goes_by_the_parsed_host);
    RUN(what_is_fetched_reads_as_what_was_checked);
    return check_status();
}
