#!/usr/bin/env bash
# Puts HTCondor's daemons in build/condor, and its tools and Python bindings in build/htcondor.
# The daemons are this system's package where it has one, and otherwise Debian 13's. Either is
# unpacked and not installed, so no service starts and no account is made.
set -euo pipefail
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

root=$PWD/build/condor
work=$root.partial

# Both leave in $work/archives the package, and whatever it needs that this system cannot give.
download() {
    apt-get -qq -o "Dir::Cache=$work" -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)" "$@" \
        install --yes --reinstall --download-only --no-install-recommends condor >/dev/null
}

download_from_debian_13() {
    local mirror private=(-o "Dir::State::Lists=$work/lists" -o "Dir::State::status=/dev/null"
        -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-)
    need debian-archive-keyring
    mirror=$(debian_mirror)
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"
    apt-get -qq -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)" "${private[@]}" update
    download "${private[@]}"
}

# Makes each program use the libraries beside it, and their loader if one came along.
relink() {
    local program loader libraries
    loader=$(find "$work/root/usr/lib" -name 'ld-linux*' -type f -printf "$root/usr/lib/%P" -quit)
    libraries=$root/usr/lib:$root/usr/lib/$(uname -m)-linux-gnu
    for program in "$work"/root/usr/{bin,sbin,libexec/condor}/condor_*; do
        if [ ! -L "$program" ] && patchelf --print-interpreter "$program" >/dev/null 2>&1; then
            patchelf ${loader:+--set-interpreter "$loader"} --force-rpath --set-rpath "$libraries" "$program"
        fi
    done
}

get_daemons() {
    local package
    need patchelf
    need_package_lists
    rm -rf "$work"
    mkdir -p "$work"/{archives,lists}/partial
    if apt-cache show condor 2>/dev/null | grep '^Filename:' >/dev/null; then download; else download_from_debian_13; fi
    for package in "$work"/archives/*.deb; do
        case ${package##*/} in condor_* | lib* | zlib*) dpkg-deb --extract "$package" "$work/root" ;; esac
    done
    relink
    [ -e "$work/root/usr/sbin/condor_shared_port" ] ||
        ln -s ../libexec/condor/condor_shared_port "$work/root/usr/sbin"
    mv "$work/root" "$root"
    rm -r "$work"
}

get_tools() {
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$PWD/build/htcondor" --channel conda-forge htcondor=25.7.2
    else
        echo "The tests also need HTCondor's tools and Python bindings. Install micromamba and run this" \
            "again, or set HTCONDOR_PREFIX to a folder that has bin/condor_status and bin/python." >&2
        return 1
    fi
}

[ -n "${HTCONDOR_SBIN:-}" ] || [ -d "$root" ] || get_daemons
daemons=${HTCONDOR_SBIN:-$root/usr/sbin}
version=$(CONDOR_CONFIG=ONLY_ENV "$daemons/condor_master" -version | awk 'NR == 1 { print $2 }')
echo "The daemons of HTCondor $version are in $daemons"
tools=${HTCONDOR_PREFIX:-$PWD/build/htcondor}
[ -x "$tools/bin/condor_status" ] || get_tools
echo "Its tools are in $tools/bin"
