#!/usr/bin/env bash
# Joins a second network namespace to this one, and puts its pid in $POOL/pids/remote. Programs there
# can dial out, but their ports cannot be dialled. With $IPV6_ONLY, neither side has IPv4.
#
#     here     10.1.0.1, fd00::1   near --- far   10.1.0.2, fd00::2     remote
set -euo pipefail

if [ $# -eq 1 ]; then
    ip link set lo up
    ip link add far type veth peer name near netns "$1"
    [ -n "${IPV6_ONLY:-}" ] || ip address add 10.1.0.2/24 dev far
    ip address add fd00::2/64 dev far nodad
    ip link set far up
    echo $$
    exec sleep 7200
fi

read -r remote < <(unshare --net "$0" $$)
echo "$remote" >"$POOL/pids/remote"
[ -n "${IPV6_ONLY:-}" ] || ip address add 10.1.0.1/24 dev near
ip address add fd00::1/64 dev near nodad
ip link set near up
# Outgoing connections have higher ports than these.
ip -4 rule add to 10.1.0.2 ipproto tcp dport 1-32767 prohibit
ip -6 rule add to fd00::2 ipproto tcp dport 1-32767 prohibit
