vnc_sources = files(
  'clipboard.c',
  'io.c',
  'keys.c',
  'main.c',
)
