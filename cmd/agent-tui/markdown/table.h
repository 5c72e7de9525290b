/* table.h: lays out a table's cells in the width that there is. */
#pragma once

#include "draw/rows.h"

enum { TABLE_MOST_COLUMNS = 128 }; /* md4c's own limit */

enum align { ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT };

struct table {
    size_t columns;
    enum align aligns[TABLE_MOST_COLUMNS];
    struct rows cells; /* one for each cell, the head's first */
};

/* Cells fold within their columns. Where even that leaves no room, each row becomes a list of
 * "heading: cell". */
void table_render(const struct table *t, int width, struct rows *out);
