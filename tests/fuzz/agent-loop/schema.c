/* A schema that has passed its check gives a verdict on any value, and its negation the other. */
#include "fuzz.h"

#include "schema/schema.h"

/* The schema, and the value. */
static void fuzz(struct span input) {
    auto_jv jv schema = jv_invalid(), value = jv_invalid();
    struct span text = next_part(&input);
    struct error err;
    if (json_parse(text, &schema, &err) < 0 || json_parse(input, &value, &err) < 0 ||
        memmem(text.ptr, text.len, "pattern", 7)) /* libjq matches those, after a slow start */
        return;
    if (schema_check(schema, &err) < 0) {
        CHECK(err.kind == ERR_CONFIG, "%s", err.message);
        return;
    }
    bool fits = schema_validate(schema, value, &err) == 0;
    CHECK(fits || err.message[0]);
    if (memmem(text.ptr, text.len, "\"#", 2)) /* a reference would lead elsewhere */
        return;
    auto_jv jv opposite = jv_object_set(jv_object(), jv_string("not"), jv_copy(schema));
    CHECK((schema_validate(opposite, value, &err) == 0) != fits, "%s", err.message);
}
