#!/usr/bin/env bats
# A few of the faults that `./dev failover faults` has hundreds of, and the check of their history.
load ../lib/common
load ../lib/htcondor
load ../lib/pair

@test "seeded faults lose no job and mix no epochs, and the checker would tell" {
    local history=$BATS_TEST_TMPDIR/seed${ALLOT_TEST_SEED:-1}
    needs_etcd
    needs faketime command -v faketime
    "$SOURCE/t/bench/failover.py" faults --count 3 --pools 1 --long 0 --seed "${ALLOT_TEST_SEED:-1}" \
        --keep "$BATS_TEST_TMPDIR" 3>&-

    echo 'extra 9999' >>"$history/submits"
    echo s1n1.0 >>"$history/twice"
    echo >>"$history/cm2.dump"
    echo '99999 queue.db 3 0 77777 0 88 0' >>"$history/writes"
    run -1 "$SOURCE/t/bench/pair_history.py" "$history"
    for fault in 'submit extra of cluster 9999 ended as []' 'job s1n1.0 ran twice at once' 'files differ' \
        'queue.db is at batch 77777' 'epoch 88 wrote queue.db while'; do
        contains "$output" "$fault"
    done
}
