#!/bin/sh
# Shows every 2D feature on one screen. Its text needs fonts-noto-core, fonts-noto-cjk and
# fonts-noto-color-emoji.
set -eu
cd "$(dirname "$0")"

# The gallery is laid out on 1280x720, and scaled to the screen.
fit=$(rasterctl info | awk -F '[ =]' '$1 == "screen" {
    scale = $3 / 1280 < $5 / 720 ? $3 / 1280 : $5 / 720
    printf "translate(%d,%d) scale(%f)", ($3 - 1280 * scale) / 2, ($5 - 720 * scale) / 2, scale }')

# card COLUMN ROW COLUMNS TITLE: a card, in whose own coordinates its standard input is drawn.
card() {
    echo "push transform='translate($((20 + $1 * 250)),$((16 + $2 * 174)))'"
    echo "rect 0 0 $(($3 * 250 - 10)) 164 radius=12 fill=#ffffff10"
    echo "text 14 9 '$4' size=13 weight=700 fill=#93a4c8"
    cat
    echo pop
}

{
    cat <<END
begin
clear fill=linear(0,0,100%,100%,#0d1430,#26184a)
asset harbour file=harbour.svg
push transform='$fit'
END
    card 0 0 1 Shapes <<'END'
rect 16 40 56 44 fill=#4cc9f0
rect 84 40 66 44 radius=14 fill=#80ed99
circle 196 62 23 fill=#ff6b6b stroke=white width=3
ellipse 48 122 33 19 fill=#ffd166
polygon "117,96 135,150 89,116 145,116 99,150" rule=evenodd fill=#c77dff
path "M196 150 C160 126 172 92 196 110 C220 92 232 126 196 150 Z" fill=#ff8fab
END
    card 1 0 1 'Curves and arcs' <<'END'
polyline "16,84 44,48 68,72 96,40 124,60" stroke=#4cc9f0 width=3 join=round
arc 184 72 34 135 405 stroke=#ffffff28 width=9 cap=round
arc 184 72 34 135 330 stroke=#80ed99 width=9 cap=round
bezier "16,140 50,40 80,240 120,20 160,230 190,90 224,140" stroke=#ffd166 width=3
END
    card 2 0 1 'Caps, joins and dashes' <<'END'
polyline "24,88 48,50 72,88" stroke=#4cc9f0 width=13
polyline "96,88 120,50 144,88" stroke=#80ed99 width=13 join=round cap=round
polyline "168,86 192,50 216,86" stroke=#ff6b6b width=13 join=bevel cap=square
line 16 116 224 116 stroke=#ffd166 width=4 dash=18,6,4,6
path "M18 142 q26 -22 51 0 t51 0 t51 0 t51 0" stroke=#c77dff width=6 dash=0,11 cap=round
END
    card 3 0 1 'Exact pixels: aa=off' <<'END'
push aa=off stroke=#80ed99
circle 66 96 50
ellipse 66 96 50 20
ellipse 66 96 20 50
line 132 146 224 146
line 132 146 224 116
line 132 146 224 80
line 132 146 218 44
line 132 146 170 44
point 132 46
pop
END
    card 4 0 1 'Nested clips' <<'END'
push clip="M20 96 a52 52 0 1 0 104 0 a52 52 0 1 0 -104 0 M50 96 a22 22 0 1 1 44 0 a22 22 0 1 1 -44 0"
rect 0 30 130 130 fill=#4cc9f0
line 0 160 140 30 stroke=#1d3a8a width=150 dash=8
circle 120 140 54 fill=#ffd166 clip=rect(72,30,100,130)
pop
text 182 96 Clip size=40 weight=700 anchor=center fill=#ff8fab
text 182 96 Clip size=40 weight=700 anchor=center clip="M130 110 L236 80 V40 H130 Z"
END
    card 0 1 1 Gradients <<'END'
rect 16 40 208 32 radius=8 fill=linear(16,0,224,0,#4cc9f0,#c77dff@0.4,#ff6b6b,#ffd166)
circle 56 118 36 fill=radial(46,106,52,white,#4cc9f0@0.4,#1d3a8a)
circle 184 118 36 fill=conic(184,118,red,yellow,lime,cyan,blue,magenta,red)
rect 104 86 32 14 fill=rgb(255,140,90)
rect 104 103 32 14 fill=hsl(150,70%,60%)
rect 104 120 32 14 fill=hsv(200,70%,95%)
rect 104 137 32 14 fill=xyz(0.45,0.3,0.9)
END
    card 1 1 1 'Patterns and flood fill' <<'END'
circle 0 0 650 fill=pattern(harbour) transform="translate(66,96) rotate(20) scale(0.08)"
path "M134 148 V44 H226 V148 Z M134 96 L226 70 M180 44 L168 148" stroke=white width=2 aa=off
flood 150 60 fill=#4cc9f0 tolerance=24
flood 205 120 fill=linear(170,80,226,148,#ffd166,#ff6b6b) tolerance=24
END
    card 2 1 1 'Blend modes' <<END
$(x=16 y=34 && for mode in over add multiply screen source erase; do
        echo "rect $x $y 40 34 radius=6 fill=#2f7de1"
        echo "circle $((x + 42)) $((y + 26)) 17 fill=#ff7a45d0 blend=$mode"
        echo "text $((x + 30)) $((y + 46)) $mode size=11 anchor=n"
        x=$((x + 74))
        [ $x -lt 200 ] || x=16 y=98
    done)
END
    card 3 1 2 'Images: contain, cover, turned' <<'END'
image harbour.svg x=16 y=40 w=168 h=108
image harbour.svg x=196 y=40 w=108 h=108 fit=cover clip="M196 94 a54 54 0 1 0 108 0 a54 54 0 1 0 -108 0"
draw harbour x=-66 y=-44 w=132 stroke=white width=5 transform="translate(396,90) rotate(-9)"
END
    card 0 2 3 'Any script' <<'END'
push fill=#f4f6ff
text 16 38 "مرحبا بكم في المحطة" size=26
text 296 38 "欢迎来到车站" size=26 lang=zh
text 490 38 "स्टेशन पर स्वागत है" size=26
text 16 80 "駅へようこそ" size=26 lang=ja
text 296 80 "ยินดีต้อนรับ" size=26
text 490 80 "Chào mừng đến ga" size=26
text 16 124 "Gate שער & <b>never markup</b>" size=22
text 490 118 "🚆 ☕ 👩🏽‍🚀 🇯🇵 🎉" size=28
pop
END
    card 3 2 2 'Paints, strokes and transforms on text' <<'END'
text 16 38 Departures size=46 weight=700 fill=linear(16,0,300,0,#4cc9f0,#c77dff,#ff6b6b)
text 16 96 Platform size=46 weight=700 stroke=#ffd166 width=1.5
text 0 0 "On time" size=34 italic=on font=serif anchor=center fill=#80ed99 transform="translate(396,96) rotate(-18)"
END
    card 0 3 2 'Wrapping and alignment' <<'END'
text 16 42 "Long notices wrap within their box, and break where the language allows it." size=17 w=220
line 245 42 245 146 stroke=#ffffff30
text 256 42 "Each line may be centred in its box," size=17 w=220 align=center
text 256 100 "or set against the right edge of it." size=17 w=220 align=right
END
    card 2 3 2 'Ellipsis and shrink to fit' <<'END'
rect 16 42 458 44 radius=8 fill=#00000040
text 28 64 "Calling at Harbour Street, Old Town, University and Airport" size=24 w=434 anchor=w overflow=ellipsis
rect 16 100 458 44 radius=8 fill=#00000040
text 28 122 "Calling at Harbour Street, Old Town, University and Airport" size=24 w=434 h=40 anchor=w overflow=shrink
END
    card 4 3 1 'Tabular digits' <<'END'
text 224 40 "11:11\n08:40\n23:59" size=28 digits=tabular anchor=ne fill=#ffd166
text 16 40 "Quay\nPark\nZoo" size=28
END
    printf '%s\n' pop commit
} | rasterctl run -
