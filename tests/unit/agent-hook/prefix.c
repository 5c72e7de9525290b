/* Random command lines, and the prefixes that may stand for them. */
#include "rules/prefix.h"
#include "base/mem.h"
#include "check.h"

static void add_arguments(struct buf *line) {
    static const char *const harmless[] = { "-v",    "src/a.c", "'a; b'", "\"a | b\"",
                                            "a\\;b", "2>&1",    "*.c",    "\"it's\"",
                                            "'\"'",  "'\\'",    "x#y" };
    for (size_t count = random_below(4); count; count--)
        buf_printf(line, " %s", RANDOM_OF(harmless));
}

static void arguments_keep_the_prefix_and_anything_more_loses_it(void) {
    static const char *const more[] = { ";x",   " && x", "||x",  "|x",    " |& x",    "&x",  " &",
                                        "\nx",  " $(x)", " `x`", " <(x)", " >(x)",    " >f", ">>f",
                                        " &>f", " >|f",  " <>f", " >&f",  " \"$(x)\"" };
    for (int i = 0; i < 3000; i++) {
        auto_buf struct buf line = { 0 };
        buf_puts(&line, "npm test");
        add_arguments(&line);
        auto_jv jv plain = prefixes_of(line.data);
        CHECK(json_length(plain) == 1 && json_includes(plain, "npm test"), "%s", line.data);
        buf_puts(&line, RANDOM_OF(more));
        add_arguments(&line);
        auto_jv jv chained = prefixes_of(line.data);
        CHECK(json_length(chained) == 0, "%s", line.data);
    }
}

int main(void) {
    RUN(arguments_keep_the_prefix_and_anything_more_loses_it);
    return check_status();
}
