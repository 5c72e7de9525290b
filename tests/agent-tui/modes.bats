#!/usr/bin/env bats
# What the user lets a run do, and when it may end: /until, plan mode and the answers to a question.

load ../support/common
load screen

@test "/until shows in the footer, and its check is a card" {
    model chat "$(says early)" "$(calls bash '{"command":"touch fixed"}')" "$(says mended)" "$(says unchecked)"
    start
    enter '/until ls fixed'
    sees 'until ls fixed' 'Each run now goes on'
    ask go
    sees 'No such file' mended
    rm fixed
    enter /until
    sees 'Runs now end'
    ask again
    holds 'length == 4' "$REQUESTS"
}
