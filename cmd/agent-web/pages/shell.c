#include "pages/shell.h"

#include "base/embed.h"

EMBED(shell_page, "cmd/agent-web/pages/shell/index.html");
EMBED(shell_script, "cmd/agent-web/pages/shell/app.js");
EMBED(shell_base, "cmd/agent-web/pages/shell/base.css");
EMBED(shell_theme, "cmd/agent-web/pages/shell/theme.css");

const struct shell_file shell_files[] = {
    { "index.html", shell_page },
    { "app.js", shell_script },
    { "base.css", shell_base },
    { "theme.css", shell_theme },
    { 0 },
};

const char *shell_base_style(void) {
    return shell_base;
}
