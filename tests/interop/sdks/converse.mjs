// Holds a conversation with a tool call through a vendor's own SDK, set up by the same variables as
// agent-stream. What goes back of the first reply is what the SDK made of its stream.
// Usage: node converse.mjs ROUTE MODEL
import { AnthropicBedrockMantle } from '@anthropic-ai/bedrock-sdk';
import { AnthropicFoundry } from '@anthropic-ai/foundry-sdk';
import { Anthropic } from '@anthropic-ai/sdk';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { AzureOpenAI, BedrockOpenAI, OpenAI } from 'openai';

const [route, model] = process.argv.slice(2);
const tool = { name: 'read', description: 'Read' }, schema = { type: 'object', properties: {} };
const text = (words) => ({ type: 'text', text: words });

async function messages(client) {
    const history = [{ role: 'user', content: [text('hi')] }];
    const ask = () => client.messages.stream({
        model, max_tokens: 32000, system: [text('Be brief')], tools: [{ ...tool, input_schema: schema }], messages: history,
    }).finalMessage();
    const { content } = await ask();
    history.push({ role: 'assistant', content },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: content.at(-1).id, content: 'found' }] });
    await ask();
}

async function responses(client) {
    const input = [{ type: 'message', role: 'user', content: [{ type: 'input_text', text: 'hi' }] }];
    const ask = async () => {
        const stream = await client.responses.create({
            model, stream: true, store: false, include: ['reasoning.encrypted_content'], instructions: 'Be brief',
            tools: [{ type: 'function', strict: false, ...tool, parameters: schema }], input,
        });
        for await (const event of stream) if (event.type === 'response.output_item.done') input.push(event.item);
    };
    await ask();
    input.push({ type: 'function_call_output', call_id: input.at(-1).call_id, output: 'found' });
    await ask();
}

async function chat(client) {
    const history = [{ role: 'system', content: 'Be brief' }, { role: 'user', content: 'hi' }];
    const ask = () => client.chat.completions.stream({
        model, store: false, stream_options: { include_usage: true },
        tools: [{ type: 'function', function: { ...tool, parameters: schema } }], messages: history,
    }).finalMessage();
    const { role, content, tool_calls } = await ask();
    history.push({ role, content, tool_calls }, { role: 'tool', tool_call_id: tool_calls[0].id, content: 'found' });
    await ask();
}

// Given this, the SDK looks for no credentials of its own.
const authClient = { getRequestHeaders: async () => new Headers({ authorization: 'Bearer google-token' }) };
await {
    anthropic: () => messages(new Anthropic()),
    openai: () => responses(new OpenAI()),
    chat: () => chat(new OpenAI()),
    foundry: () => messages(new AnthropicFoundry()),
    bedrock: () => messages(new AnthropicBedrockMantle()),
    gpt: () => responses(new BedrockOpenAI()),
    signed: () => messages(new AnthropicBedrockMantle({ awsAccessKey: 'DECOY', awsSecretAccessKey: 'decoy-secret' })),
    vertex: () => messages(new AnthropicVertex({ authClient })),
    azure: () => responses(new AzureOpenAI({ baseURL: `${process.env.AZURE_OPENAI_ENDPOINT}/openai/v1`, apiVersion: 'v1' })),
}[route]();
