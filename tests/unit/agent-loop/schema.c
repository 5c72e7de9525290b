#include "schema/schema.h"
#include "base/mem.h"
#include "check.h"

/* JSON with ' for ". */
static jv parse(const char *text) {
    auto_mem char *copy = mem_strdup(text);
    for (char *quote; (quote = strchr(copy, '\''));)
        *quote = '"';
    return jv_parse(copy);
}

static void each_keyword_takes_what_fits_and_refuses_what_does_not(void) {
    static const char *const cases[][3] = {
        { "{'type':'integer'}", "2.0", "2.5" },
        { "{'type':['null','boolean']}", "false", "0" },
        { "{'const':{'a':[1]}}", "{'a':[1]}", "{'a':[2]}" },
        { "{'enum':[1,'a']}", "'a'", "'1'" },
        { "{'minimum':1,'maximum':1}", "1", "1.5" },
        { "{'exclusiveMinimum':1}", "'ignored'", "1" },
        { "{'exclusiveMaximum':1}", "0.9", "1" },
        { "{'multipleOf':0.1}", "0.3", "0.35" },
        { "{'minLength':2,'maxLength':2}", "'漢😀'", "'é'" },
        { "{'pattern':'^\\\\d+$'}", "'12'", "'1a'" },
        { "{'minItems':1,'maxItems':1}", "[0]", "[]" },
        { "{'uniqueItems':true}", "[1,'1']", "[{'a':1,'b':2},{'b':2,'a':1}]" },
        { "{'prefixItems':[{'type':'string'}],'items':{'type':'number'}}", "['a',1]", "['a','b']" },
        { "{'maxProperties':1,'required':['a']}", "{'a':null}", "{'b':1}" },
        { "{'properties':{'a':true},'additionalProperties':false}", "{'a':1}", "{'b':1}" },
        { "{'patternProperties':{'^n':{'type':'number'}}}", "{'n1':1,'s':''}", "{'n1':''}" },
        { "{'patternProperties':{'^n':true},'additionalProperties':false}", "{'n':1}", "{'s':1}" },
        { "{'propertyNames':{'maxLength':1}}", "{'a':1}", "{'ab':1}" },
        { "{'contains':{'const':1}}", "[2,1]", "[2]" },
        { "{'contains':{'const':1},'minContains':0,'maxContains':1}", "[]", "[1,1]" },
        { "{'type':'string','format':'date','x-order':1}", "'soon'", "1" },
        { "{'properties':{'a/b':{'anyOf':[{'const':1}]},'c':{'$ref':'#/properties/a~1b/anyOf/0'}}}",
          "{'c':1}", "{'c':2}" },
        { "{'allOf':[{'minimum':1},{'maximum':2}]}", "2", "3" },
        { "{'anyOf':[{'type':'null'},{'const':1}]}", "1", "2" },
        { "{'oneOf':[{'minimum':1},{'minimum':2}]}", "1", "2" },
        { "{'dependentRequired':{'a':['b']}}", "{'b':1}", "{'a':1}" },
        { "{'dependentSchemas':{'a':{'maxProperties':1}}}", "{'b':1,'c':1}", "{'a':1,'b':1}" },
        { "{'dependencies':{'a':['b'],'b':{'required':['c']}}}", "{'b':1,'c':1}", "{'b':1}" },
        { "{'unevaluatedProperties':false,'anyOf':[{'properties':{'a':{'const':1}}},true]}",
          "{'a':1}", "{'a':2}" },
        { "{'unevaluatedProperties':false,'properties':{'a':{'properties':{'b':true}}}}",
          "{'a':{'b':1}}", "{'a':{'b':1},'b':1}" },
        { "{'unevaluatedItems':false,'allOf':[{'prefixItems':[true]}],'contains':{'const':1}}",
          "[0,1,1]", "[0,1,2]" },
        { "{'$defs':{'A<B>':{'const':1}},'$ref':'#/$defs/A%3CB%3E'}", "1", "2" },
        { "{'not':{'type':'null'}}", "1", "null" },
        { "{'if':{'minimum':5},'then':{'const':5},'else':{'const':1}}", "5", "2" },
        { "{'$defs':{'t':{'type':'array','items':{'$ref':'#/$defs/t'}}},'$ref':'#/$defs/t'}",
          "[[],[[]]]", "[[1]]" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        auto_jv jv schema = parse(cases[i][0]);
        auto_jv jv good = parse(cases[i][1]);
        auto_jv jv bad = parse(cases[i][2]);
        struct error err = { 0 };
        CHECK(jv_is_valid(bad) && schema_check(schema, &err) == 0 &&
                  schema_validate(schema, good, &err) == 0 &&
                  schema_validate(schema, bad, &err) < 0,
              "%s: %s", cases[i][0], err.message);
    }
}

static void a_schema_that_cannot_be_checked_is_refused_and_a_looping_one_ends(void) {
    static const char *const cases[] = {
        "[]",
        "{'patternProperties':{'(':{}}}",
        "{'type':'text'}",
        "{'minimum':'1'}",
        "{'required':[1]}",
        "{'pattern':'('}",
        "{'items':[{}]}",
        "{'$ref':'other.json'}",
        "{'$ref':'#/default','default':{'minimum':'unchecked'}}",
        "{'$ref':'#/anyOf/1','anyOf':[{}]}",
        "{'anyOf':[{'properties':{'a':{'$dynamicRef':'#a'}}}]}",
        "{'dependentRequired':{'a':{}}}",
        "{'dependencies':{'a':[1]}}",
    };
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        auto_jv jv schema = parse(cases[i]);
        CHECK(schema_check(schema, &err) < 0 && err.kind == ERR_CONFIG, "%s", cases[i]);
    }
    auto_jv jv loop = parse("{'not':{'anyOf':[{'$ref':'#'},{'$ref':'#'}]}}");
    CHECK(schema_validate(loop, jv_null(), &err) < 0 && err.kind == ERR_TOO_BIG, "it passed");
}

int main(void) {
    RUN(each_keyword_takes_what_fits_and_refuses_what_does_not);
    RUN(a_schema_that_cannot_be_checked_is_refused_and_a_looping_one_ends);
    return check_status();
}
