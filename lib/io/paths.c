#include "io/paths.h"

#include <pwd.h>
#include <string.h>

#include "base/mem.h"

static const struct {
    const char *variable, *under_home;
} places[] = {
    [PLACE_CONFIG] = { "XDG_CONFIG_HOME", ".config" },
    [PLACE_STATE] = { "XDG_STATE_HOME", ".local/state" },
    [PLACE_CACHE] = { "XDG_CACHE_HOME", ".cache" },
    [PLACE_DATA] = { "XDG_DATA_HOME", ".local/share" },
    [PLACE_RUNTIME] = { "XDG_RUNTIME_DIR", NULL },
};

/* A relative value is to be ignored, says the XDG specification. */
static const char *absolute_variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

const char *paths_home(void) {
    const char *home = absolute_variable("HOME");
    if (home)
        return home;
    const struct passwd *user = getpwuid(getuid());
    return user ? user->pw_dir : "/nonexistent";
}

char *paths_in(enum place place, const char *name) {
    const char *base = absolute_variable(places[place].variable);
    const char *slash = name ? "/" : "", *rest = name ? name : "";
    if (base)
        return mem_format("%s/agent%s%s", base, slash, rest);
    if (!places[place].under_home)
        return paths_in(PLACE_STATE, name);
    return mem_format("%s/%s/agent%s%s", paths_home(), places[place].under_home, slash, rest);
}

char *paths_resolve(const char *base, const char *path) {
    if (path[0] == '~' && (path[1] == '/' || path[1] == '\0'))
        return mem_format("%s%s", paths_home(), path + 1);
    if (path[0] == '/' || !base)
        return mem_strdup(path);
    return mem_format("%s/%s", strcmp(base, "/") == 0 ? "" : base, path);
}

bool paths_within(const char *path, const char *folder) {
    size_t len = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, len) == 0 && (path[len] == '/' || path[len] == '\0');
}
