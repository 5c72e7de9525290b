#include "hooks/verdict.h"

#include "base/mem.h"
#include "check.h"

static void each_answer_has_its_meaning(void) {
    static const struct {
        int status;
        const char *out;
        unsigned kind;
        const char *text;
    } cases[] = {
        { 0, "", VERDICT_ALLOW, "" },
        { 0, "chatter\n", VERDICT_ALLOW, "" },
        { 0, "{\"id\":1,\"content\":\"a server's reply\"}", VERDICT_ALLOW, "" },
        { 0, "{\"decision\":\"block\"}\nchatter", VERDICT_ALLOW, "" },
        { 2, "{\"decision\":\"allow\"}", VERDICT_BLOCK, "stderr" },
        { 1, "{\"decision\":\"block\",\"reason\":\"r\"}", VERDICT_BLOCK, "r" },
        { 0, "\xef\xbb\xbf{\"decision\":\"Deny\",\"reason\":\"r\"}\r\n\r\n", VERDICT_BLOCK, "r" },
        { 0, "log\n{\n  \"decision\": \"block\"\n}\n", VERDICT_BLOCK, "" },
        { 0, "{\"hookSpecificOutput\":{\"permissionDecision\":\"deny\"}}", VERDICT_BLOCK, "" },
        { 0, "{\"decision\":\"allow\",\"updated_input\":{}}", VERDICT_REWRITE, "{}" },
        { 0, "{\"content\":\"x\"}", VERDICT_REWRITE, "{\"content\":\"x\"}" },
        { 0, "{\"updated_input\":\"x\"}", VERDICT_BROKEN },
        { 0, "{\"decision\":\"maybe\"}", VERDICT_BROKEN },
        { 139, "{\"decision\":\"allow\"}", VERDICT_BROKEN },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct verdict v = verdict_of(cases[i].status, span_of(cases[i].out), span_of("stderr\n"));
        auto_buf struct buf text = v.text;
        CHECK(v.kind == cases[i].kind, "%s", cases[i].out);
        CHECK(!cases[i].text || span_is(buf_span(&text), cases[i].text), "%s", buf_str(&text));
    }
}

static void no_output_lets_a_failed_hook_allow_or_hides_a_last_block(void) {
    for (int round = 0; round < 5000; round++) {
        auto_buf struct buf out = { 0 };
        random_text(&out, 12, true);
        struct verdict v = verdict_of(1 + (int)random_below(255), buf_span(&out), buf_span(&out));
        buf_free(&v.text);
        CHECK(v.kind == VERDICT_BLOCK || v.kind == VERDICT_BROKEN);
        buf_puts(&out, "\n{\"decision\":\"block\"}\n");
        v = verdict_of(0, buf_span(&out), span_of(""));
        buf_free(&v.text);
        CHECK(v.kind == VERDICT_BLOCK);
    }
}

int main(void) {
    RUN(each_answer_has_its_meaning);
    RUN(no_output_lets_a_failed_hook_allow_or_hides_a_last_block);
    return check_status();
}
