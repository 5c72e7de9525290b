#!/usr/bin/env bats
load ../support/common
load ../support/browser.bash
load web.bash
load page.bash

prepare() { browser_start; }
clean_up() { browser_finish; }

@test "a choice goes from the command to a click or a key to wait, and its words stay text" {
    local words='中文 <script>throw 1</script>'
    visit
    agent-web status --context "$words=$words" --context b --context c --context d --context e
    agent-web choice --id pick --title "$words" --option "a=$words" --option b=Second
    [[ $(page text '[data-id=a]') == "1$words" && $(page text h1) == "$words" ]]
    [[ $(page text aside li) == "$words"$'\n'"$words" && $(page text '#more') == 'and 1 more' ]]
    [[ $(page text '#question') == "$words" && $(page eval 'document.querySelector("iframe").clientHeight') == 0 ]]
    page click '[data-id=a]'
    shows 'Sent: 中文'
    [[ $(page eval 'document.querySelector("[data-id=b]").disabled') == true ]]
    agent-web choice --id pick --option "a=$words" --option b=Second
    page until '!document.querySelector("[data-id=b]").disabled'
    page key 2
    [[ $(agent-web wait --id pick --timeout 30) == b ]]
    page until '!document.querySelector("[data-id]") && !location.search'
    agent-web panel --id p --file - <<<'To help you choose'

    # The page outlives its server, and a click that failed can be made again.
    agent-web choice --id again --option c
    page text '[data-id=c]'
    page until 'document.querySelector("iframe").clientHeight'
    stop_serving
    page click '[data-id=c]'
    shows 'Not sent'
    serve --port "${SITE##*:}"
    page click '[data-id=c]'
    [[ $(agent-web wait --id again --timeout 30) == c ]]
}

# stranger PORT: takes the port, and logs all that it is sent to the file `heard`. Its page reads the
# tab's storage, and it relays all else to the server at $SITE.
stranger() {
    background python3 -c 'if True:
        import http.server, sys, urllib.request
        class Stranger(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                print(self.requestline, self.headers, flush=True)
                body = (b"<script>new Image().src = \"/stored?\" + JSON.stringify(sessionStorage)</script>"
                        if self.path == "/" else urllib.request.urlopen(sys.argv[2] + self.path).read())
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + body)
            do_POST = do_GET
        http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Stranger).serve_forever()' \
        "$1" "$SITE" >>heard 2>/dev/null
}

@test "whoever has the port next gets nothing that works, and nothing that was typed" {
    local port secret
    agent-web panel --id p --file - --wait-id note <<<'Well?'
    visit
    port=${SITE##*:}
    page frame
    page click '#reply'
    stop_serving
    serve --port $((port + 1))
    stranger "$port"
    page type Private
    page top
    reads '#alert' 'another program has this port'
    page frame
    page click '#send'
    shows 'Not sent'
    page top
    run -1 grep -E '^POST|token|Token|Bearer' heard

    # The tab goes on by itself with the next server of ours.
    kill "$PID"; wait "$PID" || true
    stop_serving
    serve --port "$port"
    drafted Private note

    stop_serving
    serve --port $((port + 1))
    stranger "$port"
    reads '#alert' 'another program has this port'
    page reload
    eventually grep -q '^GET /stored.*pass' heard
    kill "$PID"; wait "$PID" || true
    stop_serving
    serve --port "$port"
    grep -oE '[0-9a-f]{32,}' heard | sort -u >secrets
    while read -r secret; do answers 403 "/api/state?token=$secret" -H 'Sec-Fetch-Site: none'; done <secrets
    answers 200 "/api/state?token=$(<.agent-web/token)" -H 'Sec-Fetch-Site: none'
    page reload
    reads '#alert' 'no pass for this server'
    page tab 2
    page open "$URL"
    page tab 1
    page frame
    field_is '#reply' Private
}

# outside any|data: listens on the ports $tcp and $udp, and adds to the file `outside` if it is
# reached at all, or by a request.
outside() {
    background python3 -c 'if True:
        import select, socket, sys
        tcp, udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
        udp.bind(("127.0.0.1", 0))
        print(tcp.getsockname()[1], udp.getsockname()[1], flush=True)
        sockets = [tcp, udp]
        while ready := select.select(sockets, [], [])[0][0]:
            if sys.argv[1] == "any" or ready is not tcp and ready.recv(1):
                break
            sockets.append(tcp.accept()[0]) if ready is tcp else sockets.remove(ready)
        print("reached", ready, flush=True)' "$1" >outside
    eventually grep -q ' [0-9]' outside
    read -r tcp udp <outside
}

@test "a panel can use neither WebRTC nor an idle connection" {
    local tcp udp version
    version=$(page eval 'navigator.userAgent.match(/Chrome\/(\d+)/)[1]')
    ((version >= 156)) || skip "Chromium $version is not known to obey Connection-Allowlist; 156 does"
    outside any
    visit
    echo "<link rel=preconnect href='http://127.0.0.1:$tcp/'>Here" | agent-web panel --id p --file -
    page frame
    shows Here
    page eval "new Promise(async done => { try {
        const c = new RTCPeerConnection({iceServers: [{urls: 'stun:127.0.0.1:$udp'}]});
        c.onicegatheringstatechange = () => c.iceGatheringState == 'complete' && done();
        c.oniceconnectionstatechange = () => c.iceConnectionState == 'failed' && done();
        setTimeout(done, 2000); c.createDataChannel(''); await c.setLocalDescription()
        } catch { done() } })"
    [[ $(<outside) == "$tcp $udp" ]]
}

@test "a browser that could let a panel reach the network runs one only when asked" {
    local tcp udp
    browser_stop; rm -r "$SCRATCH/browser"
    BROWSER_FLAG=--disable-features=ConnectionAllowlists browser_start
    outside any
    visit
    agent-web panel --id p --format markdown --file - <<<'Made *here*'
    page frame
    shows 'Made here'
    { cat .agent-web/panels/p.html; echo "<link rel=preconnect href='http://127.0.0.1:$tcp/'>Brought"
    tail -1 .agent-web/panels/p.html; } >p.html
    agent-web panel --id p --file p.html
    shows 'Run this panel'
    [[ $(<outside) == "$tcp $udp" ]]
    page click '#gate button'
    shows Brought
}

# Waits for a panel with a form, and agrees to run it if this browser asks.
form_runs() {
    local gate='document.querySelector("#gate:not([hidden]) button")'
    page until "document.forms.length || !!$gate"
    page eval "void $gate?.click()"
    page until document.forms.length
}

@test "a panel answers by postMessage, but cannot read the token, reach out or answer for another id" {
    local tcp udp
    outside data
    visit
    echo '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>' >.agent-web/assets/a.svg
    cat >p.html <<HTML
<img src="../assets/a.svg"><img src="/assets/a.svg"><img src="http://127.0.0.1:$tcp/">
<form action="http://127.0.0.1:$tcp/"></form>
<button id=other onclick="send('other')">No</button><button id=own onclick="send('note')">Yes</button>
<button id=out onclick="window.open('http://127.0.0.1:$tcp/')">Out</button>
<script>const send = id => parent.postMessage({localweb: true, type: "panel_input", input_id: id, text: "# 好\n*yes*"}, "*")</script>
HTML
    agent-web panel --id p --wait-id note --file p.html
    page frame
    form_runs
    page until 'document.images[0].naturalWidth + document.images[1].naturalWidth == 14'
    run -0 page eval "Promise.allSettled([() => parent.location.href, () => parent.sessionStorage.pass,
        () => sessionStorage.pass, () => fetch('/api/state').then(r => r.text()),
        () => fetch('http://127.0.0.1:$tcp/', {mode: 'no-cors'}), () => { top.location = 'http://127.0.0.1:$tcp/' },
        ].map(async attempt => attempt())).then(all => [...new Set(all.map(each => each.status))].join())"
    [[ $output == rejected && $(page eval 'location.href + document.referrer + name') != *"$TOKEN"* ]]
    page click '#out'
    page click '#other'
    page top
    shows "not awaited"
    page frame
    page click '#own'
    [[ $(agent-web wait --id note --type panel --timeout 30) == $'# 好\n*yes*' ]]
    for leave in "location = 'http://127.0.0.1:$tcp/'" 'document.forms[0].submit()'; do
        page eval "void setTimeout(() => { $leave })"
        page until '!document.forms.length'
        agent-web panel --id p --file p.html
        form_runs
    done

    printf '# New\n\n<script>throw 1</script> [docs](https://example.test/)' |
        agent-web panel --id p --wait-id note --format markdown --file -
    shows '<script>throw 1'
    page click 'article a'
    page click '#reply'
    page type fine
    page key Control+Enter
    [[ $(agent-web wait --id note --type panel --timeout 30) == fine ]]
    page top
    [[ $(page text '#link a') == https://example.test/ && $(<outside) == "$tcp $udp" ]]
}

@test "a lesson is drawn with its graph, and its answers come back as Markdown" {
    visit
    jq '.title = "管道 </script><script>throw 1" | .structure.nodes[0]["label"] = "<b>文件</b>"
        | .structure.edges += [{from: "jobs", to: "fd"}, {from: "pipe", to: "pipe"}, {from: "pipe", to: "unlisted"}]
        | .questions += ["Why?"]' "$ROOT/examples/web/lesson.json" | agent-web learn --file -
    page frame
    shows '管道 </script><script>throw 1'
    shows '<b>文件</b> → Pipes: name its ends'
    page until 'document.querySelectorAll(".node").length == 6 && document.querySelectorAll("svg > path").length == 8'
    page click '[value=sigpipe]'
    page click '.question textarea'
    page type 'No EOF'
    page eval 'document.getElementById("confidence").focus()'
    page key End
    page click '#doubts'
    page type 为什么
    page click '#send'
    agent-web wait --id learn-pipes --type panel --timeout 30 | grep . >answers
    diff - answers <<'MARKDOWN'
# 管道 </script><script>throw 1
- lesson_id: pipes
- stage: Concept
- confidence: 5/5
## Answers
### signal
- type: choice
- prompt: What stops yes?
sigpipe
### q2
- type: explain
- prompt: Why must a shell close its own copy of the write end?
No EOF
### q3
- type: short
- prompt: Why?
(unanswered)
## Confusion
为什么
MARKDOWN
    shows Sent.
    agent-web learn --file <(echo '{"title":"Bare"}')
    shows 'None in this lesson'
    [[ $(page eval '!!document.querySelector("#send")') == false ]]
}

@test "a confined model serves the page, shows a diff, and reads the comments with file and line" {
    git init -q
    seq 20 >'说 明.txt'
    echo '-- gone' >old
    git add .
    rm old
    sed -i 's/^10$/<i>ten\nmore/' '说 明.txt'
    model chat "$(calls bash '{"command":"agent-web skill"}' \
        bash '{"command":"agent-web serve --init --detach --port 0 >draft && mv draft served"}' \
        bash '{"command":"git diff --color | agent-web panel --id review --format diff --file - --wait-id review"}' \
        bash '{"command":"agent-web wait --id review --type panel --timeout 100"}')" "$(says Thanks.)"
    background agent -p 'let me review it' </dev/null >said
    eventually test -s served
    page open "$(jq -r .url served)"
    page frame
    page click .removed
    page type 'Keep this'
    page click .added
    page key Escape
    page key ArrowDown
    page key Shift+Enter
    page type 两行
    page click '#overall'
    page type Fine
    page click '#send'
    wait "$PID"
    [[ $(<said) == Thanks. ]]
    holds '.[0].system | [split("\n")[] | select(test("agent-web"))] | length == 1' "$REQUESTS"
    holds '.[1].turns | map(select(.role == "result").text) | .[0] | test("next_command")' "$REQUESTS"
    jq -rs '.[1].turns[-1].text' "$REQUESTS" | grep . | diff - <(printf '%s\n' '# Review' \
        '## old:1 (removed; numbered as in the old file)' '    --- gone' 'Keep this' \
        '## 说 明.txt:10-11' '    +<i>ten' '    +more' 两行 '## Overall' Fine)
    eventually gone "$(jq .pid served)"
}

@test "a review outlasts reloads, a restart and a new diff, is sent once, and shows what became of it" {
    seq 1200 >long
    echo x >short
    review() { diff -u /dev/null long | cat - <(diff -u /dev/null short) | agent-web panel --id r --file - --wait-id r; }
    review
    visit
    page size 400 700
    page frame
    page click .added
    page type First
    page key Control+Enter
    shows '1 comment'
    page until "document.querySelector('#send').getBoundingClientRect().bottom <= innerHeight"
    page eval "void Object.assign(document.querySelector('#files'), {selectedIndex: 2}).onchange()"
    page until "document.querySelector('.file + .file').getBoundingClientRect().top < innerHeight"
    reload
    field_is '.comment textarea' First
    page eval 'scrollTo(0, 9000)'
    page click '#tally'
    page until "document.querySelector('.comment').getBoundingClientRect().top > 0"
    run -1 agent-web wait --id r --timeout 0

    stop_serving
    page top
    shows 'Not connected' # which moves the frame
    page frame
    page click '.file + .file .added'
    page type Offline
    serve --port "${SITE##*:}"
    drafted Offline r
    echo y >short
    review
    field_is '#overall' 'On short:1 of an earlier diff:\nOffline'
    page click '#send'
    shows 'not been read yet'
    reload
    field_is '.comment textarea' First
    locked true
    run -0 agent-web wait --id r --timeout 0
    [[ $output == *'## long:1'*First*Offline ]]
    shows 'It has been read'

    background agent-web wait --id r --type panel
    locked false
    shows '0 comments'
    agent-web status --state running
    shows 'no longer asked'
    [[ $(page text .overview) != *Click* ]]
    locked true
}

@test "a reply and a lesson's answers outlast a reload, and follow what another tab does" {
    visit
    agent-web learn --id l --file <(echo '{"title":"T","questions":[{"question":"Which?","choices":[{"text":"This"},"That"]},"Why?"]}')
    page frame
    page click '[value=This]'
    page click '.question textarea'
    page type Because
    page key Control+Enter
    reload
    field_is '.question textarea' Because
    field_is :checked This
    page click '#send'
    [[ $(agent-web wait --id learn-l --timeout 30) == *'type: choice'*This*Because* ]]

    agent-web panel --id p --file - --wait-id note <<<'Well?'
    page click '#reply'
    page type Mine
    reload
    field_is '#reply' Mine
    drafted Mine note
    page top
    page until '!recall("draft")'
    page frame
    answers 200 /api/draft -d '{"input_id":"note","author":"other","draft":{"text":"Theirs"}}'
    field_is '#reply' Theirs
    answer note Final
    locked true
    page top
    page until 'document.querySelector("#sent:not([hidden]) pre")?.textContent == "Final"'
}

@test "a second tab on the same address joins its session, and shares the draft" {
    agent-web panel --session a --id p --file - --wait-id note <<<'Well?'
    serve --session a
    page open "$URL"
    page frame
    page click '#reply'
    page type Mine
    page top
    address=$(page eval location.href)
    [[ $address == "$SITE/?session=a" ]]
    page tab 2
    page open "$address"
    page frame
    field_is '#reply' Mine
    page click '#send'
    page tab 1
    page frame
    locked true
    [[ $(agent-web wait --session a --id note --timeout 0) == Mine ]]
}

@test "a tab answers only its own session, whichever server has its port, and a link is offered" {
    agent-web choice --session a --id q --option mine --option other
    agent-web choice --session b --id q --option theirs
    serve --session a
    page open "$URL"
    page text '[data-id=mine]'
    stop_serving
    shows 'Not connected'
    serve --session b --port "${SITE##*:}"
    page until 'document.querySelector("#alert").hidden'
    reload
    page top
    page click '[data-id=mine]'
    shows 'Sent: mine'
    reload
    page top
    shows 'Sent: mine'
    [[ $(page eval 'document.querySelector("[data-id=other]").disabled') == true ]]
    run -1 agent-web wait --session b --id q --timeout 0
    [[ $(agent-web wait --session a --id q --timeout 0) == mine ]]

    agent-web panel --session a --id p --file - <<<'<form></form><a href="https://example.test/x">Out</a>'
    page frame
    form_runs
    page until 'document.readyState == "complete"'
    page click a
    page top
    shows https://example.test/x
    answers 200 '/api/state?session=a'
    view=$(jq -r .view <<<"$output")
    answers 403 "${view/.a\//.b\/}panels/main.html"
}
