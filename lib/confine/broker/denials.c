#include "confine/broker/denials.h"

#include <libgen.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/plan/ecosystems.h"
#include "confine/plan/home.h"
#include "glob/glob.h"
#include "io/paths.h"
#include "text/text.h"

enum { MOST_WAITING = 256, MOST_LINES = 8, MOST_COMPLAINTS = 32 };

struct denial {
    pid_t child;
    enum denied what;
    char subject[1016];
};

/* Without their first letter, which some languages print in lower case. */
static const char *const complaints[] = { "ermission denied", "ermissionDenied", "EACCES" };
static const char *const failed_lookups[] = { "failure in name resolution", "EAI_AGAIN" };

#define WAY_OUT                                                                                    \
    "bash can ask the user to run one command outside the sandbox, with unconfined: true"

/* Failures that the broker does not hear of, by what they print. */
static const struct {
    const char *sign, *hint;
} signs[] = {
    { "\"no new privileges\" flag",
      "sudo gains nothing here, and no grant changes that; " WAY_OUT },
    { "without --no-sandbox",
      "Chromium's own sandbox cannot start inside this one; pass it --no-sandbox" },
    { "bwrap: ", "bwrap can make no namespace here, and no grant changes that; " WAY_OUT },
    { "No usable sandbox",
      "Chromium's own sandbox cannot start inside this one; pass it --no-sandbox" },
    { "SUID sandbox helper",
      "Chromium's own sandbox cannot start inside this one; pass it --no-sandbox" },
};

void denials_note(int channel, pid_t child, enum denied what, const char *subject) {
    int unread = 0; /* these may come by the hundred, and must leave room for the others */
    if (what != DENIED_GIT && what != DENIED_NOTHING && ioctl(channel, TIOCOUTQ, &unread) == 0 &&
        unread > (what >= DENIED_DATAGRAM ? 32 : 128) * (int)KIB)
        return;
    struct denial d = { child, what };
    snprintf(d.subject, sizeof d.subject, "%s", subject);
    send(channel, &d, sizeof d, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void denials_note_reached(int channel, const char *subject) {
    static _Atomic uint64_t told[256];
    uint64_t hash = span_hash(span_of(subject));
    if (atomic_exchange(&told[hash % COUNT_OF(told)], hash) != hash)
        denials_note(channel, 0, DENIED_NOTHING, subject);
}

static bool is_ssh_agent(const char *path) {
    const char *agent = getenv("SSH_AUTH_SOCK");
    auto_mem char *real = agent ? realpath(agent, NULL) : NULL;
    return real && strcmp(real, path) == 0;
}

void denials_describe(struct buf *out, enum denied what, const char *subject) {
    if (what == DENIED_HOST && is_ssh_agent(subject))
        buf_puts(out, "refused the SSH agent; --allow-ssh would allow it");
    else if (what == DENIED_HOST && glob_any("/*/docker*.sock|/*/podman*.sock", subject))
        buf_printf(out,
                   "refused a connection to %s; --allow-host %s would allow it, and with that all "
                   "that the daemon can do. " WAY_OUT,
                   subject, subject);
    else if (what == DENIED_HOST)
        buf_printf(out, "refused a connection to %s; --allow-host %s would allow it", subject,
                   subject);
    else if (what == DENIED_SERVICE)
        buf_printf(out, "refused a connection to %s, which is the agent's own; no grant allows it",
                   subject);
    else if (what == DENIED_RULE)
        buf_printf(out,
                   "refused %s, which a permission rule of the user's denies; no grant allows it",
                   subject);
    else if (what == DENIED_NO_ROOM || what == DENIED_LIMIT)
        buf_puts(out, subject);
    else if (what == DENIED_ABSTRACT)
        buf_printf(out, "refused a connection to the outside socket @%s; no grant allows it",
                   subject);
    else
        buf_printf(out, "refused to touch process %s, which this session did not start", subject);
}

/* A program that writes deep in ~/.NAME or ~/.cache/NAME goes on to write the rest of that. NULL if
 * folder is in no such place, or that holds a key. */
static char *folder_of_program(const struct policy *p, const char *folder) {
    static const char *const shared[] = { "/.cache/",       "/.config/", "/.local/share/",
                                          "/.local/state/", "/.local/",  "/." };
    const char *rest = p->home && paths_within(folder, p->home) ? folder + strlen(p->home) : "";
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        if (!span_starts(span_of(rest), shared[i]))
            continue;
        auto_mem char *own =
            span_dup(span_between(folder, strchrnul(rest + strlen(shared[i]), '/')));
        for (const struct rule *r = p->rules; r < p->rules + p->count; r++)
            if (r->firm && paths_within(r->path, own))
                return NULL;
        return take_mem(&own);
    }
    return NULL;
}

/* Appends nothing if the policy is not what stood in the way. */
/* A name with a process's number or a random part is another at the next run. */
static bool is_scratch_in_home(const struct policy *p, const char *path) {
    const char *name = strrchr(path, '/');
    int digits = 0;
    for (const char *c = name; c && *c; c++)
        digits += *c >= '0' && *c <= '9';
    return digits >= 4 && p->home && span_is(span_between(path, name), p->home);
}

static void describe_path(struct buf *out, const struct policy *p, const char *path) {
    const struct rule *rule = policy_rule(p, path), *hole;
    auto_mem char *copy = mem_strdup(path);
    struct stat info;
    bool exists = stat(path, &info) == 0;
    const char *folder = exists && !S_ISREG(info.st_mode) ? path : dirname(copy);
    /* Beside a key, only the path itself can be granted; and a grant makes what is missing. */
    bool alone = policy_hole(p, folder, ACCESS_WRITE) && rule->access < ACCESS_WRITE;
    if (alone)
        folder = path;
    auto_mem char *own = folder_of_program(p, folder);
    folder = own ? own : folder;
    if (rule->firm || p->sealed) {
        buf_printf(out, "refused %s (%s); no grant allows it", path, rule->why);
        if (rule->foreign && !p->ssh && strstr(path, "/.ssh"))
            buf_puts(out, ", but --allow-ssh lends the SSH agent");
        if (rule->foreign && !p->gpg && strstr(path, "/.gnupg"))
            buf_puts(out, ", but --allow-gpg lends the GnuPG agent");
    } else if (rule->closed && exists) {
        buf_printf(out,
                   "refused %s, in %s; --allow-read %s would let it be read, and to write it, "
                   "--allow-write %s would allow it",
                   path, rule->why, path, folder);
    } else if (rule->access < ACCESS_DEVICE && p->plan_mode) {
        buf_printf(out, "refused to write %s, as plan mode is on", path);
    } else if (rule->access < ACCESS_DEVICE && alone && !exists && is_scratch_in_home(p, path)) {
        buf_printf(out,
                   "refused to write %s; no grant allows new names in the home folder, so "
                   "run it with HOME=$(mktemp -d)",
                   path);
    } else if (rule->access < ACCESS_DEVICE) {
        buf_printf(out, "refused to write %s; --allow-write %s would allow it", path, folder);
        if (alone && !exists)
            buf_puts(out, ", as a new folder; for a file, the user must first create it");
    } else if ((hole = policy_hole(p, folder, ACCESS_WRITE))) {
        buf_printf(out, "nothing can be added to or removed from %s, since it holds %s (%s)",
                   folder, hole->path, hole->why);
    }
}

struct report {
    struct buf text;
    int lines;
};

static void add_line(struct report *r, struct span sentence) {
    auto_buf struct buf line = { 0 };
    buf_puts(&line, "[sandbox] ");
    plain_add(&line, sentence);
    for (char *c = line.data; (c = strchr(c, '\n'));)
        *c = ' ';
    buf_putc(&line, '\n');
    if (sentence.len && !strstr(buf_str(&r->text), line.data) && r->lines++ < MOST_LINES)
        buf_add(&r->text, buf_span(&line));
}

static void finish(struct report *r, struct buf *out) {
    if (r->lines > MOST_LINES)
        buf_puts(&r->text, "[sandbox] and more\n");
    buf_add(out, buf_span(&r->text));
    buf_free(&r->text);
}

static void add_path(struct report *r, const struct policy *p, const char *path) {
    auto_buf struct buf sentence = { 0 };
    describe_path(&sentence, p, path);
    add_line(r, buf_span(&sentence));
}

/* The last word of the line that is a path: earlier ones tend to name the program. A quoted path
 * may hold spaces. */
static struct span last_path(struct span line) {
    struct span found = { 0 };
    for (const char *c = line.ptr, *end = c + line.len; c < end; c++) {
        char before = (char)(c == line.ptr ? ' ' : c[-1]);
        struct span rest = span_between(c, end);
        bool curly = before == '\x98', quoted = curly || (before && strchr("'\"`", before));
        if (!(quoted || before == ' ' || before == '(') ||
            !(*c == '/' || span_starts(rest, "~/") || span_starts(rest, "../")))
            continue;
        const char *start = c;
        while (c < end && !(curly ? span_starts(span_between(c, end), "\xe2\x80\x99")
                                  : strchr(quoted ? "'\"`" : " :,;)'\"\r", *c) != NULL))
            c++;
        /* "/bin/sh: 1: " opens a line without being its subject. */
        if (start != line.ptr || span_starts(span_between(c, end), ": Permission"))
            found = span_between(start, c);
    }
    return found;
}

static bool says(struct span output, const char *text) {
    return output.len && memmem(output.ptr, output.len, text, strlen(text));
}

/* For a file that git could not read, as under another broker. See changes.h. */
static bool is_new_git_config(const struct policy *p, const char *path) {
    const struct rule *rule = policy_rule(p, path);
    auto_mem char *usual = paths_resolve(p->home, ".gitconfig");
    return home_is_plain_settings(rule) || (rule->closed && strcmp(path, usual) == 0);
}

/* False if the output has no such complaint. */
static bool add_complaints(struct report *r, const struct policy *p, struct span output,
                           const char *complaint) {
    const char *at = output.ptr, *end = at + output.len;
    int n = 0;
    for (; n < MOST_COMPLAINTS; n++) {
        if (!(at = memmem(at, (size_t)(end - at), complaint, strlen(complaint))))
            break;
        const char *start = memrchr(output.ptr, '\n', (size_t)(at - output.ptr));
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        at = stop ? stop : end;
        struct span line = span_head(span_between(start ? start + 1 : output.ptr, at), 4 * KIB);
        struct span word = last_path(line);
        auto_mem char *named = word.len ? span_dup(word) : NULL;
        auto_mem char *path = named ? policy_canonical(p->cwd, named) : NULL;
        if (span_starts(word, "/dev/std"))
            add_line(r, span_of("a terminal that a command has made cannot be opened again as "
                                "/dev/stderr; write >&2. --allow-write /dev/pts would allow it, "
                                "and open the user's terminals too"));
        else if (path && says(line, "unable to access '") && is_new_git_config(p, path))
            add_line(r,
                     span_of("the user's git config was saved after this command began; no grant "
                             "is needed, so start the command again"));
        else if (path && !paths_within(path, "/proc"))
            add_path(r, p, path);
        else if (!path && p->workspace && policy_rule(p, p->workspace)->access != ACCESS_WRITE)
            add_path(r, p, p->workspace);
    }
    return n > 0;
}

static void receive(struct denials *d) {
    for (struct denial next; recv(d->channel, &next, sizeof next, MSG_DONTWAIT) == sizeof next;) {
        if (next.what == DENIED_NOTHING) {
            json_push(&d->reached, jv_string(next.subject));
            continue;
        }
        if (d->count == MOST_WAITING)
            memmove(d->waiting, d->waiting + 1, --d->count * sizeof next);
        d->waiting = mem_resize(d->waiting, d->count + 1, sizeof next);
        d->waiting[d->count++] = next;
    }
}

/* Git reports a signer's failure in its own words. */
static void add_signing(struct report *r, const struct policy *p, struct span output) {
    if (!says(output, "failed to write commit object") && !says(output, "unable to sign the tag"))
        return;
    bool ssh = says(output, "public key") || says(output, "Load key") || says(output, "ssh");
    if (ssh ? !p->ssh : !p->gpg && says(output, "gpg"))
        add_line(r,
                 span_of(ssh ? "signing needs the user's SSH agent; --allow-ssh would allow it"
                             : "signing needs the user's GnuPG agent; --allow-gpg would allow it"));
}

/* A registry sends its client on to other hosts, each of which would be refused in its turn. */
static void describe_host(struct buf *out, const struct policy *p, const char *host) {
    denials_describe(out, DENIED_HOST, host);
    if (!p->registries && ecosystems_is_registry(p->workspace, host))
        buf_puts(out, ", and --allow-registries all the package registries");
}

static void describe_attempt(struct buf *out, const struct policy *p, const struct denial *d) {
    if (d->what == DENIED_TRIED)
        describe_path(out, p, d->subject);
    else if (d->what == DENIED_CALL)
        buf_printf(out, "refused %s; no grant allows it, but " WAY_OUT, d->subject);
    else if (span_starts(span_of(d->subject), "localhost:"))
        buf_printf(out, "refused UDP to %s; --allow-host %s would allow it", d->subject,
                   d->subject);
    else
        buf_printf(out, "refused UDP to %s, as to all but loopback; no grant allows it",
                   d->subject);
}

void denials_report(struct denials *d, const struct policy *p, pid_t child, struct span output,
                    bool failed, struct buf *out) {
    struct report r = { 0 }, paths = { 0 };
    for (size_t i = 0; output.len && i < COUNT_OF(complaints); i++)
        failed |= add_complaints(&paths, p, output, complaints[i]);
    failed |= says(output, "[exit code ");
    add_signing(&paths, p, output);
    /* What it tried to write is a guess at the cause, for when its output names none. */
    bool guessing =
        !paths.lines && (!output.ptr || says(output, "ermission") || says(output, "EACCES"));
    receive(d);
    size_t kept = 0;
    for (const struct denial *next = d->waiting; next < d->waiting + d->count; next++) {
        auto_buf struct buf sentence = { 0 };
        if (next->child != child || next->what == DENIED_GIT)
            d->waiting[kept++] = *next;
        else if (next->what == DENIED_WRITE)
            describe_path(&sentence, p, next->subject);
        else if (next->what == DENIED_HOST && !p->sealed)
            describe_host(&sentence, p, next->subject);
        else if (next->what < DENIED_WRITE)
            denials_describe(&sentence, next->what, next->subject);
        else if (failed && (guessing || next->what != DENIED_TRIED))
            describe_attempt(&sentence, p, next);
        add_line(&r, buf_span(&sentence));
    }
    d->count = kept;
    for (struct span rest = buf_span(&paths.text), line; span_split(&rest, '\n', &line);)
        add_line(&r, span_skip(line, strlen("[sandbox] ")));
    r.lines += paths.lines > MOST_LINES;
    buf_free(&paths.text);
    for (size_t i = 0; failed && i < COUNT_OF(signs); i++)
        if (says(output, signs[i].sign))
            add_line(&r, span_of(signs[i].hint));
    for (size_t i = 0; output.len && i < COUNT_OF(failed_lookups); i++)
        if (memmem(output.ptr, output.len, failed_lookups[i], strlen(failed_lookups[i])))
            add_line(&r,
                     span_of("names resolve only through $https_proxy; a program that ignores it "
                             "needs an address, and --allow-host ADDRESS"));
    finish(&r, out);
}

void denials_report_git(struct denials *d, struct buf *out) {
    struct report r = { 0 };
    receive(d);
    size_t kept = 0;
    for (const struct denial *next = d->waiting; next < d->waiting + d->count; next++) {
        if (next->what == DENIED_GIT)
            add_line(&r, span_of(next->subject));
        else
            d->waiting[kept++] = *next;
    }
    d->count = kept;
    finish(&r, out);
}

jv denials_take_reached(struct denials *d) {
    receive(d);
    return take_jv(&d->reached);
}

void denials_free(struct denials *d) {
    jv_free(take_jv(&d->reached));
    drop_fd(&d->channel);
    free(d->waiting);
}
