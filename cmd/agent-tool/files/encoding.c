#include "files/encoding.h"

#include <regex.h>

#include "base/limits.h"
#include "base/mem.h"
#include "text/text.h"

int encoding_decode(struct span bytes, struct span *text, struct buf *scratch, struct error *err) {
    if (saved_is_utf16(bytes) && saved_to_utf8(bytes, scratch, err) < 0)
        return -1;
    *text = saved_is_utf16(bytes) ? buf_span(scratch) : utf8_without_bom(bytes);
    return 0;
}

int encoding_encode(struct span original, struct span *text, struct buf *scratch,
                    struct error *err) {
    if (!saved_is_utf16(original) && !span_starts(original, UTF8_BOM))
        return 0;
    if (saved_encode_like(original, *text, scratch, err) < 0)
        return -1;
    *text = buf_span(scratch);
    return 0;
}

/* What a text has beyond ASCII. The sum tells one set of characters from another. */
struct census {
    size_t characters, strays;
    uint64_t sum;
};

static struct census census_of(struct span text) {
    struct census c = { 0 };
    for (size_t i = 0; i < text.len; i++) {
        uint32_t code = 0;
        if ((unsigned char)text.ptr[i] < 0x80)
            continue;
        size_t size = utf8_decode(span_skip(text, i), &code);
        c.characters += size > 0;
        c.strays += size == 0;
        c.sum += (uint64_t)code * code;
        i += size ? size - 1 : 0;
    }
    return c;
}

/* As Python, Ruby, Emacs, Vim, XML, HTML and CSS have it said at the top of a file. */
static bool declares_other_encoding(struct span text) {
    static const char *const pattern =
        "^([^\n]*\n)?[ \t]*(#|//|/\\*|;|%|--|<\\?xml|@charset)[^\n]*(coding[:=]|charset) *[\"']?"
        "(latin|iso|cp[0-9]|windows|shift|sjis|euc|gb|big5|koi|(us-)?ascii)|"
        "<meta[^>]*charset=[\"']?(latin|iso|windows|shift|euc|gb|big5|koi)";
    auto_mem char *top = span_dup(span_head(text, KIB));
    regex_t compiled;
    if ((!strcasestr(top, "coding") && !strcasestr(top, "charset")) ||
        regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, top, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

/* UTF-16 without its mark, or UTF-32. */
static bool is_wide(struct span text) {
    size_t zeros = 0;
    text = span_head(text, 4 * KIB);
    for (size_t i = 0; i < text.len; i++)
        zeros += text.ptr[i] == '\0';
    return zeros * 3 > text.len;
}

/* In Shift-JIS, GBK and Big5, a character's second byte may be an ASCII one. Their other bytes come
 * in runs, while Latin-1's mostly stand alone. */
static bool splits_character(struct span text, struct span removed) {
    size_t high = 0, paired = 0;
    bool splits = false;
    if (removed.len == 0 || *removed.ptr < '@' || utf8_valid_length(text) == text.len)
        return false;
    for (size_t i = 0; i + 1 < text.len; i++) {
        if ((unsigned char)text.ptr[i] < 0x80)
            continue;
        high++;
        paired += (unsigned char)text.ptr[++i] >= 0x80;
        splits |= span_equal(span_head(span_skip(text, i), removed.len), removed);
    }
    struct census c = census_of(text);
    return splits && paired * 3 > high && c.strays * 4 > c.characters;
}

int encoding_check(struct span before, struct span after, struct span removed, struct span added,
                   struct error *err) {
    if (is_wide(before))
        return fail(
            err, ERR_INPUT,
            "it is binary, or UTF-16 or UTF-32 without a mark; convert it with iconv first");
    if (splits_character(before, removed))
        return fail(err, ERR_INPUT,
                    "it is not UTF-8, and the text also matches half of a two-byte character; "
                    "quote more of what comes before it");
    if (census_of(added).sum == census_of(removed).sum || census_of(added).characters == 0)
        return 0;
    struct census was = census_of(before);
    /* Double-byte encodings make some valid UTF-8 by chance. Much of it is UTF-8 with a flaw. */
    bool foreign = was.strays * 4 > was.characters ||
                   (was.characters == 0 && (memmem(before.ptr, before.len, "\x1b$B", 3) ||
                                            declares_other_encoding(after)));
    if (foreign)
        return fail(
            err, ERR_INPUT,
            "it is not UTF-8, and the new text is not ASCII, so its encoding would be mixed "
            "or changed; keep to ASCII, or convert it with iconv, change it, and convert it "
            "back");
    return 0;
}
