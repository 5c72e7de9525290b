// oidc-provider, a certified OpenID server, at ChatGPT's paths. Its user agrees to all, unless the
// file `refuse` exists. Refresh tokens rotate. Usage: node provider.mjs PORT_FILE
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const SCOPE = 'resource.invoke chatgpt.tokens.use.direct';
const server = createServer().listen(0, '127.0.0.1');
await new Promise((resolve) => server.on('listening', resolve));
const provider = new Provider(`http://127.0.0.1:${server.address().port}`, {
    clients: [{
        client_id: 'ours', application_type: 'native', token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code', 'refresh_token'], redirect_uris: ['http://127.0.0.1/auth/callback'],
    }],
    routes: {
        authorization: '/api/accounts/authorize', token: '/api/accounts/oauth/token', revocation: '/api/accounts/oauth/revoke',
    },
    features: {
        devInteractions: { enabled: false },
        revocation: { enabled: true },
        resourceIndicators: { getResourceServerInfo: () => ({ scope: SCOPE }) },
    },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
});
const serve = provider.callback();
server.on('request', async (request, response) => {
    if (!request.url.startsWith('/interaction/')) return serve(request, response);
    if (existsSync('refuse')) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: 'user', clientId: params.client_id });
    grant.addOIDCScope('openid offline_access');
    grant.addResourceScope(params.resource, SCOPE);
    return provider.interactionFinished(request, response, { login: { accountId: 'user' }, consent: { grantId: await grant.save() } });
});
writeFileSync(process.argv[2], `${server.address().port}\n`);
