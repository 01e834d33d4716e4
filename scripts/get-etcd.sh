#!/usr/bin/env bash
# Puts this system's package of etcd in build/etcd, unless $ETCD names the program already. It is
# unpacked and not installed, so no service starts and no account is made.
set -euo pipefail
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

if [ ! -x "$ETCD" ]; then
    work=$PWD/build/etcd.partial
    need_package_lists
    rm -rf "$work" build/etcd
    mkdir -p "$work"
    (cd "$work" && apt-get -qq -o "APT::Sandbox::User=$(id -un)" download etcd-server)
    dpkg-deb --extract "$work"/etcd-server_*.deb "$work/root"
    mv "$work/root" build/etcd
    rm -r "$work"
fi
echo "etcd $("$ETCD" --version | awk 'NR == 1 { print $3 }') is $ETCD"
