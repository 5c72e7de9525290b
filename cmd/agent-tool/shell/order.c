#include "shell/order.h"

#include "base/mem.h"
#include "text/text.h"

struct order order_of(const char *command) {
    struct span rest = span_trim(span_of(command)), verb, word;
    if (!span_split(&rest, ' ', &verb) || !(span_is(verb, "wait") || span_is(verb, "kill")))
        return (struct order){ 0 };
    struct order order = { span_is(verb, "wait") ? ORDER_WAIT : ORDER_KILL };
    while (span_split(&rest, ' ', &word)) {
        auto_mem char *text = span_dup(word);
        if (!*text || word_among(text, "-- -9 -15 -KILL -TERM -SIGKILL -SIGTERM"))
            continue;
        char *end;
        long id = strtol(text + strspn(text, "%-"), &end, 10);
        if (*end || id <= 0 || id > INT32_MAX || order.id)
            return (struct order){ 0 };
        order.id = (pid_t)id;
    }
    return order.id || order.verb == ORDER_WAIT ? order : (struct order){ 0 };
}
