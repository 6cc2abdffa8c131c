harness_sources += files(
  'bindings.c',
  'marker.c',
  'mask.c',
  'mcp.c',
  'node.c',
  'recorded.c',
  'system.c',
)
