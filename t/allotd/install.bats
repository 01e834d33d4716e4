#!/usr/bin/env bats
# The three machines of docs/install.md, as network namespaces joined by veth pairs.
load ../lib/common
load ../lib/pool

teardown() {
    pool_stop && rm -rf "${SCRATCH:-}"
}

# on MACHINE COMMAND...
on() {
    nsenter -t "$(pool_pid "$1")" -U -n --preserve-credentials "${@:2}"
}

# attach MACHINE SUBNET: a new machine, which reaches the manager at 10.99.0.1.
attach() {
    pool_spawn "$1" nsenter -t "$(pool_pid cm)" -U -n --preserve-credentials \
        unshare --net sh -c 'echo up && exec sleep 900'
    eventually has_logged "$1" up
    on cm ip link add "to-$1" type veth peer name eth0 netns "$(pool_pid "$1")"
    on cm sh -ec "ip address add 10.99.$2.1/24 dev to-$1; ip link set to-$1 up"
    on "$1" sh -ec "ip address add 10.99.$2.2/24 dev eth0; ip link set eth0 up; ip route add default via 10.99.$2.1"
}

@test "a manager, a node and a login machine run a job" {
    needs 'user and network namespaces' unshare --map-root-user --net ip link add one type veth peer name two
    export POOL=$BATS_TEST_TMPDIR/cm
    SCRATCH=$(mktemp -d)
    cd "$BATS_TEST_TMPDIR"
    allot init cm -host 10.99.0.1
    mkdir cm/pids
    pool_spawn cm unshare --map-root-user --net sh -c \
        'ip link set lo up && ip address add 10.99.0.1/32 dev lo && echo up && exec sleep 900'
    eventually has_logged cm up
    attach wn1 1
    attach login 2

    pool_spawn allotd nsenter -t "$(pool_pid cm)" -U -n --preserve-credentials allotd -config cm/allot.conf
    allot cert -config cm/allot.conf issue node wn1.example.org
    allot cert -config cm/allot.conf issue user alice
    mv cm/issued/node-wn1.example.org "$SCRATCH/allot-node"
    mv cm/issued/user-alice dot-allot
    # The namespace has one account, so the node must not take itself for root.
    pool_spawn allot-node nsenter -t "$(pool_pid wn1)" -U -n --preserve-credentials \
        unshare --map-user=1 --map-group=1 allot-node -config "$SCRATCH/allot-node/allot.conf"

    export ALLOT_CONFIG=$PWD/dot-allot/allot.conf
    eventually prints slot1@wn1.example.org on login allot status -af Name
    printf '%s\n' 'executable = /bin/echo' 'arguments = hello' 'output = hello.out' queue >hello.sub
    on login allot submit hello.sub
    eventually on login allot fetch 1.0
    prints hello cat hello.out
    has_logged allotd 'node wn1.example.org connected from 10.99.1.2'
    has_logged allotd 'alice@user.* submitted 1 job'
}
