#!/bin/sh
# Fades from one picture in a folder to the next for ever, with the file's name as the caption.
set -eu
folder=${1:?usage: slideshow.sh FOLDER [SECONDS]} seconds=${2:-8}
export RASTERD_LAYER=slides
rasterctl clear fill=black
rasterctl rect 0 70% 100% 30% 'fill=linear(0,70%,0,100%,#0000,#000b)' id=shade z=1
caption() {
    rasterctl --lossy text 4% 94% "$1" w=92% h=10% size=6% anchor=sw overflow=ellipsis id=caption z=2 fade=1s || :
}

while :; do
    shown=
    for file in "$folder"/*; do
        # A file that is refused changes nothing: the last picture stays, and the next one follows at once.
        if [ -f "$file" ] && rasterctl image "$file" fit=cover id=photo fade=1s; then
            name=${file##*/} shown=yes
            caption "${name%.*}"
            sleep "$seconds"
        fi
    done
    [ -n "$shown" ] || { caption 'No pictures yet'; sleep "$seconds"; }
done
