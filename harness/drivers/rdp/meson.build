rdp_sources = files(
  'certificate.c',
  'clipboard.c',
  'connect.c',
  'input.c',
  'keyboard.c',
  'layout.c',
  'main.c',
  'paint.c',
  'settings.c', 'strips.c',
)
