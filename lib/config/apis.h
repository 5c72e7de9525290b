/* apis.h: the wire protocols. For each NAME, cmd/agent-stream/wire/NAME.c defines wire_NAME. */
#pragma once

#define APIS(ROW) ROW(anthropic) ROW(chat) ROW(responses)
