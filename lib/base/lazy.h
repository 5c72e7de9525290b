/* lazy.h: functions of a library that most runs never call, and that would take a tenth of a
 * millisecond to load at each start. */
#pragma once

/* If it is missing, the process ends as it would have at the start. */
void *lazy_find(const char *soname, const char *function);

/* LAZY("libz.so.1", crc32)(...) calls it. */
#define LAZY(soname, function)                                                                     \
    ({                                                                                             \
        static __typeof__(function) *found;                                                        \
        found ? found : (found = (__typeof__(found))lazy_find(soname, #function));                 \
    })
