#!/usr/bin/env bats
# One user, however costly, holds up nobody else.
load helpers

# It backtracks until the evaluator gives up.
COSTLY='regexp("(a+)+b|(a*)*c", strcat("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", MY.ProcId, TARGET.Name ?: ""))'

jobs_with() {
    allot q -allusers -constraint "$1" -af ProcId | wc -l
}

@test "a user with costly Requirements is put off and named, and is still served" {
    pool_start
    node_start wn1 'NUM_CPUS = 2'
    as user bob submit 20 "requirements = $COSTLY"
    as user bob submit 1
    as user ann submit 1
    eventually prints 1 jobs_with 'Owner == "ann" && JobStatus == 2'
    eventually has_logged allotd 'putting jobs off, for the cost of the expressions of bob@pool.test, above all .*regexp'
    PATIENCE=120 eventually prints 1 jobs_with 'ClusterId == 2 && JobStatus == 2'
}

@test "why names the user and the clause that cost too much" {
    pool_start
    node_start wn1 'NUM_CPUS = 1'
    as user bob submit 500 "requirements = $COSTLY"
    says_so() { allot why 1.499 | grep 'expressions of bob@pool.test, above all regexp("(a+)+b'; }
    eventually says_so
}

@test "why and the log name an owner whose jobs cost too much to sort into autoclusters" {
    local complaint='autoclusters.* for the cost of the expressions of bob, above all their Kinds'
    pool_start
    as user bob submit 300 "+Kind = \$(Process)" "+Kinds = {$(yes Kind | head -n 20000 | paste -sd,)}" 'requirements = Kind < 0 && size(Kinds) > 0'
    as user ann submit 1
    allot why 1.299 | grep "$complaint"
    allot why -json bob | grep "$complaint"
    same "$(logged allotd "$complaint")" 1
    same "$(allot why 2.0 | grep -c autoclusters)" 0
}

@test "costly periodic expressions delay only their owner's, and a costly constraint loses no job" {
    pool_start 'PERIODIC_EXPR_INTERVAL = 0'
    as user bob submit 5 "periodic_hold = $COSTLY" 'periodic_remove = ProcId >= 3'
    as user ann submit 1 'periodic_remove = true'
    pool_config 'PERIODIC_EXPR_INTERVAL = 1'
    allot reconfig
    eventually prints 3 jobs_with true
    same "$(logged allotd 'periodic expressions of bob are evaluated less often.*job 1.0 has regexp')" 1
    same "$(grep -o 'job [0-9.]* is removed' "$POOL/allotd.log" | xargs)" 'job 2.0 is removed job 1.3 is removed job 1.4 is removed'
    as user bob allot hold -constraint "ProcId == 2 || $COSTLY"
    same "$(jobs_with 'JobStatus == 5')" 1
    same "$(allot history -constraint "ClusterId == 2 || $COSTLY" -af Owner)" ann
}

@test "costly exit policies wait for their owner's turn, and a stop meanwhile loses no end" {
    pool_start
    node_start wn1 'NUM_CPUS = 20'
    as user bob submit 20 'arguments = 0' "on_exit_hold = $COSTLY" "on_exit_remove = isError($COSTLY)"
    eventually has_logged allotd 'exit policies of bob are evaluated later.*job 1[.][0-9]+ has regexp'
    allotd_stop
    allotd_start
    eventually prints 0 jobs_with true
    same "$(allot history -af JobStatus NumJobStarts | uniq -c | xargs)" '20 4 1'
}

@test "slots that are costly with any job are set aside, and no user is put off for them" {
    local hosts attribute
    hosts=$(seq -f 'wn%g' 4000 -1 1 | paste -sd'|')
    pool_start
    node_start wn1 'NUM_CPUS = 1' "START = regexp(\"^($hosts)\$\", Machine)"
    for attribute in Start Rank Arch; do
        for i in {1..10}; do
            slot "$attribute$i" bad 'State = "Unclaimed"' 'Cpus = 1' 'Memory = 9' 'Disk = 9' 'AllotVersion = "1"' \
                'Requirements = TARGET.Owner == "ann" && Start' "$attribute = ${COSTLY/MY.ProcId/MY.Name, TARGET.ProcId}"
        done
    done | allot advertise -
    as user ann submit 1
    eventually prints 1 jobs_with 'JobStatus == 2'
    for attribute in Start Rank Arch; do
        contains "$(allot why "${attribute}7")" "too costly to evaluate, even with an ordinary job: see its $attribute."
    done
    has_logged allotd 'setting the slot .* aside: it is too costly'
    same "$(logged allotd 'putting jobs off|wn1 aside')" 0
}

@test "a submit that makes the site's requirements costly is refused, and a large plain one is not" {
    local tag='+Tag = regexp("^(a+)+$", "aaaaaaaaaaaaaaa!")'
    pool_start 'SUBMIT_REQUIREMENT_NAMES = tag' 'SUBMIT_REQUIREMENT_tag = Tag =!= true'
    run -1 as user bob submit 1000 "$tag"
    contains "$output" 'cost more than 5000 steps a job'
    as user bob submit 1 "$tag"
    as user bob submit 3000 '+Tag = regexp("^x", Owner)'
    same "$(jobs_with true)" 3001
    run -1 as user bob allot qedit "$(allot q -allusers -limit 1 -af ClusterId)" Tag "$COSTLY"
    contains "$output" 'cost too much'
}

@test "half-sent frames of one user, and requests that an HTTP client sends ahead, are bounded" {
    # shellcheck disable=SC2016
    pool_start 'HTTP_PORT = $(COLLECTOR_PORT)' 'HTTP_ADDRESS = 127.0.0.2'
    contains "$(stranger user bob half_frames 3)" 'the connections of bob@user hold more than 64 MiB'
    (($("$STRANGER" none pipeline 127.0.0.2) < 30))
}

@test "frames with huge expressions or very many jobs are taken whole and in order" {
    pool_start
    run -0 stranger user bob large_frames
    same "$(cut -d' ' -f1,2 <<<"$output" | xargs)" \
        'reply submit-begin reply submit-jobs failure job-edit reply query reply submit-commit'
    contains "$output" 'ad 1: line 1: Bad: syntax error at the end'
    same "$(jobs_with true)" 10000
    same "$(allot q -allusers 1.5000 -af 'size(Own)')" 50000
}

@test "the history gives huge ads whole, and why and a short projection still work" {
    local names
    names="{$(seq -f 'N%g' 90000 | paste -sd,)}"
    pool_start
    as user bob submit 2 "+Big = $names" "+Own = size($names) + \$(Process)"
    as user ann submit 1
    as user bob submit 1 "+Big = {$names}"
    same "$(allot q -allusers 1 -af Own | xargs)" '90000 90001'
    allot rm 1 2 3
    eventually prints 0 jobs_with true
    same "$(allot history -af ClusterId 'size(Big)' Own | sort | xargs)" \
        '1 90000 90000 1 90000 90001 2 undefined undefined 3 1 undefined'
    same "$(allot history -limit 1 -af ClusterId | wc -l)" 1
    contains "$(allot why 1.1)" 'is removed: it left the queue at 2'
}

@test "an address that the DNS does not answer for keeps nobody else waiting" {
    local isolated=(unshare --map-root-user --net --mount)
    needs "user and network namespaces" "${isolated[@]}" true
    pool_init 'DENY_WRITE = *.evil.example' 'NETWORK_INTERFACE = 127.0.0.1'
    printf '%s\n' 'nameserver 127.0.0.1' 'options timeout:13 attempts:1' >"$POOL/resolv.conf"
    # shellcheck disable=SC2016
    pool_spawn allotd "${isolated[@]}" sh -c 'ip link set lo up && mount --bind "$0" /etc/resolv.conf && exec allotd' "$POOL/resolv.conf"
    eventually has_logged allotd 'is ready$'
    local inside=(nsenter -t "$(pool_pid allotd)" -U -n --preserve-credentials)
    pool_spawn dns "${inside[@]}" "$STRANGER" none silent_dns
    eventually has_logged dns holding
    "${inside[@]}" allot status
    same "$(logged allotd 'the DNS did not')" 0
    eventually has_logged allotd '127.0.0.9: the DNS did not give its name in time'
}

@test "a job may name any number of attributes, and a pattern thousands of hosts" {
    cd "$BATS_TEST_TMPDIR" && touch config
    slot a m 'Cpus = 1' 'Requirements = true' 'F2999 = true' 'State = "Unclaimed"' >slots
    printf '%s\n' 'ClusterId = 1' 'ProcId = 0' 'Owner = "bob"' 'JobStatus = 1' \
        "Requirements = $(seq -f 'TARGET.F%g =?= true ||' 3000 | xargs) false" >job.ad
    same "$(allot match -config config -slots slots -jobs job.ad | cut -d' ' -f1,2)" '1.0 a'
    for host in wn1200.ex wn4001.ex; do
        echo "regexp(\"^($(seq -f 'wn%g' 4000 | paste -sd'|'))[.]ex\$\", \"$host\")"
    done >exprs
    same "$(allot eval -file exprs | xargs)" 'true false'
}

@test "a huge config, a huge scenario and endless JSON are refused" {
    cd "$BATS_TEST_TMPDIR" && touch config
    seq -f 'M%.0f = x' 100001 >huge
    run -1 allot config -config huge -check
    contains "$output" 'huge:100001: error: more than the limit of 100000 assignments'
    printf '%s\n' 'SIM_NODE_TYPES = a' 'SIM_NODES_a_COUNT = 1000000' 'SIM_NODES_a_CPUS = 64' >scenario
    run -1 allot sim scenario
    contains "$output" 'scenario:2: SIM_NODES_a_COUNT: takes the pool past the limit'
    # A sanitizer needs more address space than any cap, and has a cap of its own.
    endless() (
        ! (ulimit -v 200000 && allot eval 1) >/dev/null 2>&1 || ulimit -v 200000
        { echo '['; yes '{"A": 1},'; } |
            ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=100 allot status -ads -
    )
    run -1 endless
    contains "$output" 'standard input: no memory for more than'
}
