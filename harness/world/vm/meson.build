harness_sources += files(
  'faults.c',
  'gateway.c',
  'real_gateway.c',
  'real_session.c',
  'real_state.c',
  'rules.c',
  'session.c',
  'vm.c',
)
