#!/usr/bin/env bash
# Builds the deb and the rpms from the tarball that `make dist` left in $ALLOT_BUILD, and checks them.
set -euo pipefail
out=$PWD/build/package
tarball=$(printf '%s\n' "$ALLOT_BUILD"/allot-*.tar.gz | sort -V | tail -n 1)

quietly() {
    "$@" >"$out/build.log" 2>&1 || { tail -n 40 "$out/build.log" && exit 1; }
}

rm -rf "$out"
mkdir -p "$out/source"
tar -xf "$tarball" -C "$out/source" --strip-components=1
(cd "$out/source" && quietly dpkg-buildpackage --build=binary --no-sign --jobs=auto)
lintian --allow-root --fail-on error,warning "$out"/*.changes

# The libraries are there, but not in rpm's database.
quietly rpmbuild -ba --nodeps --load rpm/debian.macros --define "_topdir $out/rpm" \
    --define "_sourcedir ${tarball%/*}" --define "_rpmdir $out" --define "_srcrpmdir $out" \
    --define '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' rpm/allot.spec
rpmlint --strict --config rpm/rpmlint.toml "$out"/*.rpm
ls "$out"/allot_*.deb "$out"/*.rpm
