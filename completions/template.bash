# Completes PROGRAM in bash. Generated from rasterd's protocol spec; needs bash-completion.
# shellcheck shell=bash

# Sets `kind` and adds to `offers` for a place on the command line, and fails if there is no such place.
_PROGRAM_place() {
    case $1 in
    # TABLE
    *) return 1 ;;
    esac
}

# Looks up the place of the cursor, and leaves in `cur` what follows the `=` of a key or option.
_PROGRAM_find() {
    local at=1
    while ((at < cword)) && [[ ${words[at]} == -* ]]; do
        if _PROGRAM_place "${words[at++]}"; then
            ((at++ == cword)) && return
            kind='' offers=()
        fi
    done
    if ((at == cword)); then
        case $cur in
        --*=*) _PROGRAM_place "${cur%%=*}" && cur=${cur#*=} ;;
        -*) _PROGRAM_place options ;;
        *) _PROGRAM_place verbs || _PROGRAM_place options ;;
        esac
        return
    fi
    local verb=${words[at],,} key=${cur%%=*}
    if _PROGRAM_place "$verb $((cword - at))"; then
        return
    elif [[ $cur == *=* ]]; then
        _PROGRAM_place "$verb ${key,,}=" && cur=${cur#*=}
    else
        _PROGRAM_place "$verb keys"
        _PROGRAM_place "$verb $((cword - at)) optional"
    fi
}

_PROGRAM() {
    # shellcheck disable=SC2034 # _init_completion sets prev
    local cur prev words cword kind='' offers=() before='' offer
    _init_completion -n =: || return
    _PROGRAM_find
    case $kind in
    file) _filedir ;;
    folder) _filedir -d ;;
    set) before=${cur%"${cur##*,}"} ;;
    esac
    for offer in "${offers[@]}"; do
        [[ $before$offer == "${cur,,}"* ]] && COMPREPLY+=("$before$offer")
    done
    if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *[=:] ]]; then
        compopt -o nospace
    fi
    __ltrim_colon_completions "$cur"
}

complete -F _PROGRAM PROGRAM
