#!/usr/bin/env bash
# Every check that reads the source without running it. `./dev lint` calls this after a build.
# Arguments name the checks to run, in place of all.
# shellcheck disable=SC2317,SC2016 # the loop at the end calls the checks; awk and sh expand their own
set -uo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

files() {
    git ls-files -co --exclude-standard "$@"
}

layout() {
    files '*.[ch]' | xargs clang-format --dry-run -Werror
}

shell_scripts() {
    { files '*.sh' '*.bash' '*.bats' && files | xargs grep -lIE '^#!.*[ /](ba)?sh$'; } | sort -u |
        xargs -P "$(nproc)" -n 16 shellcheck -x -P SCRIPTDIR
}

# The benchmarks are the only Python that is no test.
python() {
    mypy --strict --scripts-are-modules --cache-dir "$ALLOT_BUILD/mypy" --no-error-summary t/bench/run t/bench/*.py || return
    if [ -n "${CI:-}" ] || command -v "${RUFF:-ruff}" >/dev/null; then
        "${RUFF:-ruff}" check --quiet --no-cache --select E4,E7,E9,F,B t/bench/run t/bench/*.py
    else
        echo "skipped: ruff is not installed"
    fi
}

man_pages() {
    files 'man/*.[1-8]' | xargs mandoc -T lint -W warning
}

# A folder may include itself and the rows before its own. docs/architecture.md has the reasons.
folder_order() {
    files '*.[ch]' ':!t/' | xargs awk '
        BEGIN {
            rows = split("base; classad; config pool store report; " \
                         "proto collector negotiator accountant submit node; queue; manager; sim; " \
                         "allotd allot-node cli", row, ";")
            for (r = 1; r <= rows; r++)
                for (n = split(row[r], names, " "); n > 0; n--)
                    row_of[names[n]] = r
        }
        /^#include "/ {
            split(FILENAME, own, "/")
            split(substr($2, 2), used, "/")
            if (used[1] != own[1] && !(used[1] in row_of && row_of[used[1]] < row_of[own[1]])) {
                printf "%s:%d: %s/ may not include %s\n", FILENAME, FNR, own[1], $2
                wrong = 1
            }
        }
        END { exit wrong }'
}

# No folder, at any depth, includes one that leads back to it.
folder_loops() {
    files '*.[ch]' ':!t/' | xargs grep -H '^#include "' |
        sed -E 's|^(.*)/[^/]*:#include "(.*)/[^/]*".*|\1 \2|' | sort -u | tsort >/dev/null
}

# Reads lines of NAME PLACE, and fails for each name that has two places.
each_once() {
    sort -u | awk '
        { places[$1] = places[$1] " " $2; count[$1]++ }
        END {
            for (name in count)
                if (count[name] > 1) {
                    printf "%s is in more than one place:%s\n", name, places[name]
                    wrong = 1
                }
            exit wrong
        }'
}

unique_tags() {
    files '*.[ch]' ':!t/' | xargs grep -HoP '\b(struct|enum|union) \K\w+(?= \{)|_HEAD\(\K\w+(?=,)' |
        awk -F: '{ print $2, $1 }' | each_once
}

unique_file_names() {
    files '*.[ch]' ':!t/' ':!*/main.c' | sed -E 's|(.*)/(.*)\.[ch]$|\2 \1/|' | each_once
}

# Attributes and knobs are named by constants, and a knob's constant spells its name.
constant_names() {
    local attribute='ad_(has|string|text|int|real|bool|unset|set_(?!line|all)\w+)|eval_attr'
    local knob='config_(?!load|read|create|path)\w+'
    local first_argument='([^(),]|\([^()]*(\([^()]*\)[^()]*)*\))*,\s*'

    ! {
        files '*.[ch]' ':!t/' ':!classad/' |
            xargs grep -HzoP "\\b(($attribute|$knob)\\($first_argument|ad_key\\()\"\\w+\"\\s*[,)]" |
            tr '\n\0' ' \n'
        grep -HnP '\.name = "\w+",' config/knobs_*.c
        grep -HnP '^#define KNOB_(\w+) "(?!\1")[^a-z]*"' config/knob_names.h
        true
    } | grep .
}

tarball() {
    local missing
    make --silent -C "$ALLOT_BUILD" distdir distdir=listing >/dev/null || return
    missing=$(files ':!.*' | while read -r file; do [ -e "$ALLOT_BUILD/listing/$file" ] || echo "$file"; done)
    rm -rf "$ALLOT_BUILD/listing"
    [ -z "$missing" ] || { printf 'not in the tarball:\n%s\n' "$missing" && false; }
}

static_analysis() {
    local flags
    flags=$(make --silent -C "$ALLOT_BUILD" print-cppflags)
    files '*.c' ':!t/' | xargs -P "$(nproc)" -n 8 sh -c \
        'clang-tidy --quiet "$@" -- -std=c17 -I. -I"$ALLOT_BUILD" $0 2>&1' "$flags" |
        sed '/warnings\? generated\.$/d'
}

checks=(layout shell_scripts python man_pages folder_order folder_loops unique_tags unique_file_names
    constant_names tarball static_analysis)
[ $# -eq 0 ] || checks=("$@")
status=0
for check in "${checks[@]}"; do
    if "$check"; then echo "ok: $check"; else echo "FAILED: $check" && status=1; fi
done
exit "$status"
