#!/usr/bin/env bats
# Which files and programs a configuration is read from.
# shellcheck disable=SC2016 # $(NAME) is the configuration's
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export ALLOT_CONFIG=main.conf
}

write() {
    printf '%s\n' "${@:2}" >"$1"
}

@test "-config wins over ALLOT_CONFIG, and that over CONDOR_CONFIG" {
    write main.conf 'A = allot'
    write condor.conf 'A = condor'
    write given.conf 'A = given'
    export CONDOR_CONFIG=condor.conf
    prints given allot config -config given.conf A
    prints allot allot config A
    ALLOT_CONFIG='' prints condor allot config A
}

@test "a CR alone ends a line, in configs, submit files, lists and ads" {
    printf '# policy\rA = 1 \\\r2\r\rB = 3\r\r\n' >main.conf
    prints $'1 2\n3' allot config A B
    printf '# job\rexecutable = /bin/echo\rarguments = $(Item)\rqueue from list\r' >job
    printf 'a\rb\r' >list
    allot submit -dry-run - job | tr '\n' '\r' >ads
    prints $'a\nb' allot status -ads ads -af Args
}

@test "the environment comes last, and may be all there is" {
    write main.conf 'A = file' 'B = <$(A)>'
    _condor_a='$(A) and more' prints '<file and more>' allot config B
    _CONDOR_A=1 prints $'A = 1\n # at: environment' allot config -config ONLY_ENV -verbose A
}

@test "a local file can name more files and directories, and none is read twice" {
    mkdir d
    write main.conf 'LOCAL_CONFIG_FILE = one' 'LOCAL_CONFIG_DIR = missing'
    write one 'A = $(A) one' 'LOCAL_CONFIG_FILE = one, two' 'LOCAL_CONFIG_DIR = $(CONFIG_ROOT)/d'
    write two 'A = $(A) two'
    write d/three 'A = $(A) three'
    prints ' one two three' allot config A
}

@test "one directory may have spaces in its path" {
    mkdir -p 'a b/d'
    write 'a b/main.conf' 'LOCAL_CONFIG_DIR = $(CONFIG_ROOT)/d'
    write 'a b/d/one' 'A = 1'
    prints 1 allot config -config 'a b/main.conf' A
}

@test "a missing local file is an error unless the site says otherwise" {
    write main.conf 'A = 1' 'LOCAL_CONFIG_FILE = gone'
    run -1 allot config A
    contains "$output" 'main.conf:2: LOCAL_CONFIG_FILE: cannot read gone'
    echo 'REQUIRE_LOCAL_CONFIG_FILE = false' >>main.conf
    prints 1 allot config A
}

@test "the site chooses which files of a directory to leave out" {
    mkdir d
    write main.conf 'LOCAL_CONFIG_DIR = d' 'LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = \.off$'
    write d/a.sh 'A = $(A)sh'
    write d/b.off 'A = $(A)off'
    prints sh allot config A
}

@test "a program's output is read, without a shell, and its failure is an error" {
    write main.conf 'include command : echo A = one; *' 'LOCAL_CONFIG_FILE = echo B = two |'
    prints $'one; *\ntwo' allot config A B
    write main.conf '' 'include : false |'
    run -1 allot config A
    contains "$output" 'main.conf:2: false failed with status 1'
    write main.conf 'include command : yes'
    run -1 allot config A
    contains "$output" 'yes printed more than the limit'
}

@test "a cached program runs once" {
    write main.conf 'include command into cache : cat answer'
    write answer 'A = first'
    prints first allot config A
    write answer 'A = second'
    prints first allot config A
}

@test "an include is found beside the file that names it, and errors name the inner file" {
    mkdir d
    write d/main.conf 'include : inner'
    write d/inner 'A = 1'
    prints 1 allot config -config d/main.conf A
    write d/inner '' 'oops'
    run -1 allot config -config d/main.conf A
    contains "$output" 'd/inner:2: expected NAME = VALUE'
}

@test "includes that never end are refused" {
    write main.conf 'include : main.conf'
    run -1 allot config A
    contains "$output" 'nest past the limit of 20'
    for level in {1..12}; do
        yes "include : level$((level + 1))" | head -n 10 >"level$level"
    done
    touch level13
    run -1 allot config -config level1 A
    contains "$output" 'limit of 256 MiB'
}

@test "AUTO_USE applies a template when its condition holds at the end" {
    write main.conf 'AUTO_USE_ROLE_Execute = $(WORKER)' 'AUTO_USE_ROLE_Submit = false' 'WORKER = yes'
    prints 'MASTER STARTD' allot config DAEMON_LIST
}

@test "a byte order mark, CRLF, accents and no last newline change nothing" {
    printf '\xef\xbb\xbfa = Z\xc3\xbcrich \\\r\n  $(b)\r\n\r\nIF True\r\nB = x\r\nENDIF' >main.conf
    prints 'Zürich x' allot config A
}

@test "a default that HTCondor lacks is not seen by macros" {
    # shellcheck disable=SC2016
    printf '%s\n' 'if ! defined MEMORY' 'MEMORY = 100' endif 'RANK = $(RANK:1) + 2' >site.conf
    same "$(allot config -config site.conf MEMORY RANK | xargs)" '100 1 + 2'
}
