subdir('loader')
subdir('rasterctl')
subdir('examples')
