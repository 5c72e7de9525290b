/* embed.h: prompts and pages are real files, copied into the program as it is built. */
#pragma once

/* Defines name as the NUL-terminated contents of path, which is relative to the project's root.
 * Keep the file in or below the folder of the source that embeds it: make looks there. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata." #name "\n" #name ":\n.incbin \"" path "\"\n.byte 0\n"          \
            ".popsection");                                                                        \
    extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(*-parentheses) */
