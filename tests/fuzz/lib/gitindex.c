/* Git's index, which a tool may have written. Its digest leaves out only what is refreshed. */
#include "fuzz.h"

#include "journal/state.h"

static void fuzz(struct span input) {
    enum { FIRST_CTIME = 12 };
    auto_buf struct buf bytes = { 0 };
    buf_puts(&bytes, "DIRC");
    buf_add(&bytes, input);
    uint64_t digest = state_digest("/.git/index", buf_span(&bytes));
    bool parsed = digest != state_digest("/other", buf_span(&bytes));
    CHECK(digest != 0, "%zu", bytes.len);
    if (!parsed || bytes.len <= FIRST_CTIME || bytes.data[FIRST_CTIME - 1] == 0)
        return;
    bytes.data[FIRST_CTIME] ^= 1;
    CHECK(state_digest("/.git/index", buf_span(&bytes)) == digest, "%zu", bytes.len);
}
