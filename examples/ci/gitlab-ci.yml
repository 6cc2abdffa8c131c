# Add to .gitlab-ci.yml. It replays the traces under traces/, and publishes the results as JUnit.
# Set the project's variable DESKPROOF_GIT to where deskproof can be cloned.
deskproof:
  image: debian:12
  before_script:
    - apt-get update -qq && apt-get install -qq -y git
    - git clone --depth 1 "$DESKPROOF_GIT" /opt/deskproof
    - /opt/deskproof/ci/packages build && /opt/deskproof/ci/build
    - meson install -C /opt/deskproof/build
  script:
    - deskproof replay traces --junit deskproof.xml
  artifacts:
    when: always
    reports:
      junit: deskproof.xml
