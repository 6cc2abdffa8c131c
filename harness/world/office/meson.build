harness_sources += files(
  'accessories.c',
  'browser.c',
  'faults.c',
  'mail.c',
  'office.c',
  'roster.c',
  'rules.c',
  'rules_harm.c',
  'windows.c',
)
