agent-stream(1)

# NAME

agent-stream - send a conversation to a model, and print its reply as records

# SYNOPSIS

*agent-stream* [_OPTION_...] _PROMPT_++
*agent-stream* [_OPTION_...] <_RECORDS_++
*agent-stream* *--decode* *--api* _API_ <_BODY_++
*agent-stream* *--list-models* | *--list-vendors* | *--list-offers* | *--probe* | *--trial* | *--refresh-catalog*

# DESCRIPTION

*agent-stream* is the one program of the toolkit that holds the API key and
reaches the provider. It speaks Anthropic's Messages and OpenAI's Chat
Completions and Responses.

With a _PROMPT_, piped stdin is read to its end and appended. Without one, stdin
is a conversation in the records of *agent-protocol*(7), such as a session file,
and the model is asked at its end if the last message is not its own. Under
*agent-loop*(1) it is the stream stage.

It prints *text_delta* and *thinking_delta* records as they come, then the
*assistant* record, then a *tool_call* for each call.

```
agent-stream 'Name a prime' | jq -j 'select(.type == "text_delta").text'
git diff | agent-stream --text 'Write a commit message'
agent-stream --jq 'select(.usage).usage.output' 'Name a prime'
```

# OPTIONS

*--text*
	Print only the answer. A terminal gets it as it comes; a pipe or a file gets
	it once, when it is final. Control characters are taken out, as by *agent*(1).

*--raw*
	Print the provider's own events, one a line, in place of records.

*--jq* _FILTER_
	Print what the filter makes of each line. Strings are printed bare.

*--decode*
	Use no network: read the body of a streamed reply on stdin, as saved or as
	piped from *curl*(1). It needs *--api*.

*--list-models*
	Print a *model* record for each model of each provider, with _id_ and,
	where known, _context_window_ and _price_. With *--text*, only the names.

*--list-vendors*
	Print a *vendor* record for each vendor below.

*--list-offers*
	Print an *offer* record, with _model_ and _provider_ or _base_url_, for each vendor
	whose key is at hand and each local server that answers: see *init* in *agent*(1).

*--trial*
	What *agent doctor --live* runs. It prints a *check* record with _name_, _verdict_
	and _message_ for each thing that it tries, then a *trial* record.

*--probe*
	Ask for a few tokens, once, and print a *probe* record with _provider_,
	_api_, _base_url_, _model_, _key_source_, _context_window_ and _price_.

*--refresh-catalog*
	Fetch windows and prices from *catalog_url*, by default the open table of
	models.dev (MIT licence), into _catalog.json_ in the state folder. Its prices
	replace older built-in ones, and it adds the models that the built-in table
	lacks. Nothing else ever fetches it.

*-n*, *--no-stdin*
	Do not read stdin after a _PROMPT_.

*-m*, *--model* _NAME_; *--provider* _NAME_; *--api* _API_; *--base-url* _URL_
	See SETTINGS. So too *--thinking* _LEVEL_, *--max-output-tokens* _N_,
	*--retries* _N_, *--fallback* _MODELS_, *--web-search* and *--replay* _FILE_.

# SETTINGS

A flag outranks a variable, which outranks *agent-config*(5).

*model* (*AGENT_MODEL*)
	The model to ask. Unset, it is the usual model of *provider*. If no address, key or
	*providers* is set either, it is that of the first vendor below whose key is at hand.
	A warning names it.

*provider* (*AGENT_PROVIDER*)
	A vendor's name, or *generic*. It gives the default address and the dialect.

*base_url* (*AGENT_BASE_URL*)
	The provider's address, such as _http://localhost:8080/v1_.

*api* (*AGENT_API*)
	*anthropic*, *chat* or *responses*. By default it is the vendor's own;
	*anthropic* if the address has an _/anthropic_ segment; *responses* for GPT-5.6
	and GPT-6, whose tools need it; else *chat*. One that is at odds with the
	address is obeyed, with a warning.

*cloud*
	*region*, *project* and *resource*, in place of a cloud's variables below.

*api_key_file*, *api_key_command*
	See KEYS.

*providers*
	More endpoints, by name. The model _NAME_/_MODEL_ is asked at that one, so *-m*
	and */model* move between them; any other model name stays whole. An entry has
	*provider*, *api*, *base_url*, *cloud*, *api_key_file*, *api_key_command* and
	*context_window*, and inherits none of them, but for the window of a model that
	the table lacks. An empty entry is the vendor of its name. Only your own config
	can set it.

```
providers:
  near: {api: chat, base_url: http://localhost:8080/v1}
  work: {api: anthropic, base_url: https://llm.example.com, api_key_command: pass show work}
  bedrock: {}
```

*fallback* (*--fallback* _MODELS_)
	Models to go on with, in this order, when one is out of quota, or is still down or limits
	the rate after two repeats. The user is told, and the reply names the model that wrote it.
	One that has failed is asked last for ten minutes, or for an hour after a quota. A bad
	key or request of the session's own model is no cause for it. The flag's list is separated by commas.

*summary_model*
	The model that writes the summaries of compaction and forks. If it fails, as when its window is
	too small, the session's model does. A profile's *model* is that of the subagents that use it.

*web_search* (false; *--web-search*)
	Let the model use its provider's own search: Claude's on Messages, but not through Bedrock;
	that of Responses; and OpenRouter's. Elsewhere there is a warning. The queries leave the
	machine whatever the sandbox allows, so only you can set it. A reply lists them in _searches_,
	and in _sources_ the _url_ and _title_ of the pages that it cites, or else found; every front
	end shows both. Each search adds a cent to _cost_usd_. A reply that Claude pauses goes back with
	the searches that it finished, and is asked to continue.

*thinking*
	*off*, *minimal*, *low*, *medium*, *high*, *xhigh* or *max*, sent as the
	nearest effort or budget that the model takes. Unset, the model decides.
	A model that cannot turn thinking off gets its lowest effort, with a warning.
	If the provider refuses the level, it is left out, with a warning.

*inline_think_tags* (true)
	Take a _<think>_ block that opens a Chat reply for thinking. So too what
	comes before a lone _</think>_, though that has been streamed as text.

*long_cache* (false)
	Ask that the conversation stay cached through a long pause: an hour for Claude,
	where writing the cache then costs twice the input price, and a day at OpenAI.

*cache_seconds*
	How long the provider keeps a conversation cached, if that is not Claude's five minutes
	or hour. After that long, *agent-loop*(1) takes the cache to be cold.

*max_output_tokens*
	The most tokens in one reply, thinking included. Only Messages needs a
	default: the model's own limit or 32,000 if that is unknown. Where that is
	over a third of the window, it is a quarter.

*context_window*
	The window in tokens, whatever the model.

*models*
	By a model's name: *context_window*, *max_output_tokens*, and *price* with
	*input*, *output*, *cache_read* and *cache_write* in US dollars for a million
	tokens. These outrank the built-in table, which outranks the server's list.
	That list is fetched once, under a supervisor, and only if the window is
	unknown or a cost limit needs a price. A reply has _cost_usd_ only if the
	price is known, or the provider states its charge, as OpenRouter does.

	Ollama cuts a long request in silence, so it is asked for the window of the
	model that it has loaded, and a request that fills that is an overflow.

*retries*, *retry_delay* (2)
	How often a request is repeated, and the seconds before the first repeat. By
	default it is 3 times, or 10 times, about five minutes, while the provider is
	overloaded or limits the rate (429, and 502 on).
	The delay doubles, less up to a quarter at random. *Retry-After* replaces
	it. No wait is longer than a minute.

*idle_timeout* (300)
	Seconds of silence that fail a request; 0 for no limit. A keep-alive breaks
	a silence, but twelve times as long with nothing else fails it too.

*replay*
	A flag only. Answer each request with the next *assistant* record of a
	session file, at no cost and with no network. Failed replies are passed
	over, and so are those that the conversation already holds.

# VENDORS

The vendor is *provider*, or else is told from the host in *base_url*. With
neither, the model's name and the variables that are set decide. Any other
server gets the plain protocol.

[[ *provider*
:[ key
:[ told by
|  anthropic
:  ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN
:  anthropic.com
|  openai
:  OPENAI_API_KEY
:  openai.com
|  deepseek
:  DEEPSEEK_API_KEY
:  deepseek.com
|  minimax
:  MINIMAX_API_KEY
:  minimax.io, minimaxi.com
|  qwen
:  DASHSCOPE_API_KEY
:  dashscope hosts of aliyuncs.com
|  xiaomi
:  MIMO_API_KEY, XIAOMI_API_KEY
:  xiaomimimo.com
|  zai
:  ZAI_API_KEY
:  z.ai, bigmodel.cn
|  openrouter
:  OPENROUTER_API_KEY
:  openrouter.ai
|  gemini
:  GEMINI_API_KEY
:  generativelanguage.googleapis.com
|  groq
:  GROQ_API_KEY
:  groq.com
|  mistral
:  MISTRAL_API_KEY
:  mistral.ai
|  xai
:  XAI_API_KEY
:  x.ai
|  moonshot
:  MOONSHOT_API_KEY
:  moonshot.ai, moonshot.cn
|  ollama
:  OLLAMA_API_KEY
:  port 11434, ollama.com
|  llama.cpp
:  none
:  its Server header
|  vllm
:  none
:  its replies, or its list of models
|  lmstudio
:  none
:  port 1234
|  zai-coding
:  ZAI_API_KEY
:  its name only
|  kimi-coding
:  KIMI_API_KEY
:  api.kimi.com
|  chatgpt
:  from *agent-login*(1)
:  its name only
|  azure
:  AZURE_OPENAI_API_KEY
:  openai.azure.com, cognitiveservices.azure.com
|  foundry
:  ANTHROPIC_FOUNDRY_API_KEY
:  services.ai.azure.com
|  bedrock
:  AWS_BEARER_TOKEN_BEDROCK
:  api.aws
|  vertex
:  from *gcloud*
:  its name only

The last seven are never guessed. The clouds find their addresses as their SDKs do:

*azure*
	*AZURE_OPENAI_ENDPOINT*, or *AZURE_OPENAI_RESOURCE_NAME*. The model is your
	deployment's name; give its window and price under *models*. A bare host gets
	_/openai/v1_. A token from Entra, by *api_key_command*, goes as a bearer.

*foundry*
	*ANTHROPIC_FOUNDRY_BASE_URL*, or *ANTHROPIC_FOUNDRY_RESOURCE*. Tokens as for *azure*.

*bedrock*
	The _bedrock-mantle_ endpoint of *AWS_REGION* or *AWS_DEFAULT_REGION*, or for
	Claude *ANTHROPIC_BEDROCK_MANTLE_BASE_URL*. With no bearer token, requests are
	signed with *AWS_ACCESS_KEY_ID*, *AWS_SECRET_ACCESS_KEY* and *AWS_SESSION_TOKEN*.
	Profiles are not read: *aws configure export-credentials --format env* sets those.

*vertex*
	Claude, in *ANTHROPIC_VERTEX_PROJECT_ID* and *CLOUD_ML_REGION*, or at
	*ANTHROPIC_VERTEX_BASE_URL*. The key command is by default *gcloud auth print-access-token*.

# WHAT HAS BEEN CHECKED

No route has been tried live; *agent doctor --live* tries yours. "The SDK" below means that
*make interop* holds a conversation with a tool call through the vendor's own SDK and through
*agent-stream*, against a scripted server, and compares paths, credentials and whole bodies.

[[ route
:[ requests, against
:[ replies, against
|  anthropic
:  the SDK
:  public recordings
|  openai
:  the SDK, on Responses and Chat
:  public recordings
|  azure, foundry, vertex
:  the SDK
:  a scripted server
|  bedrock
:  the SDKs: Claude's with a token and signed, OpenAI's with a token
:  a scripted server
|  chatgpt
:  a scripted server; see *agent-login*(1)
:  a scripted server
|  a LiteLLM proxy
:  a real one, on all three protocols
:  the same
|  llama.cpp
:  a real *llama-server*
:  the same
|  the others
:  a scripted server
:  public recordings, where there are any

Web search was checked against recordings of Anthropic's and OpenAI's, and a scripted server.

Messages is spoken in its version 2023-06-01, with a key in *x-api-key*, though Anthropic's SDKs
now send 2026-10-21 and a bearer. Anthropic preserves each version and documents both headers;
the newer version is not on Bedrock for models before Claude 4.7, and other vendors imitate the older.

The built-in prices are list prices of January 2027; set *models* where they are off.

# KEYS

The key is the first of these, and is never taken from the command line:

. *AGENT_API_KEY*.
. The vendor's variable.
. The first line of *api_key_file*. A relative path starts in the config folder.
. The first line that *api_key_command* prints. It runs once, by *sh*(1) in the
  home folder. If the provider refuses the key, it runs again, as the file is read
  again, and a new key is tried at once. Parts of *PATH*
  that tools can write are not searched.
. The file *keys/*_PROVIDER_ in the config folder.

Every key in *keys/* or in an *api_key_file* is masked in results, in use or not; a
command's is from when it has run.

*chatgpt* takes none of these, but the token of *agent-login*(1).

One of *providers* never gets *AGENT_API_KEY*. Its key is the first of its own
*api_key_file*, its *api_key_command*, *keys/*_NAME_ if that is no vendor's name, and
the vendor's variable or file.

The vendor's variable and file go only to the vendor's own host over HTTPS, or to
the address in *ANTHROPIC_BASE_URL*, *OPENAI_BASE_URL* or a cloud's like variable, which is also that
vendor's default. Where the vendor is a guess, the other three do not follow a
change of model to another. Redirects are not followed, and the key is blanked
out of error messages. Each program of ours blanks the key variables in its
_/proc/PID/environ_ as it starts, and no other stage inherits them. AWS's three signing
variables count among them, so a replaced stage that needs AWS takes its keys from _~/.aws_.

# REQUESTS

The history is mended as it is sent, and the same history always gives the same
bytes, so that caches hit.

- A call with no result gets one that says its outcome is unknown. A result with
  no call is dropped. An id that is repeated, or that the vendor would refuse, is
  replaced.
- Failed and empty replies are left out. A cancelled one goes as its text so far,
  with a note that the user interrupted it.
- Thinking and signatures go back unchanged to the model that wrote them, and to
  no other.
- If the provider refuses an image or a signature, the request is made again with
  a note in place of each image so far, or without the thinking. The reply says so
  in _left_out_, and later requests leave out the same. Claude 5 is not sent
  the thinking from before a clearing, a compaction or a new system prompt, which void it.
- On Responses, GPT-5 and later are offered *apply_patch*, a tool that takes plain text,
  beside the built-in *edit*. Its call has that text as the _input_ of its _input_.
- Claude gets cache marks, through gateways too: after the system prompt, after the digest of
  cleared turns, at the end, and where the last request ended if that is far back.
  The session's id goes to OpenAI,
  xAI, Mistral and OpenRouter, so that its requests reach one cache.

If a server refuses something optional, the request is made again without it, with a
warning: reasoning summaries, cache hints, Claude's betas, a kind of thinking, an output
limit, or a protocol that you did not choose. That, and a window that an error states,
is remembered for a week in _models/_ of the state folder, except for local servers.

# REPLIES

A call's _input_ keeps the model's own bytes. If its arguments do not parse, the
block has _invalid_, and an error *tool_result* takes the place of the
*tool_call*. A call that the output limit cut off is left out and named in the
reply's _cut_call_; the next request tells the model. _stop_reason_ is the
vendor's own word for _stop_, and _refusal_ its reason for a refusal.

Under a supervisor, a long call is preceded by *call_delta* records as it grows. On *warm*,
an HTTPS provider is sent an OPTIONS request with no key, to open the connection early.

Timeouts, broken connections, streams that end early, and the statuses 408, 409,
429 and 5xx are tried again, unless the error speaks of quota or of overflow. The
_kind_ of an *error* tells *auth*, *quota*, *rate_limit* and *overflow* apart.

A reply past 32 MiB or 10,000 blocks is cut off and not kept. So is a stream that
sends 64 MiB without adding to the reply.

Where tools are on offer, a reply that has no calls and ends in some that are
written as text gets those as its calls. The forms are those of Hermes and Qwen,
Qwen3-Coder, GLM, Llama, Mistral, gpt-oss, Kimi, DeepSeek and MiniMax, and JSON that names a tool
and is the whole reply or a list directly after _<tool_response>_.
One in Markdown's code or quotations, or with prose after it,
stays text. The deltas still show it as it was written. The families' forms are tested
against scripted replies only.

In any call's arguments, trailing commas, bare newlines in strings, unknown escapes
and a second encoding are mended.

# ENVIRONMENT

*https_proxy*, *http_proxy*, *all_proxy*, *no_proxy*
	As for *curl*(1); all but *http_proxy* in capitals too.

*OPENAI_ORG_ID*, *OPENAI_PROJECT_ID*
	The account to bill. They go only where *OPENAI_API_KEY* may.

*SSL_CERT_FILE*, *CURL_CA_BUNDLE*, *SSL_CERT_DIR*
	Certificates to trust, in place of the system's file or folder. The second
	outranks the first.

# EXIT STATUS

0 if the model answered, 1 if it did not, 2 for bad usage or config. With
*--text*, also 1 if the output limit cut the answer off; records say that in _stop_.

# SEE ALSO

*agent*(1), *agent-loop*(1), *agent-config*(5), *agent-protocol*(7)
