#include "output/grid.h"

#include "base/mem.h"

struct grid grid_open(struct size size, struct sink sink) {
    return (struct grid){ size, mem_new((size_t)size.rows * sizeof(struct row)), sink };
}

void grid_close(struct grid *g) {
    for (int row = 0; g->rows && row < g->size.rows; row++)
        free(g->rows[row].cells);
    free(take_mem(&g->rows));
}

static bool holds(const struct grid *g, struct place at) {
    return at.row >= 0 && at.row < g->size.rows && at.col >= 0 && at.col < g->size.cols;
}

/* Brings the first count cells into use. */
static struct cell *reach(struct row *row, int count, int cols) {
    if (!row->cells)
        row->cells = mem_new((size_t)cols * sizeof *row->cells);
    while (row->used < count)
        row->cells[row->used++] = (struct cell){ 0 };
    return row->cells;
}

/* Blanks a wide character that a change from this column on, or up to it, would cut in two. */
static void split_at(struct row *row, int col) {
    if (col > 0 && col < row->used && row->cells[col].flags & CELL_TAIL)
        row->cells[col - 1] = row->cells[col] = (struct cell){ 0, row->cells[col].background };
}

void grid_put(struct grid *g, struct place at, const struct cell *cell) {
    int end = at.col + (cell->flags & CELL_WIDE ? 2 : 1);
    if (!holds(g, at) || end > g->size.cols)
        return;
    struct row *row = &g->rows[at.row];
    split_at(row, at.col);
    split_at(row, end);
    struct cell *cells = reach(row, end, g->size.cols);
    cells[at.col] = *cell;
    if (cell->flags & CELL_WIDE)
        cells[at.col + 1] = (struct cell){ 0, cell->background, CELL_TAIL };
}

void grid_mark(struct grid *g, struct place at, struct span mark) {
    if (!holds(g, at) || at.col >= g->rows[at.row].used)
        return;
    struct cell *cell = &g->rows[at.row].cells[at.col];
    if (cell->len && cell->len + mark.len <= sizeof cell->text) {
        memcpy(cell->text + cell->len, mark.ptr, mark.len);
        cell->len += (uint8_t)mark.len;
    }
}

void grid_erase(struct grid *g, int row, int from, int to, int32_t background) {
    if (!holds(g, (struct place){ row, from }))
        return;
    struct row *r = &g->rows[row];
    to = to < g->size.cols ? to : g->size.cols;
    split_at(r, from);
    split_at(r, to);
    r->wrapped &= to < g->size.cols;
    if (!background && to >= r->used) {
        r->used = from < r->used ? from : r->used;
        return;
    }
    for (struct cell *cells = reach(r, to, g->size.cols); from < to; from++)
        cells[from] = (struct cell){ 0, background };
}

void grid_scroll_up(struct grid *g, int top, int bottom, int count, int32_t background) {
    if (top < 0 || bottom > g->size.rows)
        return;
    bool up = count > 0;
    int leaves = up ? top : bottom - 1, enters = up ? bottom - 1 : top;
    for (int done = 0; done < abs(count) && done < bottom - top; done++) {
        struct row reused = g->rows[leaves];
        if (up && top == 0 && g->sink.take)
            g->sink.take(g->sink.context, &reused);
        memmove(&g->rows[top + !up], &g->rows[top + up],
                (size_t)(bottom - top - 1) * sizeof reused);
        g->rows[enters] = reused;
        grid_erase(g, enters, 0, g->size.cols, background);
    }
}

void grid_shift_left(struct grid *g, struct place from, int count, int32_t background) {
    if (!holds(g, from))
        return;
    struct row *row = &g->rows[from.row];
    bool left = count > 0, wrapped = row->wrapped;
    int cols = g->size.cols, by = abs(count) < cols - from.col ? abs(count) : cols - from.col;
    struct cell *cells = reach(row, cols, cols) + from.col;
    split_at(row, from.col);
    split_at(row, left ? from.col + by : cols - by);
    memmove(cells + (left ? 0 : by), cells + (left ? by : 0),
            (size_t)(cols - from.col - by) * sizeof *cells);
    for (int col = 0; col < by; col++)
        row->cells[(left ? cols - by : from.col) + col] = (struct cell){ 0, background };
    row->wrapped = wrapped;
}

/* How many cells there are up to the last with text. */
static int filled(const struct row *row) {
    int count = row->used;
    while (count && !row->cells[count - 1].len && !(row->cells[count - 1].flags & CELL_TAIL))
        count--;
    return count;
}

int grid_height(const struct grid *g) {
    int height = g->size.rows;
    while (height && !filled(&g->rows[height - 1]))
        height--;
    return height;
}

/* A resize writes the old rows into a new grid, which scrolls until the cursor is on it. */
struct layout {
    struct grid grid;
    struct place next, cursor; /* the cursor's row is -1 until it has been met */
};

static void next_row(struct layout *l, bool wrapped) {
    int rows = l->grid.size.rows;
    if (l->next.row < rows)
        l->grid.rows[l->next.row].wrapped = wrapped;
    if (l->next.row == rows - 1 && l->cursor.row < 0)
        grid_scroll_up(&l->grid, 0, rows, 1, 0);
    else
        l->next.row++;
    l->next.col = 0;
}

/* cursor is a column of this row, or -1. */
static void lay_out(struct layout *l, const struct row *row, int cursor, bool cropped) {
    static const struct cell blank;
    int count = filled(row);
    for (int col = 0; col < count || col <= cursor; col++) {
        const struct cell *cell = col < count ? &row->cells[col] : &blank;
        int width = cell->flags & CELL_TAIL ? 0 : cell->flags & CELL_WIDE ? 2 : 1;
        if (!cropped && l->next.col + width > l->grid.size.cols)
            next_row(l, true);
        if (col == cursor)
            l->cursor = l->next;
        if (width && col < count)
            grid_put(&l->grid, l->next, cell);
        l->next.col += width;
    }
    if (cropped || !row->wrapped)
        next_row(l, row->wrapped);
}

void grid_resize(struct grid *g, struct size size, enum crop crop, struct place *cursor) {
    struct layout l = { grid_open(size, g->sink), .cursor = { -1 } };
    int height = grid_height(g), first = cursor->row, last = cursor->row;
    while (first > 0 && g->rows[first - 1].wrapped)
        first--;
    while (last < g->size.rows - 1 && g->rows[last].wrapped)
        last++;
    for (int row = 0; row < height || row <= cursor->row; row++)
        lay_out(&l, &g->rows[row], row == cursor->row ? cursor->col : -1,
                crop == CROP_ALL || (crop == CROP_CURSOR_LINE && row >= first && row <= last));
    grid_close(g);
    *g = l.grid;
    *cursor =
        (struct place){ l.cursor.row, l.cursor.col < size.cols ? l.cursor.col : size.cols - 1 };
}

void cells_text(struct buf *out, const struct cell cells[], int count) {
    char *start = buf_room(out, (size_t)count * sizeof cells->text), *end = start;
    for (int col = 0; col < count; col++) {
        memcpy(end, cells[col].text, sizeof cells->text);
        end += cells[col].len;
        if (!cells[col].len && !(cells[col].flags & CELL_TAIL))
            *end++ = ' ';
    }
    buf_resize(out, out->len + (size_t)(end - start));
}

void row_text(struct buf *out, const struct row *row, bool ends_line) {
    cells_text(out, row->cells, filled(row));
    if (!ends_line)
        return;
    while (span_ends(buf_span(out), " "))
        buf_resize(out, out->len - 1);
    buf_putc(out, '\n');
}
