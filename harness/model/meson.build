harness_sources += files(
  'anthropic.c',
  'api.c',
  'ask.c',
  'model.c',
  'model_run.c',
  'openai.c',
  'outage.c',
  'prompt.c',
  'variables.c',
)
