"""Reads a request of any protocol into plain turns, and asserts the rules that vendors enforce."""

import json
import os
import re
import zlib

from model_replies import signature

FIELDS = {
    "anthropic": "model messages max_tokens stream system tools tool_choice thinking output_config"
                 " temperature metadata cache_control stop_sequences",
    "chat": "model messages stream stream_options max_tokens max_completion_tokens tools store"
            " tool_choice parallel_tool_calls temperature response_format prompt_cache_key"
            " prompt_cache_retention"
            " reasoning_effort reasoning thinking enable_thinking thinking_budget reasoning_split"
            " reasoning_format chat_template_kwargs tool_stream",
    "responses": "model input instructions stream max_output_tokens tools tool_choice store include"
                 " parallel_tool_calls reasoning text temperature prompt_cache_key"
                 " prompt_cache_retention",
}
CALL_ID = {"anthropic": r"[\w-]{1,64}", "chat": r".{1,40}", "responses": r".{1,64}"}


class Refusal(Exception):
    """A 400 that a client cannot foresee and must recover from, so that it fails no test."""


def parts(content, kind="text"):
    return [{"type": kind, "text": content}] if isinstance(content, str) else content or []


def result(call_id, content, is_error=False):
    text = "".join(part.get("text", "") for part in parts(content))
    images = sum("image" in part["type"] for part in parts(content))
    return {"role": "result", "id": call_id, "text": text, "is_error": is_error, "images": images}


def call(call_id, name, arguments):
    assert isinstance(arguments, dict), "a call's arguments must be an object"
    return {"role": "call", "id": call_id, "name": name, "input": arguments}


def said(role, part, allowed):
    assert part["type"] in allowed, f"a {role} message cannot hold {part['type']}"
    return {"role": "image"} if "image" in part["type"] else {"role": role, "text": part["text"]}


def anthropic_block(role, block):
    kind = block["type"]
    if kind == "tool_result" and role == "user":
        content = block.get("content")
        assert content or not block.get("is_error"), "an error result is empty"
        assert isinstance(content, str) or all(p.get("text", "x").strip() for p in content or [])
        assert not block.get("is_error") or all(p["type"] == "text" for p in parts(content)), \
            "all content must be type `text` if `is_error` is true"
        return result(block["tool_use_id"], content, block.get("is_error", False))
    if kind == "tool_use" and role == "assistant":
        return call(block["id"], block["name"], block["input"])
    if kind == "thinking":
        signed = block["signature"].split("@")[0]
        assert signed == signature(block["thinking"]), "thinking was altered"
        return {"role": "thinking", "text": block["thinking"]}
    if kind in ("redacted_thinking", "server_tool_use") or kind.endswith("_tool_result"):
        return {"role": "thinking", "text": ""}
    assert kind != "text" or block["text"].strip(), "a text block is blank"
    return said(role, block, ("text", "image"))


def binding(body, count):
    """What Claude 5.5 binds a reply's thinking to: all before it but thinking and cache marks."""
    def bare(blocks):
        return [{key: value for key, value in block.items() if key != "cache_control"}
                for block in parts(blocks) if block.get("type") != "thinking"]

    if not re.search("claude-[a-z]+-5-[5-9]", body["model"]):
        return ""
    before = [body.get("system"), body.get("tools")]
    before += [message["content"] for message in body["messages"][:count]]
    return f"@{zlib.crc32(json.dumps([bare(blocks) for blocks in before]).encode()):08x}"


def check_thinking(headers, body):
    thinking, model = body.get("thinking", {}), body["model"]
    drops = thinking.get("block_binding", {}).get("prefix_mismatch_behavior") == "drop_block"
    assert not drops or "thinking-binding-controls-2026-08-01" in headers.get("anthropic-beta", "")
    assert not drops or thinking["type"] in ("adaptive", "enabled"), "block_binding is refused"
    if re.search("claude-(opus|sonnet)-5-[5-9]", model):
        allowed = ("adaptive", "between_tools") if "sonnet" in model else ("adaptive",)
        assert thinking.get("type", "adaptive") in allowed, "this thinking.type is not supported"
    drops = drops and not os.environ.get("MODEL_NEVER_DROPS")
    for index, message in enumerate(body["messages"]):
        for block in parts(message["content"]):
            signed = block.get("signature", "")
            if "@" in signed and not drops and not signed.endswith(binding(body, index)):
                raise Refusal("Invalid `signature` in `thinking` block. The block is bound to a "
                              "different conversation.")


def anthropic(headers, body):
    check_thinking(headers, body)
    assert headers.get("anthropic-version"), "anthropic-version is missing"
    assert not ("x-api-key" in headers and "authorization" in headers), "two credentials"
    assert (body["max_tokens"] > 0) == body["stream"], "only a renewal of the cache has no reply"
    budget = body.get("thinking", {}).get("budget_tokens")
    assert budget is None or 1024 <= budget < body["max_tokens"], "the thinking budget is off"
    blocks = [*parts(body.get("system")), *body.get("tools", [])]
    for part in parts(body.get("system")):
        assert part["text"].strip(), "a system block is blank"
        yield {"role": "system", "text": part["text"]}
    for index, message in enumerate(body["messages"]):
        role, content = message["role"], parts(message["content"])
        assert role == ("user", "assistant")[index % 2], "roles must alternate, from the user"
        assert content, "a message is empty"
        assert "thinking" not in content[-1]["type"], "a message ends in thinking"
        blocks += content
        if role == "assistant":
            yield None
        yield from (anthropic_block(role, block) for block in content)
    searches = [block["id"] for block in blocks if block.get("type") == "server_tool_use"]
    assert all(block["tool_use_id"] in searches for block in blocks
               if block.get("type") == "web_search_tool_result"), "a search's result has no call"
    assert set(searches) <= {block.get("tool_use_id") for block in blocks}, "a search has no result"
    assert len(body["messages"]) % 2 == 1, "the last message must be the user's"
    assert sum("cache_control" in block for block in blocks) <= 4, "more than 4 cache marks"


def chat(headers, body):
    assert body.get("tools") != [], "`tools` must not be an empty array"
    assert not (body.get("tools") and body["model"].startswith("gpt-6")), \
        "function tools are not supported for this model in /v1/chat/completions"
    for message in body["messages"]:
        role, calls = message["role"], message.get("tool_calls", [])
        assert role in ("system", "developer", "user", "assistant", "tool"), f"role {role}"
        if role == "tool":
            assert all(p["type"] == "text" for p in parts(message["content"])), "not text"
            yield result(message["tool_call_id"], message["content"])
            continue
        if role == "assistant":
            assert message.get("content") or calls, "an assistant message is empty"
            assert calls or "tool_calls" not in message, "tool_calls is an empty list"
            assert not calls or "tools" in body, "the history has calls, but there are no tools"
            yield None
        if message.get("reasoning_content"):
            yield {"role": "thinking", "text": message["reasoning_content"]}
        for part in parts(message.get("content") or None):
            if part["type"] == "thinking" and role == "assistant":  # Mistral's
                yield {"role": "thinking", "text": "".join(p["text"] for p in part["thinking"])}
            else:
                yield said(role.replace("developer", "system"), part, ("text", "image_url"))
        for item in calls:
            assert item["type"] == "function"
            function = item["function"]
            yield call(item["id"], function["name"], json.loads(function["arguments"]))


def responses(headers, body):
    assert body.get("max_output_tokens", 16) >= 16
    if body.get("instructions"):
        yield {"role": "system", "text": body["instructions"]}
    items, custom = body["input"], set()
    for item, following in zip(items, [*items[1:], {}]):
        kind, role = item.get("type", "message"), item.get("role")
        if kind == "function_call":
            assert item.get("id", "fc").startswith("fc"), "a call item's id must start with fc"
            yield call(item["call_id"], item["name"], json.loads(item["arguments"]))
        elif kind == "custom_tool_call":
            assert item.get("id", "ctc").startswith("ctc"), "its id must start with ctc"
            custom.add(item["call_id"])
            yield call(item["call_id"], item["name"], {"input": item["input"]})
        elif kind in ("function_call_output", "custom_tool_call_output"):
            assert (item["call_id"] in custom) == ("custom" in kind), "an output of the wrong kind"
            yield result(item["call_id"], item["output"])
        elif kind == "reasoning":
            text = "".join(part["text"] for part in item["summary"])
            assert item["encrypted_content"] == signature(text), "reasoning was altered"
            assert following.get("role") == "assistant" or following.get("type") in (
                "function_call", "custom_tool_call", "reasoning", "web_search_call"), \
                "reasoning leads to nothing"
            yield {"role": "thinking", "text": text}
        elif kind == "web_search_call":
            assert item["action"]
        else:
            allowed = ("output_text",) if role == "assistant" else ("input_text", "input_image")
            for part in parts(item["content"], allowed[0]):
                yield said(role.replace("developer", "system"), part, allowed)


def check_pairing(api, turns):
    """None in turns marks where an assistant message begins."""
    seen, unanswered = set(), set()
    for turn in [*turns, None]:
        role = turn and turn["role"]
        if role == "call":
            assert re.fullmatch(CALL_ID[api], turn["id"], re.ASCII), f"bad id {turn['id']}"
            assert turn["id"] not in seen, f"the id {turn['id']} is used twice"
            seen.add(turn["id"])
            unanswered.add(turn["id"])
        elif role == "result":
            assert turn["id"] in unanswered, f"the result {turn['id']} has no call"
            unanswered.remove(turn["id"])
        elif role in (None, "user", "image"):
            assert not unanswered, f"no result for {sorted(unanswered)}"


def tool_names(api, body):
    tools = [tool["function"] if api == "chat" else tool for tool in body.get("tools", [])
             if "web_search" not in tool.get("type", "")]
    names = [tool["name"] for tool in tools]
    assert len(set(names)) == len(names), "a tool's name is used twice"
    for tool in tools:
        assert re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII), f"bad name {tool['name']}"
        if tool.get("type") == "custom":
            continue
        schema = tool["input_schema" if api == "anthropic" else "parameters"]
        assert schema["type"] == "object" and not {"oneOf", "anyOf", "allOf"} & set(schema)
    return names


def from_vertex(path, headers, body):
    """As Anthropic would get them: Vertex has the model in the path, the version in the body."""
    if not path.endswith(":streamRawPredict"):
        return headers, body
    assert "model" not in body and body["anthropic_version"], "not a body for Vertex"
    rest = {key: value for key, value in body.items() if key != "anthropic_version"}
    return ({**headers, "anthropic-version": body["anthropic_version"]},
            {**rest, "model": path.rsplit("/", 1)[1].rsplit(":", 1)[0]})


LABELS = "Date|System|Git branch|Uncommitted|Here|Writable|Network|User"
BEARINGS = re.compile(rf"<environment>\n((?:(?:{LABELS}): .*\n)+)</environment>\s*")


def read(api, headers, body):
    json.dumps(body, ensure_ascii=False, allow_nan=False).encode()  # raises on a lone surrogate
    assert headers.get("content-type", "").startswith("application/json"), "wrong Content-Type"
    assert not set(body) - set(FIELDS[api].split()), f"unknown fields among {sorted(body)}"
    assert body["model"] and (body["stream"] is True or body.get("max_tokens") == 0)
    turns = list({"anthropic": anthropic, "chat": chat, "responses": responses}[api](headers, body))
    check_pairing(api, turns)
    system = [turn["text"] for turn in turns if turn and turn["role"] == "system"]
    turns = [turn for turn in turns if turn and turn["role"] != "system"]
    assert turns, "there are no messages"
    bearings = []
    for turn in list(turns):
        if turn["role"] == "user" and BEARINGS.search(turn["text"]):
            bearings += BEARINGS.findall(turn["text"])
            turn["text"] = BEARINGS.sub("", turn["text"])
            if not turn["text"]:
                turns.remove(turn)
    return {"system": "\n\n".join(system), "tools": tool_names(api, body), "turns": turns,
            "bearings": bearings}
