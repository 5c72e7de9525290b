/* What undo reads: git's index, which a tool may have written; a journal, which a power cut may
 * have damaged; and a manifest of the first format. */
#include "fuzz.h"

#include <sys/mman.h>

/* Its reader is private, and its one public function goes on to run git. */
#include "checkpoints/version1.c" /* NOLINT(bugprone-suspicious-include) */
#include "journal/journal.h"

static void an_index_digest_leaves_out_only_what_is_refreshed(struct span input) {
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

/* The path of a file in memory, which holds these bytes until the next call. */
static const char *file_with(struct span bytes) {
    static int fd = -1;
    static char path[32];
    fd = fd < 0 ? memfd_create("fuzz", MFD_CLOEXEC) : fd;
    if (ftruncate(fd, 0) < 0 || pwrite(fd, bytes.ptr, bytes.len, 0) != (ssize_t)bytes.len)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

#define JOURNAL_START "agent journal 2\n"
static const struct state kept = { .size = 1, .mode = S_IFREG };

/* From a digit each for the kind, the detail and the key, and then the payload. The checksums are
 * made here, since a fuzzer would never find them. Returns whether it holds kept's contents. */
static bool add_record(struct buf *journal, struct span part) {
    enum { CONTENTS = 7 };
    unsigned char digits[3] = { 0 };
    memcpy(digits, part.ptr, span_head(part, sizeof digits).len);
    struct span payload = span_skip(part, sizeof digits);
    struct {
        uint16_t kind, detail;
        uint32_t length;
        uint64_t key, sum, check;
    } head = { digits[0] % 16, digits[1] % 16, (uint32_t)payload.len, digits[2] % 16,
               span_hash(payload) };
    head.key = head.kind == CONTENTS ? state_version(&kept) : head.key;
    head.check = span_hash((struct span){ (char *)&head, sizeof head - sizeof head.check });
    buf_add(journal, (struct span){ (char *)&head, sizeof head });
    buf_add(journal, payload);
    return head.kind == CONTENTS && head.detail == BEFORE;
}

static bool hold_the_same(const struct journal *a, const struct journal *b) {
    bool same = a->count == b->count && a->mark_count == b->mark_count && a->size == b->size;
    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(a->entries[i].path, b->entries[i].path) == 0 &&
               memcmp(a->entries[i].side, b->entries[i].side, sizeof a->entries[i].side) == 0;
    return same;
}

static void damage_to_a_journal_shows_and_a_torn_end_is_none(struct span input) {
    auto_buf struct buf bytes = { 0 }, contents = { 0 };
    struct span last_kept = { 0 };
    struct error err;
    buf_puts(&bytes, JOURNAL_START);
    while (input.len) {
        struct span part = next_part(&input);
        last_kept = add_record(&bytes, part) ? span_skip(part, 3) : last_kept;
    }
    const char *file = file_with(buf_span(&bytes));
    auto_journal struct journal *whole = journal_open(file, &err);
    auto_journal struct journal *again = journal_open(file, &err);
    CHECK(whole && again && hold_the_same(whole, again) && whole->damaged == again->damaged);
    for (size_t i = 0; i < whole->count; i++)
        CHECK(whole->entries[i].path[0] == '/' && whole->entries[i].gap < GAP_COUNT);
    if (whole->damaged || bytes.len == strlen(JOURNAL_START))
        return;
    CHECK(journal_read(whole, BEFORE, &kept, &contents) == (last_kept.ptr != NULL));

    size_t at = strlen(JOURNAL_START) + random_below(bytes.len - strlen(JOURNAL_START));
    auto_journal struct journal *torn =
        journal_open(file_with(span_head(buf_span(&bytes), at)), &err);
    CHECK(!torn->damaged && torn->size <= at && torn->count <= whole->count, "%zu", at);
    bytes.data[at] ^= 1;
    auto_journal struct journal *flipped = journal_open(file_with(buf_span(&bytes)), &err);
    CHECK(flipped->damaged || hold_the_same(whole, flipped), "%zu", at);
    if (!flipped->damaged && journal_read(flipped, BEFORE, &kept, &contents))
        CHECK(span_equal(buf_span(&contents), last_kept), "%zu", at);
}

static void a_manifest_names_only_what_it_holds(struct span input) {
    __attribute__((cleanup(conversion_free))) struct conversion c = { &(struct scan){ .workspace =
                                                                                          "/w" } };
    struct error err;
    if (load(&c, file_with(input), &err) < 0) {
        CHECK(err.kind == ERR_INPUT, "%s", err.message);
        return;
    }
    for (size_t i = 0; i < c.count; i++) {
        auto_mem char *path = path_at(&c, i);
        CHECK(strlen(path) < input.len && item_at(&c, i).gap < GAP_COUNT, "%s", path);
    }
}

static void fuzz(struct span input) {
    an_index_digest_leaves_out_only_what_is_refreshed(input);
    damage_to_a_journal_shows_and_a_torn_end_is_none(input);
    a_manifest_names_only_what_it_holds(input);
}
