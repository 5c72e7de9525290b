#include "store/seal.h"

#include "base/mem.h"
#include "trust/digest.h"

#define FORMAT "<!-- %s -->\n"

enum { SEAL_BYTES = sizeof FORMAT - sizeof "%s" + sizeof(struct digest) - 1 };

/* The caller owns the result, which is empty if there is no token. */
static char *seal_of(const struct store *s, struct span html) {
    auto_mem char *token = store_token(s, &(struct error){ 0 });
    if (!token)
        return mem_strdup("");
    auto_mem char *both = mem_format("%s %s", token, digest_of(html).hex);
    return mem_format(FORMAT, digest_of(span_of(both)).hex);
}

void seal_add(const struct store *s, struct buf *html) {
    auto_mem char *seal = seal_of(s, buf_span(html));
    buf_puts(html, seal);
}

bool seal_holds(const struct store *s, struct span html) {
    if (html.len < SEAL_BYTES)
        return false;
    auto_mem char *seal = seal_of(s, span_head(html, html.len - SEAL_BYTES));
    return *seal && span_ends(html, seal);
}
