#!/bin/sh
# Prints a program's manual page: its template in docs/man, with the options filled in from the program's own help.
# Usage: manual.sh PROGRAM
set -eu
program=$1
template=docs/man/$(basename "$program").1.in
help=$("$program" --help)

# Turns lines of "  TERM   MEANING" that match $1 into a list.
entries() {
    grep -E "^  $1" | sed -E -e 's/-/\\-/g' -e 's/^  (\\-[^ ]+( [^ ]+)?) +/  \1  /' \
        -e 's/^  (([^ ]+ )*[^ ]+)  +(.*)/.TP\n.B \1\n\\\&\3/'
}

# The options of `alignd run`, whatever the kind.
shared=$help
[ "$(basename "$program")" != alignd ] || shared=$("$program" run --help)

# Each command that has options of its own, with those.
command_options() {
    printf '%s\n' "$help" | sed -nE 's/^  ([a-z][a-z-]*( [a-z][a-z-]*)?) .*/\1/p' | while read -r command; do
        # shellcheck disable=SC2086 # A command may be two words.
        options=$("$program" $command --help | grep -vxF "$shared" | entries --)
        [ -z "$options" ] || printf '.SS %s\n%s\n' "$command" "$options"
    done
}

sed "s/@VERSION@/$("$program" --version)/" "$template" | while IFS= read -r line; do
    case $line in
    @COMMANDS@) printf '%s\n' "$help" | entries '[a-z]' ;;
    @OPTIONS@) printf '%s\n' "$help" | entries -- ;;
    @SHARED_OPTIONS@) printf '%s\n' "$shared" | entries -- ;;
    @COMMAND_OPTIONS@) command_options ;;
    *) printf '%s\n' "$line" ;;
    esac
done
