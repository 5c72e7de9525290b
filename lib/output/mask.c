#include "output/mask.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/limits.h"
#include "base/mem.h"
#include "trust/digest.h"

#define OPENING "[secret:"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_."

enum {
    WINDOW = 6, /* bytes at each end of a secret that get a quick hash; no secret is shorter */
    HASHES = 1 << 16,
    LONGEST_NAME = 64,
    LONGEST_SECRET = 8192, /* less than what clip.h drops from the start of a tail */
};

struct mask {
    char *label;
    size_t length;
    size_t lead; /* how much of that is not secret, and stays in view */
    uint16_t start, end;
    struct digest digest;
};

void masks_free(struct masks *m) {
    for (size_t i = 0; i < m->count; i++)
        free(m->all[i].label);
    free(m->all);
    free(m->starts);
    buf_free(&m->records);
    *m = (struct masks){ 0 };
}

/* Of the last WINDOW bytes that were shifted in. */
static inline uint16_t hash_window(uint64_t bytes) {
    return (uint16_t)((bytes << (64 - 8 * WINDOW)) * 0x9e3779b97f4a7c15U >> 48);
}

static uint16_t hash_at(const char *text) {
    uint64_t bytes = 0;
    for (int i = 0; i < WINDOW; i++)
        bytes = bytes << 8 | (unsigned char)text[i];
    return hash_window(bytes);
}

static const struct mask *labelled(const struct masks *m, struct span label) {
    for (size_t i = 0; i < m->count; i++)
        if (span_is(label, m->all[i].label))
            return &m->all[i];
    return NULL;
}

static void insert(struct masks *m, const char *name, struct mask mask, bool spaced) {
    if (mask.length < WINDOW || mask.length > LONGEST_SECRET || mask.lead >= mask.length)
        return;
    for (size_t i = 0; i < m->count; i++)
        if (strcmp(m->all[i].digest.hex, mask.digest.hex) == 0)
            return;
    /* A record's name may be longer by its number, which every stage must keep. */
    auto_mem char *plain = mem_format("%.*s", 2 * LONGEST_NAME, *name ? name : "_");
    for (char *c = plain; *(c += strspn(c, NAME_LETTERS));)
        *c = '_';
    mask.label = mem_format(OPENING "%s]", plain);
    for (int n = 2; labelled(m, span_of(mask.label)); n++) {
        free(mask.label);
        mask.label = mem_format(OPENING "%s.%d]", plain, n);
    }
    m->all = mem_grow(m->all, m->count, sizeof *m->all);
    m->all[m->count++] = mask;
    m->starts = m->starts ? m->starts : mem_new(HASHES);
    m->starts[mask.start] = true;
    m->longest = mask.length > m->longest ? mask.length : m->longest;
    m->spaced |= spaced;

    emit_record(&m->records, "mask");
    emit_text(&m->records, "name",
              span_between(mask.label + strlen(OPENING), strrchr(mask.label, ']')));
    emit_int(&m->records, "length", (int64_t)mask.length);
    emit_int(&m->records, "lead", (int64_t)mask.lead);
    emit_bool(&m->records, "spaced", spaced);
    emit_int(&m->records, "start", mask.start);
    emit_int(&m->records, "end", mask.end);
    emit_str(&m->records, "sha256", mask.digest.hex);
    emit_end(&m->records);
}

void masks_take(struct masks *m, struct record r) {
    struct mask mask = { .length = (size_t)raw_int(record_get(r, "length"), 0),
                         .lead = (size_t)raw_int(record_get(r, "lead"), 0),
                         .start = (uint16_t)raw_int(record_get(r, "start"), 0),
                         .end = (uint16_t)raw_int(record_get(r, "end"), 0) };
    struct span hex = raw_inside(record_get(r, "sha256"));
    auto_mem char *name = raw_dup(record_get(r, "name"));
    if (!name || hex.len != sizeof mask.digest.hex - 1 ||
        strspn(hex.ptr, "0123456789abcdef") != hex.len)
        return;
    memcpy(mask.digest.hex, hex.ptr, hex.len);
    insert(m, name, mask, raw_true(record_get(r, "spaced")));
}

static void add_exactly(struct masks *m, const char *name, struct span lead, struct span value) {
    auto_buf struct buf whole = { 0 };
    const char *cr = lead.len ? memrchr(lead.ptr, '\r', lead.len) : NULL;
    lead = cr ? span_between(cr + 1, lead.ptr + lead.len) : lead; /* a stream is cut there */
    buf_add(&whole, lead);
    buf_add(&whole, span_head(value, LONGEST_SECRET - lead.len));
    auto_mem char *short_name = mem_format("%.*s", LONGEST_NAME, name);
    if (whole.len >= WINDOW)
        insert(m, short_name,
               (struct mask){ NULL, whole.len, lead.len, hash_at(whole.data),
                              hash_at(whole.data + whole.len - WINDOW),
                              digest_of(buf_span(&whole)) },
               memchr(whole.data, ' ', whole.len) != NULL);
}

/* Which values are secrets. Masking a word that the code uses too would garble all that the model
 * reads, so the less a name promises, the more is asked of its value. */

enum promise { NO_SECRET, MAYBE_SECRET, SURELY_SECRET };

static bool is_any(const char *text, const char *patterns) {
    for (struct span rest = span_of(patterns), word; span_split(&rest, ' ', &word);) {
        auto_mem char *pattern = span_dup(word);
        if (fnmatch(pattern, text, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static enum promise promise_of(const char *name) {
    if (is_any(name, "*_FILE *_PATH *_DIR *_UR[LI] *_NAME *_ID *_TYPE *_HOST *_USER* *_REGION"))
        return NO_SECRET;
    if (is_any(name, "*PASS *_PASS_* *PASSW* *PASSPHRASE* *PASSCODE *_PW *PWD *SECRET* *TOKEN "
                     "*API*KEY* *PRIVATE_KEY *ACCESS_KEY *SESSION_KEY *ENCRYPTION_KEY *SIGNING_KEY "
                     "*MASTER_KEY *JWT_KEY *APP_KEY"))
        return SURELY_SECRET;
    return is_any(name,
                  "*KEY* *TOKEN* *AUTH *CREDENTIAL* *SALT* *_PAT *COOKIE *_SK *BEARER* *JWT SIG")
               ? MAYBE_SECRET
               : NO_SECRET;
}

static bool mixes_letters_and_digits(struct span text) {
    bool letters = false, digits = false;
    for (size_t i = 0; i < text.len; i++) {
        letters |= isalpha((unsigned char)text.ptr[i]) != 0;
        digits |= isdigit((unsigned char)text.ptr[i]) != 0;
    }
    return letters && digits;
}

/* A key with a vendor's prefix counts even if it does not look random. */
static bool is_vendors_key(const char *text) {
    static const char *const starts[] = { "sk-",    "sk_",   "rk_",         "whsec_", "ghp_",
                                          "gho_",   "ghs_",  "ghu_",        "hf_",    "npm_",
                                          "glpat-", "xoxb-", "github_pat_", "xoxp-",  "AKIA",
                                          "ASIA",   "AIza",  "GOCSPX-",     "SG.",    "pypi-Ag" };
    if (is_any(text, "npm_*_* hf_*_*")) /* the names of settings */
        return false;
    for (size_t i = 0; strlen(text) >= 20 && !strchr(text, ' ') && i < COUNT_OF(starts); i++)
        if (span_starts(span_of(text), starts[i]))
            return true;
    return false;
}

static bool looks_random(struct span value) {
    for (size_t start = 0, end = 0; start < value.len; start = ++end) {
        while (end < value.len && isalnum((unsigned char)value.ptr[end]))
            end++;
        struct span run = { value.ptr + start, end - start };
        if (run.len >= 16 && mixes_letters_and_digits(run))
            return true;
    }
    return false;
}

/* A value is also shown without the backslashes that its file needs, and with those of JSON. */
static void add_spellings(struct masks *m, const char *name, struct span value) {
    auto_buf struct buf bare = { 0 }, escaped = { 0 };
    for (size_t i = 0; i < value.len; i++) {
        i += value.ptr[i] == '\\' && i + 1 < value.len && ispunct((unsigned char)value.ptr[i + 1]);
        buf_putc(&bare, value.ptr[i]);
    }
    emit_escaped(&escaped, value);
    add_exactly(m, name, (struct span){ 0 }, value);
    add_exactly(m, name, (struct span){ 0 }, buf_span(&bare));
    add_exactly(m, name, (struct span){ 0 }, buf_span(&escaped));
}

static void add_word(struct masks *m, const char *name, enum promise promise, struct span lead,
                     struct span value) {
    auto_mem char *text = span_dup(value);
    bool is_path = is_any(text, "./* ../* ~/* /*/*.*") || (*text == '/' && !looks_random(value));
    if (is_path || is_any(text, "true false yes no on off none null [0-9] [0-9][0-9] $[{(]* <*>") ||
        strstr(text, OPENING) || !*text)
        return;
    bool common = is_any(text, "password postgres postgresql changeme localhost development "
                               "production rabbitmq minioadmin keycloak wordpress required "
                               "optional disabled placeholder undefined");
    size_t enough = promise == SURELY_SECRET ? 8 : 16;
    if (mixes_letters_and_digits(value))
        enough = promise == SURELY_SECRET ? WINDOW : 8;
    if (looks_random(value) || is_vendors_key(text) ||
        (promise != NO_SECRET && value.len >= enough && !common))
        add_spellings(m, name, value);
    else if (promise == SURELY_SECRET && lead.len && lead.len < KIB)
        add_exactly(m, name, lead, value);
}

/* As in scheme://user:password@host. Absent if there is none. People leave a slash in one
 * unescaped, which shows in what would be a port. */
static struct span password_in(const char *authority) {
    const char *colon = authority + strcspn(authority, ":/ ");
    size_t digits = *colon == ':' ? strspn(colon + 1, "0123456789") : 0;
    bool has_port = *authority == '[' || (digits && colon[1 + digits] == '/');
    const char *next = strstr(authority, "://");
    size_t len = strcspn(authority, has_port ? "/ " : " ");
    len = next && (size_t)(next - authority) < len ? (size_t)(next - authority) : len;
    const char *at = memrchr(authority, '@', strcspn(authority, "/ "));
    at = at ? at : memchr(authority, '@', len);
    return at && *colon == ':' && colon < at ? span_between(colon + 1, at) : (struct span){ 0 };
}

/* Adds the passwords of URLs, and says whether there were any. */
static bool add_passwords(struct masks *m, const char *name, const char *text) {
    bool any = false;
    for (const char *url = text; (url = strstr(url, "://")); url += 3) {
        struct span password = password_in(url + 3);
        if (password.ptr)
            add_word(m, name, SURELY_SECRET, span_between(url, password.ptr), password);
        any |= password.ptr != NULL;
    }
    return any;
}

/* Of a query or a connection string. */
static void add_parameters(struct masks *m, const char *name, const char *text) {
    static const char breaks[] = "?&; \r\n";
    for (const char *at = text; *(at += strspn(at, breaks)); at += strcspn(at, breaks)) {
        size_t len = strspn(at, NAME_LETTERS "-");
        auto_mem char *key = span_dup((struct span){ at, len });
        if (at[len] == '=' && promise_of(key) != NO_SECRET)
            add_word(m, name, promise_of(key), (struct span){ at, len + 1 },
                     (struct span){ at + len + 1, strcspn(at + len + 1, "&; \r\n") });
    }
}

static void add(struct masks *m, const char *name, enum promise promise, struct span lead,
                struct span value) {
    auto_mem char *text = span_dup(span_trim(value));
    for (char *escape = text; strlen(text) > LONGEST_NAME && (escape = strstr(escape, "\\n"));)
        escape[0] = escape[1] = '\n';
    if (strpbrk(text, "\r\n")) { /* a stream is masked line by line */
        for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));)
            if (!strstr(line, "-----") && strlen(line) >= 16)
                add_word(m, name, promise, (struct span){ 0 }, span_trim(span_of(line)));
    } else {
        add_parameters(m, name, text);
        if (!add_passwords(m, name, text))
            add_word(m, name, strstr(text, "://") ? NO_SECRET : promise, lead, span_of(text));
    }
}

void masks_add(struct masks *m, const char *name, struct span lead, struct span value) {
    add(m, name, promise_of(name), lead, value);
}

void masks_add_evident(struct masks *m, const char *name, const char *value) {
    if (strstr(value, "://"))
        add_parameters(m, name, value);
    for (const char *at = value; *(at += strcspn(at, NAME_LETTERS));) {
        auto_mem char *word = span_dup((struct span){ at, strspn(at, NAME_LETTERS "-") });
        if (is_vendors_key(word) && (at == value || at[-1] != '/' || at[strlen(word)] == '@'))
            add_exactly(m, name, (struct span){ 0 }, span_of(word));
        at += strlen(word);
    }
}

void masks_add_all(struct masks *m, jv variables) {
    for (struct json_walk w = json_walk(variables); json_next(&w);)
        add(m, w.key, promise_of(w.key) == SURELY_SECRET ? SURELY_SECRET : MAYBE_SECRET,
            (struct span){ 0 }, json_span(w.value));
}

/* Finding secrets in a text. */

/* The longest secret that text starts with. */
static const struct mask *secret_at(const struct masks *m, struct span text, uint16_t start) {
    const struct mask *found = NULL;
    for (const struct mask *s = m->all; s < m->all + m->count; s++) {
        if (s->start != start || s->length > text.len || (found && found->length >= s->length) ||
            s->end != hash_at(text.ptr + s->length - WINDOW))
            continue;
        bool goes_on = s->length < text.len && isalnum((unsigned char)text.ptr[s->length]);
        if (!(s->lead && goes_on) &&
            strcmp(digest_of(span_head(text, s->length)).hex, s->digest.hex) == 0)
            found = s;
    }
    return found;
}

/* The first secret that starts from *at and before limit, or NULL. Moves *at to it. */
static const struct mask *next_secret(const struct masks *m, struct span text, size_t limit,
                                      size_t *at) {
    const bool *starts = m->starts;
    size_t end = limit + WINDOW - 1 < text.len ? limit + WINDOW - 1 : text.len;
    uint64_t bytes = 0;
    for (size_t from = *at, i = from; starts && i < end; i++) {
        bytes = bytes << 8 | (unsigned char)text.ptr[i];
        if (__builtin_expect(!starts[hash_window(bytes)], 1) || i + 1 - from < WINDOW)
            continue;
        *at = i + 1 - WINDOW;
        const struct mask *found = secret_at(m, span_skip(text, *at), hash_window(bytes));
        if (found)
            return found;
    }
    return NULL;
}

static struct span hide(const struct masks *m, struct span *text, size_t limit,
                        struct buf *scratch) {
    size_t copied = 0, at = 0;
    buf_resize(scratch, 0);
    for (const struct mask *s; (s = next_secret(m, *text, limit, &at)); at = copied) {
        buf_add(scratch, span_between(text->ptr + copied, text->ptr + at + s->lead));
        buf_puts(scratch, s->label);
        copied = at + s->length;
    }
    struct span taken = span_head(*text, limit > copied ? limit : copied);
    *text = span_skip(*text, taken.len);
    if (copied == 0)
        return taken;
    buf_add(scratch, span_skip(taken, copied));
    return buf_span(scratch);
}

struct span masks_hide(const struct masks *m, struct span text, struct buf *scratch) {
    return hide(m, &text, text.len, scratch);
}

struct span masks_hide_head(const struct masks *m, struct span text, size_t count,
                            struct buf *scratch) {
    return hide(m, &text, span_head(text, count).len, scratch);
}

struct span masks_hide_start(const struct masks *m, struct span *pending, struct buf *scratch) {
    size_t limit = pending->len;
    for (; limit > 0 && pending->len - limit < m->longest; limit--) {
        char c = pending->ptr[limit - 1];
        if (c == '\n' || c == '\r' || (c == ' ' && !m->spaced))
            break;
    }
    return hide(m, pending, limit, scratch);
}

/* Appends what lies before each string of raw that has a secret, from *copied on, and that string
 * masked. */
static void hide_strings(const struct masks *m, struct span raw, const char **copied,
                         struct buf *out) {
    for (struct raw_walk w = raw_walk(raw); raw_next(&w);)
        hide_strings(m, w.value, copied, out);
    if (raw_inside(raw).len < WINDOW)
        return;
    auto_buf struct buf text = { 0 }, scratch = { 0 };
    raw_text(&text, raw);
    struct span hidden = masks_hide(m, buf_span(&text), &scratch);
    if (hidden.ptr == text.data)
        return;
    buf_add(out, span_between(*copied, raw.ptr + 1));
    emit_escaped(out, hidden);
    *copied = raw.ptr + raw.len - 1;
}

struct record masks_hide_record(const struct masks *m, struct record r, struct buf *scratch) {
    static const char *const kept[] = { "type", "id", "call_id", "name", "input", "images" };
    const char *copied = r.json.ptr;
    buf_resize(scratch, 0);
    for (struct raw_walk w = raw_walk(r.json); m->count && raw_next(&w);) {
        size_t i = 0;
        while (i < COUNT_OF(kept) && !raw_is(w.key, kept[i]))
            i++;
        if (i == COUNT_OF(kept))
            hide_strings(m, w.value, &copied, scratch);
    }
    if (scratch->len == 0)
        return r;
    buf_add(scratch, span_between(copied, r.json.ptr + r.json.len));
    return (struct record){ buf_span(scratch), r.type };
}

/* Keeping masks out of files. */

/* Takes from *rest all up to the end of the next text that has the form of a mask. */
static bool next_label(struct span *rest, struct span *label) {
    for (const char *at;
         rest->len && (at = memmem(rest->ptr, rest->len, OPENING, strlen(OPENING)));) {
        *rest = span_skip(*rest, (size_t)(at - rest->ptr) + strlen(OPENING));
        size_t len = 0;
        while (len < rest->len && rest->ptr[len] && strchr(NAME_LETTERS, rest->ptr[len]))
            len++;
        *rest = span_skip(*rest, len);
        if (len && span_starts(*rest, "]")) {
            *rest = span_skip(*rest, 1);
            *label = span_between(at, rest->ptr);
            return true;
        }
    }
    return false;
}

/* As in Python's data[secret:end]. */
static bool is_slice(struct span text, struct span label) {
    for (size_t i = 0; i < label.len; i++)
        if (isupper((unsigned char)label.ptr[i]))
            return false;
    return label.ptr > text.ptr && (isalnum((unsigned char)label.ptr[-1]) ||
                                    (label.ptr[-1] && strchr("_)]", label.ptr[-1])));
}

int masks_restore(const struct masks *m, struct span original, struct span *text,
                  struct buf *scratch, struct error *err) {
    struct span rest = *text, label;
    if (!next_label(&rest, &label))
        return 0;
    auto_mem struct span *values = mem_new((m->count + 1) * sizeof *values);
    size_t at = 0;
    for (const struct mask *s; (s = next_secret(m, original, original.len, &at)); at += s->length)
        values[s - m->all] = (struct span){ original.ptr + at + s->lead, s->length - s->lead };
    auto_jv jv literal = jv_object();
    for (struct span left = original, other; next_label(&left, &other);)
        literal = jv_object_set(literal, json_of_text(other), jv_true());

    const char *copied = text->ptr;
    buf_resize(scratch, 0);
    do {
        const struct mask *s = labelled(m, label);
        struct span value = values[s ? (size_t)(s - m->all) : m->count];
        auto_mem char *name = span_dup(label);
        if (value.ptr && json_true(literal, name))
            return fail(err, ERR_INPUT,
                        "it holds both a secret and the text %.100s, its mask; use a command",
                        name);
        if (!value.ptr && !json_true(literal, name) && (s || !is_slice(*text, label)))
            return fail(err, ERR_INPUT,
                        "%.100s only stands for a secret, which is not in this file; refer to the "
                        "variable, or copy its line with a command",
                        name);
        buf_add(scratch, span_between(copied, label.ptr));
        buf_add(scratch, value.ptr ? value : label);
        copied = rest.ptr;
    } while (next_label(&rest, &label));
    buf_add(scratch, span_between(copied, text->ptr + text->len));
    *text = buf_span(scratch);
    return 0;
}

int masks_check(const struct masks *m, struct span input, struct error *err) {
    for (struct span label; m->count && next_label(&input, &label);)
        if (labelled(m, label))
            return fail(err, ERR_INPUT,
                        "not run: %.*s only stands for a secret; have the command read the value "
                        "from its file, or change the text around it with edit",
                        SPAN_ARG(label));
    return 0;
}
