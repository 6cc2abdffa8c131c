import_sources = files('main.c', 'source.c')
