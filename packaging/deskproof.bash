# shellcheck shell=bash
# Completion for deskproof. Commands, options and scenarios come from the program itself.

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
        --world) words="vm office desktop dvv" ;;
        --mode) words="plan tools" ;;
        --format) words="mcp openai anthropic urirun a2a markdown" ;;
        --scenario)
            words=$(for world in vm office desktop dvv; do "$program" list --world $world; done |
                grep -oE '^[a-z]+/[a-z-]+')
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# With nothing to offer, bash completes a file's name.
complete -o default -F _deskproof deskproof
