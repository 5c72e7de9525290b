#include "condition.h"

int condition_compile(struct condition *c, struct error *err) {
    if (c->text && !c->compiled && !(c->compiled = filter_compile(c->text, err)))
        return -1;
    return 0;
}

int condition_holds(struct condition *c, struct span payload, struct error *err) {
    if (!c->text)
        return 1;
    if (condition_compile(c, err) < 0)
        return -1;
    auto_jv jv input = json_of_raw(payload);
    return filter_test(c->compiled, input, err);
}

void condition_free(struct condition *c) {
    filter_free(c->compiled);
}
