#!/bin/sh
# Shows the feed on standard input: lines of TIME, DESTINATION, PLATFORM and STATUS between tabs, and notices.
set -eu
text() { rasterctl --print --lossy text "$@" anchor=w align=left; }
cell() { text "$1" "$y%" "$2" w="$3" h=9% size=5.4% overflow=ellipsis fill="$4"; }
y=12 notices='' bom=$(printf '\357\273\277') separator=$(printf '\37')
cut -b -500 | tr -d '\0-\10\13-\37' | tr '\t' '\37' | {
    printf '%s\n' begin 'layer board' 'rect 0 0 100% 100% fill=#0a1633' 'rect 0 0 100% 15% fill=#ffd21f' \
        'text 3% 7.5% Departures size=8% weight=bold anchor=w fill=#0a1633' \
        'clock 97% 7.5% format=%H:%M:%S size=8% weight=bold anchor=e fill=#0a1633 id=clock' \
        'text 50% 52% "Please listen for announcements" size=5% anchor=center' \
        'layer board/trains ttl=5m' clear 'rect 0 16% 100% 84% fill=#0a1633' 'rect 0 89% 100% 11% fill=#1d3a8a'
    while IFS=$separator read -r time place platform status || [ -n "$time$place" ]; do
        time=${time#"$bom"}
        [ -n "$place" ] || [ ${#notices} -gt 4000 ] || notices=$notices${time:+$time   +++   }
        if [ -z "$place" ] || [ $((y += 10)) -gt 82 ]; then continue; fi
        [ $((y % 20)) -eq 2 ] || echo "rect 0 $((y - 5))% 100% 10% fill=#12234d"
        case $status in 'On time') color='#7ee2a8' ;; Cancelled) color='#ff8080' ;; *) color='#ffd21f' ;; esac
        cell 3% "$time" 12% '#ffd21f'; cell 16% "$place" 48% white
        cell 66% "$platform" 8% white; cell 76% "$status" 22% "$color"
    done
    text 3% 94.5% "$notices" w=94% size=5% overflow=scroll layer=board id=ticker ttl=5m
    echo commit
} | rasterctl run -
