/* Random runs of calls, as the guard against cycles sees them. */
#include "tools/repeats.h"
#include "base/mem.h"
#include "check.h"

static void note(struct repeats *r, size_t command, size_t output) {
    auto_mem char *call =
        mem_format("{\"name\":\"bash\",\"input\":{\"command\":\"c%zu\"}}", command);
    auto_mem char *result =
        mem_format("{\"content\":\"step %zu of many, in %zu.%zus\",\"details\":{\"exit_code\":1}}",
                   output, random_below(100), random_below(100));
    repeats_note(r, span_of(call), span_of(result));
}

static void a_cycle_of_any_length_is_nudged_in_round_three_and_stopped_in_round_five(void) {
    for (int i = 0; i < 40; i++) {
        auto_mem struct repeats *r = mem_new(sizeof *r);
        size_t length = 1 + random_below(100), width = 1 + random_below(4);
        for (size_t earlier = random_below(2 * REPEATS_REMEMBERED); earlier; earlier--) {
            note(r, 0, earlier);
            repeats_judge(r);
        }
        for (size_t turn = 0; turn <= 4 * length; turn++) {
            for (size_t call = 0; call < width; call++)
                note(r, 1 + turn % length * width + call, 0);
            enum repeats_verdict due = turn == 4 * length   ? REPEATS_STOP
                                       : turn == 2 * length ? REPEATS_NUDGE
                                                            : REPEATS_FEW;
            CHECK(repeats_judge(r) == due, "turn %zu of a cycle of %zu", turn, length);
        }
    }
}

static void a_run_with_news_in_every_other_turn_is_left_alone(void) {
    auto_mem struct repeats *r = mem_new(sizeof *r);
    for (size_t turn = 0; turn < 3000; turn++) {
        note(r, random_below(3), turn % 2 ? 0 : turn + 1);
        CHECK(repeats_judge(r) == REPEATS_FEW, "turn %zu", turn);
    }
}

static void the_same_call_twice_in_a_reply_is_one_round(void) {
    auto_mem struct repeats *r = mem_new(sizeof *r);
    for (int turn = 0; turn < 2; turn++) {
        note(r, 1, 0);
        note(r, 1, 0);
        CHECK(repeats_judge(r) == REPEATS_FEW, "turn %d", turn);
    }
}

int main(void) {
    RUN(a_cycle_of_any_length_is_nudged_in_round_three_and_stopped_in_round_five);
    RUN(a_run_with_news_in_every_other_turn_is_left_alone);
    RUN(the_same_call_twice_in_a_reply_is_one_round);
    return check_status();
}
