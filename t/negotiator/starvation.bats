#!/usr/bin/env bats
# With held room no job starves: seeded random pools in the simulator, under endless small jobs.
load ../lib/common

WORLDS=${ALLOT_WORLDS:-12}
DAYS=12

# world SEED: writes world.conf and its trace. User 1 submits a job that needs most of a node's cores
# or memory, to a full pool. After it all users submit more small jobs than can ever run.
world() {
    awk -v seed="$1" -v days=$DAYS '
        function below(n) { seed = seed * 16807 % 2147483647; return seed % n }
        function job(at, run, cores, mb, user) {
            print ++jobs, at, -1, run, cores, -1, -1, cores, -1, mb * 1024, 1, user, user % groups, "-1 -1 -1 -1 -1" >"t.swf"
        }
        function small(at, user,    cores, run) {
            cores = below(4) ? 1 : 2
            run = below(3) ? 14400 + below(28800) : 60 + below(600)
            job(at, run, cores, 1000, user)
            return cores * run
        }
        BEGIN {
            below(1); nodes = 1 + below(2); size = 8 + 4 * below(2); users = 1 + below(4); groups = 1 + below(2)
            for (i = 0; i < 3 * nodes * size; i++) small(0, 1 + below(users))
            if (below(3)) job(600, 3600, size - below(4), 1000, 1); else job(600, 3600, 3, 1300 * size / 2, 1)
            print "# wide", jobs
            for (user = 1; user <= users; user++)
                for (work = 0; work < days * 86400 * nodes * size / users * 1.2;) work += small(1200, user)
            print "SIM_TRACE = t.swf\nSIM_DURATION = " days "d\nSIM_NODE_TYPES = wn\nNEGOTIATOR_INTERVAL = 3600"
            print "SIM_NODES_wn_MEMORY_PER_CPU = 2000\nSIM_NODES_wn_COUNT = " nodes "\nSIM_NODES_wn_CPUS = " size
            print "NEGOTIATOR_MIN_INTERVAL = " 900 * below(2)
            if (groups > 1) print "GROUP_NAMES = g0 g1\nGROUP_QUOTA_DYNAMIC_g0 = 0.5\nGROUP_QUOTA_DYNAMIC_g1 = 0.5"
            print "GROUP_ACCEPT_SURPLUS = " (nodes == 1 || below(2) ? "true" : "false")
        }' >world.conf
}

# starts [CONFIG_LINE]: whether the wide job does.
starts() {
    echo "${1:-}" >policy.conf
    rm -f matches
    allot sim world.conf -policy policy.conf -matches matches >/dev/null 2>&1
    awk -v job="$(sed -n 's/^# wide //p' world.conf).0" \
        '$3 == job { print "at " $2 " s"; found = 1 } END { exit !found }' matches
}

@test "a job that some node could run starts in bounded time, where with no policy it starves" {
    local seed starved=0 first=$((${ALLOT_TEST_SEED:-1} * 1000))
    cd "$BATS_TEST_TMPDIR"
    for seed in $(seq "$first" $((first + WORLDS - 1))); do
        echo "world $seed"
        world "$seed"
        starts 'NEGOTIATOR_HOLD_ROOM = true' || { cat world.conf && false; }
        [ "$starved" -ge 3 ] || starts || starved=$((starved + 1))
    done
    same "$starved" 3
}
