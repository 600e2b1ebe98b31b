# Bash completion for xschedctl and xschedd. Commands and flags come from --help, so they are
# always those of the installed release. Where nothing matches, bash completes file names.

_xsched_values() {
    case $1 in
    --effort) echo fast default max ;;
    --fail-on) echo cycles words table-bytes time phase-cycles phase-words phase-time ;;
    --format) echo table lines json ;;
    --objective) echo cycles size ;;
    --pipeline) echo separate phased dag ;;
    --priority) echo automatic combined directional remaining-combined remaining-directional ;;
    --schema-version) echo 3 4 ;;
    esac
}

# The first word that is neither a flag nor the value of --socket.
_xsched_command() {
    local i
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i - 1]}:${COMP_WORDS[i]} in
        --socket:* | =:* | *:-*) ;;
        *) echo "${COMP_WORDS[i]}" && return ;;
        esac
    done
}

_xsched() {
    local program=${1/#\~/$HOME} word=${2#=} previous=$3 command='' help words
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $program == *xschedctl ]] && command=$(_xsched_command)
    help=$("$program" ${command:+"$command"} --help 2>/dev/null)

    if [[ $previous == -* ]] && grep -qE -- "^  (-., )?$previous(, --[a-z-]+)? [^ ]" <<<"$help"; then
        words=$(_xsched_values "$previous")
    elif [[ $word == -* || $program == *xschedd ]]; then
        words=$(sed -nE 's/^ +(-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
    elif [[ -z $command || $command == generate ]]; then
        words=$(sed -nE 's/^  ([a-z][a-z-]*):? .*/\1/p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _xsched xschedctl xschedd
