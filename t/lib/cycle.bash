# shellcheck shell=bash
# Small pools as files, for one cycle of `allot match` or `allot why`. Load common first.

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    touch config slots.ads jobs.ads userprio.ads
    cluster=0
}

# slot NAME [ATTRIBUTE]...: later attributes replace earlier ones.
slot() {
    printf '%s\n' "Name = \"$1\"" 'MyType = "Machine"' 'State = "Unclaimed"' 'Requirements = true' \
        'Cpus = 1' 'Memory = 2048' 'Disk = 100000000' 'SlotID = 1' 'SlotWeight = Cpus' 'Rank = 0' \
        "${@:2}" '' >>slots.ads
}

machine() {
    slot "$1" 'PartitionableSlot = true' "${@:2}"
}

busy() {
    slot "$1" 'State = "Claimed"' 'RemoteUser = "bob@x"' 'RemoteOwner = "bob@x"' 'CurrentRank = 0' "${@:2}"
}

job() {
    printf '%s\n' "ClusterId = $((++cluster))" 'ProcId = 0' 'JobStatus = 1' 'Owner = "ann"' \
        'User = "ann@x"' 'RequestCpus = 1' 'RequestMemory = 1024' 'Requirements = true' "$@" '' >>jobs.ads
}

match() {
    allot match -config config -slots slots.ads -jobs jobs.ads -userprio userprio.ads "$@"
}

# pool CORES [ATTRIBUTE]...: one machine, with memory to spare.
pool() {
    machine slot1@wn 'Machine = "wn"' "Cpus = $1" 'Memory = 10000000' "${@:2}"
}

# jobs_of COUNT SUBMITTER [ATTRIBUTE]...: one cluster. SUBMITTER is GROUP.USER or USER.
jobs_of() {
    cluster=$((cluster + 1))
    seq 0 $(($1 - 1)) | awk -v rest="$(
        printf '%s\n' "ClusterId = $cluster" 'JobStatus = 1' "AccountingGroup = \"$2\"" 'User = "u@x"' \
            'RequestCpus = 1' 'RequestMemory = 1024' 'Requirements = true' "${@:3}"
    )" '{ print "ProcId = " $1 "\n" rest "\n" }' >>jobs.ads
}

# running CORES SUBMITTER [ATTRIBUTE]...: a static slot that the submitter holds.
running() {
    busy "busy$((++cluster))" "Cpus = $1" "AccountingGroup = \"$2@x\"" "${@:3}"
}

# account SUBMITTER ATTRIBUTE...: what the ledger knows of it.
account() {
    printf '%s\n' "Name = \"$1@x\"" 'Priority = 500.0' 'PriorityFactor = 1000.0' "${@:2}" '' >>userprio.ads
}

# shares [KNOB]...: the weight that each submitter gains, as "ann=3 bob=1".
shares() {
    printf '%s\n' "$@" >config
    match -now 1000 | awk '{ sub(/@x$/, "", $3); sum[$3] += $4 } END { for (who in sum) print who "=" sum[who] }' |
        LC_ALL=C sort | paste -sd' '
}

why() {
    allot why -config config -slots slots.ads -jobs jobs.ads -userprio userprio.ads "$@"
}
