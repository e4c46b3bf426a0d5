# Terrain.

# Voxels.

# Particles.
