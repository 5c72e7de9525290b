/* The machine among simulated stages, which answer in any order, fail, hang and die. */
#include "machine.h"
#include "base/clock.h"
#include "base/mem.h"
#include "check.h"
#include "core/held.h"

enum { WORLDS = 600, MOST_MESSAGES = 8, MOST_CALLS = 4096 };

/* What stands behind a peer. */
struct actor {
    struct held_list inbox, outbox;
    struct held_list history; /* the stream stage's */
    bool hung;
};

static struct {
    struct machine *m;
    bool rough, hooked, had_message;
    struct held_list file;
    int calls, runs[MOST_CALLS];
    bool stored[MOST_CALLS], cleared[MOST_CALLS];
    int sent, unstarted, in_run;
    char broken[256];
} world;

#define EXPECT(condition)                                                                          \
    if (!(condition) && !*world.broken)                                                            \
    snprintf(world.broken, sizeof world.broken, "line %d: %s", __LINE__, #condition)

static bool mishap(size_t one_in) {
    return world.rough && random_below(one_in) == 0;
}

__attribute__((format(printf, 2, 3))) static void say(struct actor *a, const char *format, ...) {
    auto_buf struct buf line = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    for (size_t i = 0; i < line.len; i++)
        if (line.data[i] == '\'')
            line.data[i] = '"';
    held_append(&a->outbox, 0, buf_span(&line));
}

static int number_of(struct span call) {
    return (int)raw_int(raw_inside(raw_get(call, "id")), 0) % MOST_CALLS;
}

static size_t count_of(const struct held_list *list, const char *type) {
    size_t count = 0;
    for (const struct held *h = list->first; h; h = h->next)
        count += type ? record_is(h->record, type) : record_is_message(h->record);
    return count;
}

/* As a vendor would check it. Returns how many calls are still open. */
static size_t check_order(const struct held_list *list) {
    struct held_list open = { 0 };
    for (const struct held *h = list->first; h; h = h->next) {
        if (record_is(h->record, "tool_result")) {
            struct held *call = held_find(&open, "id", record_get(h->record, "id"));
            EXPECT(call);
            free(held_take(&open, call));
        } else if (record_is_message(h->record)) {
            EXPECT(!open.first);
            for (struct raw_walk w = raw_walk(record_get(h->record, "content")); raw_next(&w);)
                if (raw_get(w.value, "id").ptr)
                    held_append(&open, 0, w.value);
        }
    }
    size_t count = count_of(&open, "tool_call");
    held_clear(&open);
    return count;
}

static void reply(struct actor *a) {
    static const char *const tools[] = { "read", "bash", "todo", "spawn_agent", "nonsense" };
    auto_buf struct buf blocks = { 0 };
    struct actor calls = { 0 };
    for (size_t n = random_below(3) ? random_below(4) : 0; n > 0; n--) {
        say(&calls,
            "{'type':'tool_call','id':'%d','name':'%s','input':{'op':'set','tasks':['x'],"
            "'task':'y'}}",
            ++world.calls, RANDOM_OF(tools));
        buf_printf(&blocks, ",%.*s", SPAN_ARG(calls.outbox.last->record.json));
    }
    say(a, "{'type':'text_delta','text':'hi'}");
    say(a,
        "{'type':'assistant','content':[{'type':'text','text':'%s'}%s],'stop':'end',"
        "'usage':{'input':%d,'output':1}}",
        mishap(10) ? "" : "hi", buf_str(&blocks), mishap(6) ? 990 : 10);
    for (struct held *h = calls.outbox.first; h && !mishap(20); h = h->next)
        held_append(&a->outbox, 0, h->record.json);
    held_clear(&calls.outbox);
}

static void act_stream(struct actor *a, struct record r) {
    if (record_is(r, "find_key"))
        say(a, "{'type':'key_found'}");
    if (record_is(r, "reset"))
        held_clear(&a->history);
    if (record_is_message(r))
        held_append(&a->history, 0, r.json);
    if (record_is(r, "list_models"))
        say(a, "{'type':'models','models':[]}");
    if (!record_is(r, "request"))
        return;
    EXPECT(check_order(&a->history) == 0);
    EXPECT(world.rough || count_of(&a->history, NULL) == count_of(&world.file, NULL));
    if (mishap(10))
        say(a, "{'type':'error','kind':'%s','message':'no'}", mishap(2) ? "overflow" : "auth");
    else if (record_get(r, "aside").ptr)
        say(a, "{'type':'assistant','content':[{'type':'text','text':'1. x'}],'stop':'end'}");
    else
        reply(a);
    say(a, "{'type':'done'}");
}

static void act_session(struct actor *a, struct record r) {
    if (record_is(r, "open")) {
        say(a, "{'type':'session','id':'s'}");
        for (const struct held *h = world.file.first; h; h = h->next)
            held_append(&a->outbox, 0, h->record.json);
        say(a, "{'type':'opened'}");
    } else if (record_is(r, "history")) {
        say(a, "{'type':'history_end'}");
    } else if (mishap(60)) {
        say(a, "{'type':'error','kind':'io','message':'the disk is full'}");
    } else {
        held_append(&world.file, 0, r.json);
        for (struct raw_walk w = raw_walk(record_get(r, "content")); raw_next(&w);)
            world.stored[number_of(w.value)] = true;
        say(a, "{'type':'stored'}");
    }
}

static void act_tool(struct actor *a, struct record r) {
    if (record_is(r, "expand"))
        say(a, "{'type':'expanded','text':%.*s}", SPAN_ARG(record_get(r, "text")));
    if (!record_is(r, "tool_call"))
        return;
    int n = number_of(r.json);
    EXPECT(world.stored[n] && (world.cleared[n] || !world.hooked) && world.runs[n]++ == 0);
    if (mishap(10))
        say(a, "{'type':'question','id':'q%d','call_id':'%d'}", n, n);
    for (int times = mishap(20) ? 2 : 1; times > 0; times--)
        say(a, "{'type':'tool_result','id':'%d','name':'x','content':'raw'}", n);
}

static void act_hook(struct actor *a, struct record r) {
    int n = number_of(r.json);
    if (record_is(r, "hook"))
        say(a, "{'type':'verdict','decision':'%s'}", mishap(30) ? "block" : "allow");
    if (record_is(r, "tool_result") || (record_is(r, "tool_call") && mishap(10))) {
        say(a, "{'type':'tool_result','id':'%d','name':'x','content':'checked'}", n);
    } else if (record_is(r, "tool_call")) {
        world.cleared[n] = true;
        held_append(&a->outbox, 0, r.json);
    }
}

static void act_client(struct record r) {
    if (record_is_message(r)) {
        const struct held *h = world.file.first;
        while (h && !span_equal(h->record.json, r.json))
            h = h->next;
        EXPECT(h);
        EXPECT(!world.hooked || !raw_is(record_get(r, "content"), "raw"));
        world.in_run++;
        world.had_message = world.had_message || record_is(r, "user");
    }
    world.unstarted += span_starts(raw_inside(record_get(r, "message")), "not sent: ");
    if (record_is(r, "result")) {
        EXPECT(world.rough || !raw_true(record_get(r, "is_error")) ||
               raw_is(raw_get(record_get(r, "error"), "kind"), "provider"));
        /* Only a run's own first message may be lost with it. */
        world.unstarted += raw_true(record_get(r, "is_error")) && !world.had_message;
        world.had_message = false;
        world.in_run = 0;
    }
}

static void act(struct peer *p, struct actor *a, struct record r) {
    if (p->role == PEER_CLIENT) {
        act_client(r);
    } else if (p->role == PEER_CHILD) {
        if (record_is(r, "user"))
            say(a, "{'type':'result','result':'done'}");
    } else if (record_is(r, "configure")) {
        if (strcmp(p->program, "agent-tool") == 0) {
            say(a, "{'type':'tool','name':'read','read_only':true}");
            say(a, "{'type':'tool','name':'bash'}");
        }
        say(a, "{'type':'ready','context_window':1000,'events':['tool_execution_end','input',"
               "'turn_start','turn_end','session_shutdown','session_compact']}");
    } else if (strcmp(p->program, "agent-stream") == 0) {
        act_stream(a, r);
    } else if (strcmp(p->program, "agent-session") == 0) {
        act_session(a, r);
    } else if (strcmp(p->program, "agent-tool") == 0) {
        act_tool(a, r);
    } else {
        act_hook(a, r);
    }
}

static void bury(struct peer *p) {
    struct actor *a = p->link;
    held_clear(&a->inbox);
    held_clear(&a->outbox);
    held_clear(&a->history);
    free(a);
    machine_gone(world.m, p, "died");
}

/* Lets one peer take one step, if it has any to take. */
static bool nudge(struct peer *p) {
    struct actor *a = p->link ? p->link : (p->link = mem_new(sizeof *a));
    for (struct span rest = buf_span(&p->out), line; span_split(&rest, '\n', &line);)
        held_append(&a->inbox, 0, line);
    buf_resize(&p->out, 0);
    if (p->fate == PEER_KILL || (p->role != PEER_CLIENT && mishap(400)) ||
        (p->fate == PEER_FINISH && !a->inbox.first)) {
        bury(p);
        return true;
    }
    a->hung = a->hung || (p->role != PEER_CLIENT && mishap(1500));
    if (a->hung || (!a->inbox.first && !a->outbox.first))
        return false;
    bool reads = a->inbox.first && (!a->outbox.first || random_below(2));
    auto_mem struct held *h =
        reads ? held_take(&a->inbox, a->inbox.first) : held_take(&a->outbox, a->outbox.first);
    if (reads)
        act(p, a, h->record);
    else
        machine_record(world.m, p, h->record);
    return true;
}

static void command(const char *json) {
    machine_record(world.m, machine_peers(world.m), record_trust(span_of(json)));
}

static void type_something(void) {
    static const char *const others[] = {
        "{\"type\":\"set\",\"settings\":{\"sandbox\":\"read-only\"}}",
        "{\"type\":\"set\",\"settings\":{\"sandbox\":\"workspace\"}}",
        "{\"type\":\"summarize\"}",
        "{\"type\":\"undo\"}",
        "{\"type\":\"cancel\"}",
        "{\"type\":\"compact\"}",
        "{\"type\":\"reload\"}",
        "{\"type\":\"sync\"}",
        "{\"type\":\"history\"}",
        "{\"type\":\"list_models\"}",
        "{\"type\":\"open\"}",
        "{\"type\":\"set\",\"settings\":{\"model\":\"other\"}}",
    };
    auto_mem char *user = mem_format("{\"type\":\"user\",\"text\":\"@%d\",\"id\":\"m%d\"%s}",
                                     world.sent, world.sent, mishap(8) ? ",\"plan\":true" : "");
    bool other = mishap(2);
    command(other ? RANDOM_OF(others) : user);
    if (!other && mishap(4))
        command(user);
    world.sent += !other;
}

static int reload_nothing(struct setup *setup, struct error *err) {
    (void)setup, (void)err;
    return 0;
}

/* A hung stage is a slow one until the user cancels, or quits. */
static void pass_time(bool typing) {
    int64_t deadline = machine_deadline(world.m);
    if (deadline != CLOCK_NEVER)
        machine_set_time(world.m, deadline);
    else if (!typing)
        command("{\"type\":\"cancel\"}");
}

static void live(void) {
    struct setup setup = { .workspace = mem_strdup("/"), .can_ask = true };
    json_set(&setup.settings, "permission_mode", world.hooked ? jv_string("ask") : jv_invalid());
    world.m = machine_new(&setup, (struct span){ 0 }, reload_nothing);
    int stalls = 0;
    while (machine_status(world.m) < 0 || machine_peers(world.m)) {
        bool typing = world.sent < MOST_MESSAGES, moved = false;
        if (typing && random_below(25) == 0)
            type_something();
        if (typing && world.sent == MOST_MESSAGES)
            machine_hung_up(world.m, machine_peers(world.m));
        machine_advance(world.m);
        for (struct peer *p = machine_peers(world.m), *next; p; p = next) {
            next = p->next;
            moved = random_below(3) == 0 || nudge(p) || moved;
        }
        if (!moved)
            pass_time(typing);
        stalls = moved && typing ? 0 : stalls + !moved;
        EXPECT(stalls < 2000);
        if (stalls >= 2000)
            break;
    }
    while (machine_peers(world.m))
        bury(machine_peers(world.m));
    machine_free(world.m);
}

static void check_worlds(bool rough) {
    for (int i = 0; i < WORLDS; i++) {
        held_clear(&world.file);
        memset(&world, 0, sizeof world);
        world.rough = rough;
        world.hooked = random_below(2);
        live();
        size_t open = check_order(&world.file);
        int kept = 0;
        for (const struct held *h = world.file.first; h; h = h->next)
            kept += record_is(h->record, "user") && record_get(h->record, "id").ptr;
        EXPECT(rough || (open == 0 && kept == world.sent));
        EXPECT(kept <= world.sent && world.in_run == 0);
        EXPECT(world.hooked || kept + world.unstarted >= world.sent);
        CHECK(!*world.broken, "world %d, %s", i, world.broken);
    }
}

static void in_any_order_each_message_is_kept_and_each_call_runs_once_after_it_is_stored(void) {
    check_worlds(false);
}

static void whatever_fails_hangs_or_dies_the_session_stays_valid_and_the_loop_ends(void) {
    check_worlds(true);
}

int main(void) {
    RUN(in_any_order_each_message_is_kept_and_each_call_runs_once_after_it_is_stored);
    RUN(whatever_fails_hangs_or_dies_the_session_stays_valid_and_the_loop_ends);
    return check_status();
}
