#include "check.h"

#include "output/mask.h"
#include "sound.h"

static const char *const secrets[] = { "sk-decoy-0123456789", "sk-decoy-0123456789-longer",
                                       "two words \"q\" 42", "hunter2" };

static void fill(struct masks *m, size_t count) {
    for (size_t i = 0; i < count; i++)
        masks_add(m, "API_KEY", span_of("API_KEY="), span_of(secrets[i]));
}

static void random_output(struct buf *out, size_t count, bool binary) {
    for (int i = 0; i < 6; i++) {
        random_text(out, 3, binary);
        struct span secret = span_of(secrets[random_below(count)]);
        buf_add(out, random_below(3) ? secret : span_head(secret, random_below(secret.len + 1)));
    }
}

static bool leaks(struct span text, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (memmem(text.ptr, text.len, secrets[i], strlen(secrets[i])))
            return true;
    return false;
}

static void masking_is_the_same_in_any_pieces_and_can_be_reversed(void) {
    for (int round = 0; round < 2000; round++) {
        __attribute__((cleanup(masks_free))) struct masks m = { 0 };
        auto_buf struct buf text = { 0 }, whole = { 0 }, scratch = { 0 }, held = { 0 }, got = { 0 };
        size_t count = 1 + random_below(COUNT_OF(secrets));
        fill(&m, count);
        random_output(&text, count, true);
        struct span hidden = masks_hide(&m, buf_span(&text), &whole);
        CHECK(!leaks(hidden, count), "%s", text.data);

        for (struct span rest = buf_span(&text), piece; rest.len;) {
            auto_mem char *copy = next_cut(&rest, 12, &piece);
            buf_add(&held, piece);
            struct span pending = buf_span(&held);
            buf_add(&got, masks_hide_start(&m, &pending, &scratch));
            buf_drop(&held, held.len - pending.len);
        }
        buf_add(&got, masks_hide(&m, buf_span(&held), &scratch));
        CHECK(span_equal(buf_span(&got), hidden), "%s", got.data);

        CHECK(masks_restore(&m, buf_span(&text), &hidden, &scratch, &(struct error){ 0 }) == 0);
        CHECK(span_equal(hidden, buf_span(&text)), "%s", text.data);
    }
}

static void records_carry_the_set_without_its_values(void) {
    __attribute__((cleanup(masks_free))) struct masks near = { 0 }, far = { 0 };
    fill(&near, COUNT_OF(secrets));
    CHECK(are_records(buf_span(&near.records)) && !leaks(buf_span(&near.records), 4));
    for (struct span rest = buf_span(&near.records), line; span_split(&rest, '\n', &line);)
        masks_take(&far, record_trust(line));
    CHECK(span_equal(buf_span(&near.records), buf_span(&far.records)));
    for (int round = 0; round < 500; round++) {
        auto_buf struct buf text = { 0 }, line = { 0 }, scratch = { 0 }, got = { 0 }, other = { 0 };
        random_output(&text, COUNT_OF(secrets), false);
        emit_record(&line, "tool_result");
        emit_object(&line, "details");
        emit_text(&line, "diff", buf_span(&text));
        emit_object_end(&line);
        emit_end(&line);
        struct record r =
            masks_hide_record(&far, record_trust(span_trim(buf_span(&line))), &scratch);
        CHECK(is_clean(r.json), "%s", line.data);
        raw_text(&got, raw_get(record_get(r, "details"), "diff"));
        CHECK(span_equal(buf_span(&got), masks_hide(&near, buf_span(&text), &other)), "%s",
              got.data);
    }
}

static void only_what_looks_secret_is_masked(void) {
    static const struct {
        const char *name, *value, *shown;
    } rows[] = {
        { "DB_PASSWORD", "swordfish", "V=[secret:DB_PASSWORD] [secret:DB_PASSWORD]" },
        { "DB_PASSWORD", "postgres", "V=[secret:DB_PASSWORD] postgres" },
        { "DB", "pg://app:p4ssw0rd@db/x", "V=pg://app:[secret:DB]@db/x pg://app:[secret:DB]@db/x" },
        { "DB", "pg://app:app@db", "V=pg://app:[secret:DB]@db pg://app:[secret:DB]@db" },
        { "DB", "Host=x;Password=s3cr3t;",
          "V=Host=x;Password=[secret:DB]; Host=x;Password=[secret:DB];" },
        { "OTHER", "x_9f8e7d6c5b4a39281706", "V=[secret:OTHER] [secret:OTHER]" },
        { "AWS_SECRET", "/Jalr9UtnFEMIK7MDENG/bP", "V=[secret:AWS_SECRET] [secret:AWS_SECRET]" },
        { "DB_PASS_PROD", "swordfish", "V=[secret:DB_PASS_PROD] [secret:DB_PASS_PROD]" },
        { "SESSION_KEY", "keyboardcat", "V=[secret:SESSION_KEY] [secret:SESSION_KEY]" },
        { "X", "sk_live_decoydecoydecoy", "V=[secret:X] [secret:X]" },
        { "X", "r://a:1,r://:p4ssw0rd@b", "V=r://a:1,r://:[secret:X]@b r://a:1,r://:[secret:X]@b" },
        { "X", "p://a:ab/cd+12@b/c", "V=p://a:[secret:X]@b/c p://a:[secret:X]@b/c" },
        { "X", "h://a?token=decoy123&b", "V=h://a?token=[secret:X]&b h://a?token=[secret:X]&b" },
        { "X", "Uid=a;Pwd=decoy123;", "V=Uid=a;Pwd=[secret:X]; Uid=a;Pwd=[secret:X];" },
        { "PASSED", "npm_config_user_agent" },
        { "REGISTRY", "http://host:4873/@scope/name" },
        { "SEARCH", "http://host/?sort_key=name&to=a@b" },
        { "SORT_KEY", "created_at" },
        { "NEXT_AUTH_URL", "http://localhost:3000" },
        { "PRIVATE_KEY", "/run/secrets/key" },
        { "USE_PASSWORD", "false" },
        { "API_TOKEN", "${OTHER_TOKEN}" },
        { "NODE_ENV", "development" },
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        __attribute__((cleanup(masks_free))) struct masks m = { 0 };
        auto_buf struct buf scratch = { 0 };
        auto_mem char *text = mem_format("V=%s %s", rows[i].value, rows[i].value);
        masks_add(&m, rows[i].name, span_of("V="), span_of(rows[i].value));
        struct span shown = masks_hide(&m, span_of(text), &scratch);
        CHECK(span_is(shown, rows[i].shown ? rows[i].shown : text), "%.*s", SPAN_ARG(shown));
    }
}

int main(void) {
    RUN(masking_is_the_same_in_any_pieces_and_can_be_reversed);
    RUN(records_carry_the_set_without_its_values);
    RUN(only_what_looks_secret_is_masked);
    return check_status();
}
