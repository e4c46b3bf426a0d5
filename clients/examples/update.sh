#!/bin/sh
# Runs a command that prints percentages, shows how far it is, and exits as it does. No `set -e`: the update
# goes on even if there is no screen.
[ $# -gt 0 ] || { echo "usage: update.sh COMMAND [ARGUMENT]..." >&2 && exit 2; }
export RASTERD_LAYER=update

rasterctl run - <<'END'
begin
layer update z=1000 modal=on
clear fill=radial(50%,30%,110%,#1c2f57,#080d1a)
spinner 50% 30% 9% id=sign
text 50% 52% "Installing the update" size=7% weight=bold anchor=center id=title
text 50% 62% "Keep the power on. This takes a few minutes." size=4% anchor=center fill=#9fb0d0 id=hint
progress 22% 73% 56% 2.5% 0 id=bar
commit
END
status=$({ { "$@" 3>&-; echo $? >&3; } | rasterctl progress 22% 73% 56% 2.5% - id=bar; } 3>&1)

if [ "$status" -eq 0 ]; then
    rasterctl remove update fade=400ms
else
    printf '%s\n' begin 'remove update/bar' 'text 50% 30% ! size=22% weight=bold anchor=center fill=#ff8080 id=sign' \
        'text 50% 52% "The update failed" size=7% weight=bold anchor=center id=title' \
        "text 50% 62% 'Please tell the staff: error $status.' size=4% anchor=center id=hint" commit | rasterctl run -
fi
exit "$status"
