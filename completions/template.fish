# Completes PROGRAM in fish. Generated from rasterd's protocol spec.

# Prints the kind and the offers for a place on the command line, and fails if there is no such place.
function __PROGRAM_place
    switch $argv[1]
        # TABLE
        case '*'
            return 1
    end
end

# Prints the completions of `typed` at a place, each after `before`.
function __PROGRAM_offer --argument-names place before typed
    set -l offers (__PROGRAM_place $place); or return
    switch $offers[1]
        case file
            set -a offers (__fish_complete_path "$typed")
        case folder
            set -a offers (__fish_complete_directories "$typed")
        case set
            set before "$before"(string replace -r -- '[^,]*$' '' "$typed")
    end
    string join \n -- "$before"$offers[2..]
    return 0
end

function __PROGRAM_complete
    set -l words (commandline -opc)[2..]
    set -l typed "$(commandline -ct)"
    set -l pair (string split -m1 = -- $typed)
    while string match -q -- '-*' $words[1]
        if __PROGRAM_place $words[1] >/dev/null
            if not set -q words[2]
                __PROGRAM_offer $words[1] '' $typed
                return
            end
            set -e words[1]
        end
        set -e words[1]
    end
    if not set -q words[1]
        switch $typed
            case '--*=*'
                __PROGRAM_offer $pair[1] $pair[1]= $pair[2]
            case '-*'
                __PROGRAM_offer options
            case '*'
                __PROGRAM_offer verbs; or __PROGRAM_offer options
        end
        return
    end
    set -l verb (string lower -- $words[1])
    set -l number (count $words)
    if __PROGRAM_offer "$verb $number" '' $typed
        return
    else if set -q pair[2]
        __PROGRAM_offer "$verb "(string lower -- $pair[1]=) $pair[1]= $pair[2]
    else
        __PROGRAM_offer "$verb keys"
        __PROGRAM_offer "$verb $number optional" '' $typed
    end
end

complete -c PROGRAM -f -a '(__PROGRAM_complete)'
