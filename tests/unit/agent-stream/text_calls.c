/* Calls written as text: each family's form, what is only quoted, and any value in each form. */
#include "check.h"

#include "base/mem.h"
#include "wire/text_calls.h"
#include "json/emit.h"

static char tool[] =
    "{\"name\":\"probe\",\"parameters\":{\"properties\":{\"s\":{\"type\":\"string\"},"
    "\"n\":{\"type\":\"integer\"}}}}";

/* "TEXT|NAME ARGUMENTS|...", as the reply is left. The caller owns it. */
static char *recovered(const char *text) {
    struct reply r = { .complete = true };
    auto_buf struct buf quoted = { 0 }, out = { 0 };
    emit_escaped(&reply_open(&r, BLOCK_TEXT, 0)->text, span_of(text));
    text_calls_recover(&r, (char *[]){ tool }, 1);
    for (size_t i = 0; i < r.count; i++) {
        if (i)
            buf_printf(&out, "|%s ", buf_str(&r.blocks[i].name));
        buf_resize(&quoted, 0);
        emit_quoted(&quoted, NULL, buf_span(&r.blocks[i].text));
        raw_text(&out, buf_span(&quoted));
    }
    reply_free(&r);
    return buf_take(&out);
}

#define ARGUMENTS "{\"s\":\"1\",\"n\":2}"
#define OBJECT "{\"name\":\"probe\",\"arguments\":" ARGUMENTS "}"
#define TAGGED "<tool_call>\n" OBJECT "\n</tool_call>"

static void each_form_is_a_call(void) {
    static const char *const forms[] = {
        TAGGED,
        "<tool_call>" OBJECT,
        "<tool_call>{\"name\":\"probe\",\"arguments\":{\"s\":\"1\",\"n\":2,},}</tool_call>",
        "<tool_call>\n<function=probe>\n<parameter=s>\n1\n</parameter>\n<parameter=n>\n2\n"
        "</parameter>\n</function>\n</tool_call>",
        "<tool_call>probe\n<arg_key>s</arg_key>\n<arg_value>1</arg_value><arg_key>n</arg_key>"
        "<arg_value>2</arg_value></tool_call>",
        "<|python_tag|>{\"name\":\"probe\",\"parameters\":" ARGUMENTS "}",
        "<function=probe>" ARGUMENTS "</function>",
        "[TOOL_CALLS]probe[ARGS]" ARGUMENTS,
        "[TOOL_CALLS][" OBJECT "]",
        "[TOOL_CALLS]probe[CALL_ID]a1b2c3d4e[ARGS]" ARGUMENTS,
        TAGGED "<|im_end|>",
        "<tool_response>[" OBJECT "]</tool_response>",
        "<tool_call>{\"type\":\"function\",\"function\":" OBJECT "}</tool_call>",
        "<|start|>assistant to=functions.probe<|channel|>commentary json<|message|>" ARGUMENTS,
        "<minimax:tool_call>\n<invoke name=\"probe\">\n<parameter name=\"s\">1</parameter>\n"
        "<parameter name=\"n\">2</parameter>\n</invoke>\n</minimax:tool_call>",
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.probe:0"
        "<|tool_call_argument_begin|>" ARGUMENTS "<|tool_call_end|><|tool_calls_section_end|>",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>probe<｜tool▁sep｜>" ARGUMENTS
        "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        "<｜tool▁call▁begin｜>function<｜tool▁sep｜>probe\n```json\n" ARGUMENTS
        "\n```<｜tool▁call▁end｜>",
        "<|channel|>commentary to=functions.probe <|constrain|>json<|message|>" ARGUMENTS
        "<|call|>",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        auto_mem char *text = mem_format("Look.\n%s\n", forms[i]), *got = recovered(text);
        CHECK(strcmp(got, "Look.|probe " ARGUMENTS) == 0, "%s", got);
    }
    auto_mem char *bare = recovered(OBJECT), *two = recovered(TAGGED "\n" TAGGED);
    CHECK(strcmp(bare, "|probe " ARGUMENTS) == 0);
    CHECK(strcmp(two, "|probe " ARGUMENTS "|probe " ARGUMENTS) == 0);
}

static void what_is_quoted_stays_text(void) {
    static const char *const answers[] = {
        "```\n" TAGGED "\n```",
        "```xml\n" TAGGED,
        "Write `<tool_call>" OBJECT "</tool_call>`",
        "> <tool_call>" OBJECT "</tool_call>",
        TAGGED "\nis how a call looks.",
        "It is " OBJECT,
        "It opens with <function=probe>",
        "The tag is <tool_call>",
        "A turn ends with <|im_end|>",
        "[{\"name\":\"Ann\",\"arguments\":{}}]",
        "<tool_response>{\"name\":\"Ann\",\"arguments\":{}}</tool_response>",
        "<tool_response>\nIt holds " TAGGED "\n</tool_response>",
        "<tool_response>\n" OBJECT "\n</tool_response>",
        "<tool_response>\n[" OBJECT "]\n</tool_response>",
        "<tool_response>\n" TAGGED "\n</tool_response>",
        "Calls start with <tool_call> tags",
        "{\"name\":\"Ann\",\"parameters\":{}}",
        "<tool_call><function=probe><parameter=s>cut sho",
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        auto_mem char *got = recovered(answers[i]);
        CHECK(strcmp(got, answers[i]) == 0, "%s", got);
    }
}

static void any_value_arrives_whole(void) {
    static const char *const pieces[] = { "\n", "\"", "\\", "{",   "}", ",",          " ",
                                          "`",  "é",  "1",  "```", "<", "<tool_call>" };
    for (int round = 0; round < 500; round++) {
        auto_buf struct buf value = { 0 }, object = { 0 };
        for (size_t n = random_below(12); n > 0; n--)
            buf_puts(&value, pieces[random_below(COUNT_OF(pieces))]);
        emit_object(&object, NULL);
        emit_text(&object, "s", buf_span(&value));
        emit_object_end(&object);
        auto_mem char *text =
            round % 2 ? mem_format("[TOOL_CALLS]probe[ARGS]%s", object.data)
                      : mem_format("<function=probe><parameter=s>\n%s\n</parameter></function>",
                                   buf_str(&value));
        auto_mem char *got = recovered(text), *wanted = mem_format("|probe %s", object.data);
        CHECK(strcmp(got, wanted) == 0, "%s", got);
    }
}

int main(void) {
    RUN(each_form_is_a_call);
    RUN(what_is_quoted_stays_text);
    RUN(any_value_arrives_whole);
    return check_status();
}
