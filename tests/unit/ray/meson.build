# What rays meet.

# What light does there.

# Photons.

# The picture.
