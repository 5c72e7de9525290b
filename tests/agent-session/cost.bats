#!/usr/bin/env bats

load ../support/common

# reply DAY MODEL PROMPT READ WRITTEN: one that cost a dollar.
reply() {
    echo "{\"type\":\"assistant\",\"content\":[],\"time\":\"2020-01-0$1T12:00:00Z\",\"model\":\"$2\",\"prompt\":\"$3\",\"cost_usd\":1,\"usage\":{\"output\":1,\"cache_read\":$4,\"cache_write\":$5}}"
}

@test "cost counts by session, day and model, names the cause of each miss, and counts a fork once" {
    id=$(agent-session new)
    {
        echo '{"type":"user","text":"go"}'
        reply 1 a p 0 10000; reply 1 a p 10000 0; reply 1 a q 0 10000
        echo '{"type":"clearing","kept":0,"records":[]}'
        reply 2 a q 5000 5000; reply 2 b q 0 10000; reply 2 b q 0 10000
        echo '{"type":"compaction","kept":0,"summary":"s","time":"2020-01-02T12:00:00Z","cost_usd":1,"usage":{"output":9}}'
    } | agent-session append "$id" >/dev/null
    agent-session fork "$id"
    TZ=UTC run -0 agent-session cost --output ndjson
    holds 'map(select(.session) | [.cost_usd, .hit_rate]) == [[7, 0.25]]
       and map(select(.day) | [.day, .cost_usd]) == [["2020-01-01", 3], ["2020-01-02", 4]]
       and map(select(.model) | [.model, .requests]) == [["a", 4], ["b", 3]]
       and map(select(.miss) | [.miss, .tokens]) == [["clearing", 5000], ["expiry", 10000], ["model", 10000], ["prompt", 10000]]'
    run -0 agent-session cost "$id" --by session
    [[ ${lines[1]} =~ ^$id\ +7\ +60000\ +15\ +25%\ +\$7.00$ ]]
}
