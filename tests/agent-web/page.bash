#!/usr/bin/env bash
# What the tests of agent-web's page share.

visit() { serve && page open "$URL"; }
shows() { page until "document.body.innerText.includes('$1')"; }
reload() { page reload && page frame; }
field_is() { page until "document.querySelector('$1')?.value === '$2'"; }
locked() { page until "document.querySelector('#send')?.disabled === $1"; }
drafted() { eventually grep -qs "$1" ".agent-web/inbox/draft-$2.json"; }
