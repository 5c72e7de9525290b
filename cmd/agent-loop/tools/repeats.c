#include "tools/repeats.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/mem.h"
#include "shell/command.h"
#include "json/raw.h"

/* The third round of a cycle is nudged, and the fifth is the last. A call that waits, and the look
 * that follows it, are meant to be repeated, and get ten times as many. */
enum { WAIT_WEIGHT = 1, CALL_WEIGHT = 10, NUDGE_AT = 2 * CALL_WEIGHT, STOP_AT = 4 * CALL_WEIGHT };

static uint64_t mix(uint64_t digest, struct span bytes) {
    return digest * 1099511628211U + span_hash(bytes);
}

static size_t length_of(struct span text, const char *accepted) {
    size_t length = 0;
    while (length < text.len && text.ptr[length] && strchr(accepted, text.ptr[length]))
        length++;
    return length;
}

static bool is_time_unit(struct span text) {
    static const char *const units[] = { "s", "ms", "us", "ns", "m", "sec", "secs", "seconds" };
    text = span_skip(text, span_starts(text, " "));
    struct span word = span_head(text, length_of(text, "abcdefghijklmnopqrstuvwxyz"));
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (span_is(word, units[i]))
            return true;
    return false;
}

/* text starts with a digit. Returns the length of that number, and says whether it is one that
 * differs on every run of a command: a duration, a time of day or an address. */
static size_t read_number(struct span text, bool *is_noise) {
    if ((*is_noise = span_starts(text, "0x")))
        return 2 + length_of(span_skip(text, 2), "0123456789abcdef");
    size_t length = length_of(text, "0123456789.:");
    bool is_clock = length >= 8 && text.ptr[2] == ':' && text.ptr[5] == ':';
    *is_noise = is_clock || is_time_unit(span_skip(text, length));
    return length;
}

static uint64_t mix_output(uint64_t digest, struct span text) {
    size_t kept = 0;
    for (size_t at = 0; at < text.len;) {
        bool is_noise = false;
        size_t length =
            isdigit((unsigned char)text.ptr[at]) ? read_number(span_skip(text, at), &is_noise) : 1;
        if (is_noise) {
            digest = mix(digest, span_between(text.ptr + kept, text.ptr + at));
            kept = at + length;
        }
        at += length;
    }
    return mix(digest, span_skip(text, kept));
}

/* A call that a tool turned down is known by the complaint alone, however it is reworded. */
static uint64_t digest_of(struct span call, struct span result) {
    struct span details = raw_get(result, "details");
    struct span text = raw_inside(raw_get(result, "content"));
    struct span spill = raw_inside(raw_get(details, "spill"));
    uint64_t digest = span_hash(raw_get(call, "name"));
    if (!raw_true(raw_get(result, "is_error")) || raw_get(details, "exit_code").ptr)
        for (struct raw_walk w = raw_walk(raw_get(call, "input")); raw_next(&w);)
            if (!raw_is(w.key, "description") && !raw_is(w.key, "timeout"))
                digest += mix(span_hash(w.key), w.value); /* a sum, as their order means nothing */
    const char *named = spill.len ? memmem(text.ptr, text.len, spill.ptr, spill.len) : NULL;
    if (named)
        text = span_between(text.ptr, named); /* each spill file has a new name */
    digest = mix(mix(digest, raw_get(result, "images")), raw_get(details, "diff"));
    return raw_get(details, "exit_code").ptr ? mix_output(digest, text) : mix(digest, text);
}

static bool waits(struct span input) {
    auto_mem char *command = raw_dup(raw_get(input, "command"));
    return raw_get(input, "wait").ptr ||
           (command && (command_runs("sleep", command) || command_runs("wait", command)));
}

void repeats_note(struct repeats *r, struct span call, struct span result) {
    uint64_t digest = digest_of(call, result);
    for (size_t i = 0; i < MIN(r->count, REPEATS_REMEMBERED); i++) {
        if (r->seen[i].digest != digest)
            continue;
        if (r->seen[i].turn == r->turn)
            return;
        r->seen[i].turn = r->turn;
        bool is_wait = waits(raw_get(call, "input"));
        r->seen[i].weight += is_wait || r->has_waited ? WAIT_WEIGHT : CALL_WEIGHT;
        r->has_waited = is_wait;
        r->heaviest = MAX(r->heaviest, r->seen[i].weight);
        return;
    }
    r->seen[r->count++ % REPEATS_REMEMBERED] = (struct outcome_seen){ digest, .turn = r->turn };
    r->has_news = true;
}

enum repeats_verdict repeats_judge(struct repeats *r) {
    unsigned weight = r->has_news ? 0 : r->heaviest;
    for (size_t i = 0; r->has_news && i < MIN(r->count, REPEATS_REMEMBERED); i++)
        r->seen[i].weight = 0;
    r->nudged &= !r->has_news;
    r->has_news = false;
    r->heaviest = 0;
    r->turn++;
    if (r->nudged)
        return weight >= STOP_AT ? REPEATS_STOP : REPEATS_FEW;
    r->nudged = weight >= NUDGE_AT;
    return r->nudged ? REPEATS_NUDGE : REPEATS_FEW;
}
