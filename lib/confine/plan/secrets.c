#include "confine/plan/secrets.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/file.h"
#include "io/listing.h"

/* One that ends with a slash is no secret: where it is missing, those below it are not tried. */
static const char *const in_homes[] = {
    ".ssh",
    ".aws",
    ".azure",
    ".gnupg",
    ".kube",
    ".oci",
    ".docker/config.json",
    ".password-store",
    ".netrc",
    ".git-credentials",
    ".pgpass",
    ".my.cnf",
    ".npmrc",
    ".pypirc",
    ".vault-token",
    ".s3cfg",
    ".Xauthority",
    ".pki",
    ".mozilla",
    ".thunderbird",
    ".bash_history",
    ".zsh_history",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".terraformrc",
    ".terraform.d/credentials.tfrc.json",
    ".cache/huggingface/token",
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".pi/agent/auth.json",
    ".config/",
    ".config/gcloud",
    ".config/gh",
    ".config/glab-cli",
    ".config/git/credentials",
    ".config/github-copilot",
    ".config/op",
    ".config/rclone",
    ".config/sops",
    ".config/containers/auth.json",
    ".config/chromium",
    ".config/google-chrome",
    ".config/BraveSoftware",
    ".local/share/",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".local/share/fish/fish_history",
    ".local/share/opencode/auth.json",
};

static const char *const in_system[] = { "/run/secrets" };

/* An ordinary user is kept from these by their modes. */
static const char *const in_system_for_root[] = {
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/security/opasswd",
    "/etc/krb5.keytab",
    "/etc/ssl/private",
    "/etc/pki/tls/private",
    "/etc/letsencrypt",
    "/etc/wireguard",
    "/etc/NetworkManager/system-connections",
    "/etc/kubernetes",
    "/etc/apt/auth.conf",
    "/etc/apt/auth.conf.d",
    "/var/backups/shadow.bak",
    "/var/backups/gshadow.bak",
};

/* Where the agent's own keys and sessions are, unless variables say otherwise. */
static const char *const in_other_homes[] = { ".config/agent", ".local/state/agent" };

/* folder is "" for names that are absolute, and otherwise open as at. */
static void add_existing(struct buf *out, int at, const char *folder, const char *const names[],
                         size_t count) {
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        struct stat info;
        if (missing && span_starts(span_of(names[i]), missing))
            continue;
        if (fstatat(at, names[i], &info, 0) < 0) {
            missing = span_ends(span_of(names[i]), "/") ? names[i] : NULL;
        } else if (!S_ISCHR(info.st_mode) && !span_ends(span_of(names[i]), "/")) {
            buf_printf(out, "%s%s%s", folder, *folder ? "/" : "", names[i]);
            buf_putc(out, '\0');
        }
    }
}

static void add_host_keys(struct buf *out) {
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, "/etc/ssh", 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        struct span name = span_of(entry->d_name);
        if (span_starts(name, "ssh_host_") && span_ends(name, "_key"))
            add_existing(out, listing.fd, "/etc/ssh", &name.ptr, 1);
    }
}

static void add_home(struct buf *homes, const char *home) {
    char *real = realpath(home, NULL);
    struct span rest = buf_span(homes), known;
    while (real && span_split(&rest, '\0', &known))
        if (span_is(known, real))
            free(take_mem(&real));
    if (real && real[1])
        buf_add(homes, (struct span){ real, strlen(real) + 1 });
    free(real);
}

/* From the file and the folder, since asking a directory service for every user can take minutes.
 * An ordinary user has one other at most: the account's, when HOME is set to something else. */
static void add_other_homes(struct buf *homes) {
    uid_t self = geteuid();
    auto_buf struct buf accounts = { 0 };
    file_read("/etc/passwd", 64 * MIB, &accounts, &(struct error){ 0 });
    for (struct span rest = buf_span(&accounts), line; span_split(&rest, '\n', &line);) {
        enum { UID = 2, HOME = 5, SHELL, FIELDS };
        struct span fields[FIELDS] = { 0 };
        for (int i = 0; i < FIELDS; i++)
            span_split(&line, ':', &fields[i]);
        if (fields[HOME].len && (strtoul(fields[UID].ptr, NULL, 10) == self ||
                                 (self == 0 && span_ends(fields[SHELL], "sh")))) {
            auto_mem char *home = span_dup(fields[HOME]);
            add_home(homes, home);
        }
    }
    if (self != 0)
        return;
    auto_listing struct listing listing;
    listing_open(&listing, AT_FDCWD, "/home", 0);
    for (const struct dirent *entry; (entry = listing_next(&listing));) {
        auto_mem char *home = mem_format("/home/%s", entry->d_name);
        if (entry->d_name[0] != '.')
            add_home(homes, home);
    }
}

void secrets_find(const char *home, struct buf *out) {
    auto_buf struct buf homes = { 0 };
    buf_add(&homes, (struct span){ home, strlen(home) + 1 });
    add_other_homes(&homes);
    for (struct span rest = buf_span(&homes), each; span_split(&rest, '\0', &each);) {
        auto_fd int at = open(each.ptr, O_PATH | O_CLOEXEC);
        add_existing(out, at, each.ptr, in_homes, COUNT_OF(in_homes));
        if (each.ptr != homes.data)
            add_existing(out, at, each.ptr, in_other_homes, COUNT_OF(in_other_homes));
    }
    add_existing(out, AT_FDCWD, "", in_system, COUNT_OF(in_system));
    if (geteuid() == 0) {
        add_existing(out, AT_FDCWD, "", in_system_for_root, COUNT_OF(in_system_for_root));
        add_host_keys(out);
    }
}
