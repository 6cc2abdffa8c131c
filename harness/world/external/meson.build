harness_sources += files('external.c')
