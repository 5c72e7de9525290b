#include "fallback.h"

#include "config/settings.h"

enum { REST_MS = 10 * 60 * 1000, QUOTA_REST_MS = 60 * 60 * 1000 };

jv fallback_order(const struct fallback *f, const char *first, jv settings, int64_t now) {
    auto_jv jv others = settings_get(settings, "fallback");
    jv order = jv_array();
    for (int resting = 0; resting <= 1; resting++) {
        for (size_t i = 0; i <= json_length(others); i++) {
            const char *name = i ? json_str_at(others, i - 1) : first;
            if (name && *name && !json_includes(order, name) &&
                (json_int(f->resting, name, 0) > now) == resting)
                json_push(&order, jv_string(name));
        }
    }
    return order;
}

void fallback_rest(struct fallback *f, const char *model, enum error_kind why, int64_t now) {
    json_set(&f->resting, model,
             jv_number((double)(now + (why == ERR_QUOTA ? QUOTA_REST_MS : REST_MS))));
}
