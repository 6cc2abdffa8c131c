install_data(
  'deskproof.bash',
  rename: 'deskproof',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
install_data('_deskproof', install_dir: get_option('zsh_completions'))

if find_program('scdoc', required: false).found()
  custom_target(
    input: 'deskproof.1.scd',
    output: 'deskproof.1',
    command: [find_program('manual'), program, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif
