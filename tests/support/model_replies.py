"""Turns a scripted reply into the server-sent events of each protocol."""

import functools
import itertools
import json
import os
import zlib

SERIAL = itertools.count(1)
PADDING = itertools.count()


def signature(thinking):
    return f"signed-{zlib.crc32(thinking.encode()):08x}"


def padding():
    """OpenAI hides the length of each delta."""
    return {"obfuscation": "x" * (next(PADDING) % 13)}


def cut(text, count=2):
    size = max(1, -(-len(text) // count))
    return [text[at:at + size] for at in range(0, len(text), size)]


def data(payload):
    return "data: " + json.dumps(payload, ensure_ascii=False, separators=(",", ":")) + "\n\n"


def named(payloads):
    return [f"event: {payload['type']}\n{data(payload)}" for payload in payloads]


def anthropic(text, thinking, calls, stop, usage, search, binding=""):
    blocks = []
    if thinking:
        deltas = [("thinking_delta", "thinking", piece) for piece in cut(thinking)]
        deltas.append(("signature_delta", "signature", signature(thinking) + binding))
        blocks.append(({"type": "thinking", "thinking": ""}, deltas))
    if search:
        page = {"url": search["url"], "title": search["title"]}
        query = cut(json.dumps({"query": search["query"]}))
        blocks.append(({"type": "server_tool_use", "id": "srv_1", "name": "web_search"},
                       [("input_json_delta", "partial_json", t) for t in query]))
        blocks.append(({"type": "web_search_tool_result", "tool_use_id": "srv_1",
                        "content": [{"type": "web_search_result", **page}]}, []))
        blocks += [({"type": "text", "text": ""},
                    [("citations_delta", "citation", page), ("text_delta", "text", t)])
                   for t in text if t]
        if search.get("begins_another"):
            blocks.append(({"type": "server_tool_use", "id": "srv_2", "name": "web_search"}, []))
    elif text:
        blocks.append(({"type": "text", "text": ""}, [("text_delta", "text", t) for t in text]))
    for call_id, name, arguments in calls:
        blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}},
                       [("input_json_delta", "partial_json", t) for t in cut(arguments)]))
    counts = {"input_tokens": usage["input"], "output_tokens": 1,
              "cache_read_input_tokens": usage["cache_read"],
              "cache_creation_input_tokens": usage["cache_write"]}
    out = [{"type": "message_start", "message": {"id": "msg_1", "model": "scripted",
                                                 "type": "message", "content": [],
                                                 "role": "assistant", "usage": counts}}]
    for index, (block, deltas) in enumerate(blocks):
        out.append({"type": "content_block_start", "index": index, "content_block": block})
        out += [{"type": "content_block_delta", "index": index, "delta": {"type": kind, key: value}}
                for kind, key, value in deltas]
        out.append({"type": "content_block_stop", "index": index})
    reason = {"end": "end_turn", "length": "max_tokens"}.get(stop, stop)
    out.append({"type": "message_delta", "delta": {"stop_reason": reason},
                "usage": {"output_tokens": usage["output"]}})
    if search:
        out[-1]["usage"]["server_tool_use"] = {"web_search_requests": 1}
    return named([*out, {"type": "message_stop"}])


def openai_usage(usage, prompt, completion):
    return {f"{prompt}_tokens": usage["input"] + usage["cache_read"] + usage["cache_write"],
            f"{completion}_tokens": usage["output"], "total_tokens": sum(usage.values()),
            f"{prompt}_tokens_details": {"cached_tokens": usage["cache_read"],
                                         "cache_write_tokens": usage["cache_write"]}}


def chat(text, thinking, calls, stop, usage, search):
    deltas = [{"role": "assistant"}]
    deltas += [{"reasoning_content": piece} for piece in cut(thinking)]
    deltas += [{"content": piece} for piece in text]
    if search:
        deltas.append({"annotations": [{"type": "url_citation", "url_citation": search}]})
    for index, (call_id, name, arguments) in enumerate(calls):
        deltas.append({"tool_calls": [{"index": index, "id": call_id, "type": "function",
                                       "function": {"name": name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
                   for piece in cut(arguments)]
    reason = {"end": "stop", "tool_use": "tool_calls", "refusal": "content_filter"}.get(stop, stop)
    chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
    chunks.append({"choices": [], "usage": openai_usage(usage, "prompt", "completion")})
    head = {"id": "chat_1", "model": "scripted"}
    return [data({**head, **c, **padding()}) for c in chunks] + ["data: [DONE]\n\n"]


def responses(text, thinking, calls, stop, usage, search):
    items = []  # each as it starts, what it gains by its end, and its deltas
    if thinking:
        items.append(({"type": "reasoning", "id": f"rs_{next(SERIAL)}", "summary": []},
                      {"summary": [{"type": "summary_text", "text": thinking}],
                       "encrypted_content": signature(thinking)},
                      "reasoning_summary_text", cut(thinking)))
    cited = {"annotations": [{"type": "url_citation", **search}]} if search else {}
    if search:
        items.append(({"type": "web_search_call", "id": f"ws_{next(SERIAL)}"},
                      {"action": {"type": "search", "query": search["query"]}}, "", []))
    if text:
        items.append(({"type": "message", "id": f"msg_{next(SERIAL)}", "role": "assistant"},
                      {"content": [{"type": "output_text", "text": "".join(text), **cited}]},
                      "output_text", text))
    for call_id, name, arguments in calls:
        if arguments.startswith("*** Begin Patch"):
            items.append(({"type": "custom_tool_call", "id": f"ctc_{next(SERIAL)}",
                           "call_id": call_id, "name": name, "input": ""}, {"input": arguments},
                          "custom_tool_call_input", cut(arguments)))
            continue
        items.append(({"type": "function_call", "id": f"fc_{next(SERIAL)}", "call_id": call_id,
                       "name": name, "arguments": ""}, {"arguments": arguments},
                      "function_call_arguments", cut(arguments)))
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "scripted",
            "output": []}
    out = [{"type": "response.created", "response": head}]
    for index, (item, gains, kind, pieces) in enumerate(items):
        out.append({"type": "response.output_item.added", "output_index": index, "item": item})
        out += [{"type": f"response.{kind}.delta", "output_index": index, "delta": piece,
                 **padding()}
                for piece in pieces]
        out.append({"type": "response.output_item.done", "output_index": index,
                    "item": {**item, **gains}})
    reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(stop)
    status = "incomplete" if reason else "completed"
    closing = {**head, "status": status,
               "incomplete_details": reason and {"reason": reason},
               "usage": openai_usage(usage, "input", "output")}
    return named([*out, {"type": f"response.{status}", "response": closing}])


def events(api, reply):
    calls = []
    for call in reply.get("calls", []):
        given = call.get("input", {})
        calls.append((call.get("id", f"call_{os.getpid()}_{next(SERIAL)}"), call["name"],
                      given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)))
    usage = {"input": 10, "output": 5, "cache_read": 0, "cache_write": 0, **reply.get("usage", {})}
    bound = functools.partial(anthropic, binding=reply.get("binding", ""))
    encode = {"anthropic": bound, "chat": chat, "responses": responses}[api]
    return encode(cut(reply.get("text", ""), reply.get("pieces", 2)), reply.get("thinking", ""),
                  calls, reply.get("stop", "tool_use" if calls else "end"), usage,
                  reply.get("search"))
