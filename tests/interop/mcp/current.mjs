// usage: current.mjs [http]   A server on the official SDK that speaks only revision 2026-07-28.
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { McpServer, createMcpHandler, fromJsonSchema } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

function make() {
    const server = new McpServer({ name: "current", version: "1" });
    const properties = { region: { type: "string", "x-mcp-header": "Region" }, n: { type: "integer" } };
    server.registerTool("where", { inputSchema: fromJsonSchema({ type: "object", properties }) },
        ({ region, n }) => ({ content: [{ type: "text", text: `${region} ${n + 1}` }] }));
    return server;
}

if (process.argv[2] === "http") {
    const handler = createMcpHandler(make, { legacy: "reject" });
    createServer(async (request, response) => {
        const { method, headers } = request;
        const answer = await handler.fetch(new Request(`http://${headers.host}${request.url}`,
            { method, headers, body: Readable.toWeb(request), duplex: "half" }));
        response.writeHead(answer.status, Object.fromEntries(answer.headers));
        Readable.from(answer.body ?? []).pipe(response);
    }).listen(0);
} else {
    serveStdio(make, { legacy: "reject" });
}
