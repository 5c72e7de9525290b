#include "many/columns.h"

#include "text/text.h"

enum { MOST_COLUMNS = 8, GAP = 2 };

static bool starts_character(char c) {
    return (c & 0xc0) != 0x80;
}

static size_t length_of(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += starts_character(*text);
    return count;
}

jv columns_cell(const char *text, size_t most) {
    auto_buf struct buf safe = { 0 };
    plain_add(&safe, span_of(text));
    bool is_long = length_of(buf_str(&safe)) > most;
    for (size_t i = 0, count = 0; i < safe.len; i++) {
        if (safe.data[i] == '\n' || safe.data[i] == '\t')
            safe.data[i] = ' ';
        if (is_long && (count += starts_character(safe.data[i])) >= most)
            buf_resize(&safe, i);
    }
    buf_puts(&safe, is_long ? "…" : "");
    return jv_string(buf_str(&safe));
}

jv columns_cost(jv object) {
    double cost = json_number(object, "cost_usd", -1);
    return cost < 0 ? jv_string("-")
                    : jv_string_fmt(cost > 0 && cost < 0.1 ? "$%.4f" : "$%.2f", cost);
}

jv columns_change(jv object) {
    auto_jv jv change = json_get(object, "change");
    long long files = json_int(change, "files", 0);
    return !files ? jv_string("-")
                  : jv_string_fmt("%lld file%s +%lld -%lld", files, files == 1 ? "" : "s",
                                  (long long)json_int(change, "added", 0),
                                  (long long)json_int(change, "removed", 0));
}

void columns_add(struct buf *out, jv rows, size_t width) {
    size_t widths[MOST_COLUMNS] = { 0 };
    const char *cell;
    for (size_t i = 0; i < json_length(rows); i++) {
        auto_jv jv row = json_at(rows, i);
        for (size_t n = 0; n < MOST_COLUMNS && (cell = json_str_at(row, n)); n++)
            widths[n] = length_of(cell) > widths[n] ? length_of(cell) : widths[n];
    }
    for (size_t i = 0; i < json_length(rows); i++) {
        auto_jv jv row = json_at(rows, i);
        auto_buf struct buf line = { 0 };
        for (size_t n = 0; n < MOST_COLUMNS && (cell = json_str_at(row, n)); n++)
            buf_printf(&line, "%s%*s", cell, (int)(widths[n] - length_of(cell) + GAP), "");
        while (line.len && line.data[line.len - 1] == ' ')
            buf_resize(&line, line.len - 1);
        auto_jv jv shown = columns_cell(buf_str(&line), width ? width : SIZE_MAX);
        buf_printf(out, "%s\n", jv_string_value(shown));
    }
}
