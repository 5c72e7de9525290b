#include "clearing/past_calls.h"

#include "base/mem.h"
#include "clearing/mentions.h"
#include "record/call.h"
#include "json/json.h"

/* A file is being worked on for this many turns after a call names it. */
enum { WORKING_TURNS = 15 };
/* To import a file counts as this many calls that name it. */
enum { IMPORT_USES = 2 };
/* How deep a block lies in a clearing record. */
enum { STANDIN_DEPTH = 4 };

static void add_calls(struct past_calls *p, struct record reply, struct past_call like) {
    if (reply_is_broken(record_get(reply, "stop")))
        return;
    for (struct raw_walk w = raw_walk(record_get(reply, "content")); raw_next(&w);) {
        struct span found[4];
        raw_pick(w.value, (const char *[]){ "type", "id", "name", "input", NULL }, found);
        if (!raw_is(found[0], "tool_call"))
            continue;
        like.block = w.value;
        like.id = found[1];
        like.name = found[2];
        like.input = found[3];
        like.path = call_path(like.input);
        like.tokens = tokens_in(w.value.len);
        p->all = mem_grow(p->all, p->count, sizeof *p->all);
        p->all[p->count++] = like;
    }
}

static bool is_about_instructions(const struct past_call *call) {
    struct span path = raw_inside(call->path);
    return call->kind != CALL_OTHER && call->kind != CALL_REREAD &&
           (span_ends(path, "SKILL.md") || span_ends(path, "AGENTS.md") ||
            span_ends(path, "CLAUDE.md"));
}

/* Where instructions only came along with a result, the rest of it can go. */
static void pin_instructions(struct past_call *call, struct span details) {
    bool came_along = raw_true(raw_get(details, "keep")), is_about = is_about_instructions(call);
    struct span text = raw_inside(call->content);
    const char *start =
        came_along && !is_about && text.len
            ? memmem(text.ptr, text.len, CALL_INSTRUCTIONS, strlen(CALL_INSTRUCTIONS))
            : NULL;
    if (came_along || is_about)
        call->fate = FATE_PINNED;
    if (start) {
        call->pinned_part = span_between(start, text.ptr + text.len);
        call->tokens -= tokens_in((size_t)(start - text.ptr));
        call->has_images = false;
    }
}

static void add_result(struct past_calls *p, struct record result) {
    enum { ID, CONTENT, IS_ERROR, IMAGES, DETAILS, COUNT };
    struct span found[COUNT];
    raw_pick(result.json,
             (const char *[]){ "id", "content", "is_error", "images", "details", NULL }, found);
    size_t at = p->count;
    while (at > 0 && !span_equal(p->all[at - 1].id, found[ID]))
        at--;
    if (at == 0 || p->all[at - 1].result.ptr)
        return;
    struct past_call *call = &p->all[at - 1];
    call->result = result.json;
    call->content = found[CONTENT];
    call->failed = raw_true(found[IS_ERROR]);
    call->has_images = found[IMAGES].len > 2;
    call->tokens += tokens_in(call->content.len);
    struct raw_walk seen = raw_walk(raw_get(found[DETAILS], "seen"));
    call->file = raw_next(&seen) && raw_get(seen.value, "path").ptr ? raw_get(seen.value, "path")
                                                                    : call->path;
    enum file_use use = call_file_use(raw_inside(call->name));
    if (!call->failed && raw_kind(call->path) == RAW_STRING)
        call->kind = raw_get(found[DETAILS], "same_as").ptr ? CALL_REREAD
                     : use == FILE_READ                     ? CALL_READ
                     : use == FILE_WRITTEN                  ? CALL_WRITE
                     : use == FILE_EDITED                   ? CALL_EDIT
                                                            : CALL_OTHER;
    if (call->fate == FATE_CLEARED)
        pin_instructions(call, found[DETAILS]);
}

static bool can_stand_in(const struct past_call *call) {
    auto_buf struct buf scratch = { 0 };
    struct span block = call->block;
    return !call->has_images &&
           check_json_within(STANDIN_DEPTH, &block, &scratch, &(struct error){ 0 }) == 0;
}

static bool shows_whole_file(const struct past_call *call) {
    return call->kind == CALL_WRITE ||
           (call->kind == CALL_READ && call_reads_whole_file(call->input));
}

/* Sets are objects whose keys are raw JSON. */
static bool has(jv set, struct span key) {
    auto_mem char *text = span_dup(key);
    return json_true(set, text);
}

static void put(jv *set, struct span key) {
    auto_mem char *text = span_dup(key);
    json_set(set, text, jv_true());
}

void past_call_code(struct buf *out, const struct past_call *call) {
    for (struct raw_walk w = raw_walk(call->input); raw_next(&w);)
        if (span_among(raw_inside(w.key), "content command patch") || span_starts(w.key, "\"new")) {
            raw_text(out, w.value);
            buf_putc(out, '\n');
        }
}

/* A file that is being worked on. */
struct used_file {
    struct span file;
    int64_t uses;   /* in the working turns */
    int64_t tokens; /* of the calls that would show it */
    size_t order;   /* in the list, newest first, which settles a tie */
};

struct used_files {
    struct used_file *all;
    size_t count;
};

static void count_use(struct used_files *used, struct span file, int64_t uses) {
    size_t at = 0;
    while (at < used->count && !span_equal(used->all[at].file, file))
        at++;
    if (at == used->count) {
        used->all = mem_grow(used->all, used->count, sizeof *used->all);
        used->all[used->count++] = (struct used_file){ .file = file };
    }
    used->all[at].uses += uses;
}

/* Those that the working turns name in a call, or import in the code that they write. */
static void list_used(struct used_files *used, const struct past_calls *p, int64_t last_turn) {
    auto_buf struct buf imports = { 0 };
    for (size_t i = p->count; i-- > 0 && p->all[i].turn > last_turn - WORKING_TURNS;) {
        auto_buf struct buf code = { 0 };
        if (p->all[i].kind != CALL_OTHER)
            count_use(used, p->all[i].file, 1);
        past_call_code(&code, &p->all[i]);
        for (struct span rest = buf_span(&code), line; span_split(&rest, '\n', &line);)
            if (mentions_is_import(line))
                buf_printf(&imports, "%.*s\n", SPAN_ARG(line));
    }
    auto_jv jv judged = jv_object();
    for (size_t i = p->count; imports.len && i-- > 0;) {
        const struct past_call *call = &p->all[i];
        if (call->kind == CALL_OTHER || has(judged, call->file))
            continue;
        put(&judged, call->file);
        if (mentions_module(buf_span(&imports), raw_inside(call->file)))
            count_use(used, call->file, IMPORT_USES);
    }
}

/* Whether a command, or a patch that goes by another file's name, may have changed the file. */
static bool changes_in_passing(const struct past_call *call, struct span file) {
    struct span seen = raw_get(
        raw_get(call->kind == CALL_EDIT ? call->result : (struct span){ 0 }, "details"), "seen");
    for (struct raw_walk w = raw_walk(seen); raw_next(&w);)
        if (span_equal(raw_get(w.value, "path"), file))
            return true;
    auto_buf struct buf command = { 0 };
    if (call->kind == CALL_OTHER)
        past_call_code(&command, call);
    return mentions_change(buf_span(&command), raw_inside(file));
}

/* Returns the tokens of the cleared calls that show a file as it is now and that fit the room. It
 * goes from the newest back, so that what supersedes a call is met before it. Once a change to the
 * file has been cleared, so is all that came before, which would show the file wrongly. */
static int64_t fit_file(struct past_calls *p, struct span file, int64_t room, bool carry) {
    auto_jv jv read_later = jv_object();
    int64_t tokens = 0;
    for (size_t i = p->count; i-- > 0;) {
        struct past_call *call = &p->all[i];
        bool goes = call->fate == FATE_CLEARED;
        if (call->kind == CALL_OTHER || call->kind == CALL_REREAD ||
            !span_equal(call->file, file)) {
            if (goes && changes_in_passing(call, file))
                break;
            continue;
        }
        bool is_read = call->kind == CALL_READ;
        bool stays = goes && !(is_read && has(read_later, call->input)) &&
                     tokens + call->tokens <= room && can_stand_in(call);
        tokens += stays ? call->tokens : 0;
        if (stays && carry)
            call->fate = FATE_CARRIED;
        if (shows_whole_file(call) || (!is_read && goes && !stays))
            break;
        if (is_read)
            put(&read_later, call->input);
    }
    return tokens;
}

static int by_use_per_token(const void *left, const void *right) {
    const struct used_file *a = left, *b = right;
    int64_t lead = b->uses * (a->tokens + 1) - a->uses * (b->tokens + 1);
    return lead ? (lead > 0 ? 1 : -1) : a->order < b->order ? -1 : a->order > b->order;
}

/* A read that a later one-line result refers to stays whatever its size. Returns the room left. */
static int64_t carry_referred(struct past_calls *p, int64_t room) {
    auto_jv jv wanted = jv_object();
    for (size_t i = p->count; i-- > 0;) {
        struct past_call *call = &p->all[i];
        if (call->kind == CALL_REREAD && call->fate == FATE_KEPT)
            put(&wanted, raw_get(raw_get(call->result, "details"), "same_as"));
        if (call->kind == CALL_READ && call->fate == FATE_CLEARED && has(wanted, call->id) &&
            can_stand_in(call)) {
            call->fate = FATE_CARRIED;
            room -= call->tokens;
        }
    }
    return room;
}

static void choose_carried(struct past_calls *p, int64_t last_turn, int64_t room) {
    for (size_t i = 0; i < p->count; i++)
        if (p->all[i].fate == FATE_PINNED && !can_stand_in(&p->all[i]))
            p->all[i].fate = FATE_CLEARED;
    if (room <= 0 || (room = carry_referred(p, room)) <= 0)
        return;
    struct used_files used = { 0 };
    list_used(&used, p, last_turn);
    for (size_t i = 0; i < used.count; i++) {
        used.all[i].order = i;
        used.all[i].tokens = fit_file(p, used.all[i].file, room, false);
    }
    if (used.count)
        qsort(used.all, used.count, sizeof *used.all, by_use_per_token);
    for (size_t i = 0; i < used.count; i++)
        room -= fit_file(p, used.all[i].file, room, true);
    free(used.all);
}

void past_calls_read(struct past_calls *p, struct context *c, size_t cut, int64_t room) {
    int64_t turn = c->cut.turns;
    for (size_t i = c->cut.settled; i < c->cut.count; i++) {
        struct record r = c->cut.standins[i];
        if (record_is(r, "assistant"))
            add_calls(p, r,
                      (struct past_call){ .turn = raw_int(record_get(r, "turn"), 0),
                                          .is_standin = true });
        else if (record_is(r, "tool_result"))
            add_result(p, r);
    }
    for (size_t i = 0; i < c->count; i++) {
        const struct context_message *m = &c->messages[i];
        if (m->type == RECORD_ASSISTANT)
            add_calls(p, m->record,
                      (struct past_call){ .turn = ++turn,
                                          .position = i,
                                          .fate = i < cut ? FATE_CLEARED : FATE_KEPT });
        else if (m->type == RECORD_TOOL_RESULT)
            add_result(p, m->record);
    }
    choose_carried(p, turn, room);
}

void past_calls_free(struct past_calls *p) {
    free(p->all);
    *p = (struct past_calls){ 0 };
}

/* A read's details.seen names the file, the hash of its bytes and the lines. */
static struct span lines_seen(struct span result) {
    struct span found[2];
    raw_pick(result, (const char *[]){ "name", "details", NULL }, found);
    struct span seen = raw_get(found[1], "seen");
    bool is_read = seen.ptr && call_file_use(raw_inside(found[0])) == FILE_READ;
    return is_read && !raw_get(found[1], "same_as").ptr ? seen : (struct span){ 0 };
}

/* A hook may have rewritten either, and the earlier may end with a reminder of the todos. */
static bool says_the_same(struct span earlier, struct span result) {
    struct span text = raw_inside(raw_get(result, "content"));
    return span_equal(span_head(raw_inside(raw_get(earlier, "content")), text.len), text);
}

struct span past_read_like(struct context *c, struct span result) {
    struct span seen = lines_seen(result);
    uint64_t digest = span_hash(seen) | 1;
    for (size_t i = c->count; seen.ptr && i-- > 0;) {
        struct context_message *m = &c->messages[i];
        if (m->type != RECORD_TOOL_RESULT)
            continue;
        if (!m->seen_digest)
            m->seen_digest = span_hash(lines_seen(m->record.json)) | 1;
        if (m->seen_digest == digest && says_the_same(m->record.json, result))
            return record_get(m->record, "id");
    }
    for (size_t i = c->cut.count; seen.ptr && i-- > 0;) {
        struct span earlier = c->cut.standins[i].json;
        if (span_equal(lines_seen(earlier), seen) && says_the_same(earlier, result))
            return raw_get(earlier, "id");
    }
    return (struct span){ 0 };
}
