project(
  'deskproof',
  'c',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'werror=true', 'optimization=2', 'debug=true'],
)

cc = meson.get_compiler('c')
driver_folder = get_option('libexecdir') / 'deskproof'
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DDESKPROOF_VERSION="@0@"'.format(meson.project_version()),
  '-DDESKPROOF_BIN_TO_DRIVERS="../@0@"'.format(driver_folder),
  '-Wconversion',
  '-Wshadow',
  '-Wmissing-prototypes',
  # Calls into libc and the libraries are many and short.
  '-fno-plt',
  # Fused multiply-adds would round differently from one machine to the next.
  '-ffp-contract=off',
  language: 'c',
)
if get_option('b_sanitize').contains('address')
  add_project_arguments('-DDESKPROOF_ASAN', language: 'c')
endif

libraries = [
  dependency('libcjson'),
  dependency('libisal'),
  dependency('libpng'),
  dependency('libxxhash'),
  dependency('libzstd'),
  dependency('sqlite3'),
  dependency('yaml-0.1'),
  dependency('zlib'),
  dependency('threads'),
  cc.find_library('m'),
]
includes = include_directories('.', 'harness')

subdir('fixtures')
subdir('oracle')
subdir('harness')
if get_option('tests')
  subdir('tests')
endif

program = executable(
  'deskproof',
  cli_sources,
  dependencies: core,
  implicit_include_directories: false,
  install: true,
)
subdir('packaging')

# The program builds and works without a driver, and names its package when it is needed.
curl = dependency('libcurl', version: '>=7.85', required: false)
if curl.found()
  executable(
    'deskproof-http-client',
    'harness/drivers/http_client.c',
    dependencies: [core, curl],
    install: true,
    install_dir: driver_folder,
  )
endif

microhttpd = dependency('libmicrohttpd', version: '>=0.9.71', required: false)
if microhttpd.found()
  executable(
    'deskproof-http-server',
    'harness/drivers/http_server.c',
    objects: program.extract_all_objects(recursive: false),
    dependencies: [core, microhttpd],
    implicit_include_directories: false,
    install: true,
    install_dir: driver_folder,
  )
endif

freetype = dependency('freetype2', include_type: 'system', required: false)
if freetype.found()
  executable(
    'deskproof-print',
    'harness/drivers/print.c',
    dependencies: [core, freetype],
    install: true,
    install_dir: driver_folder,
  )
endif

x11 = dependency('x11', version: '>=1.7', required: false)
xft = dependency('xft', include_type: 'system', required: false)
if x11.found() and xft.found()
  subdir('harness/drivers/desktop')
  executable(
    'deskproof-desktop',
    desktop_sources,
    dependencies: [core, x11, xft],
    implicit_include_directories: false,
    install: true,
    install_dir: driver_folder,
  )
endif

# What the VNC and RDP drivers share.
openssl = dependency('openssl', version: '>=3.0', required: false, disabler: true)
subdir('harness/drivers/remote')
remote = declare_dependency(
  link_with: static_library(
    'remote',
    remote_sources,
    dependencies: [core, openssl],
    implicit_include_directories: false,
  ),
  dependencies: [core, openssl],
)

vncclient = dependency('libvncclient', version: '>=0.9.13', required: false)
if vncclient.found()
  subdir('harness/drivers/vnc')
  executable(
    'deskproof-vnc',
    vnc_sources,
    dependencies: [remote, vncclient],
    implicit_include_directories: false,
    install: true,
    install_dir: driver_folder,
  )
  executable(
    'deskproof-film',
    files('harness/drivers/film/canvas.c', 'harness/drivers/film/main.c'),
    dependencies: [remote, vncclient],
    implicit_include_directories: false,
    install: true,
    install_dir: driver_folder,
  )
endif

# FreeRDP exports a pcap_open of its own, so this program must never be linked with libpcap.
freerdp = dependency('freerdp2', version: '>=2.10', include_type: 'system', required: false)
winpr = dependency('winpr2', include_type: 'system', required: false)
if freerdp.found() and winpr.found()
  subdir('harness/drivers/rdp')
  executable(
    'deskproof-rdp',
    rdp_sources,
    dependencies: [remote, freerdp, winpr],
    implicit_include_directories: false,
    install: true,
    install_dir: driver_folder,
  )
endif

pcap = dependency('libpcap', required: false)
if pcap.found()
  executable(
    'deskproof-capture',
    'harness/drivers/capture.c',
    dependencies: [core, pcap],
    install: true,
    install_dir: driver_folder,
  )
  subdir('harness/drivers/import')
  executable(
    'deskproof-import',
    import_sources,
    dependencies: [core, pcap],
    implicit_include_directories: false,
    install: true,
    install_dir: driver_folder,
  )
endif
