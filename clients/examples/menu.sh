#!/bin/sh
# Takes orders by touch, knob or scanner, and prints each as a line. A minute's silence forgets an open order.
set -eu
seq=$(rasterctl events tap timeout=0s field=seq) order='' card='' tab=$(printf '\t')
rasterctl run - <<'END'
layer menu
clear fill=#f7f1e8
text 5% 11% "What would you like?" w=56% overflow=shrink size=8% weight=bold anchor=w fill=#3b2a20
button 5% 22% 27% 33% Espresso size=6% radius=3% fill=#4a2c20 id=Espresso
button 34% 22% 27% 33% Cappuccino size=6% radius=3% fill=#d9a86c id=Cappuccino
button 5% 59% 27% 33% Tea size=6% radius=3% fill=#3f7355 id=Tea
button 34% 59% 27% 33% Croissant size=6% radius=3% fill=#f2c14e id=Croissant
rect 65% 0 35% 100% fill=white
text 69% 11% "Your order" w=27% overflow=shrink size=5.5% weight=bold anchor=w fill=#3b2a20
button 69% 80% 27% 12% Order fill=#b93c22 id=send
END
while :; do
    rasterctl text 69% 21% "$order" w=27% h=46% size=5% overflow=shrink fill=#3b2a20 layer=menu id=order || :
    rasterctl text 69% 71% "${card:-Scan your card}" w=27% h=6% overflow=ellipsis fill=gray layer=menu id=card || :
    # after= also brings what happened while this script was busy.
    event=$(rasterctl events tap,scan count=1 timeout=1m after="$seq" field=seq,kind,subject) || { sleep 1; continue; }
    seq=${event%%"$tab"*} event=${event#*"$tab"} kind=${event%%"$tab"*} subject=${event#*"$tab"}
    case $kind:$subject in
    tap:menu/send) [ -z "$order" ] || printf '%s\t%s\n' "$order" "$card"; order='' card='' ;;
    tap:menu/*) order="${order:+$order, }${subject#menu/}" ;;
    scan:*) card=$subject ;;
    timeout:*) order='' card='' ;;
    esac
done
