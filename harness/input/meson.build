harness_sources += files(
  'input.c',
  'key.c',
  'keyboard.c',
  'keyboard_warning.c',
  'keysym.c',
  'scancode.c',
  'xdotool.c',
)
