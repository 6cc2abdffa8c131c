rdp_sources = files(
  'certificate.c',
  'channel.c',
  'clipboard.c',
  'connect.c',
  'ignored.c',
  'input.c',
  'keyboard.c',
  'layout.c',
  'main.c',
  'paint.c',
  'settings.c',
  'strips.c',
)
