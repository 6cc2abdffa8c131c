harness_sources += files('trial.c')
