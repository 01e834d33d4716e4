#!/usr/bin/env bats
# Slots, and jobs as real processes.
# shellcheck disable=SC2016 # the jobs' scripts are expanded where they run
load jobs

@test "three jobs carve slot1_1 to slot1_3, and give their room back" {
    wn 'NUM_CPUS = 8' 'MEMORY = 15976'
    running a await 'request_cpus = 2' 'request_memory = 2048'
    running b await 'request_cpus = 3' 'request_memory = 1024'
    running c await 'request_cpus = 3' 'request_memory = 1024'
    same "$(allot status -af Name Cpus Memory State)" "slot1@wn1 0 11880 Unclaimed
slot1_1@wn1 2 2048 Claimed
slot1_2@wn1 3 1024 Claimed
slot1_3@wn1 3 1024 Claimed"
    # They only sleep.
    eventually prints true slot slot1 'UnusedCpusClaimedIdle > 6'
    finish a && finish b && finish c
    eventually prints 'slot1@wn1 8 15976 8' allot status -af Name Cpus Memory UnusedCpusNoMatch
}

@test "a job runs unprivileged in its own folder, with its files, arguments and environment" {
    wn 'STARTD_ATTRS = Rack' 'Rack = "r7"'
    mkdir -p data/deep
    echo one >data/deep/a
    head -c 2500000 /dev/urandom >big
    echo typed >typed
    job all '[ "$(id -u)" != 0 ] && [ "$PWD" = "$_CONDOR_SCRATCH_DIR" ] || exit 1
        printf "[%s]" "$@" "$GREETING" "$OMP_NUM_THREADS" "$(cat)" "$(cat data/deep/a)"
        grep -h "^Name = " "$_CONDOR_JOB_AD" "$_CONDOR_MACHINE_AD" >/dev/stderr
        cp big copy; mkdir ignored; : >empty; exit 3' \
        "arguments = \"'two words' \$\$(Rack)\"" "environment = \"GREETING='hi there'\"" \
        'transfer_input_files = data, big' 'input = typed' 'request_cpus = 2'
    eventually prints 3 ended all ExitCode
    eventually prints '[two words][r7][hi there][2][typed][one]' cat all.out
    eventually prints 'Name = "all"
Name = "slot1_1@wn1"' cat all.err
    eventually cmp big copy
    [ -e empty ] && [ ! -e ignored ]
    eventually prints '' ls "$MEET/execute/wn1"
}

@test "named output comes back, and a signal is reported" {
    wn
    job named 'mkdir -p out/sub; echo x >out/sub/f; echo y >other; kill -USR1 $$' \
        'transfer_output_files = out'
    eventually prints 'true 10' ended named ExitBySignal ExitSignal
    eventually prints x cat out/sub/f
    [ ! -e other ]
}

@test "a job that cannot start, or lacks its output, is held with the reason" {
    wn
    job missing true 'executable = /no/such/program' 'transfer_executable = false'
    job forgetful 'echo said' 'transfer_output_files = result'
    contains "$(held missing)" '6 On wn1: cannot run /no/such/program: No such file'
    contains "$(held forgetful)" '12 On wn1: cannot find the output file result'
    eventually prints said cat forgetful.out
    eventually prints 4 slot slot1 Cpus
}

@test "a job over its memory or disk is held, and its neighbour runs on" {
    wn
    running good await
    job memory 'dd if=/dev/zero bs=140M count=1 | await' 'request_memory = 128'
    job disk 'head -c 3000000 /dev/urandom >filler; await' 'request_disk = 1MB'
    contains "$(held memory)" '34 On wn1: the job went over its memory of 128 MB'
    contains "$(held disk)" '34 On wn1: the job went over its disk of 1024 KB'
    finish good
    eventually prints '0 1' ended good ExitCode NumJobStarts
    same "$(logged wn1 'without a cgroup')" 1
    same "$(slot slot1 HasCgroup CgroupProblem)" 'false NODE_CGROUP is none'
}

@test "a process that forks and hides ends with its job" {
    wn
    job hider '(env -i setsid sh -c "trap \"\" TERM HUP; echo \$\$ >$MEET/hidden.pids; cd /; exec sleep 300" &)
        until [ -s $MEET/hidden.pids ]; do sleep 0.1; done'
    eventually prints 0 ended hider ExitCode
    is_gone "$(pid_of hidden)"
}

@test "a removed job gets its soft kill signal, and is killed if it stays" {
    wn 'MachineMaxVacateTime = TARGET.Name == "deaf" ? 1 : 60'
    running polite 'trap "touch $MEET/saved; exit" USR2; touch $MEET/trapped; await' 'kill_sig = SIGUSR2'
    running deaf 'trap "" TERM; touch $MEET/deaf; await'
    eventually test -e "$MEET/trapped" -a -e "$MEET/deaf"
    allot rm 1 2
    eventually prints 4 slot slot1 Cpus
    [ -e "$MEET/saved" ]
    is_gone "$(pid_of deaf)"
}

@test "each GPU that the inventory finds goes to one job" {
    wn "MACHINE_RESOURCE_INVENTORY_GPUs = printf 'DetectedGPUs=\"CUDA0, CUDA1\"\\nGPUModel=\"big\"'"
    for name in a b; do
        running $name 'echo "$CUDA_VISIBLE_DEVICES $_CONDOR_AssignedGPUs"; await' 'request_gpus = 1'
    done
    job c true 'request_gpus = 1'
    passed_over c
    same "$(slot slot1 GPUs GPUModel) $(slot slot1_2 AssignedGPUs)" '0 big CUDA1'
    finish a && finish b
    eventually prints '0 CUDA0
1 CUDA1' cat a.out b.out
    eventually prints 0 ended c ExitCode
}

@test "a job gets the GPU that it requires, and is shown and charged for it" {
    printf '%s\r\n' 'DetectedGPUs="GPU-a1, GPU-b2, GPU-c3"' 'Common=[ DriverVersion=12.2; Capability=8.0; ]' \
        'GPU_a1=[ id="GPU-a1"; Capability=6.1; ]' \
        'GPU_b2=[ id="GPU-b2"; DeviceName="Big"; DeviceUuid="b2-00"; GlobalMemoryMb=40960; ]' >inventory
    wn "MACHINE_RESOURCE_INVENTORY_GPUs = cat $PWD/inventory" 'OFFLINE_MACHINE_RESOURCE_GPUs = GPU-c3'
    running a 'echo "$CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES"; await' 'request_gpus = 1' \
        'gpus_minimum_capability = 7' 'requirements = TARGET.GPUs > 0'
    same "$(slot slot1_1 GPUs_DriverVersion GPUs_Capability Common)" '12.2 8.0 undefined'
    contains "$(allot status -gpus | grep slot1_1 | xargs)" '1 40.0 GB Big'
    job b true 'request_gpus = 1' 'gpus_minimum_capability = 7'
    job c true 'request_gpus = 1' 'gpus_minimum_capability = 9'
    passed_over b
    contains "$(allot why 2.0)" "1 fail the job's RequireGPUs: Capability >= GPUsMinCapability"
    contains "$(allot why 3.0)" 'GPUsMinCapability = 8 would match 1 slot'
    contains "$(allot why wn1)" 'Of its 2 GPUs, 1 are free.'
    node_config wn1 'OFFLINE_MACHINE_RESOURCE_GPUs ='
    kill -HUP "$(pool_pid wn1)"
    eventually prints '0 GPU-c3' ended b ExitCode AssignedGPUs
    eventually sh -c 'allot usage -json | jq -e ".[0].gpu_hours > 0"'
    finish a
    eventually prints 'GPU-b2-00 GPU-b2-00' cat a.out
}

@test "a health script decides START, and a reload changes the policy" {
    echo 'Healthy = false' >"$MEET/verdict"
    wn 'STARTD_CRON_JOBLIST = health, feed' 'START = NodeHealthy =?= true' \
        'STARTD_CRON_health_EXECUTABLE = /bin/cat' "STARTD_CRON_health_ARGS = $MEET/verdict" \
        'STARTD_CRON_health_PERIOD = 1s' 'STARTD_CRON_health_PREFIX = Node' \
        'STARTD_CRON_feed_EXECUTABLE = /bin/sh' 'STARTD_CRON_feed_MODE = OneShot' \
        "STARTD_CRON_feed_ARGS = -c 'echo Fed = 1; echo nonsense; echo -; sleep 300'"
    job waits true
    eventually prints 'false 1 4' slot slot1 NodeHealthy Fed UnusedCpusOwner
    has_logged wn1 'the script feed printed a bad line'
    same "$(starts_of waits)" 0
    echo 'Healthy = true' >"$MEET/verdict"
    eventually prints 0 ended waits ExitCode

    node_config wn1 'RANK = ('
    kill -HUP "$(pool_pid wn1)"
    eventually has_logged wn1 'old configuration stays.*RANK'
    node_config wn1 'RANK = 5' 'NUM_CPUS = 2'
    kill -HUP "$(pool_pid wn1)"
    eventually prints '5 4 true' slot slot1 Rank Cpus NodeHealthy
    has_logged wn1 'new NUM_CPUS takes effect at the next start'
}

@test "a node's changes keep the rest of its ad, which comes whole again if allotd has dropped it" {
    echo 'Level = 1' >"$MEET/level"
    wn 'UPDATE_INTERVAL = 3600' 'STARTD_CRON_JOBLIST = level' 'STARTD_CRON_level_EXECUTABLE = /bin/cat' \
        "STARTD_CRON_level_ARGS = $MEET/level" 'STARTD_CRON_level_PERIOD = 1s'
    eventually prints '1 4' slot slot1 Level Cpus
    echo 'Level = 2' >"$MEET/level"
    eventually prints '2 4' slot slot1 Level Cpus
    pool_config 'CLASSAD_LIFETIME = 1'
    allot reconfig
    echo 'Level = 3' >"$MEET/level"
    eventually prints '' slot slot1 Level
    pool_config 'CLASSAD_LIFETIME = 900'
    allot reconfig
    echo 'Level = 4' >"$MEET/level"
    eventually prints '4 4' slot slot1 Level Cpus
}

@test "a health script that hangs is killed, and what it had printed counts" {
    wn 'STARTD_CRON_JOBLIST = health' 'STARTD_CRON_health_EXECUTABLE = /bin/sh' 'STARTD_CRON_health_PERIOD = 1s' \
        "STARTD_CRON_health_ARGS = -c 'echo Healthy = false; test -e $MEET/hang && sleep 300; echo Healthy = true'" \
        'STARTD_CRON_health_KILL = true' "ALLOT_NODE_LOG = $POOL/own.log"
    eventually prints true slot slot1 Healthy
    touch "$MEET/hang"
    eventually prints false slot slot1 Healthy
    has_logged own 'health is due again'

    node_config wn1 'NUM_SLOTS = 2'
    kill -HUP "$(pool_pid wn1)"
    eventually has_logged own 'old configuration stays.*need a restart'
}

@test "under root, jobs run as JOB_USER" {
    [ "$(id -u)" = 0 ] || skip 'needs root'
    wn 'JOB_USER = daemon'
    job who "id -un >$MEET/who"
    eventually prints daemon cat "$MEET/who"
}

@test "slot users keep jobs from each other, and from the slot's last job" {
    [ "$(id -u)" = 0 ] || skip 'needs root'
    wn 'SLOT1_1_USER = daemon' 'NOBODY_SLOT_USER = $($(STARTER_SLOT_NAME)_ACCOUNT)' 'slot1_2_ACCOUNT = bin'
    running a 'id -un; echo secret >result; echo $PWD >$MEET/a.dir; await'
    eventually test -s "$MEET/a.dir"
    job b 'id -un; cat $(<$MEET/a.dir)/result || kill -0 $(<$MEET/a.pids) || echo apart'
    eventually prints $'bin\napart' cat b.out

    # With allotd away, a's output stays on the node, also over a restart.
    allotd_stop
    finish a
    eventually has_logged wn1 'job 1.0 exited'
    run ! setpriv --reuid=daemon --regid=daemon --clear-groups cat "$(<"$MEET/a.dir")/result"
    node_kill wn1
    allotd_start
    node_start wn1
    eventually prints $'daemon\nsecret' cat a.out result

    node_stop wn1
    run -1 env _CONDOR_SLOT2_USER=root allot-node -config "$(config_of node wn1)"
    contains "$output" 'slot2_USER: root: jobs never run as root'
}

@test "macros take their values from the slot, and a retry avoids the last one" {
    pool_config 'SYSTEM_JOB_MACHINE_ATTRS = SlotID' 'SYSTEM_JOB_MACHINE_ATTRS_HISTORY_LENGTH = 3'
    allot reconfig
    wn 'NUM_SLOTS = 2'
    job a 'echo "$@"; test $V = $PWD -a $_CONDOR_SLOT = slot2' 'max_retries = 1' \
        'arguments = $$([size(Name) + TARGET.SlotID * 10]) $$(No:none) $$(DOLLARDOLLAR)(x)' \
        'environment = V=$$(CondorScratchDir)' '+Where = "$$(Name)"' '+Loose = "$$(No)"' \
        'job_machine_attrs = SlotWeight' 'match_list_length = 2' \
        'requirements = TARGET.SlotID =!= MachineAttrSlotID1'
    eventually prints '0 2 1 2 slot1@wn1 slot2@wn1 undefined' ended a ExitCode MachineAttrSlotID{0,1} \
        MachineAttrSlotWeight0 LastMatchName1 MATCH_EXP_Where MATCH_EXP_Args
    same "$(cat a.out)" '21 none $$(x)'
    job b true 'arguments = $$([No + 1])'
    contains "$(held b)" 'cannot expand $$([No + 1]): it is undefined'
    allot release 2.0
    eventually prints 2 queued b NumHoldsByReason.FailedToCreateProcess
}

@test "slots show under which group's share their jobs were matched" {
    pool_config 'GROUP_NAMES = a' 'GROUP_QUOTA_a = 1' 'GROUP_AUTOREGROUP = true'
    allot reconfig
    wn
    running first await 'accounting_group = a'
    running second await 'accounting_group = a'
    prints $'a a true\na <none> true' allot status -constraint DynamicSlot -af Remote{Group,NegotiatingGroup,Autoregroup}
}

@test "a job of higher RANK preempts, and the evicted one runs again" {
    wn 'NUM_CPUS = 1' 'NUM_SLOTS = 1' 'RANK = TARGET.Name == "urgent"'
    running filler await
    job urgent true
    eventually prints 0 ended urgent ExitCode
    has_logged wn1 'job 1.0 is evicted: another job preempted it'
    eventually prints 2 starts_of filler
}

@test "a cgroup around the node limits it, and each job gets one of its own" {
    local tree=$MEET/cgroup/pilot
    mkdir -p "$tree"
    echo 'cpuset cpu memory' | tee "$tree/../cgroup.controllers" >"$tree/cgroup.controllers"
    echo '150000 100000' >"$tree/cpu.max"
    echo $((3000 << 20)) >"$tree/../memory.max"
    echo max >"$tree/memory.max"
    wn "NODE_CGROUP = $tree" 'NUM_CPUS =' 'MEMORY =' 'RESERVED_MEMORY = 100' 'RESERVED_DISK = 1'
    same "$(slot slot1 HasCgroup Cpus Memory Disk)" 'true 1 2900 99998976'
    same "$(cat "$tree/cgroup.subtree_control")" '+cpu +memory'
    node_stop wn1
    wn "NODE_CGROUP = $tree" "$(policy background)"
    running wide await 'request_cpus = 3' 'request_memory = 256'
    running filler await '+BackgroundJob = true'
    wide=$tree/wn1@$(slot slot1_1 PublicClaimId)
    filler=$tree/wn1@$(slot slot1_2 PublicClaimId)
    same "$(paste "$wide"/{cpu.weight,memory.max,memory.swap.max,memory.oom.group,cgroup.procs})" \
        "$(printf '300\t268435456\t0\t1\t%s' "$(pid_of wide)")"
    same "$(paste "$filler"/{cpu.weight,cpu.idle})" "$(printf '1\t1')"

    # As the kernel would.
    printf 'user_usec 7000000\nsystem_usec 0\n' >"$wide/cpu.stat"
    printf 'anon %d\nfile 999999999999\nshmem 0\n' $((200 << 20)) >"$wide/memory.stat"
    eventually prints 200 slot slot1_1 MemoryUsage
    printf 'oom 1\noom_kill 1\n' >"$wide/memory.events"
    kill -KILL "$(pid_of wide)"
    contains "$(held wide)" '34 On wn1: the job went over its memory of 256 MB'
    same "$(queued wide 'int(RemoteUserCpu)')" 7
}

@test "a node that cannot work says why" {
    node_config wn1 "EXECUTE = $MEET/execute" 'NODE_CGROUP = none'
    start() { as node wn1 env "$@" timeout 60 allot-node; }
    run -1 start _CONDOR_NUM_SLOTS=99999
    contains "$output" 'the slots need 99999 Cpus'
    run -1 start _CONDOR_STARTD_CRON_JOBLIST=lost
    contains "$output" 'STARTD_CRON_lost_EXECUTABLE is not set'
    run -2 allot-node -nonsense
    if [ "$(id -u)" = 0 ]; then
        run -1 start _CONDOR_JOB_USER=root
        contains "$output" 'jobs never run as root'
        mkdir -m 700 "$MEET/private"
        run -1 start "_CONDOR_EXECUTE=$MEET/private/execute"
        contains "$output" 'jobs run as nobody, who cannot reach'
    fi
    wn
    run -1 start
    contains "$output" "$MEET/execute/wn1"
}
