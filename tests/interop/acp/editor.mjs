// An editor made of the protocol's SDK. It takes agent-serve through a session, checks each message
// of ours against the SDK's JSON Schema, and prints what it saw as one JSON object.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import Ajv from "ajv/dist/2020.js";

const schema = JSON.parse(
  readFileSync(new URL("node_modules/@agentclientprotocol/sdk/schema/v1/schema.json", import.meta.url)),
);
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");
const seen = { checked: 0, invalid: [], updates: [], questions: [], stops: [] };

function check(method, isResponse, value) {
  const name = Object.keys(schema.$defs).find(
    (key) => schema.$defs[key]["x-method"] === method && key.endsWith("Response") === isResponse,
  );
  const validate = ajv.getSchema(`acp#/$defs/${name}`);
  seen.checked++;
  if (!validate(value)) seen.invalid.push({ method, value, errors: validate.errors.slice(0, 3) });
}

const agent = spawn("agent-serve", ["--acp", "--permission-mode", "ask"], { stdio: ["pipe", "pipe", "inherit"] });
const asked = new Map();
const toAgent = new Writable({
  write(chunk, _, done) {
    const message = JSON.parse(chunk);
    if (message.method) asked.set(message.id, message.method);
    agent.stdin.write(chunk, done);
  },
});
async function* fromAgent() {
  for await (const line of createInterface({ input: agent.stdout })) {
    const message = JSON.parse(line);
    if (message.method) check(message.method, false, message.params);
    else if (message.result) check(asked.get(message.id), true, message.result);
    yield Buffer.from(`${line}\n`);
  }
}

const { agent: calls, client: hears } = acp.methods;
let onChunk = () => {};
const editor = acp
  .client({ name: "editor" })
  .onNotification(hears.session.update, ({ params }) => {
    seen.updates.push(params.update);
    if (params.update.sessionUpdate === "agent_message_chunk") onChunk();
  })
  .onRequest(hears.session.requestPermission, ({ params }) => {
    seen.questions.push(params);
    const { optionId } = params.options.find(({ kind }) => kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  });

const stream = acp.ndJsonStream(Writable.toWeb(toAgent), Readable.toWeb(Readable.from(fromAgent())));
await editor.connectWith(stream, async (peer) => {
  const place = { cwd: process.cwd(), mcpServers: [] };
  await peer.request(calls.initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: { session: { notices: {} } },
  });
  const { sessionId } = await peer.request(calls.session.new, place);
  const prompt = async (text) => {
    const answer = await peer.request(calls.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
    seen.stops.push(answer.stopReason);
  };
  await prompt("/plan do both");
  await prompt("write it down");
  await prompt("/compact");
  onChunk = () => peer.notify(calls.session.cancel, { sessionId });
  await prompt("go on for ever");
  onChunk = () => {};
  await peer.request(calls.session.setMode, { sessionId, modeId: "explore" });
  await peer.request(calls.session.setConfigOption, { sessionId, configId: "profile", value: "default" });
  await peer.request(calls.session.setTitle, { sessionId, title: "Both" });
  await peer.request(calls.session.close, { sessionId });
  seen.sessions = (await peer.request(calls.session.list, {})).sessions;
  await peer.request(calls.session.load, { sessionId, ...place });
  await peer.request(calls.session.resume, { sessionId, ...place });
});
agent.stdin.end();
console.log(JSON.stringify(seen));
