// usage: client.mjs PACKAGE MODE COMMAND...   Drives an MCP server with an official SDK's client.
const [name, mode, command, ...args] = process.argv.slice(2);
const split = name === "@modelcontextprotocol/client";
const { Client } = await import(split ? name : `${name}/client/index.js`);
const { StdioClientTransport } = await import(split ? `${name}/stdio` : `${name}/client/stdio.js`);

const versionNegotiation = { mode: mode === "legacy" ? mode : { pin: mode } };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const call = (tool, input, options) => {
    const params = { name: tool, arguments: input };
    return split ? client.callTool(params, options) : client.callTool(params, undefined, options);
};
const stop = new AbortController();
const seen = {
    tools: (await client.listTools()).tools.map((tool) => tool.name),
    write: await call("write", { path: "note", content: "héllo" }),
    read: await call("read", { path: "note" }),
    outside: await call("bash", { command: "echo x >../outside" }),
    cancelled: await call("bash", { command: "echo begun; sleep 100" }, {
        signal: stop.signal,
        onprogress: () => stop.abort(),
    }).catch(() => stop.signal.aborted),
    after: await call("bash", { command: "echo after" }),
};
console.log(JSON.stringify(seen));
await client.close();
