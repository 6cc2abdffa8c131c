harness_sources += files(
  'desktop_world.c',
  'echo.c',
  'faults.c',
  'real.c',
  'routes.c',
  'rules.c',
  'simulator/app.c',
  'simulator/font.c',
  'simulator/pane.c',
  'simulator/screen.c',
  'simulator/shell.c',
  'simulator/simulator.c',
)
