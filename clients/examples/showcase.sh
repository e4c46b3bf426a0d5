#!/bin/sh
# Draws the showcase on the daemon at $RASTERD_SOCKET. Any program that prints lines can draw: here it is awk.
set -eu

screen=$(rasterctl info)
width=$(echo "$screen" | sed -n 's/^screen.* width=\([0-9]*\).*/\1/p')
height=$(echo "$screen" | sed -n 's/^screen.* height=\([0-9]*\).*/\1/p')

LC_ALL=C awk -v width="$width" -v height="$height" -f "$(dirname "$0")/showcase.awk" | rasterctl run -
