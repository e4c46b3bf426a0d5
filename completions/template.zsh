#compdef PROGRAM
# Generated from rasterd's protocol spec.

# Sets `kind` and adds to `offers` for a place on the command line, and fails if there is no such place.
_PROGRAM_place() {
    case $1 in
    # TABLE
    *) return 1 ;;
    esac
}

# Looks up the place of the cursor, and sets `paired` if it follows the `=` of a key or option.
_PROGRAM_find() {
    local at=2
    while ((at < CURRENT)) && [[ $words[at] == -* ]]; do
        if _PROGRAM_place $words[at]; then
            ((++at == CURRENT)) && return
            kind= offers=()
        fi
        ((at++))
    done
    if ((at == CURRENT)); then
        case $PREFIX in
        --*=*) _PROGRAM_place ${PREFIX%%=*} && paired=yes ;;
        -*) _PROGRAM_place options ;;
        *) _PROGRAM_place verbs || _PROGRAM_place options ;;
        esac
        return
    fi
    local verb=${(L)words[at]}
    if _PROGRAM_place "$verb $((CURRENT - at))"; then
        return
    elif [[ $PREFIX == *=* ]]; then
        _PROGRAM_place "$verb ${(L)PREFIX%%=*}=" && paired=yes
    else
        _PROGRAM_place "$verb keys"
        _PROGRAM_place "$verb $((CURRENT - at)) optional"
    fi
}

_PROGRAM() {
    local kind paired result=1
    local -a offers open whole
    _PROGRAM_find
    [[ -n $paired ]] && compset -P 1 '*='
    case $kind in
    file) _files && result=0 ;;
    folder) _path_files -/ && result=0 ;;
    set) compset -P '*,' ;;
    esac
    # No space follows a word that ends in = or :
    open=(${(M)offers:#([^:]#=(|:*)|*\\:)})
    whole=(${offers:|open})
    _describe PROGRAM whole -- open -S '' && result=0
    return result
}

_PROGRAM "$@"
