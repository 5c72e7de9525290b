#!/usr/bin/env bats
# shellcheck disable=SC2016 # the confined shell expands these
# Package managers' registries, settings and caches. tests/bench/installs runs the real ones.
load ../support/common
load common

# lay FILE LINE...: in the home folder.
lay() { mkdir -p "$(dirname ~/"$1")" && printf '%s\n' "${@:2}" >~/"$1"; }

prepare() { unset CARGO_HOME GOPATH GOMODCACHE GOPROXY GRADLE_USER_HOME "${!npm_@}" "${!NPM_@}" "${!PIP_@}" "${!UV_@}"; }

@test "--allow-registries opens the mirrors that the user names, and none that a project or a comment does" {
    lay .npmrc $'\xef\xbb\xbfRegistry = https://NPM.invalid/a/\r' '; registry=https://no1.invalid' 'init-author-url=https://no2.invalid'
    lay .config/pip/pip.conf '[global]' 'proxy = http://no3.invalid' 'extra-index-url =' '  https://me:decoy@pip.invalid:8443/simple'
    lay .config/uv/uv.toml '[[index]]' 'url = "https://uv.invalid/simple"'
    lay .cargo/config.toml '[source.m]' 'registry = "sparse+https://cargo.invalid/"'
    lay .config/go/env 'GOPROXY=https://go.invalid,http://go2.invalid|direct'
    lay .yarnrc.yml 'npmRegistryServer: "https://yarn.invalid"'
    lay .m2/settings.xml '<settings xmlns="http://no4.invalid/"><!--' '<url>https://no5.invalid</url> -->' \
        '<mirrors><mirror><url>https://maven.invalid/m2</url></mirror></mirrors></settings>'
    echo 'registry=https://no6.invalid' >.npmrc
    mkdir .agent; echo 'index-url=https://no7.invalid' >pip.conf
    PIP_CONFIG_FILE=$PWD/pip.conf YARN_REGISTRY=https://env.invalid run -0 agent-tool policy --records --allow-registries
    holds 'map(select(.access == "reach").subject) | index("pypi.org:443") and (map(select(contains("invalid"))) | sort) ==
        ["cargo.invalid:443", "env.invalid:443", "go.invalid:443", "go2.invalid:80", "maven.invalid:443", "npm.invalid:443",
         "pip.invalid:8443", "uv.invalid:443", "yarn.invalid:443"]'
    run -0 agent-tool policy --records
    holds 'all(.access != "reach")'
    outside_server; other=$PORT; outside_server
    lay .npmrc "registry=http://127.0.0.1:$PORT/"
    run -7 confined curl -s "localhost:$other"
    [[ $output != *--allow-registries* ]]
    run -7 confined curl -s "localhost:$PORT"
    [[ $output == *"--allow-host localhost:$PORT"*--allow-registries* ]]
    config 'allow_registries: true'
    confined curl -sf "localhost:$PORT"
    run -7 confined curl -s "localhost:$other"
}

@test "tools get the user's settings without the secrets" {
    lay .npmrc 'registry=https://me:decoy@npm.invalid/' '//npm.invalid/:_authToken=decoy' '_AUTH = decoy' '# old decoy' 'save-exact=true'
    lay .config/pip/pip.conf '[global]' 'index-url = https://decoy@pip.invalid/simple'
    lay .config/uv/uv.toml '[[index]]' 'url = "https://u:de@coy@uv.invalid/simple"' 'password = """' decoy '"""'
    lay .cargo/config.toml '[registries.a]' 'index = "sparse+https://cargo.invalid/"' 'token = "decoy"'
    lay .config/go/env 'GOPROXY=https://u:decoy@go.invalid'
    lay .gradle/gradle.properties 'org.gradle.parallel=true' 'nexus=decoy' 'org.gradle.project.password=decoy'
    lay .m2/settings.xml '<settings><servers><server><password>decoy</password></server></servers><!-- decoy -->' \
        '<properties><gpg.passphrase>decoy</gpg.passphrase></properties><url>https://maven.invalid</url></settings>'
    PIP_EXTRA_INDEX_URL=https://u:decoy@extra.invalid run -0 confined sh -c 'cat "$npm_config_userconfig" "$PIP_CONFIG_FILE" \
        "${XDG_CONFIG_DIRS%%:*}/uv/uv.toml" "$CARGO_HOME/config.toml" "$GOENV" "$GRADLE_USER_HOME/gradle.properties" \
        "$MAVEN_USER_HOME/settings.xml"; echo "$PIP_EXTRA_INDEX_URL"'
    [[ $output != *coy* ]]
    [[ $output == *//npm.invalid/*save-exact*//pip.invalid*//uv.invalid*//cargo.invalid*//go.invalid*parallel=true*//maven.invalid*//extra.invalid* ]]
    run -1 confined cat ~/.npmrc ~/.m2/settings.xml ~/.gradle/gradle.properties ~/.config/pip/pip.conf
    [[ $output != *decoy* ]]
}

@test "a secret is left out whatever its name or spelling, and the settings beside it are kept" {
    lay .npmrc 'key[]="decoy"' 'key="-----BEGIN' 'decoy=' '-----END"' 'NPM_PASS=decoy' 'license=decoy' \
        "init-author-name=O'Decoy" 'fund=false ; decoy' '@auth0:registry=https://npm.invalid/@a?key=decoy' \
        'cdn=https://u:de/coy@cdn.invalid' '  save-prefix=~'
    lay .config/pip/pip.conf '[global] # decoy' 'timeout: 5' 'other: decoy' 'extra-index-url =' ' # decoy' \
        ' https://a.invalid/s?sig=decoy' ' https://b.invalid' 'trusted-host = a.invalid'
    lay .config/uv/uv.toml "'api-key' = 'decoy'" 'index = [' '{ url = "https://a.invalid", "password" = "decoy" },' ']' \
        'no-build-package = [' '"a", # decoy' ']' '[pip]' 'index-url = "https://uv.invalid" # decoy'
    lay .gradle/gradle.properties 'org.gradle.jvmargs=-Dssl.keyStorePass=decoy' 'org.gradle.project.signing=decoy' \
        "nexus=a\\" 'org.gradle.console=decoy' 'kotlin.daemon.jvmargs=-Xmx2g -Da=b'
    lay .gradle/init.gradle 'ext.signingKey = "decoy"'
    lay .m2/settings.xml '<properties><nvd>decoy</nvd><c><![CDATA[decoy]]></c><e/><v>17</v>' \
        '<db>jdbc:x://h/db?password=decoy</db></properties><id>kept</id>'
    lay .config/go/env 'GOPROXY=https://go.invalid,https://u:decoy@b.invalid|direct' 'GOPRIVATE=a.invalid/secret'
    run -0 confined sh -c 'cat "$npm_config_userconfig" "$PIP_CONFIG_FILE" "${XDG_CONFIG_DIRS%%:*}/uv/uv.toml" \
        "$GRADLE_USER_HOME"/*.* "$MAVEN_USER_HOME/settings.xml" "$GOENV"'
    diff - <(echo "$output") <<'END'
fund=false
@auth0:registry=https://npm.invalid/@a
cdn=https://cdn.invalid
save-prefix=~
[global]
timeout: 5
extra-index-url =
 https://a.invalid/s
 https://b.invalid
trusted-host = a.invalid
no-build-package = [
 "a",
 ]
[pip]
index-url = "https://uv.invalid"
kotlin.daemon.jvmargs=-Xmx2g -Da=b
<properties><v>17</v>
<db>jdbc:x://h/db</db></properties><id>kept</id>
GOPROXY=https://go.invalid,https://b.invalid|direct
GOPRIVATE=a.invalid/secret
END
    lay .cargo/config.toml "registries.a = { index = 'https://a.invalid', token = 'decoyC10aB77k' }"
    stage; call 'cat ~/.cargo/config.toml ~/.config/pip/pip.conf'; hear tool_result
    [[ $output != *decoy* && $output == *CARGO_TOKEN* ]]
}

@test "a token in a registry's path is left out of the copies and masked elsewhere, and other paths are whole" {
    local kept=(https://dl.cloudsmith.io/public/acme/repo/ https://npm.fury.io/acme-corporation-packages/
        https://pkgs.invalid/o/0b5c7a1e-3f2d-4c6b-9a8e-1d2c3b4a5f6e/_packaging/MyCompanyInternalPackages/
        https://a.invalid/api/python3-el8-x86_64-cu121/simple file:///nix/store/9f8e7d6c5b4a3f2e1d0c9b8a/x)
    lay .npmrc 'registry=https://npm.fury.io/1a-decoyabcdefghijkl/acme/' "${kept[@]/#/cdn=}"
    lay .config/pip/pip.conf '[global]' 'index-url = https://dl.cloudsmith.io/decoyabcdefghijk/acme/r/python/simple/'
    lay .m2/settings.xml '<url>https://packagecloud.io/priv/decoy0123456789/acme/r/maven2</url>'
    lay .gradle/init.gradle "maven { url 'https://own.invalid/Xq7decoy9TzK2mB4/r' }"
    lay .cargo/config.toml '[registries.a]' 'index = "sparse+https://dl.cloudsmith.io/decoyQ1w2E3r4T5y/acme/r/cargo/"'
    lay .condarc 'channels: [https://conda.invalid/t/ab-decoy-1234-5678/acme]'
    GOPROXY=https://go.invalid/f3a9decoy7b1e5d2c8a4,direct run -0 confined sh -c 'cat "$npm_config_userconfig" "$PIP_CONFIG_FILE" \
        "$MAVEN_USER_HOME/settings.xml" "$GRADLE_USER_HOME/init.gradle" "$CARGO_HOME/config.toml"; echo "$GOPROXY"
        ! cat ~/.config/pip/pip.conf ~/.condarc'
    [[ $output != *decoy* && $output == registry=https://npm.fury.io/WITHHELD/acme/*go.invalid/WITHHELD,direct* ]]
    for url in "${kept[@]}"; do grep -qxF "cdn=$url" <<<"$output"; done
    echo '"resolved": "https://npm.fury.io/1a-decoyabcdefghijkl/acme/a.tgz"' >package-lock.json
    stage; call 'cat ~/.cargo/config.toml package-lock.json'; hear tool_result
    [[ $output != *decoy* && $output == *'cloudsmith.io/[secret:'*'fury.io/[secret:'* ]]
}

@test "Yarn 1 reads each .yarnrc above it without the secrets, and no other closed file" {
    lay .yarnrc 'registry "https://me:decoy@yarn.invalid/"' '"//yarn.invalid/:_authToken" decoy' '_authToken "decoy"' \
        '"@a:registry" "https://a.invalid/"' '--install.frozen-lockfile true'
    lay .yarnrc.yml 'npmAuthToken: decoy'
    lay src/.yarnrc 'save-prefix "~"'; lay other/.yarnrc 'path /decoy'
    mkdir ~/src/project; cd ~/src/project; ln -s ~/other/.yarnrc .yarnrc
    local read='import sys
for name in sys.argv[2:]:
    try: print(open(name).read(), end="")
    except OSError as e: print(e.strerror)'
    run -0 --separate-stderr confined python3 -ISc "$read" yarn ~/.yarnrc ~/src/.yarnrc ~/.yarnrc.yml ~/other/.yarnrc "$PWD/.yarnrc"
    diff - <(echo "$output") <<'END'
registry "https://yarn.invalid/"
"@a:registry" "https://a.invalid/"
--install.frozen-lockfile true
save-prefix "~"
No such file or directory
Permission denied
Permission denied
END
}

@test "to Yarn, which would stop at them, the user's files with secrets are not there" {
    lay .npmrc '_auth=decoy'
    lay .yarnrc 'init-author-name Me' 'always-auth true'
    confined cat ~/.yarnrc
    lay .yarnrc.yml 'npmAuthToken: decoy'
    export FILES="$HOME/.npmrc:$HOME/.yarnrc.yml"
    local look='import os; print(any(os.access(f, os.F_OK) for f in os.environ["FILES"].split(":")))'
    [[ $(confined python3 -ISc "$look" yarn) == False && $(confined python3 -ISc "$look") == True ]]
}

@test "a cache starts from the user's when it is first used, and the user's is never written" {
    lay .cargo/registry/cache/r/a.crate crate
    lay .cargo/registry/index/r/config.json index
    lay .npm/_cacache/content-v2/a package
    confined true
    [[ ! -e ~/.cache/agent/tools/cargo ]]
    run -0 confined sh -c 'mkdir "$CARGO_HOME" && cd "$CARGO_HOME/registry" && echo more >>index/r/config.json &&
        cat cache/r/a.crate index/r/config.json && ! echo evil 2>/dev/null >cache/r/a.crate'
    [[ $output == $'crate\nindex\nmore' && $(cat ~/.cargo/registry/*/r/*) == $'crate\nindex' ]]
    run -0 confined sh -c 'mkdir -p "$npm_config_cache/_logs" && cat "$npm_config_cache/_cacache/content-v2/a"'
    [[ $output == package ]]
}

@test "a link that a tool leaves in its cache leads none of our writes out of it" {
    lay .npmrc 'fund=false'
    lay .cargo/config.toml '[build]'
    lay .cargo/registry/cache/r/a.crate crate
    lay precious/file mine
    confined sh -c 'ln -sf ~/precious/file "$npm_config_userconfig" && rm -r "$CARGO_HOME" && ln -s ~/precious "$CARGO_HOME"'
    confined sh -c 'mkdir "$CARGO_HOME-x"'
    [[ $(ls -A ~/precious) == file && $(<~/precious/file) == mine ]]
}
