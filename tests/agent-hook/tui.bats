#!/usr/bin/env bats
# A plugin as its user sees it, in the terminal interface.
load ../support/common
load ../agent-tui/screen

@test "a plugin's command prints, fails or speaks for the user, and its notice bears its name" {
    cat >"$CONFIG/aide" <<'PLUGIN'
#!/bin/sh
while read -r record; do
    case $record in
    '{"type":"configure"'*) echo '{"type":"command","name":"aid","description":"Helps"}'
                            echo '{"type":"ready"}' ;;
    *'"text":"print"'*) echo '{"type":"host","call":"notify","text":"noticed"}' && read -r record
                        echo '{"type":"invoked","print":"printed"}' ;;
    *'"text":"fail"'*) echo '{"type":"invoked","error":"it went wrong"}' ;;
    *'"text":"send"'*) echo '{"type":"invoked","send_user_message":"from the command"}' ;;
    *'"text":"host"'*) echo '{"type":"host","call":"send_user_message","text":"from the host call"}'
                       read -r record && echo '{"type":"invoked","print":""}' ;;
    esac
done
PLUGIN
    chmod +x "$CONFIG/aide"
    config 'plugins: [{path: aide, allow_send_message: true}]'
    model chat "$(says first)" "$(says second)"
    start
    sees 'has allow_send_message'
    enter '/aid print'; sees printed noticed
    enter '/aid fail'; sees 'it went wrong'
    ask '/aid send'
    ask '/aid host'
    holds '[.[].body.messages[-1].content | tostring] | (.[0] | test("from the command"))
        and (.[1] | test("from the host call"))' "$REQUESTS"
    [[ $(scrollback) == *'[plugin aide] noticed'*$'from aide\n┃ from the host call'* ]]
    shown_times 4 '[plugin aide]'
}
