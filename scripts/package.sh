#!/usr/bin/env bash
# Builds the Debian package from the tarball that `make dist` left in $ALLOT_BUILD, and checks it.
set -euo pipefail
out=$PWD/build/package

rm -rf "$out"
mkdir -p "$out/source"
tar -xf "$(printf '%s\n' "$ALLOT_BUILD"/allot-*.tar.gz | sort -V | tail -n 1)" -C "$out/source" --strip-components=1
(cd "$out/source" && dpkg-buildpackage --build=binary --no-sign --jobs=auto >../build.log 2>&1) ||
    { tail -n 40 "$out/build.log" && exit 1; }
lintian --allow-root --fail-on error,warning "$out"/*.changes
ls "$out"/allot_*.deb
