harness_sources += files(
  'catalog.c',
  'faults.c',
  'scenario.c',
)
