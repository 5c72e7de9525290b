/* Git's config: nothing that comes before a setting can hide it. */
#include "fuzz.h"

#include "confine/git/config.h"

static void fuzz(struct span input) {
    auto_jv jv before = git_config_parse(input);
    if (!jv_is_valid(before))
        return;
    auto_buf struct buf longer = { 0 };
    buf_add(&longer, input);
    buf_puts(&longer, "\n\n[core]\npager = added\n");
    auto_jv jv after = git_config_parse(buf_span(&longer)), values = json_get(after, "core.pager");
    CHECK(json_includes(values, "added"));
}
