/* agent-mcp: MCP servers as tools, and our tools as an MCP server. */
#include "serve/serve.h"
#include "shell.h"
#include "stage.h"

static const char *output = "text";

static int run_list(const struct cli_args *args, struct error *err) {
    return shell_list(args, strcmp(output, "text") != 0, err);
}

static int run_call(const struct cli_args *args, struct error *err) {
    return shell_call(args, strcmp(output, "text") != 0, err);
}

static int run_serve(const struct cli_args *args, struct error *err) {
    return serve_run(args->flags, err);
}

static int run_stage(const struct cli_args *args, struct error *err) {
    return stage_run(args->flags, err);
}

static const struct cli_command list = {
    .name = "list",
    .usage = "[SERVER]",
    .help = "Start the servers and print their tools",
    .run = run_list,
    .max_words = 1,
    .options =
        (const struct cli_option[]){
            { "output", "a table, or tool records", .arg = "FORMAT", .text = &output,
              .choices = (const char *const[]){ "text", "ndjson", NULL } },
            { 0 },
        },
};

static const struct cli_command call = {
    .name = "call",
    .usage = "SERVER TOOL [KEY=VALUE...]",
    .help = "Call one tool and print its result",
    .run = run_call,
    .min_words = 2,
    .max_words = CLI_ANY,
    .options =
        (const struct cli_option[]){
            { "output", "the result's text, or all of it", .arg = "FORMAT", .text = &output,
              .choices = (const char *const[]){ "text", "json", NULL } },
            { 0 },
        },
};

static const struct cli_command prompt = {
    .name = "prompt",
    .usage = "SERVER [PROMPT [ARGUMENT...]]",
    .help = "List a server's prompts, or print one",
    .run = shell_prompt,
    .min_words = 1,
    .max_words = CLI_ANY,
};

static const struct cli_command serve = {
    .name = "serve",
    .help = "Offer the confined tools for this folder as an MCP server on stdio",
    .run = run_serve,
    .settings = (const struct key *const[]){ keys_tools, keys_confine, NULL },
};

static const struct cli_command program = {
    .name = "agent-mcp",
    .help = "Run the calls to MCP tools among the records on stdin",
    .run = run_stage,
    .settings = (const struct key *const[]){ keys_project, NULL },
    .commands = (const struct cli_command *const[]){ &list, &call, &prompt, &serve, NULL },
};

int main(int argc, char **argv) {
    return cli_main(&program, argc, argv);
}
