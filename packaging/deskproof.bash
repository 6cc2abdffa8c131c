# shellcheck shell=bash
# Completion for deskproof. Commands, options, worlds and scenarios come from the program itself.

_deskproof_worlds() {
    "$1" tools --help | sed -n 's/,//g; s/ or / /; s/^  --world W *//p'
}

_deskproof() {
    local program=$1 word=$2 previous=$3 words=

    # Bash splits --option=value at the sign.
    [[ $word != = ]] || word=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
    elif [[ $word == -* ]]; then
        words="--help $("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE '^  --[a-z-]+')"
    else
        case $previous in
        lease) words="take give status" ;;
        --world) words=$(_deskproof_worlds "$program") ;;
        --mode) words="plan tools" ;;
        --format) words="mcp openai anthropic urirun a2a markdown" ;;
        --scenario)
            words=$(_deskproof_worlds "$program" | xargs -n 1 "$program" list --world |
                grep -oE '^[a-z]+/[a-z-]+')
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# With nothing to offer, bash completes a file's name.
complete -o default -F _deskproof deskproof
