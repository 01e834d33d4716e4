#!/usr/bin/env bats
# The dashboard and the reports, as a browser shows them. browser.py fails if anything overflows.
load ../lib/common
load ../lib/pool
load ../lib/htcondor
load site

teardown() { htcondor_stop; }

# sleepers COUNT [SUBMIT_LINE]...
sleepers() {
    printf '%s\n' 'executable = /bin/sleep' 'arguments = 600' 'request_memory = 100' "${@:2}" "queue $1" >job.sub
    allot submit job.sub
}

# cores_where CONSTRAINT
cores_where() {
    allot status -constraint "$1" -af Cpus | awk '{ sum += $1 } END { print sum + 0 }'
}

# first_screen_agrees NAME RUNNING IDLE: with those counts, and with `allot status`.
first_screen_agrees() {
    shows "$1.top" $'\n'"Cores $(cores_where true)"$'\n' $'\n'"Running jobs $2"$'\n' $'\n'"Idle jobs $3"$'\n' \
        $'\n'"Nodes $(allot status -af Machine | sort -u | wc -l)"$'\n' \
        $'\n'"Unused cores by reason $(cores_where 'State != "Claimed"')"$'\n'
}

@test "a troubled pool's first screen says what is wrong, and every page fits" {
    needs Chromium command -v chromium
    local long=experiment_with_a_name_that_goes_on_and_on_and_on
    site_start "GROUP_NAMES = $(echo g{01..20}) ${long}_1 ${long}_2 zulu" "GROUP_QUOTA_${long}_"{1,2}' = 2' \
        GROUP_QUOTA_g{01..20}' = 0.1' 'GROUP_QUOTA_zulu = 9' 'ABSENT_REQUIREMENTS = Machine == "gone"'
    node_start wn000001.pool.example.org 'NUM_CPUS = 8' 'MEMORY = 8000'
    node_start lost 'NUM_CPUS = 4'
    node_start closed 'NUM_CPUS = 3' 'START = false'
    node_start repair 'NUM_CPUS = 2'
    node_kill lost
    allot drain -reason 'new disk' repair
    printf '%s\n' 'MyType = "Machine"' 'Name = "gone"' 'Machine = "gone"' 'ClassAdLifetime = 1' | allot advertise -
    eventually prints 1 api 'nodes?state=drained' .total
    sleepers 1
    sleepers 2 "accounting_group = ${long}_1"
    sleepers 1 "accounting_group = ${long}_2"
    # shellcheck disable=SC2016 # a macro of the submit file
    as user ann sleepers 300 'accounting_group = zulu' 'accounting_group_user = robot' \
        'request_memory = 90000 + 200 * $(Process)'
    eventually prints '[4,300,13]' api pool '[.running_jobs, .idle_jobs, (.unused_cores | add)]'
    eventually prints 1 api 'nodes?state=absent' .total

    browse "pool=$SITE/" "groups=$SITE/groups" "idle=$SITE/idle" "nodes=$SITE/nodes" \
        "submitters=$SITE/submitters" "why=$SITE/why?subject=+4.17+" "typing=$SITE/nodes (async () => {
            const box = document.querySelector('input'), before = document.querySelector('main');
            const staleness = () => getComputedStyle(document.querySelector('.stale')).visibility;
            box.focus(); box.value = 'half a na';
            await refresh();
            const seen = [before.isConnected, document.activeElement.value, staleness()];
            document.getAnimations().forEach(wait => wait.finish());
            seen.push(staleness());
            await refresh();
            seen.push(staleness());
            fetch = () => Promise.reject();
            await refresh();
            return [...seen, staleness()].join();
        })()"
    first_screen_agrees pool "$(allot q -allusers -constraint 'JobStatus == 2' -af ProcId | wc -l)" \
        "$(allot q -allusers -constraint 'JobStatus == 1' -af ProcId | wc -l)"
    shows pool.top $'Groups short of their pledge 1\nzulu 9 short' 'draining 2' 'gone absent' 'lost disconnected' \
        'closed refusing'
    shows pool.txt $'zulu\n0 of 9' $'no group\n1\n' '23 top-level groups, 3 more' "${long}_1"$'\n2 of 2'
    shows groups.txt '<none> | 2 | 1 | 1 | 1 |  | outside any group'
    shows idle.txt '4.0 | 300 | zulu.robot@pool.test | ' 'Rows 1 to 1 of 1.'
    shows nodes.txt '5 in all' '1 disconnected' '| drained | new disk' '| refusing | START: false'
    shows submitters.txt 'zulu.robot@pool.test | zulu | '
    shows why.txt "$(allot why 4.17 | sed -n 2,3p)"
    for page in pool groups idle nodes submitters why; do
        shows $page.top "As of $(date +%Y)"
    done
    same "$(<typing.out)" 'false,half a na,hidden,visible,hidden,visible'

    for found in '4 ["4.0",300]' '+4.17+ ["4.17",1]' 'ANN ["4.0",300]' 'robot ["4.0",300]' '4.300 ' '1.0 '; do
        prints "${found#* }" api "idle?q=${found%% *}" '.rows[] | [.job, .count]'
    done
    contains "$(get '/idle?q=1.0')" running
    prints '["lost"]' api 'nodes?state=disconnected' '[.rows[].name]'
}

@test "no page passes off what it does not know, or knew long ago, and weights are not called cores" {
    site_start 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 4' 'NEGOTIATOR_RESTART_WAIT = 600' 'NEGOTIATOR_INTERVAL = 600'
    node_start wn1 'NUM_CPUS = 2' 'SLOT_WEIGHT = 3 * Cpus'
    eventually prints 2 api pool '.unused_cores | add'
    contains "$(get /)" '>slot weight<'
    contains "$(get /groups)" 'All count slot weight'
    clock_prepare
    allotd_stop
    node_kill wn1
    allotd_start "${SHIFTED[@]}"
    for page in '' groups idle submitters nodes 'why?subject=a'; do
        get "/$page" >page.html 2>/dev/null || true
        shows page.html 'allotd has restarted'
        [[ $page == nodes || $page == why* ]] || shows page.html 'not known yet'
    done
    prints '[null,null]' api pool '[.idle_jobs, .unused_cores]'
    prints null api idle .total

    node_start wn1
    eventually prints 0 api pool .idle_jobs
    lacks "$(get /idle)" 'overdue'
    is_overdue() { clock_shift "+$((++hours))h" && contains "$(get /idle)" 'A cycle is overdue'; }
    eventually is_overdue
}

@test "the pages agree with HTCondor's tools on a pool of its daemons" {
    needs Chromium command -v chromium
    needs_htcondor_daemons
    cd "$BATS_TEST_TMPDIR"
    htcondor_init 'HTTP_PORT = 9080' 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 2'
    htcondor_wrap "$(command -v curl)" "$(command -v chromium)"
    SITE=http://127.0.0.1:9080
    allotd_start
    htcondor_start 4
    submit_sleepers 5 'accounting_group = a'
    eventually prints 2 count_running
    eventually prints '[2,3,2]' api pool '[.running_jobs, .idle_jobs, (.unused_cores | add)]'

    browse "pool=$SITE/" "groups=$SITE/groups" "idle=$SITE/idle?q=1.4" "nodes=$SITE/nodes" \
        "submitters=$SITE/submitters"
    first_screen_agrees pool "$(count_running)" "$(at_schedd condor_q -constraint 'JobStatus == 1' -af ProcId | wc -l)"
    shows pool.txt ' | 3 | a.'
    shows groups.txt 'a | 2 | 5 | 2 | 2 | 100 % | at its pledge'
    shows idle.txt '#1.4' 'quota of a'
    shows nodes.txt "wn1.pool.test | $(of_machine TotalSlotCpus Cpus | sed 's/ / | /') | "
    shows submitters.txt "$(condor_status -submitters -af Name) | a | "
}

@test "the simulator's page leads with the result, and fits" {
    needs Chromium command -v chromium
    cd "$BATS_TEST_TMPDIR"
    for scenario in goettingen gridka; do
        policies=$(allot config -config "$SOURCE/etc/scenarios/$scenario.conf" SIM_POLICIES |
            sed "s|[^ ]\+|$SOURCE/etc/scenarios/&|g")
        printf '%s\n' "include : $SOURCE/etc/scenarios/$scenario.conf" "SIM_POLICIES = $policies" \
            'SIM_WARMUP = 0s' >$scenario.conf
    done
    printf '%s\n' 'SIM_DURATION = 2d' 'SIM_NODES_wn_COUNT = 2' 'NODE_LIFETIME = 2 * 86400' >>goettingen.conf
    echo 'SIM_DURATION = 20m' >>gridka.conf
    allot sim goettingen.conf -html goettingen.html >goettingen.report
    allot sim gridka.conf -html gridka.html
    browse goettingen="file://$PWD/goettingen.html" gridka="file://$PWD/gridka.html"
    contains "$(sed -n 4p goettingen.report)" 'Cores kept busy: '
    shows goettingen.top "$(sed -n 4p goettingen.report)" 'more than none'
    shows gridka.txt 'Pledge met, by group' 'Slowdown: Wait plus'
}
