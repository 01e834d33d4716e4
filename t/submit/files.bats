#!/usr/bin/env bats
# Submit files that need real files, through `allot submit -dry-run`.
# shellcheck disable=SC2016 # $(NAME) is the submit file's
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# attribute NAME LINE...: its value in each job that the lines make.
attribute() {
    printf '%s\n' 'executable = /bin/true' "${@:2}" >job.sub
    allot submit -dry-run - job.sub | sed -n "s/^$1 *= *//p" | paste -s -d ' '
}

# Turns ads into lines of ProcId, name and value, parted by tabs.
as_rows() {
    awk -v RS= -F '\n' '{
        for (i = 1; i <= NF; i++) if ($i ~ /^ProcId *=/) { id = $i; sub(/.*= */, "", id) }
        for (i = 1; i <= NF; i++) { row = $i; sub(/ *= */, "\t", row); print id "\t" row }
    }'
}

@test "jobs have the values that HTCondor's condor_submit gave them" {
    cd "$BATS_TEST_DIRNAME/cases"
    for file in *.sub; do
        allot submit -dry-run - "$file" | as_rows >"$BATS_TEST_TMPDIR/rows"
        same "$(grep -vxFf "$BATS_TEST_TMPDIR/rows" "${file%.sub}.expected")" ''
    done
}

@test "queue matching takes files, directories or both, each once" {
    mkdir d.dat
    touch a.dat b.dat
    prints '"a.dat" "b.dat" "d.dat/"' attribute Args 'arguments = $(Item)' 'queue matching *.dat a.*'
    prints '"b"' attribute Args 'arguments = $Fn(f)' 'queue f matching files [1:] *.dat'
    prints '"d.dat/"' attribute Args 'arguments = $(d)' 'queue d matching dirs *'
}

@test "queue from reads a file as people save it, or a program's output" {
    printf '\xef\xbb\xbf1, Z\xc3\xbcrich\r\n\r\n2 , two words' >list
    prints '"1/Zürich" "2/two words"' attribute Args 'arguments = $(n)/$(rest)' 'queue n, rest from list'
    prints '1 2 3' attribute JobPrio 'queue priority from seq 3 |'
    run attribute Args 'queue from missing'
    contains "$output" 'job.sub:2: queue: cannot open missing'
}

@test "an included file may hold commands and queue statements" {
    printf 'priority = 4\nqueue 2\n' >inner.sub
    prints '4 4 5' attribute JobPrio 'include : inner.sub' 'priority = 5' 'queue'
}

@test "input files are measured for the default disk request" {
    mkdir tree
    truncate -s 3M tree/a b
    prints 6 attribute TransferInputSizeMB 'transfer_executable = false' 'transfer_input_files = tree, b' queue
}

@test "other spellings give what condor_submit gives" {
    printf '%s\n' 'APPEND_REQ_VANILLA = Own' 'APPEND_REQUIREMENTS = General' 'DEFAULT_RANK_VANILLA = 1' \
        'APPEND_RANK_VANILLA = 2' >"$BATS_TEST_TMPDIR/site.conf"
    run -0 allot submit -config "$BATS_TEST_TMPDIR/site.conf" -dry-run - <<'END'
executable = /bin/true
should_transfer_files = True
environment = "B=1 A=2"
iwd = /tmp
kill_sig = 10
request_memory = +5
retry_until = ExitCode > 3
queue
END
    for value in '"YES"' '"A=2 B=1"' '"/tmp"' '"SIGUSR1"' '=?= 0 || ExitCode > 3' '(Own)' '(1) + (2)'; do
        contains "$output" "$value"
    done
    lacks "$output" General
    run -1 allot submit -dry-run - <<<$'executable = /bin/true\nqueue 99999999999999999999'
    contains "$output" limit
}
