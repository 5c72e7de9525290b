#include "hidden.h"

#include "confine/plan/policy.h"

bool hidden_from_tools(const struct setup *setup, const char *path) {
    auto_jv jv settings = jv_copy(setup->settings);
    json_set(&settings, "sandbox", jv_string("workspace"));
    __attribute__((cleanup(policy_free))) struct policy policy = { 0 };
    policy_plan(&policy, settings, setup->workspace, setup->cwd);
    return policy_rule(&policy, path)->access == ACCESS_NONE;
}
