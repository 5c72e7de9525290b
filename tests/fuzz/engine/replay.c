/* Stands in for libFuzzer: runs a target on each of its seeds, and on damaged copies of them.
 * usage: TARGET SEEDS
 *        TARGET SEEDS FOLDER    only writes the seeds there, one to a file
 *        TARGET --seed FILE     only prints the file as a seed */
#include <signal.h>

#include "check.h"

#include "base/limits.h"
#include "base/mem.h"
#include "engine/engine.h"
#include "io/file.h"
#include "text/encode.h"

enum { COPIES = 300 }; /* of all seeds together */

static struct buf input;

static void print_input(void) {
    for (size_t i = 0; i < input.len; i++) {
        unsigned char c = (unsigned char)input.data[i];
        printf(c == '\n' || (c >= ' ' && c < 0x7f && c != '%') ? "%c" : "%%%02X", c);
    }
    fputs("\n%%\n", stdout);
    fflush(stdout);
}

static void on_crash(int number) {
    (void)number;
    puts("# the input, as a seed:");
    print_input();
}

static void run(struct span seed, size_t changes) {
    buf_resize(&input, 0);
    buf_add(&input, seed);
    while (changes-- > 0) {
        if (random_below(3) == 0 && input.len)
            input.data[random_below(input.len)] = RANDOM_OF("\"\\{}[]<>,:01x \n\r\x1b\xff");
        else
            reshape(&input, (unsigned)random_below(1U << 31));
    }
    auto_mem uint8_t *exact = memcpy(malloc(input.len + !input.len), input.data, input.len);
    LLVMFuzzerTestOneInput(exact, input.len);
}

static struct buf *seeds;
static size_t seed_count;

static void read_seeds(struct span rest) {
    static const char separator[] = "\n%%\n";
    for (const char *end; (end = memmem(rest.ptr, rest.len, separator, strlen(separator)));) {
        seeds = mem_grow(seeds, seed_count, sizeof *seeds);
        struct buf *seed = &seeds[seed_count++];
        for (struct span text = span_between(rest.ptr, end); text.len;) {
            const char *nul = memmem(text.ptr, text.len, "%00", 3); /* which no URL may hold */
            struct span piece = nul ? span_between(text.ptr, nul) : text;
            percent_decode(seed, piece);
            buf_add(seed, (struct span){ "", nul != NULL });
            text = span_skip(text, piece.len + 3);
        }
        rest = span_between(end + strlen(separator), rest.ptr + rest.len);
    }
}

static void the_seeds_and_damaged_copies_pass(void) {
    CHECK(seed_count > 0);
    for (size_t i = 0; i < seed_count + COPIES; i++)
        run(buf_span(&seeds[i % seed_count]), i < seed_count ? 0 : 1 + random_below(3));
}

static int write_seeds(const char *folder, struct error *err) {
    for (size_t i = 0; i < seed_count; i++) {
        auto_mem char *path = mem_format("%s/seed-%zu", folder, i);
        if (file_replace(path, buf_span(&seeds[i]), 0644, err) < 0)
            return -1;
    }
    return 0;
}

static int serve(int argc, char **argv, struct error *err) {
    auto_buf struct buf text = { 0 };
    bool printing = argc == 3 && strcmp(argv[1], "--seed") == 0;
    if (argc < 2)
        return fail(err, ERR_USAGE, "name the file of seeds");
    if (file_read(argv[1 + printing], LIMIT_TEXT_FILE, printing ? &input : &text, err) < 0)
        return -1;
    read_seeds(buf_span(&text));
    const struct sigaction once = { .sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND };
    sigaction(SIGABRT, &once, NULL);
    sigaction(SIGSEGV, &once, NULL);
    if (printing)
        print_input();
    else if (argc > 2)
        return write_seeds(argv[2], err);
    else
        RUN(the_seeds_and_damaged_copies_pass);
    return 0;
}

int main(int argc, char **argv) {
    struct error err;
    if (serve(argc, argv, &err) == 0)
        return check_status();
    fprintf(stderr, "%s\n", err.message);
    return 2;
}
