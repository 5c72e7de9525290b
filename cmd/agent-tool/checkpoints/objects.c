#include "checkpoints/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sha1.h>
#include <stdio.h>

#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "io/waits.h"
#include "proc/capture.h"

/* The inbox opens with a comment that gives its length, so that a torn end is never taken in. */
#define INBOX_HEAD "#1 %020llu\n"

enum { HEAD_SIZE = 24, ID_DIGITS = 40, MOST_WORDS = 24, BATCH = 64 * 1024 };

static SHA1_CTX start_name(uint64_t size) {
    char head[32];
    int length = snprintf(head, sizeof head, "blob %" PRIu64, size) + 1;
    SHA1_CTX context;
    SHA1Init(&context);
    SHA1Update(&context, (const uint8_t *)head, (size_t)length);
    return context;
}

struct object_id objects_name(struct span bytes) {
    struct object_id id;
    SHA1_CTX context = start_name(bytes.len);
    SHA1Update(&context, (const uint8_t *)bytes.ptr, bytes.len);
    SHA1Final(id.bytes, &context);
    return id;
}

void objects_list(struct buf *out, const struct object_id *id) {
    for (size_t i = 0; i < sizeof id->bytes; i++) {
        buf_putc(out, "0123456789abcdef"[id->bytes[i] >> 4]);
        buf_putc(out, "0123456789abcdef"[id->bytes[i] & 15]);
    }
    buf_putc(out, '\n');
}

static int cannot_write(const struct objects *o, struct error *err) {
    return fail(err, ERR_IO, "cannot write in '%s': %m", o->store);
}

static int open_inbox(struct objects *o, struct error *err) {
    if (o->inbox >= 0)
        return 0;
    auto_mem char *path = paths_resolve(o->store, "inbox");
    auto_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char head[HEAD_SIZE + 1] = "";
    struct stat st;
    if (fd < 0 || read(fd, head, HEAD_SIZE) < 0 || fstat(fd, &st) < 0)
        return cannot_write(o, err);
    off_t size = strtoll(head + strlen("#1 "), NULL, 10);
    size = size < HEAD_SIZE || size > st.st_size ? 0 : size;
    if ((size != st.st_size && ftruncate(fd, size) < 0) ||
        lseek(fd, size ? size : HEAD_SIZE, SEEK_SET) < 0)
        return cannot_write(o, err);
    o->inbox = take_fd(&fd);
    o->committed = size;
    return 0;
}

static int flush(struct objects *o, struct error *err) {
    if (open_inbox(o, err) < 0)
        return -1;
    return fd_flush(o->inbox, &o->unwritten, err) < 0 ? cannot_write(o, err) : 0;
}

int objects_add(struct objects *o, struct span bytes, struct error *err) {
    buf_printf(&o->unwritten, "blob\ndata %zu\n", bytes.len);
    buf_add(&o->unwritten, bytes);
    buf_putc(&o->unwritten, '\n');
    return o->unwritten.len < BATCH ? 0 : flush(o, err);
}

/* Adds *size bytes and names them; only more than a batch makes it flush. Returns 1, with *size
 * lowered and the rest void if the file ended early; 0 if it cannot be read; or -1. */
static int copy(struct objects *o, int fd, uint64_t *size, struct object_id *id,
                struct error *err) {
    struct buf *out = &o->unwritten;
    SHA1_CTX context = start_name(*size);
    buf_printf(out, "blob\ndata %" PRIu64 "\n", *size);
    for (uint64_t done = 0; done < *size;) {
        if (done >= BATCH && flush(o, err) < 0)
            return -1;
        size_t wanted = *size - done < BATCH ? *size - done : BATCH;
        char *room = buf_room(out, wanted);
        ssize_t got = pread(fd, room, wanted, (off_t)done);
        if (got < 0)
            return 0;
        SHA1Update(&context, (const uint8_t *)room, (size_t)got);
        buf_resize(out, out->len + (size_t)got);
        done += (size_t)got;
        *size = got ? *size : done;
    }
    buf_putc(out, '\n');
    SHA1Final(id->bytes, &context);
    return 1;
}

int objects_add_file(struct objects *o, int fd, struct entry *e, struct error *err) {
    bool large = e->size > BATCH; /* so it reaches the inbox before its name is known */
    if ((large || o->unwritten.len >= BATCH) && flush(o, err) < 0)
        return -1;
    off_t start = large ? lseek(o->inbox, 0, SEEK_CUR) : 0;
    size_t pending = o->unwritten.len;
    uint64_t size = e->size;
    struct object_id id = e->id;
    int copied = copy(o, fd, &e->size, &id, err);
    if (copied < 0)
        return -1;
    bool shrank = e->size < size;
    if (!copied || shrank || size == 0 || memcmp(&id, &e->id, sizeof id) == 0) {
        buf_resize(&o->unwritten, pending);
        if (large && (ftruncate(o->inbox, start) < 0 || lseek(o->inbox, start, SEEK_SET) < 0))
            return cannot_write(o, err);
    }
    if (shrank)
        return objects_add_file(o, fd, e, err);
    e->id = id;
    return copied;
}

int objects_commit(struct objects *o, struct error *err) {
    if (o->inbox < 0 && o->unwritten.len == 0)
        return 0;
    if (flush(o, err) < 0)
        return -1;
    char head[HEAD_SIZE + 1];
    snprintf(head, sizeof head, INBOX_HEAD, (unsigned long long)lseek(o->inbox, 0, SEEK_CUR));
    if (pwrite(o->inbox, head, HEAD_SIZE, 0) != HEAD_SIZE)
        return cannot_write(o, err);
    drop_fd(&o->inbox);
    return 0;
}

static uint64_t size_of(const char *folder, const char *name) {
    auto_mem char *path = paths_resolve(folder, name);
    struct stat st;
    return stat(path, &st) == 0 ? (uint64_t)st.st_size : 0;
}

uint64_t objects_waiting(const struct objects *o) {
    return size_of(o->store, "inbox");
}

struct packs objects_packed(const struct objects *o) {
    auto_mem char *path = paths_resolve(o->store, "objects/pack");
    auto_folder struct folder f = { 0 };
    struct packs all = { 0 };
    folder_read(path, false, &f, &(struct error){ 0 });
    for (size_t i = 0; i < f.count; i++) {
        uint64_t size = size_of(path, f.entries[i].name);
        all.count += span_ends(span_of(f.entries[i].name), ".pack");
        all.size += size;
        all.largest = size > all.largest ? size : all.largest;
    }
    return all;
}

/* Removes the files among the packs whose names start so or, if !starting, the others. */
static void remove_packs(const struct objects *o, const char *start, bool starting) {
    auto_mem char *path = paths_resolve(o->store, "objects/pack");
    auto_folder struct folder f = { 0 };
    folder_read(path, true, &f, &(struct error){ 0 });
    for (size_t i = 0; i < f.count; i++) {
        auto_mem char *file = paths_resolve(path, f.entries[i].name);
        if (span_starts(span_of(f.entries[i].name), start) == starting)
            unlink(file);
    }
}

/* With c, git runs to its end; without, it becomes the reader. */
static int run_git(struct objects *o, const char *const words[], struct proc_stream in,
                   struct capture *c, struct error *err) {
    const char *argv[MOST_WORDS] = { "git", "--git-dir=.",     "-c", "core.compression=0",
                                     "-c",  "core.fsync=none", "-c", "fastimport.unpackLimit=0" };
    for (size_t at = 8; *words; at++)
        argv[at] = *words++;
    auto_mem char *path = mem_format("PATH=%s", getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    char *env[] = { path, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", NULL };
    struct proc_spec spec = { (char **)argv, env, o->store, in, { PROC_PIPE } };
    spec.errors.mode = c ? PROC_PIPE : PROC_NULL;
    if (c ? capture_run(spec, c, err) < 0 : !(o->reader = proc_start(&spec, err)))
        return err->kind == ERR_NOT_FOUND ? fail(err, ERR_NOT_FOUND, "git is missing; install it")
                                          : -1;
    if (!c || c->status == 0)
        return 0;
    struct span complaint = buf_span(&c->errors), first = { 0 };
    span_split(&complaint, '\n', &first);
    return fail(err, ERR_IO, "git failed in '%s', with status %d: %.*s", o->store, c->status,
                SPAN_ARG(first));
}

/* All that git asks of a repository, for a fraction of what git-init(1) costs. */
static int make_repository(const struct objects *o, struct error *err) {
    auto_mem char *head = paths_resolve(o->store, "HEAD"), *refs = paths_resolve(o->store, "refs");
    auto_mem char *packs = paths_resolve(o->store, "objects/pack");
    if (access(head, F_OK) == 0)
        return 0;
    if (file_make_folder(refs, 0700, err) < 0 || file_make_folder(packs, 0700, err) < 0)
        return -1;
    return file_replace(head, span_of("ref: refs/heads/none\n"), 0600, err);
}

/* The latest manifest goes too, so that the next checkpoint stores everything afresh. */
static int lost(const struct objects *o, struct error *err) {
    auto_mem char *latest = paths_resolve(o->store, "latest");
    unlink(latest);
    return fail(err, ERR_INPUT, "the checkpoint's files in '%s' are missing or damaged", o->store);
}

int objects_import(struct objects *o, struct error *err) {
    if (make_repository(o, err) < 0)
        return -1;
    if (objects_waiting(o) == 0)
        return 0;
    if (open_inbox(o, err) < 0)
        return -1;
    auto_fd int inbox = take_fd(&o->inbox);
    auto_capture struct capture c = { 0 };
    lseek(inbox, HEAD_SIZE, SEEK_SET);
    int status = run_git(o, (const char *[]){ "fast-import", "--quiet", "--depth=0", NULL },
                         (struct proc_stream){ PROC_FD, inbox }, &c, err);
    remove_packs(o, "tmp_", true);
    auto_mem char *path = paths_resolve(o->store, "inbox");
    /* As after a power cut. Git has kept what came before the damage. */
    bool garbled = strstr(buf_str(&c.errors), "Unsupported command") ||
                   strstr(buf_str(&c.errors), "EOF in data");
    if (status == 0 || garbled)
        unlink(path);
    return garbled ? lost(o, err) : status;
}

/* Appends those in the list that git has. */
static int select_present(struct objects *o, struct span list, struct buf *out, struct error *err) {
    auto_capture struct capture c = { .input = list };
    const char *words[] = { "cat-file", "--buffer", "--batch-check=%(objectname)", NULL };
    if (run_git(o, words, (struct proc_stream){ PROC_PIPE }, &c, err) < 0)
        return -1;
    for (struct span rest = buf_span(&c.out), line; span_split(&rest, '\n', &line);)
        if (line.len == ID_DIGITS)
            buf_printf(out, "%.*s\n", SPAN_ARG(line));
    return 0;
}

int objects_check(struct objects *o, const struct manifest *m, struct error *err) {
    auto_buf struct buf ids = { 0 }, present = { 0 };
    for (size_t i = 0; i < manifest_count(m); i++)
        if (entry_has_object(manifest_at(m, i)))
            objects_list(&ids, &manifest_at(m, i)->id);
    if (ids.len == 0)
        return 0;
    if (objects_import(o, err) < 0 || select_present(o, buf_span(&ids), &present, err) < 0)
        return -1;
    return present.len < ids.len ? lost(o, err) : 0;
}

int objects_read(struct objects *o, const struct entry *e, struct buf *out, struct error *err) {
    buf_resize(out, 0);
    if (!entry_has_object(e))
        return 0;
    if (!o->reader && run_git(o, (const char *[]){ "cat-file", "--batch=", NULL },
                              (struct proc_stream){ PROC_PIPE }, NULL, err) < 0)
        return -1;
    objects_list(out, &e->id);
    if (fd_flush(o->reader->in, out, err) < 0)
        return lost(o, err);
    /* The answer is an empty line, the contents and a newline; anything else is a complaint. */
    for (size_t whole = e->size + 2; out->len < whole;) {
        waits_one(o->reader->out, POLLIN, -1);
        ssize_t got = read(o->reader->out, buf_room(out, whole - out->len), whole - out->len);
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            continue;
        if (got <= 0 || out->data[0] != '\n')
            return lost(o, err);
        buf_resize(out, out->len + (size_t)got);
    }
    buf_drop(out, 1);
    buf_resize(out, e->size);
    struct object_id id = objects_name(buf_span(out));
    return memcmp(&id, &e->id, sizeof id) == 0 ? 0 : lost(o, err);
}

int objects_keep(struct objects *o, struct span list, struct error *err) {
    auto_buf struct buf present = { 0 };
    if (select_present(o, list, &present, err) < 0)
        return -1;
    auto_capture struct capture c = { .input = buf_span(&present) };
    const char *words[] = { "pack-objects", "-q", "--window=0", "objects/pack/pack", NULL };
    int status = run_git(o, words, (struct proc_stream){ PROC_PIPE }, &c, err);
    remove_packs(o, "tmp_", true);
    if (status < 0)
        return -1;
    if (c.out.len <= ID_DIGITS)
        return lost(o, err);
    auto_mem char *kept = mem_format("pack-%.*s.", ID_DIGITS, c.out.data);
    remove_packs(o, kept, false);
    return present.len < list.len ? lost(o, err) : 0;
}

void objects_free(struct objects *o) {
    if (o->inbox >= 0) /* what failed must not keep a full disk full */
        (void)!ftruncate(o->inbox, o->committed);
    drop_fd(&o->inbox);
    buf_free(&o->unwritten);
    proc_free(take_mem(&o->reader));
}
