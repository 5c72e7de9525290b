#include "confine/plan/secrets.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/mem.h"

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

/* folder is "" for names that are absolute. */
static void add_existing(struct buf *out, const char *folder, const char *const names[],
                         size_t count) {
    auto_fd int at = *folder ? open(folder, O_PATH | O_CLOEXEC) : -1;
    for (size_t i = 0; i < count; i++) {
        struct stat info;
        if (fstatat(at, names[i], &info, 0) < 0 || S_ISCHR(info.st_mode))
            continue;
        buf_printf(out, "%s%s%s", folder, *folder ? "/" : "", names[i]);
        buf_putc(out, '\0');
    }
}

static void add_host_keys(struct buf *out) {
    DIR *listing = opendir("/etc/ssh");
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fnmatch("ssh_host_*_key", entry->d_name, 0) == 0)
            add_existing(out, "/etc/ssh", (const char *[]){ entry->d_name }, 1);
    if (listing)
        closedir(listing);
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
    FILE *accounts = fopen("/etc/passwd", "re");
    for (const struct passwd *a; accounts && (a = fgetpwent(accounts));)
        if (a->pw_uid == self || (self == 0 && span_ends(span_of(a->pw_shell), "sh")))
            add_home(homes, a->pw_dir);
    if (accounts)
        fclose(accounts);
    DIR *listing = self == 0 ? opendir("/home") : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        auto_mem char *home = mem_format("/home/%s", entry->d_name);
        if (entry->d_name[0] != '.')
            add_home(homes, home);
    }
    if (listing)
        closedir(listing);
}

void secrets_find(const char *home, struct buf *out) {
    auto_buf struct buf homes = { 0 };
    buf_add(&homes, (struct span){ home, strlen(home) + 1 });
    add_other_homes(&homes);
    for (struct span rest = buf_span(&homes), each; span_split(&rest, '\0', &each);) {
        add_existing(out, each.ptr, in_homes, COUNT_OF(in_homes));
        if (each.ptr != homes.data)
            add_existing(out, each.ptr, in_other_homes, COUNT_OF(in_other_homes));
    }
    add_existing(out, "", in_system, COUNT_OF(in_system));
    if (geteuid() == 0) {
        add_existing(out, "", in_system_for_root, COUNT_OF(in_system_for_root));
        add_host_keys(out);
    }
}
