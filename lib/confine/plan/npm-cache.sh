#!/bin/sh
# npm knows only one cache, and has to write it. So tools have their own, $2, and this fills it from
# the user's, $1: links to the packages, and copies of the index, to which npm appends.
mkdir -p "$2" && cd "$1" || exit
cp -Rsn "$1"/content-v* "$2"
cp -Ru index-v* "$2"
touch -r tmp "$2/filled"
