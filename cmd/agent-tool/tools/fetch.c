/* curl and w3m run confined, so what they can reach is decided where it is for any command. */
#include <strings.h>

#include "base/mem.h"
#include "base/version.h"
#include "call/tool.h"
#include "net/url.h"
#include "output/clip.h"
#include "output/image.h"
#include "proc/capture.h"
#include "text/text.h"

enum { TIMEOUT_MS = 30000 };

struct fetch_args {
    const char *url;
    int64_t offset;
};

static const struct field fields[] = {
    { "url", FIELD_STRING, offsetof(struct fetch_args, url), REQUIRED },
    { "offset", FIELD_COUNT, offsetof(struct fetch_args, offset), OPTIONAL },
    { 0 },
};

/* Lent from curl's capture. */
struct page {
    struct span status, type, url, body;
};

static int run_program(struct call *call, const char *const argv[], struct capture *c,
                       struct error *err) {
    struct proc_spec spec = { (char **)argv, .prepare = confine_step_down };
    c->timeout_ms = TIMEOUT_MS;
    if (capture_start(spec, c, err) < 0)
        return err->kind == ERR_NOT_FOUND
                   ? fail(err, ERR_NOT_FOUND, "fetch needs %s, which is missing; install it",
                          argv[0])
                   : -1;
    if (capture_wait(c, call->cancel_fd, err) < 0)
        return fail_context(err, "%s", argv[0]);
    struct span rest = buf_span(&c->errors), said = span_of("");
    span_split(&rest, '\n', &said);
    return c->status ? fail(err, ERR_IO, "%.*s", SPAN_ARG(said)) : 0;
}

static int download(struct call *call, const char *url, struct capture *curl, struct page *page,
                    struct error *err) {
    const char *agent = "agent/" AGENT_VERSION;
    const char *argv[] = { "curl",
                           "--disable",
                           "--silent",
                           "--show-error",
                           "--globoff",
                           "--compressed",
                           "--location",
                           "--max-redirs",
                           "10",
                           "--proto",
                           "=http,https",
                           "--user-agent",
                           agent,
                           "--write-out",
                           "%{stderr}%{http_code}\n%{content_type}\n%{url_effective}",
                           "--url",
                           url,
                           NULL };
    curl->limit = LIMIT_HTTP_BODY;
    if (run_program(call, argv, curl, err) < 0)
        return -1;
    *page = (struct page){ .url = buf_span(&curl->errors), .body = buf_span(&curl->out) };
    span_split(&page->url, '\n', &page->status);
    span_split(&page->url, '\n', &page->type);
    return 0;
}

/* The caller owns the result, which is empty unless the text names a character set. */
static char *charset_in(struct span text) {
    auto_mem char *copy = span_dup(text);
    const char *label = strcasestr(copy, "charset=");
    const char *name = label ? label + strlen("charset=") : "";
    name += strspn(name, "\"' ");
    return span_dup((struct span){ name, strcspn(name, "\"'; />\r\n") });
}

/* Of a page that is not UTF-8, as a browser finds it: by its header, then by its own tags. */
static char *charset_of(const struct page *page, bool html) {
    auto_mem char *name = charset_in(page->type);
    if (!*name && html) {
        free(name);
        name = charset_in(span_head(page->body, 4 * KIB));
    }
    bool western = *name ? strcasecmp(name, "iso-8859-1") == 0 : html;
    return western ? mem_strdup("windows-1252") : take_mem(&name);
}

static int render(struct call *call, const struct page *page, bool html, const char *charset,
                  struct capture *w3m, struct error *err) {
    auto_buf struct buf input = { 0 };
    if (html && !memchr(page->url.ptr, '"', page->url.len))
        buf_printf(&input, "<base href=\"%.*s\">", SPAN_ARG(page->url)); /* for relative links */
    buf_add(&input, page->body);
    /* A page that is valid UTF-8 is that, whatever it says. */
    bool utf8 = utf8_valid_length(page->body) == page->body.len;
    const char *argv[] = { "w3m",        "-config",
                           "/dev/null",  "-dump",
                           "-no-cookie", "-no-graph",
                           "-cols",      "200",
                           "-o",         "display_link_number=1",
                           "-o",         "auto_detect=0",
                           "-O",         "UTF-8",
                           "-T",         html ? "text/html" : "text/plain",
                           "-I",         utf8 ? "UTF-8" : charset,
                           NULL };
    w3m->input = buf_span(&input);
    return run_program(call, argv, w3m, err);
}

static int show(struct call *call, struct span text, int64_t offset, struct error *err) {
    auto_buf struct buf masked = { 0 };
    text = masks_hide(call->masks, text, &masked);
    size_t total = span_count_lines(text), first = offset > 1 ? (size_t)offset : 1;
    if (first > 1 && first > total)
        return fail(err, ERR_INPUT, "the page has only %zu lines", total);
    struct span skipped;
    for (size_t line = 1; line < first; line++)
        span_split(&text, '\n', &skipped);
    struct span shown = call->whole ? text : clip_head(text, CLIP_BYTES, CLIP_LINES);
    if (tool_print(call, shown, err) < 0)
        return -1;
    size_t next = first + span_count_lines(shown);
    if (shown.len < text.len && !span_ends(shown, "\n"))
        tool_remark(call, "line %zu is cut here; save the page with curl to see all of it", first);
    if (next <= total)
        tool_remark(call, "lines %zu-%zu of %zu; go on with offset=%zu", first, next - 1, total,
                    next);
    if (total == 0)
        tool_remark(call, "the page has no text");
    return 0;
}

static int present(struct call *call, const struct page *page, int64_t offset, struct error *err) {
    auto_mem char *type = span_dup(page->type);
    if (image_type(page->body) && !call->whole) {
        tool_remark(call, "an image, %s", image_type(page->body));
        return image_emit(&call->images, page->body, err);
    }
    bool html = strcasestr(type, "html") != NULL;
    auto_mem char *charset = charset_of(page, html);
    bool recoded = *charset && utf8_valid_length(page->body) < page->body.len;
    if (!html && !recoded && clip_is_binary(span_head(page->body, 4 * KIB)))
        return fail(err, ERR_INPUT, "it is not text but %zu bytes of %s; save it with curl",
                    page->body.len, *type ? type : "unknown type");
    auto_capture struct capture w3m = { 0 };
    if ((html || recoded) && render(call, page, html, charset, &w3m, err) < 0)
        return -1;
    return show(call, html || recoded ? buf_span(&w3m.out) : page->body, offset, err);
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct fetch_args *args = input;
    struct url url;
    if (url_parse(args->url, &url, err) < 0)
        return -1;
    auto_buf struct buf address = { 0 };
    auto_capture struct capture curl = { 0 };
    struct page page;
    url_format(&url, &address);
    if (download(call, buf_str(&address), &curl, &page, err) < 0)
        return -1;
    auto_buf struct buf unmarked = { 0 };
    if (saved_is_utf16(page.body) && saved_to_utf8(page.body, &unmarked, &(struct error){ 0 }) == 0)
        page.body = buf_span(&unmarked);
    int result = present(call, &page, args->offset, err);
    if (!span_starts(page.status, "2"))
        return fail(err, ERR_IO, "the server answered with status %.*s", SPAN_ARG(page.status));
    return result;
}

const struct tool tool_fetch = {
    .name = "fetch",
    .summary = "Get a web page as text, from line offset.",
    .fields = fields,
    .args_size = sizeof(struct fetch_args),
    .run = run,
    .reach = REACH_READ_ANY,
};
