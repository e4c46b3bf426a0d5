/* Every limit that a client can meet. The reference's table is made from the definitions and comments here.
 */
#pragma once

/* Bytes in a line or binary message */
#define LIMIT_MESSAGE_BYTES 1048576
/* Bytes in a text string */
#define LIMIT_TEXT_BYTES 65536
/* Bytes in a name, or in a layer's full path */
#define LIMIT_NAME_BYTES 255
/* Size of a 2D coordinate or length, either side of 0 */
#define LIMIT_COORDINATE 1e12
/* Size of a number that is no 2D length or whole number, either side of 0 */
#define LIMIT_NUMBER 1e30
/* Size of a whole number, either side of 0 */
#define LIMIT_INTEGER 2147483647
/* Seconds in a duration */
#define LIMIT_DURATION_SECONDS 1000000000
/* Pixels on a side of a layer or image */
#define LIMIT_IMAGE_SIDE 16384
/* Pixels in an image file */
#define LIMIT_FILE_PIXELS 256000000
/* Pixels on a side of an image file */
#define LIMIT_FILE_SIDE 1000000
/* Bytes of pixels in one upload */
#define LIMIT_PIXEL_BYTES 1073741824
/* Pixels on a side of a frame of video */
#define LIMIT_VIDEO_SIDE 8192
/* Frames a second in a video */
#define LIMIT_VIDEO_RATE 1000
/* Seconds that one frame of a video may last */
#define LIMIT_VIDEO_FRAME_SECONDS 3600
/* Control points of a Bézier curve: one more than its degree */
#define LIMIT_BEZIER_POINTS 33
/* Pixels on a side of anything drawn in 2D, such as a ticker's strip */
#define LIMIT_CANVAS_SIDE 32000
/* Straight edges within the layer that one fill, stroke or clip comes to */
#define LIMIT_SHAPE_EDGES 8000000
/* Pixels that the edges of one fill, stroke or clip run across and down, added up */
#define LIMIT_SHAPE_EDGE_PIXELS 4000000000
/* Pixels that the colour glyphs of one text cover, added up */
#define LIMIT_TEXT_PICTURE_PIXELS 2000000000
/* Lengths in a dash pattern */
#define LIMIT_DASHES 64
/* Stops of a gradient */
#define LIMIT_GRADIENT_STOPS 256
/* Functions in a transform */
#define LIMIT_TRANSFORM_STEPS 64
/* Frames of an animated image */
#define LIMIT_FILM_FRAMES 10000
/* Numbers in an animated image's `patches=` */
#define LIMIT_FILM_PATCH_NUMBERS 40000
/* Pixels in an animated image's first frame and in the parts of later ones that change */
#define LIMIT_FILM_PIXELS 100000000
/* Pixels in all the whole frames of an animated image file */
#define LIMIT_FILM_FILE_PIXELS 2000000000
/* Tickers, clocks and animated images in one layer */
#define LIMIT_LAYER_REELS 16
/* Bytes in a clock's format */
#define LIMIT_CLOCK_FORMAT_BYTES 200
/* Bytes in a GIF, WebP or SVG file */
#define LIMIT_IMAGE_FILE_BYTES 500000000
/* Bytes in a model file */
#define LIMIT_MODEL_FILE_BYTES 2000000000
/* Triangles, lines or points in a mesh */
#define LIMIT_MESH_TRIANGLES 16000000
/* Vertices in a mesh */
#define LIMIT_MESH_VERTICES 48000000
/* Triangles of the nodes in a scene's view, and again in each shadow map or light's volumes */
#define LIMIT_VIEW_TRIANGLES 2000000000
/* Lines, points and wireframe edges of the nodes in a scene's view */
#define LIMIT_VIEW_LINES 200000000
/* Pixels in the boxes around each 128 triangles of a view, a shadow map or a light's volumes, added up */
#define LIMIT_VIEW_PIXELS 100000000000
/* Vertices that a scene's nodes move, once for a skin and once for each morph target; a joint counts as 32 */
#define LIMIT_POSE_VERTICES 1000000000
/* Points of a mesh that are stroked one by one; more make a cloud, sized by their spacing */
#define LIMIT_STROKED_POINTS 10000
/* Size of a voxel's coordinate, either side of 0 */
#define LIMIT_VOXEL_COORDINATE 32767
/* Radius of a ball of voxels */
#define LIMIT_VOXEL_RADIUS 512
/* Particles that the visible emitters of a scene can have alive */
#define LIMIT_PARTICLES 1000000
/* Sizes or colours over a particle's life, and colours of a palette */
#define LIMIT_PARTICLE_STOPS 8
/* Lights in a scene */
#define LIMIT_SCENE_LIGHTS 64
/* Passes of a traced picture */
#define LIMIT_PASSES 65536
/* Reflections and refractions of one ray or photon */
#define LIMIT_BOUNCES 64
/* Joints of a skin */
#define LIMIT_JOINTS 4096
/* Animation clips in and under a node */
#define LIMIT_CLIPS 1024
/* Morph targets of a mesh */
#define LIMIT_MORPH_TARGETS 1024
/* Layers of one user */
#define LIMIT_USER_LAYERS 4096
/* Old pictures of one user's layers that are fading; past that, changes show at once */
#define LIMIT_USER_FADING_LAYERS 8192
/* Pixels that one user's layers may blend into a frame; its lower layers are left out */
#define LIMIT_USER_BLENDED_PIXELS 500000000
/* Screenfuls that one user's layers may blend into a frame, where that is more than the limit in pixels */
#define LIMIT_USER_SCREENFULS 64
/* Assets of one user */
#define LIMIT_USER_ASSETS 4096
/* Pairs of nodes in the answer to `collisions` */
#define LIMIT_COLLISIONS 4096
/* Nodes of one user */
#define LIMIT_USER_NODES 262144
/* Connections of one user */
#define LIMIT_USER_CONNECTIONS 256
/* Descriptors of one user in the daemon: its connections, and what came over them and is not closed yet */
#define LIMIT_USER_FDS 4096
/* Bytes kept of a user's clients that sent and left while it had all its connections */
#define LIMIT_USER_WAITING_BYTES 16777216
/* Memfds sent ahead of their messages on one connection */
#define LIMIT_PENDING_FDS 8
/* Bytes of unread replies at which the daemon stops reading a connection */
#define LIMIT_REPLY_BACKLOG_BYTES 262144
/* Seconds that a client with a full backlog may read nothing, before its replies are dropped */
#define LIMIT_REPLY_STALL_SECONDS 10
/* Bytes of events kept for one user, to resume from or to read late; about 13,000 events */
#define LIMIT_EVENT_HISTORY_BYTES 2097152
/* Bytes that one `inject text` types */
#define LIMIT_TYPED_BYTES 4096
/* VNC viewers at once */
#define LIMIT_VIEWERS 4
/* Nesting of layers */
#define LIMIT_LAYER_DEPTH 8
/* Nesting of `push` */
#define LIMIT_PUSH_DEPTH 64
/* Nesting of nodes */
#define LIMIT_NODE_DEPTH 256
/* Memory of one user, in percent of RAM or of the daemon's cap */
#define LIMIT_USER_MEMORY_PERCENT 25
/* Memory of all users, in percent of RAM or of the daemon's cap */
#define LIMIT_TOTAL_MEMORY_PERCENT 50
/* Size of a state directory that is in RAM, in percent of RAM or of the daemon's cap */
#define LIMIT_STATE_MEMORY_PERCENT 25
/* Seconds that a restart spends on rendering one user's tickers, clocks and lost pictures of scenes */
#define LIMIT_RESTORE_RENDER_SECONDS 10
/* Bytes of arrays that a glTF file may unfold to, for each byte of its own, beyond the first 8 MiB */
#define LIMIT_MODEL_UNFOLDING 1024
/* Seconds of CPU time for one batch of commands */
#define LIMIT_BATCH_SECONDS 30
