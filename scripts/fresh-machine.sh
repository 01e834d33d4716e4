#!/usr/bin/env bash
# fresh-machine.sh COMMAND...: runs each in a copy of this tree and its packages, in a minimal Debian
# of this machine's release, as an ordinary user with sudo. All mounts are in a private namespace,
# which ends with the run.
set -euo pipefail
# shellcheck source=scripts/packages.sh
. scripts/packages.sh

root=$PWD/build/fresh

# install_debian MIRROR PROXY
install_debian() {
    # shellcheck source=/dev/null
    http_proxy=$2 debootstrap --variant=minbase --include=sudo "$(. /etc/os-release && echo "$VERSION_CODENAME")" \
        "$root" "$1" >"$root.log" || { tail "$root.log" && return 1; }
    cp /etc/hosts "$root/etc"
    [ -z "$2" ] || echo "Acquire::http::Proxy \"$2\";" >"$root/etc/apt/apt.conf.d/proxy"
    chroot "$root" useradd --create-home user
    echo 'user ALL = NOPASSWD: ALL' >"$root/etc/sudoers.d/user"
}

# Not chroot, in which the tests could make no user namespace.
enter_root() {
    mount --bind "$root" "$root"
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    mount --rbind /sys "$root/sys"
    cd "$root"
    pivot_root . mnt
    hash -r
    umount --lazy /mnt
}

if [ "${1:-}" = --inside ]; then
    install_debian "$2" "$3"
    install -d "$root/home/user/allot"
    tar -xf "$root.tar" -C "$root/home/user/allot"
    chroot "$root" chown -R user: /home/user
    enter_root
    cd /home/user/allot
    for command in "${@:4}"; do
        echo "== $command"
        setpriv --reuid=user --regid=user --init-groups --reset-env sh -c "$command" </dev/null
    done
    exit
fi

need git debootstrap util-linux
mirror=$(debian_mirror)
proxy=${http_proxy:-}
eval "$(apt-config shell proxy Acquire::http::Proxy)"
clean_up() { as_root rm -rf --one-file-system "$root" "$root.tar" "$root.log"; }
trap clean_up EXIT
clean_up
mkdir -p build
{ git ls-files -z -co --exclude-standard && find build -maxdepth 2 -name 'allot_*.deb' -print0; } |
    tar -cf "$root.tar" --null --ignore-failed-read -T -
echo "Installing a minimal Debian in $root"
as_root unshare --mount --propagation private --pid --fork --kill-child --mount-proc "$0" --inside "$mirror" "$proxy" "$@"
