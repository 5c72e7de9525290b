#include "confine/plan/strip.h"

#include <ctype.h>

#include "base/mem.h"
#include "glob/glob.h"

enum { LONGEST_NUMBER = 7, SHORTEST_TOKEN = 12, SHORTEST_RANDOM = 16, UUID_LENGTH = 36 };

static const char secret_keys[] =
    "*token*|*pass|*passw*|*passphrase*|*pwd*|*secret*|*auth*|*credential*|*key|*keyfile|*login*|"
    "*user|*username|*pin|email|otp|cert";
/* These would lead back to the user's own caches, or past the sandbox's proxy. */
static const char local_keys[] = "cache|cache-dir|store-dir|logs-dir|*proxy|gomodcache|gocache|"
                                 "gopath|localrepository|proxies|servers";
/* People keep any secret at all in gradle.properties, so only Gradle's own are taken. */
static const char property_keys[] = "org.gradle.*|android.*|kotlin.*";
/* How a URL goes from its host up to a token, at Gemfury, Cloudsmith, packagecloud, Anaconda and
 * MyGet. */
static const char token_places[] = "*.fury.io/|dl.cloudsmith.io/|*/priv/|*/t/|*/auth/|*/token/";

static bool is_among(char c, const char *set) {
    return c && strchr(set, c);
}

/* The start of text, up to any of stops. */
static struct span before_any(struct span text, const char *stops) {
    size_t len = 0;
    while (len < text.len && !is_among(text.ptr[len], stops))
        len++;
    return span_head(text, len);
}

/* Takes a key as it is written: quoted, as npm's list[], or after npm's @scope:. */
static bool key_is(const char *globs, struct span key) {
    while (key.len && is_among(key.ptr[key.len - 1], " \t\"'[]:"))
        key.len--;
    size_t start = key.len;
    while (start && !is_among(key.ptr[start - 1], " \t\"'{,:"))
        start--;
    auto_mem char *name = span_dup_lower(span_skip(key, start));
    return globs && glob_any(globs, name);
}

static bool is_left_out(struct span key) {
    return key_is(secret_keys, key) || (key_is(local_keys, key) && !key_is("goproxy", key));
}

/* url starts after its "://". A password may hold a slash, and a path an at sign. */
static size_t login_length(struct span url) {
    auto_mem char *authority = span_dup(before_any(url, "/"));
    const char *colon = authority[0] == '[' ? NULL : strchr(authority, ':');
    bool runs_on = colon && !strchr(authority, '@') && colon[1 + strspn(colon + 1, "0123456789")];
    const char *at = memrchr(url.ptr, '@', runs_on ? url.len : strlen(authority));
    return at ? (size_t)(at + 1 - url.ptr) : 0;
}

/* Unlike words, it keeps changing between digits, small letters and capitals. A UUID names a
 * project, as at Azure. */
static bool looks_random(const char *text) {
    size_t changes = 0, len = strlen(text);
    for (size_t i = 1; i < len; i++) {
        int before = (unsigned char)text[i - 1], c = (unsigned char)text[i];
        changes += isalnum(before) && isalnum(c) &&
                   (!isdigit(before) != !isdigit(c) || (islower(before) && isupper(c)));
    }
    bool is_uuid = len == UUID_LENGTH && glob_any("*-*-*-*-*", text) &&
                   !text[strspn(text, "0123456789abcdefABCDEF-")];
    return len >= SHORTEST_RANDOM && changes * 5 >= len && !is_uuid;
}

/* part is one of url's, which starts at its host. */
static bool is_token(struct span url, struct span part) {
    auto_mem char *before = span_dup_lower(span_between(url.ptr, part.ptr)), *text = span_dup(part);
    /* At Gemfury, an account's name stands alone where a token would stand before it. */
    bool is_account = glob_any("*.fury.io/", before) && strlen(before) + part.len + 1 >= url.len;
    return !strpbrk(text, "${") &&
           (looks_random(text) ||
            (part.len >= SHORTEST_TOKEN && !is_account && glob_any(token_places, before)));
}

/* A token gives way to a word, so that the mirror refuses and no other is asked. */
static void strip_path(struct span url, struct buf *out, struct buf *tokens) {
    struct span host = before_any(url, "/");
    buf_add(out, host);
    for (struct span rest = span_skip(url, host.len); rest.len;) {
        struct span part = before_any(span_skip(rest, 1), "/");
        rest = span_skip(rest, 1 + part.len);
        size_t closing = part.len - before_any(part, "])};`#").len;
        struct span word = span_head(part, part.len - closing);
        bool secret = host.len && word.len && is_token(url, word);
        buf_puts(out, secret ? "/WITHHELD" : "/");
        buf_add(out, span_skip(part, secret ? word.len : 0));
        if (secret && tokens)
            buf_printf(tokens, "%.*s\n", SPAN_ARG(word));
    }
}

static void strip_each_url(struct span text, struct buf *out, struct buf *tokens) {
    for (const char *mark; text.len && (mark = memmem(text.ptr, text.len, "://", 3));) {
        size_t start = (size_t)(mark + 3 - text.ptr);
        buf_add(out, span_head(text, start));
        text = span_skip(text, start);
        struct span url = before_any(text, " \t\r\n\"<");
        const char *next = memmem(url.ptr, url.len, "://", 3);
        text = span_skip(text, login_length(next ? span_between(url.ptr, next) : url));
        url = before_any(text, " \t\r\n\"'<,|");
        strip_path(before_any(url, "?"), out, tokens);
        text = span_skip(text, url.len);
    }
    buf_add(out, text);
}

void strip_urls(struct span text, struct buf *out) {
    strip_each_url(text, out, NULL);
}

void strip_find_tokens(struct span text, struct buf *tokens) {
    auto_buf struct buf unused = { 0 };
    strip_each_url(text, &unused, tokens);
}

static bool is_plain_word(struct span word) {
    auto_mem char *lower = span_dup_lower(word);
    return glob_any("true|false|yes|no|on|off|null|none|direct|*://*", lower) ||
           (word.len <= LONGEST_NUMBER && !lower[strspn(lower, "0123456789.")]) ||
           (glob_any("/*|~/*", lower) && !strpbrk(lower, "+="));
}

static bool is_plain(struct span value) {
    while (value.len) {
        struct span word = before_any(value, " \t\r\n\"'[],|");
        if (!is_plain_word(word))
            return false;
        value = span_skip(value, word.len + (word.len < value.len));
    }
    return true;
}

/* As in an inline table, or in Java's -Dname=value. */
static bool sets_secret(struct span value) {
    for (struct span name; value.len && memchr(value.ptr, '=', value.len);)
        if (span_split(&value, '=', &name) && key_is(secret_keys, name))
            return true;
    return false;
}

/* What a setting has left open at the end of a line. */
struct nesting {
    char quote;
    int brackets;
};

/* Returns line without its comment: an old token is often kept in one. */
static struct span scan_line(struct span line, struct nesting *open) {
    for (size_t i = 0; i < line.len; i++) {
        char c = line.ptr[i], before = (char)(i ? line.ptr[i - 1] : ' ');
        if (open->quote == '"' && c == '\\')
            i++;
        else if (open->quote)
            open->quote = (char)(c == open->quote ? 0 : open->quote);
        else if (is_among(c, "\"'") && is_among(before, " \t=[{,.\"'"))
            open->quote = c;
        else if (is_among(c, "#;") && is_among(before, " \t\"']}"))
            return span_trim(span_head(line, i));
        else
            open->brackets += is_among(c, "[{") - is_among(c, "]}");
    }
    return span_trim(line);
}

/* As in pip's lists: it is indented, and sets no key of its own. */
static bool continues_list(struct span rest) {
    struct span line = before_any(rest, "\n"), start = span_trim(before_any(line, "=:"));
    return line.len && is_among(line.ptr[0], " \t") && !span_starts(start, "[") &&
           (span_equal(start, span_trim(line)) ||
            span_starts(span_skip(span_trim(line), start.len), "://"));
}

/* Moves one setting or heading from *text, with all of its lines. */
static void take_entry(struct span *text, struct buf *entry) {
    struct nesting open = { 0 };
    for (struct span line; span_split(text, '\n', &line);) {
        line = scan_line(line, &open);
        if (line.len)
            buf_printf(entry, "%s%.*s", entry->len ? "\n " : "", SPAN_ARG(line));
        if (!open.quote && open.brackets <= 0 && !span_ends(line, "\\") && !continues_list(*text))
            return;
    }
}

static void strip_lines(struct span text, bool properties, const char *text_keys, struct buf *out) {
    while (text.len) {
        auto_buf struct buf written = { 0 }, entry = { 0 };
        take_entry(&text, &written);
        strip_urls(buf_span(&written), &entry);
        struct span whole = buf_span(&entry), key = before_any(whole, "= \t\n");
        struct span value = span_trim(span_skip(whole, key.len));
        value = span_trim(span_skip(value, span_starts(value, "=") || span_starts(value, ":")));
        bool is_heading = !properties && span_starts(whole, "[") && !strpbrk(entry.data, "=\n");
        if (is_heading || (value.len && !memchr(key.ptr, '/', key.len) && !is_left_out(key) &&
                           (!properties || key_is(property_keys, key)) &&
                           (is_plain(value) || (key_is(text_keys, key) && !sets_secret(value)))))
            buf_printf(out, "%s\n", buf_str(&entry));
    }
}

/* What ends the comment or element that starts text, if that is left out; else NULL. */
static char *end_of_dropped(struct span text, bool is_property) {
    struct span name = before_any(span_skip(text, 1), " \t\r\n/><");
    struct span tag = before_any(text, ">"), inside = span_skip(text, tag.len);
    if (span_starts(name, "!--"))
        return mem_strdup("-->");
    struct span value = before_any(span_skip(inside, inside.len > 0), "<");
    bool plain = is_plain(value) && span_starts(span_skip(inside, 1 + value.len), "</");
    if (!name.len || !(is_left_out(name) || (is_property && !plain)))
        return NULL;
    return span_ends(tag, "/") ? mem_strdup("/>") : mem_format("</%.*s>", SPAN_ARG(name));
}

static void strip_xml(struct span text, struct buf *out) {
    bool in_properties = false;
    for (const char *end = text.ptr + text.len, *open;
         text.len && (open = memchr(text.ptr, '<', text.len));) {
        strip_urls(span_between(text.ptr, open), out);
        text = span_between(open, end);
        auto_mem char *closing = end_of_dropped(text, in_properties);
        if (closing) {
            const char *close = memmem(open, text.len, closing, strlen(closing));
            text = span_between(close ? close + strlen(closing) : end, end);
            continue;
        }
        if (span_starts(text, "<properties") || span_starts(text, "</properties"))
            in_properties = open[1] != '/' && !span_ends(before_any(text, ">"), "/");
        buf_putc(out, '<');
        text = span_skip(text, 1);
    }
    strip_urls(text, out);
}

bool strip_settings(enum settings_format format, const char *text_keys, struct span text,
                    struct buf *out) {
    auto_mem char *lower = span_dup_lower(text);
    if (format == SETTINGS_SCRIPT &&
        glob_any("*token*|*pass*|*pwd*|*secret*|*credential*|*key*|*auth*|*bearer*", lower))
        return false;
    if (format == SETTINGS_SCRIPT)
        strip_urls(text, out);
    else if (format == SETTINGS_XML)
        strip_xml(text, out);
    else
        strip_lines(text, format == SETTINGS_PROPERTIES, text_keys, out);
    return true;
}
