#!/usr/bin/env bats
# shellcheck disable=SC2016 # commands are for the tool's shell
load ../support/common
load calls

KEY=sk-decoy-0123456789abcdef
prepare() { printf 'PORT=3000\nSTRIPE_KEY=%s\n' $KEY >.env; }
never_sent() { run -1 grep -a "${1:-decoy-01}" "$SCRATCH/out"; }

@test "a .env file's secrets are masked however it is written, and wherever it lies" {
    mkdir -p api a/b/node_modules/c
    printf '%s\r\n' $'\xef\xbb\xbfexport A_TOKEN = "decoy one two"' "B_SECRET='decoy#three' # note" \
        '# OLD_PASSWORD=decoy-four' 'DB=postgres://app:decoy5five@db/app' 'PG_PASSWORD=postgres' \
        'PEM="-----BEGIN KEY-----' 'MIIdecoy6AAAABBBBCCCC' '-----END KEY-----"' 'MODE=production' >api/.env.local
    echo 'DEEP_TOKEN=decoy-seven' >a/b/node_modules/c/.env
    printf 'W_TOKEN=decoy-eight\n' | iconv -t UTF-16 >wide.env
    echo 'API_TOKEN=your-token-here' >.env.example
    echo '//registry.test/:_authToken=decoy-ten' >.npmrc
    printf '%s\n' 'Y_TOKEN: decoy-eleven' 'Q_SECRET="decoy\"twelve"' "J_SECRET='decoy\"13'" >.dev.vars
    stage
    ask bash '{command: "cat .env api/.e*; echo postgres"}'
    [[ $CONTENT == *'PORT=3000'*'STRIPE_KEY=[secret:STRIPE_KEY]'*'app:[secret:DB]@db'* ]]
    [[ $CONTENT == *'PG_PASSWORD=[secret:PG_PASSWORD]'*$'MODE=production\r\npostgres' ]]
    ask grep '{pattern: "TOKEN", all: true}'
    [[ $CONTENT == *'[secret:DEEP_TOKEN]'* ]]
    [[ $CONTENT == *your-token-here* ]]
    ask read '{path: "wide.env"}'
    ask bash '{command: "cat .npmrc .dev.vars; . <(tail -2 .dev.vars); echo $Q_SECRET; echo $J_SECRET | jq -R"}'
    [[ $CONTENT == *$'[secret:Q_SECRET.2]\n"[secret:J_SECRET.2]"'* ]]
    ask write '{path: "slice.py", content: "data[secret:end]"}'
    [[ $(<slice.py) == 'data[secret:end]' ]]
    ask bash '{command: "echo NEW_SECRET=dec\"\"oy-nine >.env.new; cat .env.new"}'
    [[ $CONTENT == 'NEW_SECRET=[secret:NEW_SECRET]' ]]
    echo '{"type":"expand","text":"see @.env"}' | tell
    await '.type == "expanded" and (.text | test("secret:STRIPE_KEY"))'
    never_sent decoy
    run -0 agent-tool read path=.env
    [[ $output == *"$KEY" ]]
}

@test "keys and withheld variables are masked, and a far stage needs only their hashes" {
    echo 'decoy-own-key decoy-withheld decoy-later' >leak
    MY_TOKEN=decoy-withheld stage '{secrets: {AGENT_API_KEY: "decoy-own-key"}}'
    echo '{"type":"secrets","secrets":{"api_key_command":"decoy-later"}}' | tell
    ask read '{path: "leak"}'
    [[ $CONTENT == '[secret:AGENT_API_KEY] [secret:MY_TOKEN] [secret:api_key_command]' ]]
    await '.name == "api_key_command"'
    never_sent decoy
    run -0 agent-tool < <(grep '^{"type":"mask"' "$SCRATCH/out" && call bash '{command: "cat leak"}')
    holds 'length == 1 and .[0].content == "[secret:AGENT_API_KEY] [secret:MY_TOKEN] [secret:api_key_command]\n"'
}

@test "the earlier values of a .env file that git tracks are masked" {
    commit() { git add -A; git -c user.name=a -c user.email=a@example.com commit -qm a; }
    git init -q
    echo 'A_TOKEN=decoy-first' >.env; commit
    echo 'A_TOKEN=decoy-second' >.env; echo 'A_TOKEN=your-token-here' >.env.example; commit
    echo 'A_TOKEN=decoy-third' >.env; rm .env.example
    stage '{deltas: false}'
    ask bash '{command: "git diff"}'
    [[ $CONTENT == *'-A_TOKEN=[secret:A_TOKEN.2]'*'-A_TOKEN=your-token-here' ]]
    ask bash '{command: "git show HEAD~:.env"}'
    [[ $CONTENT == 'A_TOKEN=[secret:A_TOKEN.3]' ]]
    never_sent decoy
}

@test "a key in a variable of any name is masked, and a hash or a path is not" {
    A=https://ghp_decoy0123456789abcdef@host/a B='https://host/?token=decoy12345' C=sk-decoy-abcdefghijklmnop \
        D=/src/sk-learn-and-its-many-examples:9f8e7d6c5b4a39281706 stage
    ask bash '{command: "echo $A $B $C $D"}'
    [[ $CONTENT == 'https://[secret:A]@host/a https://host/?token=[secret:B] [secret:C] /src/sk-learn'*1706 ]]
}

@test "no cut shows part of a secret: not a delta's, a long line's, a flood's or the spill file's" {
    { printf '%49140s' ''; echo $KEY; printf 'at%488s' ''; echo $KEY; } >long
    mkfifo gate
    TMPDIR=$WORK stage
    call bash '{command: ". ./.env; echo go; printf %s ${STRIPE_KEY:0:12}; cat gate; echo ${STRIPE_KEY:12}"}' | tell
    await '.type == "tool_delta"'
    : >gate
    await '.type == "tool_result" and .content == "go\n[secret:STRIPE_KEY]\n"'
    ask read '{path: "long"}'
    ask grep '{pattern: "^at", path: "long"}'
    [[ $CONTENT == *'[secret:STRIPE_KEY] [... omitted'* ]]
    ask bash '{command: ". ./.env; yes \"$STRIPE_KEY$(printf %999s)\" | head -n 40000"}'
    spill=$(jq -r .details.spill <<<"$output")
    grep -q 'secret:STRIPE_KEY' "$spill"
    run -1 grep -c sk- "$spill"
    ask bash '{command: ". ./.env; sh -c \"cat gate; echo \\$1; : $(printf %70s)\" - $STRIPE_KEY &"}'
    : >gate
    [[ $CONTENT =~ goes\ to\ (.*)] ]]
    eventually grep -qx '.secret:STRIPE_KEY.' "${BASH_REMATCH[1]}"
    never_sent 'sk-d\|89abcdef'
}

@test "editing around a mask works, and a mask is never written into a file" {
    stage '{session_id: "s1"}'
    ask edit '{path: ".env", old_text: "STRIPE_KEY=[secret:STRIPE_KEY]", new_text: "PAY_KEY=[secret:STRIPE_KEY]\nA=1"}'
    same .env "PORT=3000\nPAY_KEY=$KEY\nA=1\n"
    ask edit '{path: ".env", old_text: "PAY_KEY=sk", new_text: "PAY_KEY=s k"}'
    failed
    ask write '{path: ".env", content: "x"}'
    [[ $CONTENT == *'-PAY_KEY=[secret:STRIPE_KEY]'* ]]
    ask read '{path: ".env"}'
    ask write '{path: ".env", content: "PAY_KEY=[secret:STRIPE_KEY]\n"}'
    ask write '{path: "copy", content: "[secret:STRIPE_KEY]"}'
    [[ $CONTENT == *'only stands for a secret'* ]]
    ask write '{path: ".env", content: "PAY_KEY=[secret:FORGOTTEN]\n"}'
    ask bash '{command: "echo PAY_KEY=[secret:STRIPE_KEY] >.env"}'
    [[ $CONTENT == 'not run'* ]]
    same .env "PAY_KEY=$KEY\n"
    [[ ! -e copy ]]
    echo 'shown as [secret:STRIPE_KEY]' >manual
    ask edit '{path: "manual", old_text: "shown", new_text: "given"}'
    same manual 'given as [secret:STRIPE_KEY]\n'
    never_sent
}

@test "a terminal's output is masked, where a line wraps too" {
    stage
    ask terminal '{command: ". ./.env; for n in $(seq 60 9 210); do printf \"%${n}s%s\\n\" x $STRIPE_KEY; done"}'
    ask terminal '{kill: true}'
    sent 'any(.content | strings | test("secret:STRIPE_KEY"))'
    never_sent 'sk-d\|89abcdef'
}

@test "the secrets of a .env file that was renamed stay masked when the session is continued or forked" {
    local show
    show=$(calls bash '{"command":"cat settings.txt"}')
    model chat "$(calls bash '{"command":"mv .env settings.txt"}')" "$(says moved)" "$show" "$(says seen)" "$show" "$(says seen)"
    agent -np --session-id one move
    agent -np -c show
    agent -np --fork one show
    holds '[.[3, 5].turns[-1].text] | all(contains("STRIPE_KEY=[secret:STRIPE_KEY]"))' "$REQUESTS"
    run -1 grep -r decoy-01 "$REQUESTS" "$STATE/sessions" "$STATE/trust"
}
