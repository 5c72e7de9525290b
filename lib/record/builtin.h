/* builtin.h: the tools that agent-tool serves, in the order in which the model is offered them.
 * A row gives the NAME, for which cmd/agent-tool/tools/NAME.c defines tool_NAME; whether the tool
 * only looks at this machine's files, so that nobody need be asked; and other agents' names for it,
 * in lower case and without '_' or '-'. */
#pragma once

#define BUILTIN_TOOLS(ROW)                                                                         \
    ROW(read, true, "readfile view")                                                               \
    ROW(write, false, "writefile createfile")                                                      \
    ROW(edit, false, "editfile strreplace replace multiedit applypatch")                           \
    ROW(bash, false,                                                                               \
        "shell shellcommand executebash execcommand executecommand runshellcommand runcommand "    \
        "runterminalcmd")                                                                          \
    ROW(grep, true, "searchfilecontent grepsearch")                                                \
    ROW(find, true, "glob findfiles")                                                              \
    ROW(ls, true, "listdir listdirectory listfiles")                                               \
    ROW(fetch, false, "webfetch")                                                                  \
    ROW(terminal, false, "")
