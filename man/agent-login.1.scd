agent-login(1)

# NAME

agent-login - sign in to a model provider or an MCP server

# SYNOPSIS

*agent* *login*|*logout* *chatgpt*|*openrouter* [_OPTION_...]++
*agent-mcp* *login*|*logout* _SERVER_ [_OPTION_...]++
*agent-login* [_OPTION_...] *chatgpt*|*openrouter*|_URL_

# DESCRIPTION

*agent-login* prints an address, and opens it with *BROWSER*, or on a desktop with
*xdg-open*(1). The browser comes back to a loopback port. Over *ssh*(1) it cannot:
paste the address of the page that did not load. Ctrl+C gives up, as ten minutes do.
An attempt that fails leaves an earlier sign-in as it was.

*chatgpt*
	Sign in with ChatGPT, which spends your plan in place of an API key. It adds *chatgpt*
	to *providers*, so that *-m chatgpt/*_MODEL_ works. *max_output_tokens* is not sent.
	A reply's cost is what the API would have charged.

*openrouter*
	Gets an ordinary key, and saves it as *keys/openrouter* in the config folder. One that
	was there moves to *keys/openrouter.before*.

_URL_
	An MCP server, which *agent-mcp login* finds by its name. The server says where to sign in,
	and a client is registered there. That must be over HTTPS, unless the server is on this
	machine, with PKCE, and for the server's own address. An *Authorization* in the
	server's *headers* is used in place of a sign-in.

Every sign-in is under the name _agent_. There is none for a Claude subscription, which
Anthropic forbids other programs to use, nor for GitHub Copilot, which would mean
posing as another program.

# OPTIONS

*--out*
	Sign out: drop the tokens, and ask the server to revoke them.

*--port* _N_
	The port to come back to; 0 for any. For ChatGPT it is the first free one from 1455.

*--client-id* _ID_
	For an MCP server that registers no clients: one that you have registered, with the
	address _http://127.0.0.1:N/auth/callback_. Its secret, if any, is read from *AGENT_CLIENT_SECRET*.

*--scope* _SCOPES_
	What to ask an MCP server for, in place of what it names.

*--issuer* _URL_, *--resource* _URL_
	Another authorization server, and for *chatgpt* another API, such as a gateway's or a test's.

# FILES

_logins/_ in the state folder has a file of mode 0600 for each sign-in, which tools cannot
read. A token goes only to the address that it was got for, and is masked in results. It is refreshed when it is old or
is refused, under a lock, and by a process that finishes even if the agent is killed, so any
number of agents can share a refresh token that works only once.

# LIMITS

No hosted service has been tried. *make interop* signs in to *oidc-provider* and to the MCP
SDK's authorization server. What is peculiar to ChatGPT and OpenRouter follows other open
clients, and was tried against a scripted server. The ID token is not used. Client metadata
documents are not offered to MCP servers.

# EXIT STATUS

0 if it is done, 1 if it failed or was refused, 2 for bad usage, 3 for an unsafe server, 130 if you gave up.

# SEE ALSO

*agent*(1), *agent-mcp*(1), *agent-stream*(1)
