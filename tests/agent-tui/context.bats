#!/usr/bin/env bats

load ../support/common
load screen

@test "/context breaks the window down, and names the cause of the last miss" {
    seq 3000 >numbers
    model anthropic '{"calls":[{"name":"read","input":{"path":"numbers"}}],"usage":{"input":0,"cache_read":1000,"cache_write":1000}}' \
        '{"text":"the reply","usage":{"input":0,"cache_write":6000}}'
    start go
    sees 'the reply'
    enter /context
    sees 'Context: 6.0k tokens'
    sees 'tool results'
    sees 'last miss: 2.0k tokens, cause: expiry'
}
