/* version.h: the toolkit's version, and that of the records its programs exchange. */
#pragma once

#define AGENT_VERSION "0.1.0"
#define PROTOCOL_VERSION 1
