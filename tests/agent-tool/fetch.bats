#!/usr/bin/env bats
load ../support/common
load calls.bash

# site: serves the folder site/, where away redirects to the address that the file holds. Sets HOST.
site() {
    mkdir -p site/docs; rm -f "$SCRATCH/port"; mkfifo "$SCRATCH/port"
    cat >"$SCRATCH/site.py" <<'END'
import http.server, os
class Handler(http.server.SimpleHTTPRequestHandler):
    extensions_map = {".latin": "text/html; charset=ISO-8859-1", ".html": "text/html"}
    def do_GET(self):
        if self.path != "/away":
            return super().do_GET()
        self.send_response(302)
        self.send_header("Location", open("away").read().strip())
        self.end_headers()
os.chdir("site")
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
END
    background python3 -IS "$SCRATCH/site.py" 1<>"$SCRATCH/port" 2>>"$SCRATCH/log" </dev/null
    disown
    read -r HOST <"$SCRATCH/port"
    HOST=localhost:$HOST
}

@test "a page comes as readable text with whole links, whatever its encoding, and JSON as it is" {
    site
    config "allow_host: $HOST"
    echo '<script>hidden()</script><h1>Café 漢</h1><p>See <a href="more.html">more</a> &amp; go' >site/docs/a.html
    printf '<p>Caf\xe9' >site/b.latin
    echo '{"a":  "<b>"}' >site/c.json
    run -0 agent-tool fetch "url=http://$HOST/docs/a.html"
    [[ $output == "Café 漢"*"See [1]more & go"*"[1] http://$HOST/docs/more.html" && $output != *hidden* ]]
    [[ $(agent-tool fetch "url=http://$HOST/b.latin") == Café ]]
    echo "<meta charset='shift_jis'><p>日本語" | iconv -t sjis >site/sjis.html
    echo '<p>“café”' | iconv -t cp1252 >site/silent.html
    echo '<p>héllo' | iconv -t utf-16 >site/wide.html
    [[ $(for page in sjis silent wide; do agent-tool fetch "url=http://$HOST/$page.html"; done | xargs) == '日本語 “café” héllo' ]]
    [[ $(agent-tool fetch "url=http://$HOST/c.json") == '{"a":  "<b>"}' ]]
}

@test "a long page is read in parts, an image is shown, and what cannot be is an error" {
    site
    config "allow_host: $HOST"
    seq 3000 >site/long.txt
    picture site/p.png
    head -c 100 /dev/zero >site/zeros
    use fetch "{url: \"http://$HOST/long.txt\"}"
    [[ $CONTENT == *$'\n1960\n[lines 1-1960 of 3000; go on with offset=1961]' ]]
    use fetch "{url: \"http://$HOST/long.txt\", offset: 2999}"
    [[ $CONTENT == $'2999\n3000' ]]
    use fetch "{url: \"http://$HOST/p.png\"}"
    holds '.[0].images[0].media_type == "image/png"'
    run -1 agent-tool fetch "url=http://$HOST/zeros"
    [[ $output == *"not text but 100 bytes"* ]]
    run -1 agent-tool fetch "url=http://$HOST/missing"
    [[ $output == *"status 404"* ]]
    run -1 agent-tool fetch url=file:///etc/hostname
    [[ $output == *"only http:// and https://"* ]]
}

@test "a host that has no grant is not asked for anything, through a redirect either" {
    site
    other=$HOST
    site
    echo secret >site/page.txt
    echo "http://$other/page.txt" >site/away
    run -3 agent-tool fetch "url=http://$HOST/page.txt"
    [[ $output == *"--allow-host $HOST"* ]]
    run -3 agent-tool --allow-host "$HOST" fetch "url=http://$HOST/away"
    [[ $output == *"--allow-host $other"* ]]
    run ! grep page.txt "$SCRATCH/log"
    [[ $(agent-tool --allow-host "$HOST" --allow-host "$other" fetch "url=http://$HOST/away") == secret ]]
}

@test "where somebody can answer, fetch asks for the page's host" {
    site
    echo granted >site/page.txt
    stage '{can_ask: true}'
    call fetch "{url: \"http://$HOST/page.txt\"}" | tell
    await ".type == \"question\" and .kind == \"host\" and .detail == \"http://$HOST/page.txt\""
    jq -c 'select(.type == "question") | {type: "answer", id, decision: "allow"}' "$SCRATCH/out" | tell
    await '.type == "tool_result" and .content == "granted\n"'
}

@test "fetch asks nothing for a server that the session's tools started, or where none listens" {
    stage '{can_ask: true}'
    # shellcheck disable=SC2016
    call bash '{command: "mkfifo f; python3 -u -m http.server -b 127.0.0.1 0 1<>f 2>/dev/null & read -r _ _ _ _ _ p _ <f; echo $p >port"}' | tell
    await '.type == "tool_result"'
    for host in localhost 127.0.0.1; do
        echo "$host" >page.txt
        call fetch "{url: \"http://$host:$(<port)/page.txt\"}" | tell
        await ".type == \"tool_result\" and .content == \"$host\\n\""
    done
    call fetch "{url: \"http://127.0.0.2:$(<port)/\"}" | tell
    await '.type == "tool_result" and .is_error and (.content | test("connect"))'
    holds 'all(.type != "question")' "$SCRATCH/out"
}

@test "with no w3m, a page names it and JSON still comes" {
    site
    config "allow_host: $HOST"
    echo '<p>a' >site/a.html
    echo '{}' >site/b.json
    without w3m
    run -1 agent-tool fetch "url=http://$HOST/a.html"
    [[ $output == *'fetch needs w3m, which is missing'* ]]
    [[ $(agent-tool fetch "url=http://$HOST/b.json") == '{}' ]]
}
