# shellcheck shell=bash
# Completion for `allot`. Commands and options come from its own -help.

_allot_commands() {
    "$1" -help 2>/dev/null | awk '/^  [a-z]/ { print $1 }'
}

# The lines of -help that list options, without their descriptions.
_allot_option_lines() {
    "$1" "$2" -help 2>/dev/null | awk -F '  +' '/^  -/ { print $2 }'
}

_allot() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} words
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words=$(_allot_commands "$program")
    elif [[ $current == -* ]]; then
        words=$(_allot_option_lines "$program" "$command" | grep -oE -- '(^| )-[[:alnum:]_-]+')
    elif [[ $command == config && $previous != -@(config|slots|jobs) ]]; then
        words=$("$program" config -dump 2>/dev/null | awk '$2 == "=" || $2 ~ /^@=/ { print $1 }')
    else
        return # Bash goes on to file names
    fi
    mapfile -t COMPREPLY < <(grep -oE '[[:alnum:]_.-]+' <<<"$words" |
        awk -v start="$current" 'index(tolower($0), tolower(start)) == 1 || start == ""')
}

complete -o default -F _allot allot
