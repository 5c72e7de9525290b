/* A package manager's settings, in any format, lose a token that is added to them. */
#include "confine/plan/strip.h"
#include "fuzz.h"

static void fuzz(struct span input) {
    static const char token[] = "d3c0y";
    if (memmem(input.ptr, input.len, "3c0", 3))
        return;
    for (enum settings_format format = SETTINGS_SCRIPT; format <= SETTINGS_XML; format++) {
        auto_buf struct buf text = { 0 }, stripped = { 0 };
        buf_printf(&text, format == SETTINGS_XML ? "<password>%s</password>" : "_authToken=%s\n",
                   token);
        buf_add(&text, input);
        buf_printf(&text, "\nurl=https://me:%s@example.com/\n", token);
        strip_settings(format, "*", buf_span(&text), &stripped);
        CHECK(!memmem(buf_str(&stripped), stripped.len, token, strlen(token)));
    }
}
