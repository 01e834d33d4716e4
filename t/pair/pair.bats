#!/usr/bin/env bats
# Two managers on etcd, as an operator meets them. random_faults.bats has the faults at random.
# shellcheck disable=SC2016 # $(...) in single quotes is the submit language's or the job's
load ../lib/common
load ../lib/pool
load ../lib/htcondor
load ../lib/pair

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '#!/bin/sh\n%s\n' "echo \$1 >>$PWD/starts; until [ -e $PWD/finish ]; do sleep 0.1; done; echo done \$1" >waits
}

teardown() {
    local status=0
    touch finish
    pair_stop || status=1
    pool_stop && return $status
}

worker() {
    node_start wn1 "EXECUTE = $PWD/execute" 'NODE_CGROUP = none' 'NUM_CPUS = 2' 'MEMORY = 4096' 'DISK = 100000000'
}

submit() {
    printf '%s\n' 'executable = waits' 'arguments = $(Cluster).$(Process)' "$@" | allot submit -terse
}

queued() { allot q -allusers -af "$@" | xargs; }
starts() { sort starts | xargs; }
metrics_of() { curl -s "127.0.0.1:971$1/metrics" | grep -E "^allot_($2) " | xargs; }
# ask 1|2 COMMAND...: only that manager, and only once.
ask() { _CONDOR_FAILOVER_WAIT=0 allot "$2" -pool "127.0.0.1:970$1" "${@:3}"; }

files_are_equal() {
    local file
    for file in queue.db ledger.db; do
        cmp <(sqlite3 "$POOL/cm1/$file" .dump) <(sqlite3 "$POOL/cm2/$file" .dump) || return
    done
}

@test "both managers show the pool, and a handover keeps jobs, files and priorities" {
    pair_init
    etcd_start 1
    pair_start
    worker
    # It takes more than one value in etcd.
    submit 'output = out.$(Process)' "+Ballast = \"$(openssl rand -hex 600000)\"" 'queue 3'
    allot userprio -setfactor ann@pool.test 77
    eventually prints '1.0 1.1' starts

    eventually prints $'slot1@wn1\nslot1_1@wn1\nslot1_2@wn1' ask 2 status -af Name
    eventually prints cm1@pool.test ask 2 status -negotiator -af Name
    same "$(managers HadIsActive)" 'true false'
    run -1 ask 2 q
    contains "$output" 'this manager is the standby, and cm1@pool.test leads'
    same "$(allot q -pool 127.0.0.1:9702,127.0.0.1:9701 -af JobStatus | xargs)" '2 2 1'
    contains "$(curl -si 127.0.0.1:9712/)" '503'
    eventually prints 'allot_leads 0 allot_epoch 1 allot_ready_standbys 1 allot_standby_lag_batches 0 allot_etcd_healthy_members 1' \
        metrics_of 2 'leads|epoch|ready_standbys|standby_lag_batches|etcd_healthy_members'

    same "$(allot handover)" 'cm2@pool.test leads, in epoch 2.'
    contains "$(allot userprio -allusers -af Name PriorityFactor)" 'ann@pool.test 77'
    eventually prints cm2@pool.test ask 1 status -negotiator -af Name
    touch finish
    eventually prints '' queued ProcId
    same "$(starts) $(cat out.* | xargs)" '1.0 1.1 1.2 done 1.0 done 1.1 done 1.2'
    eventually files_are_equal

    # A stop is a handover too, and the old leader's services start a second time.
    pool_end cm2 TERM
    same "$(submit queue)" '2.0 - 2.0'
    eventually prints '1.0 1.1 1.2 2.0' starts
    run -1 allot handover
    contains "$output" 'no standby is ready'
}

@test "without a quorum, submits and matching stop with the reason, and jobs and queries go on" {
    pair_init 'ETCD_LEASE_DURATION = 3'
    etcd_start 1
    manager_start 1
    worker
    submit 'queue 3'
    eventually prints '2 2 1' queued JobStatus
    pool_end etcd1 KILL
    eventually prints 2 queued ProcId -constraint 'regexp("no quorum of etcd", IdleReason)'
    prints 'allot_leads 0' metrics_of 1 leads
    _CONDOR_FAILOVER_WAIT=0 run -1 submit queue
    contains "$output" 'no quorum of etcd answers (127.0.0.1:2371: no connection)'
    same "$(queued JobStatus) $(allot status -af Name | wc -l)" '2 2 1 3'
    eventually prints unhealthy allot managers -constraint 'MyType == "EtcdMember"' -af State
    etcd_start 1
    touch finish
    eventually prints '' queued ProcId
    same "$(starts)" '1.0 1.1 1.2'
}

@test "a state of release 1.0 founds a pair, and a standby is seeded unless it has a past of its own" {
    pair_init 'ETCD_JOURNAL_MB = 1' 'SPOOL_LIFETIME = 2000000000'
    etcd_start 1
    mkdir "$POOL"/cm{1,2}
    sqlite3 "$POOL/cm1/queue.db" <"$SOURCE/t/queue/queue-v1.sql"
    cp "$POOL/cm1/queue.db" "$POOL/cm2"
    manager_start 1
    eventually prints leader managers
    manager_start 2
    eventually prints 'leader unready' managers
    contains "$(managers Reason)" "$POOL/cm2/queue.db has changes that etcd lacks"
    pool_end cm2 TERM
    rm "$POOL"/cm2/queue.db*
    manager_start 2 "JOB_SPOOL_DIR=$POOL/unshared"
    eventually has_logged cm2 'unshared is not the other manager.s spool'
    eventually prints 'leader standby' managers
    pool_end cm2 TERM

    run -1 submit 'queue 20000'
    contains "$output" 'more than half of ETCD_JOURNAL_MB'
    for _ in {1..10}; do submit 'hold = true' "+Ballast = \"$(openssl rand -hex 200000)\"" 'queue 10'; done
    # The keys from allot/log/ to allot/log0.
    kept() { curl -s 127.0.0.1:2371/v3/kv/range -d '{"key": "YWxsb3QvbG9nLw==", "range_end": "YWxsb3QvbG9nMA=="}' | wc -c; }
    is_trimmed() { (($(kept) < 1900000)); }
    eventually is_trimmed
    manager_start 2
    eventually has_logged cm2 'copying queue.db from the leader' 2
    eventually prints 'leader standby' managers
    allot handover
    same "$(allot q -allusers -af ProcId | wc -l)" 102
    allot fetch -dir old 1.0
    same "$(cat old/out.0)" 'hello 0'
}

@test "a manager that lacks the ads leaves queries to the other, and a node refuses an older epoch" {
    pair_init
    etcd_start 1
    manager_start 1
    worker
    kill -STOP "$(pool_pid wn1)"
    is_recorded() { curl -s 127.0.0.1:2371/v3/kv/range -d '{"key": "AA==", "range_end": "AA=="}' |
        jq -r '.kvs[].value | @base64d' | grep -a '"senders":1'; }
    eventually is_recorded
    manager_start 2
    eventually has_logged cm2 'files are up to date'
    run -1 ask 2 status
    contains "$output" "lacks some of the pool's ads"
    same "$(allot status -pool 127.0.0.1:9702,127.0.0.1:9701 -af Name)" slot1@wn1
    kill -CONT "$(pool_pid wn1)"
    eventually prints 'leader standby' managers
    allot handover
    eventually has_logged wn1 'leads, in epoch 2'

    pool_end cm1 TERM
    rm -r "$POOL/cm1"
    manager_start 1 ETCD_PREFIX=another
    eventually has_logged wn1 'refusing 127.0.0.1:9701 as the leader: its epoch is 1, and 2 has begun'
}

@test "a standby's old files, started by mistake, cost the newer ones no job, no file and no node" {
    pair_init
    etcd_start 1
    pair_start
    submit 'hold = true' queue
    eventually files_are_equal
    pool_end cm2 TERM
    for _ in 1 2 3; do submit 'hold = true' queue; done
    worker
    manager_start 2 ETCD_ENDPOINTS=
    eventually has_logged wn1 'refusing 127.0.0.1:9702 as the leader: it runs without etcd'
    pool_end cm2 TERM
    pool_end cm1 TERM

    cp -a "$POOL/cm1" newer
    manager_start 1 ETCD_PREFIX=second
    eventually prints '1 2 3 4' queued ClusterId
    allot release -all
    touch finish
    eventually prints '1.0 2.0 3.0 4.0' starts
    eventually prints '' queued ClusterId

    # The other way round: the older files begin a log, which then grows past the newer ones.
    pool_end cm1 TERM
    mv "$POOL/cm2" older && mv "$POOL/cm1" "$POOL/cm2" && mv newer "$POOL/cm1"
    manager_start 1 ETCD_PREFIX=third
    eventually prints leader managers
    manager_start 2 ETCD_PREFIX=third
    eventually prints 'leader unready' managers
    number_in() { sqlite3 "$POOL/$1/queue.db" 'SELECT number FROM journal'; }
    grow() { submit 'hold = true' queue && (($(number_in cm1) > $(number_in cm2) + 5)); }
    eventually grow
    same "$(managers)" 'leader unready'
    pool_end cm2 TERM
    manager_start 2 ETCD_PREFIX=third
    eventually prints 'leader standby' managers
    same "$(sqlite3 "$POOL/cm2/queue.db.replaced" 'SELECT count(*) FROM history')" 4
}

@test "etcd's certificate and the manager's are both checked, and bad settings are named" {
    certify() {
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -config /dev/null -subj "/CN=$1" \
            -keyout "$1.key" -out "$1.pem" -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:TRUE 2>/dev/null
    }
    certify trusted
    certify other
    pair_init 'ETCD_ENDPOINTS = https://127.0.0.1:2371' "ETCD_CA_FILE = $PWD/trusted.pem" \
        "ETCD_CERT = $PWD/trusted.pem" "ETCD_KEY = $PWD/trusted.key"
    ETCD_SCHEME=https etcd_start 1 --cert-file trusted.pem --key-file trusted.key --client-cert-auth --trusted-ca-file trusted.pem
    manager_start 1 "ETCD_CA_FILE=$PWD/other.pem"
    manager_start 2 "ETCD_CERT=$PWD/other.pem" "ETCD_KEY=$PWD/other.key"
    says() { ask "$1" q 2>&1 | grep "$2"; }
    eventually says 1 'certificate verify failed'
    eventually says 2 'alert .*certificate\|unknown ca'

    for bad in 'ETCD_ENDPOINTS=http://192.0.2.1:2379|it must be https' 'ETCD_ENDPOINTS=https://etcd|not https://HOST:PORT' \
        'ETCD_CA_FILE=/absent|cannot read a PEM certificate from /absent' "ETCD_KEY=$PWD/other.key|with its key from"; do
        run -1 env "_CONDOR_${bad%|*}" allot config -check
        contains "$output" "${bad#*|}"
    done
}
