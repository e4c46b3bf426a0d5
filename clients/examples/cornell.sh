#!/bin/sh
# A Cornell box with a mirror ball and a glass one. It shows at once, and this returns when it is refined.
set -eu
rasterctl run - <<END
begin
scene cornell background=#383634 ambient=0.25 environment=0 render=photon passes=${1:-256}
camera eye=0,1,4 target=0,1,0 fov=35
light lamp type=spot from=0,2,0 angle=90 inner=50 radius=0.2 intensity=0.6 color=#fffaf2
material white shading=pbr roughness=1 color=#e0e0e0
material red shading=pbr roughness=1 color=#d45044
material green shading=pbr roughness=1 color=#58a868
material lamp shading=unlit color=white
material mirror shading=pbr roughness=0 reflect=1
material glass shading=pbr roughness=0 transmit=1
node floor mesh=plane material=white scale=3.4,1,2
node ceiling mesh=plane material=white scale=3.4,1,2 position=0,2,0 rotation=180,0,0
node back mesh=plane material=white scale=3.4,1,2 position=0,1,-1 rotation=90,0,0
node left mesh=plane material=red scale=2 position=-1.7,1,0 rotation=0,0,-90
node right mesh=plane material=green scale=2 position=1.7,1,0 rotation=0,0,90
node lamp mesh=cylinder material=lamp scale=0.36,0.02,0.36 position=0,2,0
node mirror mesh=sphere material=mirror position=-0.75,0.5,-0.3
node glass mesh=sphere material=glass scale=0.9 position=0.8,0.45,0.2
commit
END
rasterctl sync final=on
