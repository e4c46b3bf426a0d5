#!/bin/sh
# Shows a product that turns by itself. Drag to look round it, pinch to zoom, and tap to choose its colour.
set -eu
model=${1:?usage: viewer.sh MODEL TITLE URL} title=${2:?TITLE is missing} url=${3:?URL is missing}
export RASTERD_LAYER=viewer
seq=$(rasterctl events tap timeout=0s field=seq)
rasterctl clear 'fill=radial(68%,45%,90%,#ffffff,#d5dbe3)'
rasterctl text 5% 8% "$title" w=32% h=24% size=9% weight=bold overflow=shrink fill=#1c2430
rasterctl text 5% 35% 'Drag to turn it. Pick a colour:' w=32% overflow=shrink size=3.6% fill=#4a5568
rasterctl qr 5% 66% 28% "$url"
rasterctl text 5% 59% 'Scan to order:' size=3.6% fill=#4a5568
x=8
for color in teal tomato goldenrod slateblue; do
    rasterctl circle "$x%" 48% 4.5% fill="$color" id="$color" tap=on && x=$((x + 8))
done
rasterctl model "$model" scene=viewer/stage x=38% w=62% ground=on spin=15 orbit=on
paint() { printf '%s\n' "material glaze shading=pbr roughness=0.25 color=$1 scene=viewer/stage" \
    'node model material=glaze scene=viewer/stage' | rasterctl run -; }
paint teal
rasterctl events tap after="$seq" field=layer | while read -r layer; do
    case ${layer#viewer/} in teal | tomato | goldenrod | slateblue) paint "${layer#viewer/}" || : ;; esac
done
