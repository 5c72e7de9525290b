#include "app/app.h"
#include "app/bindings.h"
#include "base/mem.h"
#include "check.h"
#include "input/input.h"

static bool is_boundary(struct span text, size_t offset) {
    size_t at = 0;
    for (int cells; at < offset;)
        at += text_next(span_skip(text, at), &cells);
    return at == offset;
}

static void edit_at_random(struct editor *e, int width) {
    static const char *const typed[] = {
        "a", " ", "\n", "漢", "\xcc\x81", "👩", "\xe2\x80\x8d", "🇫"
    };
    auto_buf struct buf pasted = { 0 };
    size_t choice = random_below(10);
    enum motion motion = (enum motion)random_below(MOVE_LINE_END + 1);
    random_text(&pasted, 4, true);
    if (choice < 4)
        editor_type(e, span_of(RANDOM_OF(typed)));
    else if (choice < 6)
        editor_move(e, motion);
    else if (choice == 6)
        editor_delete(e, motion);
    else if (choice == 7)
        editor_paste(e, e->cursor, buf_span(&pasted));
    else if (choice == 8)
        editor_move_row(e, random_below(2) ? 1 : -1, width);
    else
        editor_yank(e);
}

static void the_cursor_stays_between_graphemes_and_in_sight_and_undo_goes_all_the_way(void) {
    for (int round = 0; round < 1000; round++) {
        __attribute__((cleanup(editor_free))) struct editor e = { 0 };
        int width = 10 + (int)random_below(20);
        for (int step = 0; step < EDITOR_UNDO_STEPS; step++) {
            edit_at_random(&e, width);
            CHECK(e.cursor <= e.text.len && is_boundary(buf_span(&e.text), e.cursor), "%zu in %s",
                  e.cursor, buf_str(&e.text));
            auto_rows struct rows rows = { 0 };
            editor_render(&e, "> ", width, 3, &rows);
            CHECK(rows.count <= 3 && strchr(buf_str(&rows.text), CURSOR_MARK));
            for (size_t i = 0; i < rows.count; i++)
                CHECK(text_width(rows_at(&rows, i)) <= width, "%s", buf_str(&e.text));
        }
        for (int step = 0; step < EDITOR_UNDO_STEPS; step++)
            editor_undo(&e);
        CHECK(e.text.len == 0, "%s", buf_str(&e.text));
    }
}

static void type_as_vi(struct vi *v, struct editor *e, struct span keys) {
    for (int cells; keys.len;) {
        struct span key = span_head(keys, text_next(keys, &cells));
        if (span_is(key, "\033"))
            vi_escape(v, e);
        else if (v->commanding)
            vi_type(v, e, key);
        else
            editor_type(e, key);
        keys = span_skip(keys, key.len);
    }
}

static void vi_commands_do_what_they_do_in_vi(void) {
    /* Each starts in command mode, at the start of the text. */
    static const char *const cases[][3] = {
        { "one two three", "dw", "two three" },
        { "one two three", "2dw", "three" },
        { "one two three", "wcwX\033w.", "one X X" },
        { "one two three", "wcwX Y\033u", "one two three" },
        { "one two three", "$db", "one two e" },
        { "one two three", "wde", "one  three" },
        { "one two three", "wldaw", "one three" },
        { "one two\nthree", "wdw", "one \nthree" },
        { "a.b c.d", "dWx", ".d" },
        { "a,b,c,d", "f,;D", "a,b" },
        { "a,b,c,d", "$dT,0dt,", ",b,c,d" },
        { "f(a, (b), c)", "fcci(x", "f(x)" },
        { "say \"a b\" now", "di\"", "say \"\" now" },
        { "a\nb\nc", "jdd", "a\nc" },
        { "a\nb\nc", "ddp", "b\na\nc" },
        { "a\nb\nc", "Gdk", "a" },
        { "a\nb\nc", "GyyggP", "c\na\nb\nc" },
        { "a\nb\nc", "2ccx", "x\nc" },
        { "a\n  b", "JAz\033Oy", "y\na bz" },
        { "é漢ab", "xp", "漢éab" },
        { "abc", "2rx$~", "xxC" },
        { "abc", "fzxqx", "c" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        __attribute__((cleanup(editor_free))) struct editor e = { 0 };
        __attribute__((cleanup(vi_free))) struct vi v = { .commanding = true };
        editor_set(&e, span_of(cases[i][0]));
        editor_place(&e, 0);
        type_as_vi(&v, &e, span_of(cases[i][1]));
        CHECK(span_is(buf_span(&e.text), cases[i][2]), "%s: %s", cases[i][1], buf_str(&e.text));
    }
}

static void no_vi_key_puts_the_cursor_inside_a_grapheme_or_a_label(void) {
    static const char keys[] = "\033\033\033\033hlwbeWBE0^$fFtT;,jkgGdcyiaIAoOxXsSDCYr~JpPu.2(\" ";
    for (int round = 0; round < 500; round++) {
        __attribute__((cleanup(editor_free))) struct editor e = { 0 };
        __attribute__((cleanup(vi_free))) struct vi v = { 0 };
        editor_set(&e, span_of("a(漢 \"é\")\n\n\t👩 b."));
        editor_paste_folded(&e, span_of("\n\n\n\n\n\n\n\n\n\n\n\n"));
        for (int step = 0; step < 80 && e.text.len < 4000; step++) {
            type_as_vi(&v, &e, (struct span){ keys + random_below(sizeof keys - 1), 1 });
            struct span text = buf_span(&e.text),
                        label = pastes_label_at(&e.pastes, text, e.cursor);
            CHECK(e.cursor <= text.len && is_boundary(text, e.cursor), "%s", text.ptr);
            CHECK(!label.ptr || label.ptr == text.ptr + e.cursor, "%s", text.ptr);
        }
    }
}

static void note(void *context, const struct press *press) {
    buf_printf(context, "[%s|%.*s]", press->name, SPAN_ARG(press->text));
}

static void keys_are_the_same_in_every_encoding_and_however_they_are_split(void) {
    static const char *const cases[][2] = {
        { "\r", "[enter|]" },
        { "\n", "[ctrl+j|]" },
        { "\x1b[106;5u", "[ctrl+j|]" },
        { "\x1b[13;2u", "[shift+enter|]" },
        { "\x1b[27;2;13~", "[shift+enter|]" },
        { "\x1b[27;2;65~", "[shift+a|A]" },
        { "\x1b[27;6;95~", "[ctrl+_|]" },
        { "\x1b[1089::99;5u", "[ctrl+c|]" },
        { "\x1b[97:65:113;6u", "[ctrl+shift+a|]" },
        { "\x1b]11;rgb:0000/0000/0000\a", "[|]" },
        { "\x1b]11;rgb:ff/ff/ff\x1b\\", "[|]" },
        { "\x1b[[B", "[f2|]" },
        { "\x1b[27u", "[esc|]" },
        { "\x1b[Z", "[shift+tab|]" },
        { "\x1b[1;5D", "[ctrl+left|]" },
        { "\x1bOH", "[home|]" },
        { "\033b", "[alt+b|]" },
        { "漢", "[漢|漢]" },
        { "\033ě", "[alt+ě|]" },
        { "\x1b[?2;0;0S", "" },
        { "\x1b[200~:3F\r\x1b[A\x1b[201~", "[|:3F\r\x1b[A]" },
    };
    for (int round = 0; round < 300; round++) {
        auto_buf struct buf sent = { 0 }, expected = { 0 }, got = { 0 };
        for (int i = 0; i < 8; i++) {
            const char *const *chosen = RANDOM_OF(cases);
            buf_puts(&sent, chosen[0]);
            buf_puts(&expected, chosen[1]);
        }
        struct keys keys = { note, &got };
        for (struct span rest = buf_span(&sent); rest.len;) {
            size_t size = 1 + random_below(12);
            keys_feed(&keys, span_head(rest, size));
            rest = span_skip(rest, size);
        }
        keys_free(&keys);
        CHECK(span_equal(buf_span(&got), buf_span(&expected)), "%s", buf_str(&got));
    }
}

static void bind_press(void *context, const struct press *press) {
    struct app *a = context;
    const struct action *action = bindings_press(&a->bindings, press->name);
    buf_puts(&a->out, action ? action->name : "");
}

static void every_default_key_reaches_its_action(void) {
    /* A key, and the ways in which terminals send it. */
    static const char *const sent[][6] = {
        { "enter", "\r", "\033OM", "\x1b[57414u" },
        { "shift+enter", "\x1b[13;2u", "\x1b[27;2;13~" },
        { "alt+enter", "\x1b\r", "\x1b[13;3u", "\x1b[27;3;13~" },
        { "tab", "\t" },
        { "shift+tab", "\x1b[Z", "\x1b[9;2u", "\x1b[27;2;9~" },
        { "esc", "\x1b", "\x1b[27u" },
        { "/", "/" },
        { "up", "\x1b[A", "\033OA" },
        { "down", "\x1b[B", "\033OB" },
        { "right", "\x1b[C", "\033OC" },
        { "left", "\x1b[D", "\033OD" },
        { "ctrl+right", "\x1b[1;5C", "\033Oc" },
        { "ctrl+left", "\x1b[1;5D", "\033Od" },
        { "alt+right", "\x1b[1;3C", "\x1b\x1b[C" },
        { "alt+left", "\x1b[1;3D", "\x1b\x1b[D" },
        { "home", "\x1b[H", "\033OH", "\x1b[1~", "\x1b[7~" },
        { "end", "\x1b[F", "\033OF", "\x1b[4~", "\x1b[8~" },
        { "ctrl+home", "\x1b[1;5H", "\x1b[7^" },
        { "ctrl+end", "\x1b[1;5F", "\x1b[8^" },
        { "pageup", "\x1b[5~" },
        { "pagedown", "\x1b[6~" },
        { "delete", "\x1b[3~" },
        { "backspace", "\x7f" },
        { "shift+backspace", "\x1b[127;2u", "\x1b[27;2;127~", "\x1b[27;2;8~" },
        { "alt+backspace", "\x1b\x7f", "\x1b[127;3u", "\x1b[27;3;8~" },
        { "alt+up", "\x1b[1;3A", "\x1b\x1b[A" },
        { "ctrl+backspace", "\x1b[127;5u", "\x1b[27;5;127~", "\x1b[27;5;8~" },
        { "alt+b", "\033b", "\x1b[98;3u", "\x1b[27;3;98~" },
        { "alt+f", "\033f", "\x1b[102;3u", "\x1b[27;3;102~" },
        { "alt+q", "\033q" },
        { "alt+t", "\033t", "\x1b[116;3u", "\x1b[27;3;116~" },
        { "alt+d", "\033d", "\x1b[100;3u", "\x1b[27;3;100~" },
        { "ctrl+_", "\x1f", "\x1b[45:95;6u", "\x1b[27;6;95~" },
        { "ctrl+-", "\x1b[45;5u", "\x1b[27;5;45~" },
        { "ctrl+/", "\x1b[47;5u", "\x1b[27;5;47~" },
        { "ctrl+x c", "\030c", "\x1b[120;5uc" },
        { "ctrl+x t", "\030t" },
        { "ctrl+x q", "\030q" },
        { "ctrl+x ctrl+e", "\030\005", "\x1b[120;5u\x1b[101;5u" },
    };
    __attribute__((cleanup(app_free))) struct app a = { 0 };
    CHECK(bindings_load(&a.bindings, jv_invalid(), &(struct error){ 0 }) == 0);
    for (const struct binding *b = a.bindings.all; b < a.bindings.all + a.bindings.count; b++) {
        int letter = (unsigned char)b->key[strlen(b->key) - 1];
        auto_mem char *kitty = mem_format("\x1b[%d;5u", letter),
                      *xterm = mem_format("\x1b[27;5;%d~", letter);
        const char *const with_ctrl[] = { (char[]){ (char)(letter & 0x1f), 0 }, kitty, xterm,
                                          NULL };
        const char *const *ways = with_ctrl;
        for (size_t i = 0; i < COUNT_OF(sent); i++)
            ways = strcmp(sent[i][0], b->key) == 0 ? sent[i] + 1 : ways;
        for (; *ways; ways++) {
            struct keys keys = { bind_press, &a };
            buf_resize(&a.out, 0);
            keys_feed(&keys, span_of(*ways));
            keys_settle(&keys);
            keys_free(&keys);
            CHECK(span_is(buf_span(&a.out), b->action->name), "%s as %s", b->key, *ways + 1);
        }
    }
}

static void pass(struct app *a, int64_t ms) {
    auto_rows struct rows rows = { 0 };
    a->look.now += ms;
    dialog_step(a);
    if (a->chat.questions.count)
        dialog_render(a, 80, 20, &rows);
}

static void a_question_takes_no_key_from_someone_who_is_typing(void) {
    static const struct press letters[] = {
        { PRESS_KEY, "y", { "y", 1 } },
        { PRESS_KEY, "a", { "a", 1 } },
        { PRESS_KEY, "x", { "x", 1 } },
    };
    for (int round = 0; round < 200; round++) {
        struct link loop = { 0 };
        struct app a = { .loop = &loop, .view = &view_inline, .look.now = 1000 };
        auto_buf struct buf typed = { 0 };
        size_t asked_at = random_below(4);
        for (size_t i = 0; i < 8; i++) {
            if (i == asked_at)
                chat_take(&a.chat, record_trust(span_of("{\"type\":\"question\",\"id\":\"q\"}")),
                          0);
            pass(&a, 0);
            pass(&a, (int64_t)random_below(2000));
            const struct press *press = &letters[random_below(3)];
            input_press(&a, press);
            buf_add(&typed, press->text);
        }
        pass(&a, 1000);
        CHECK(span_equal(buf_span(&a.editor.text), buf_span(&typed)) && loop.out.data.len == 0);
        input_press(&a, &(struct press){ PRESS_KEY, "tab" });
        input_press(&a, &(struct press){ PRESS_KEY, "enter" });
        input_press(&a, &letters[0]);
        pass(&a, 1000);
        CHECK(loop.out.data.len == 0);
        input_press(&a, &(struct press){ PRESS_KEY, "enter" });
        CHECK(strstr(buf_str(&loop.out.data), "allow") && a.editor.text.len == typed.len);
        buf_free(&loop.out.data);
        app_free(&a);
    }
}

int main(void) {
    RUN(the_cursor_stays_between_graphemes_and_in_sight_and_undo_goes_all_the_way);
    RUN(vi_commands_do_what_they_do_in_vi);
    RUN(no_vi_key_puts_the_cursor_inside_a_grapheme_or_a_label);
    RUN(keys_are_the_same_in_every_encoding_and_however_they_are_split);
    RUN(every_default_key_reaches_its_action);
    RUN(a_question_takes_no_key_from_someone_who_is_typing);
    return check_status();
}
