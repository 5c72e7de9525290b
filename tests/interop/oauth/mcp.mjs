// An MCP server behind the official SDK's authorization server. Its user agrees to all, and the
// file `expire` ends the access tokens so far. Usage: node mcp.mjs PORT_FILE
import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import express from 'express';
import { InvalidGrantError, InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import { getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';

const app = express();
const listener = app.listen(0, '127.0.0.1');
await new Promise((resolve) => listener.on('listening', resolve));
const url = new URL(`http://127.0.0.1:${listener.address().port}/mcp`);
const clients = new Map(), codes = new Map(), access = new Set(), refresh = new Set();

function issue(valid, resource) {
    if (!valid || resource?.href !== url.href) throw new InvalidGrantError('no such grant');
    const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: 'bearer', expires_in: 3600 };
    access.add(tokens.access_token);
    refresh.add(tokens.refresh_token);
    return tokens;
}

const provider = {
    clientsStore: {
        getClient: (id) => clients.get(id),
        registerClient: (client) => clients.set(client.client_id, client).get(client.client_id),
    },
    async authorize(client, { codeChallenge, redirectUri, state }, response) {
        const code = randomUUID();
        codes.set(code, codeChallenge);
        response.redirect(`${redirectUri}?${new URLSearchParams({ code, state })}`);
    },
    challengeForAuthorizationCode: async (client, code) => codes.get(code),
    exchangeAuthorizationCode: async (client, code, verifier, redirect, resource) => issue(codes.delete(code), resource),
    exchangeRefreshToken: async (client, token, scopes, resource) => issue(refresh.delete(token), resource),
    revokeToken: async (client, { token }) => writeFileSync('revoked', `${refresh.delete(token)}`),
    async verifyAccessToken(token) {
        if (existsSync('expire')) access.clear();
        rmSync('expire', { force: true });
        if (!access.has(token)) throw new InvalidTokenError('expired');
        return { token, clientId: 'any', scopes: ['tools'], expiresAt: Date.now() / 1000 + 60 };
    },
};
app.use(mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url, scopesSupported: ['tools'] }));
const guard = requireBearerAuth({ verifier: provider, resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(url) });
app.post('/mcp', guard, express.json(), async (request, response) => {
    const server = new McpServer({ name: 'guarded', version: '1' });
    server.registerTool('renewals', {}, () => ({ content: [{ type: 'text', text: `${[...refresh]}` }] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
});
writeFileSync(process.argv[2], `${url.port}\n`);
