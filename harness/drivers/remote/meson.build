remote_sources = files(
  'confine.c',
  'connection.c',
  'dial.c',
  'held.c',
  'host.c',
  'outbox.c',
  'request.c',
  'screen.c',
  'tap.c',
  'tls.c',
  'tunnel.c',
  'worker.c',
)
