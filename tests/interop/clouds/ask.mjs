// Sends one question to a loopback server through a cloud's own SDK, set up by the same variables
// as agent-stream. Usage: node ask.mjs ROUTE MODEL
import { AnthropicBedrockMantle } from '@anthropic-ai/bedrock-sdk';
import { AnthropicFoundry } from '@anthropic-ai/foundry-sdk';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { AzureOpenAI } from 'openai';

const [route, model] = process.argv.slice(2);
// Given this, the SDK looks for no credentials of its own.
const authClient = { getRequestHeaders: async () => new Headers({ authorization: 'Bearer google-token' }) };
const clients = {
    foundry: () => new AnthropicFoundry(),
    bedrock: () => new AnthropicBedrockMantle(),
    signed: () => new AnthropicBedrockMantle({ awsAccessKey: 'DECOY', awsSecretAccessKey: 'decoy-secret' }),
    vertex: () => new AnthropicVertex({ authClient }),
    azure: () => new AzureOpenAI({ baseURL: `${process.env.AZURE_OPENAI_ENDPOINT}/openai/v1`, apiVersion: 'v1' }),
};
const client = clients[route]();
const stream = route === 'azure'
    ? await client.responses.create({
        model, stream: true, store: false, include: ['reasoning.encrypted_content'],
        input: [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: 'hi' }] }],
    })
    : await client.messages.create({
        model, stream: true, max_tokens: 32000,
        messages: [{ role: 'user', content: [{ type: 'text', text: 'hi', cache_control: { type: 'ephemeral' } }] }],
    });
for await (const event of stream) console.log(event.type);
