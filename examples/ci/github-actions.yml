# Save as .github/workflows/deskproof.yml. It replays the traces under traces/, and publishes the
# results as JUnit. Set the repository's variable DESKPROOF_GIT to where deskproof can be cloned.
name: deskproof
on: [push, pull_request]
permissions:
  contents: read
  checks: write
jobs:
  replay:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install deskproof
        env:
          DESKPROOF_GIT: ${{ vars.DESKPROOF_GIT }}
        run: |
          apt-get update -qq && apt-get install -qq -y git
          git clone --depth 1 "$DESKPROOF_GIT" /opt/deskproof
          /opt/deskproof/ci/packages build && /opt/deskproof/ci/build
          meson install -C /opt/deskproof/build
      - uses: actions/checkout@v4
      - run: deskproof replay traces --junit deskproof.xml
      - uses: mikepenz/action-junit-report@v5
        if: always()
        with:
          report_paths: deskproof.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: junit
          path: deskproof.xml
