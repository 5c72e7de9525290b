#include "grant/grant.h"

#include <ftw.h>

#include "base/mem.h"
#include "check.h"
#include "proc/proc.h"

enum { WRITERS = 20, EACH = 5 };

static int write_some(void *context) {
    for (int i = 0; i < EACH; i++) {
        auto_mem char *value = mem_format("%d.%d", *(int *)context, i);
        auto_jv jv grants = jv_invalid();
        struct error err;
        if (grant_set("/absent/a/b", "host", value, GRANT_ALLOW, &err) < 0 ||
            grant_list("/absent/a/b", &grants, &err) < 0)
            return 1;
    }
    return 0;
}

static void many_agents_at_once_lose_no_answer(void) {
    struct proc *writers[WRITERS];
    struct error err = { 0 };
    for (int i = 0; i < WRITERS; i++)
        writers[i] = proc_start(&(struct proc_spec){ .body = write_some, .context = &i }, &err);
    for (int i = 0; i < WRITERS; i++) {
        auto_proc struct proc *writer = writers[i];
        CHECK(writer && proc_wait(writer) == 0);
    }
    auto_jv jv grants = jv_invalid();
    CHECK(grant_list("/absent/a/./b/", &grants, &err) == 0, "%s", err.message);
    CHECK(json_length(grants) == (size_t)WRITERS * EACH);
}

static void an_answer_is_for_one_path_one_kind_and_one_value(void) {
    struct error err = { 0 };
    CHECK(grant_set("/absent/c/d", "write", "/x", GRANT_ALLOW, &err) == 0);
    CHECK(grant_set("/absent/c/d", "write", "/x", GRANT_DENY, &err) == 0);
    auto_jv jv own = jv_invalid(), other = jv_invalid();
    CHECK(grant_list("/absent/c/d", &own, &err) == 0 && json_length(own) == 1);
    CHECK(grant_find(own, "write", "/x") == GRANT_DENY);
    CHECK(grant_find(own, "host", "/x") == GRANT_UNANSWERED);
    CHECK(grant_find(own, "write", "/x/y") == GRANT_UNANSWERED);
    CHECK(grant_list("/absent/c_d", &other, &err) == 0 && json_length(other) == 0);
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *at) {
    (void)st, (void)type, (void)at;
    return remove(path);
}

int main(void) {
    char state[] = "/tmp/agent-test.XXXXXX";
    if (!mkdtemp(state) || setenv("XDG_STATE_HOME", state, 1) < 0)
        return 1;
    RUN(many_agents_at_once_lose_no_answer);
    RUN(an_answer_is_for_one_path_one_kind_and_one_value);
    nftw(state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return check_status();
}
