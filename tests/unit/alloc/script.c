#include "script.h"

#include "base/util.h"

#define ASSET "asset dots w=2 h=2 format=rgb pixels=/wAAAP8AAAD/////\n"
#define LAYERS                                                                                               \
    "layer a x=4 y=4 w=80 h=60\ncircle 50 40 25 fill=teal\nrect 5 5 30 30 fill=gold id=b\n"                  \
    "rect 40 9 30 9 layer=a/b/c\n"
#define SCENE "scene s w=48 h=40 x=30 y=30 samples=1 background=#223\n"
#define CAMERA "camera eye=0,0,4 target=0,0,0 near=1 far=9\n"
#define BOXES SCENE "node a mesh=box rotation=20,30,0\nnode b mesh=box parent=a position=1,1,0 scale=0.5\n"
#define TRIANGLE "mesh t positions=\"-1,0,0 1,0,0 0,1.5,0\" uvs=\"0,0 1,0 0,1\""
#define TEN(text) text text text text text text text text text text
#define FIVE(each, name) each(name "a") each(name "b") each(name "c") each(name "d") each(name "e")
#define BOX(name) "node " name " mesh=box\n"
#define ROW(name) BOX(name "a") BOX(name "b") BOX(name "c") BOX(name "d") BOX(name "e") BOX(name "f")
#define BLOCK(name) FIVE(ROW, name)
#define CROWD BLOCK("a") BLOCK("b") BLOCK("c") BLOCK("d") BLOCK("e")
#define SKIN                                                                                                 \
    TRIANGLE " joints=\"0,0,0,0 0,0,0,0 0,0,0,0\" weights=\"1,0,0,0 1,0,0,0 1,0,0,0\""                       \
             " morphs=\"0,0,0 0,0,0 1,0,0\"\n"                                                               \
             "node n mesh=t\nnode bone\njoint n 0 bone\nmorph n weights=0.5\n"                               \
             "keyframes bone property=position times=0,2 values=\"0,0,0 0,1,0\"\nnode bone animation=0\n"
#define TICKER "text 0 50 \"abc abc abc abc\" w=50 size=12 overflow=scroll id=ticker\n"
#define CLOCK "clock 0 0 format=%S zone=UTC size=12 id=clock\n"
#define FILM "bitmap 1 1 format=gray pixels=QID/ delays=300,300,300 x=70 y=0 w=20 h=20 id=film\n"
#define BUTTONS "button 2 2 40 20 \"\" id=one\nbutton 50 40 40 28 \"\" id=two\n"
#define TOGETHER(lines) "begin\n" lines "commit\n"

const struct step script[] = {
    {"connecting", NULL, {"rect 10 10 60 60 fill=red\n"}, .flags = STEP_CONNECTS},
    {"hanging up", "layer main\n", {"rect 9 9 9 9 id=t keep=off\n"}, .flags = STEP_HANGS_UP},
    {"lines that fail apart",
     LAYERS,
     {"circle 9 9 7 fill=red layer=a\n", "circle 70 9 7 fill=blue layer=a\n", "layer a/b opacity=0.5\n",
      "remove a/b/c\n"}},
    {"transaction",
     LAYERS ASSET,
     {TOGETHER("layer a x=9\nremove a/b/c\nrect 0 0 9 9 id=b\nlayer new/deep/er z=3\npush fill=red\n"
               "circle 60 60 9\npop\nremove dots kind=asset\nasset other w=1 h=1 format=gray pixels=gA==\n")},
     "draw other\n"},
    {"transactions that fail apart",
     LAYERS,
     {TOGETHER("layer a/b x=7\nrect 0 0 9 9\n"), TOGETHER("begin\nrect 9 50 9 9 layer=a\ncommit\n")}},
    {"binary",
     ASSET,
     {TOGETHER("polygon \"5,5 90,9 50%,60\" fill=linear(0,0,90,0,red,blue) transform=rotate(5) dash=3,2 "
               "stroke=white clip=\"M0 0H80V70z\"\nbitmap 2 1 format=rgb pixels=/wAAAAD/ w=9\n" SCENE TRIANGLE
               "\nnode n mesh=t\n")},
     .flags = STEP_BINARY},
    {"binary styles and video",
     NULL,
     {TOGETHER(
         "push clip=rect(0,0,50%,70) fill=radial(9,9,50%,red,blue) dash=1%,2\npolyline \"0,0 50%,70\"\npop\n"
         "planes 2 2 pixels=UVFRUVrw w=9 id=v\n")},
     .flags = STEP_BINARY},
    {"chunks",
     NULL,
     {"asset dots w=2 h=2 format=rgb pixels=/wAAAP8A more=on\nasset dots pixels=AAD/////\n"},
     "draw dots\n"},
    {"freeing much", "layer big w=8000 h=8000\nrect 0 0 9999 9999\n", {"remove big\n"}},
    {"clear", LAYERS, {"clear layer=a fill=radial(40,30,30,red,navy)\n"}},
    {"reset", LAYERS ASSET BOXES, {"reset\n"}},
    {"shapes",
     NULL,
     {TOGETHER("rect 3 3 80 60 radius=9 fill=conic(40,30,0,red,blue)\nellipse 60 60 30 9 blend=multiply\n"
               "point 5 5\nline 0 70 90 0 aa=off\ncircle 70 20 9 aa=off stroke=red\n"
               "path \"M9 9C90 0 90 70 9 60A9 9 0 0 1 30 30z\" rule=evenodd opacity=0.5\n")}},
    {"strokes",
     NULL,
     {TOGETHER("polyline \"5,5 90,9 9,60 80,66\" width=5 join=round dash=9,4 opacity=0.5\n"
               "bezier \"0,70 30,0 60,99 80,0 95,40\" width=2\narc 50 36 30 0 250 width=4 cap=round\n"
               "polygon \"9,9 70,20 30,50\" fill=red stroke=blue width=3 opacity=0.5\n")}},
    {"clips",
     ASSET,
     {TOGETHER("push clip=\"M0 0L95 9L40 71z\" transform=rotate(3)\npush clip=rect(9.5,9,70,50)\n"
               "rect 0 0 96 72 fill=pattern(dots) clip=\"M9 0L90 60H0z\"\npop\npop\n")}},
    {"flood", "circle 60 50 20 stroke=white\n", {"flood 2 2 fill=linear(0,0,90,0,red,blue)\n"}},
    {"test card", NULL, {"testcard\n"}},
    {"images",
     ASSET,
     {TOGETHER("draw dots transform=rotate(20)\ndraw dots w=1 h=1\n"
               "bitmap 8 1 format=graya pixels=AP8g/0CAYP+A/6D/wP///w== w=2 h=9 fit=stretch\n")}},
    {"video", "planes 2 2 pixels=UVFRUVrw id=v\n", {"planes 2 2 pixels=EFGR0fBa fit=stretch id=v\n"}},
    {"loading fonts", NULL, {"text 0 0 a size=9\n"}, .flags = STEP_COLD_FONTS | STEP_BINARY},
    {"text",
     NULL,
     {TOGETHER("text 0 0 \"ab \\u{5d0} ba\\nb\" w=30 size=12\ntext 40 0 abba w=20 overflow=ellipsis size=12\n"
               "text 9 20 a size=300 stroke=red transform=rotate(9)\n"
               "text 50 50 \"\\u{1F600}a\" w=20 size=16 overflow=shrink\ntext 0 50 a size=13 aa=off\n")}},
    {"ticker", NULL, {TICKER}},
    {"clock", NULL, {CLOCK}},
    {"film", "rect 60 0 30 30\n", {TOGETHER(FILM "circle 70 9 5 fill=red layer=main/film\n")}},
    {"reels moving on", TICKER CLOCK FILM, {"timeline advance=2500ms\n"}},
    {"widgets",
     NULL,
     {TOGETHER(
         "progress 2 2 60 12 5 stroke=white\nspinner 80 12 9\nbutton 2 50 50 20 Ok\nqr 56 30 33 Ok\n")}},
    {"transformed layers", LAYERS, {TOGETHER("layer a rotate=20 opacity=0.7\nlayer a/b scale=0.4\n")}},
    {"animation", LAYERS, {"animate a/b x=30 rotate=90 opacity=0.5 for=2s\n"}},
    {"fades", LAYERS FILM, {TOGETHER("remove a/b fade=3s\nclear layer=a/film fill=red fade=3s\n")}},
    {"fade on fades",
     "rect 0 0 70 9 id=f\nrect 0 9 70 9 id=f fade=9s\ntimeline advance=1s\nrect 0 18 70 9 id=f fade=9s\n"
     "timeline advance=1s\n",
     {"rect 0 27 70 9 id=f fade=9s\n"}},
    {"things ending",
     LAYERS "layer a/b ttl=1s\nanimate a x=9 for=1s\nrect 0 0 9 9 id=d fade=1s\n",
     {"timeline advance=2s\n"}},
    {"scene",
     NULL,
     {TOGETHER(BOXES "camera eye=2,2,5\nlight l from=1,2,3\nmaterial m color=#f008\nnode b material=m\n")}},
    {"changing a scene",
     BOXES "node c parent=b\nnode d mesh=box\n",
     {TOGETHER("scene s w=40\nnode d parent=a position=-1,0,0\nremove b kind=node\n")}},
    {"textures",
     ASSET SCENE,
     {TOGETHER("scene s samples=4\n" TRIANGLE " colors=\"1,0,0 0,1,0 0,0,1\"\n"
               "material m shading=pbr texture=dots normalmap=dots\nnode n mesh=t material=m\n")}},
    {"shadows", BOXES, {"scene s shadows=map shadowsize=64 ground=on\n"}},
    {"stand-ins", BOXES, {TOGETHER("scene s\nmaterial g transmit=1 reflect=0.5\nnode a material=g\n")}},
    {"volumes", BOXES, {"scene s shadows=volume ground=on\n"}},
    {"wires",
     BOXES,
     {TOGETHER("scene s\nmaterial m wireframe=hidden\nnode a material=m\n" TRIANGLE
               " topology=points\nnode p mesh=t\n")}},
    {"clouds",
     SCENE,
     {TOGETHER("scene s\n" TRIANGLE
               " topology=points indices=" TEN(TEN(TEN("0,1,2,0,1,2,0,1,2,0,1,"))) "2\nnode p mesh=t\n")}},
    {"dashed wires", BOXES "material m\nnode a material=m\n", {"material m wireframe=dashed scene=s\n"}},
    {"skins", SCENE CAMERA "material m wireframe=over\n", {TOGETHER("scene s\n" SKIN "node n material=m\n")}},
    {"changing a skin", SCENE CAMERA SKIN, {TOGETHER("scene s\nmorph n weights=1\nnode bone spin=9\n")}},
    {"terrain",
     ASSET SCENE "material m\n",
     {"terrain t seed=1 resolution=18 texture=dots material=m scene=s\n",
      "terrain u pixels=AEBAgA== width=40 scene=s\n"}},
    {"voxels",
     SCENE "voxels v box=0,0,0,9,3,9\n",
     {TOGETHER("scene s\nvoxels v ball=4,4,4,2 color=none\nvoxels w from=v at=1,9,1 position=12,0,0\n")}},
    {"a crowd",
     SCENE CAMERA "scene s w=24 h=16 samples=1\n" CROWD "node wall mesh=box position=0,0,1 scale=9,9,0.1\n",
     {"camera fov=50 scene=s\n", "node wall spin=9 scene=s\n"}},
    {"tracing",
     ASSET BOXES
     "material m texture=dots reflect=0.5\nnode a material=m\nscene s w=8 h=8 render=raytrace passes=1\n",
     {"sync final=on\n"}},
    {"moving scene",
     BOXES,
     {TOGETHER(
         "scene s\nnode b spin=40\nanimate s node=a scale=2 for=2s\nanimate s camera=on fov=20 for=2s\n")}},
    {"particles",
     ASSET BOXES,
     {TOGETHER("scene s\nparticles p rate=4 texture=dots size=0.5 spin=9\nparticles p burst=3\n"),
      "pick 50% 50% scene=s\n"}},
    {"scene moving on", BOXES "node a spin=40\n", {"timeline advance=1s\n"}},
    {"queries", LAYERS ASSET, {"list\n", "info\n", "screenshot\n", "sync shown=on\n"}},
    {"measuring and picking", BOXES, {"measure abc\n", "pick 50% 50% scene=s\n"}},
    {"colliding", BOXES, {"node ball mesh=sphere scale=1.2 scene=s\n", "collisions scene=s\n"}},
    {"subscribing", BUTTONS, {"events tap count=1 timeout=10ms\n"}},
    {"past events", BUTTONS "inject tap x=60 y=50\n", {"events tap after=0 count=1\n"}},
    {"tap on a scene", BOXES "layer s tap=on\n", {"inject tap x=54 y=50\n"}},
    {"focus", BUTTONS, {"focus main/two\n"}, .flags = STEP_AIMS},
    {"keys", BUTTONS, {"inject key Tab\n"}, .flags = STEP_AIMS},
    {"taps", BUTTONS, {"inject press x=60 y=50\n"}, .flags = STEP_AIMS},
};

const size_t script_length = ARRAY_LENGTH(script);

const char script_to_save[] =
    LAYERS ASSET TICKER FILM "animate a/b x=30 for=2s\n" SCENE CAMERA SKIN
                             "material m texture=dots\nnode n material=m\nvoxels v at=0,0,0\n";
const char script_after_restart[] = "draw dots w=9 h=9\nnode bone rotation=0,0,9 scene=s\n";
