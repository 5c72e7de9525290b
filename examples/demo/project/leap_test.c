#include <stdio.h>

#include "leap.h"

static int expect(int year, bool leap) {
    bool right = is_leap(year) == leap;
    printf("%s %d is %sa leap year\n", right ? "ok  " : "FAIL", year, leap ? "" : "not ");
    return !right;
}

int main(void) {
    int failures = expect(2023, false);
    failures += expect(2024, true);
    failures += expect(1900, false);
    failures += expect(2000, true);
    return failures > 0;
}
