# A tag such as v0.1.0 makes a GitHub release with both processors' packages. Nothing goes to npm or PyPI.
name: release
on:
  push:
    tags: ["v[0-9]*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: docker build --file runner/package/Dockerfile --target packages --output packages .
      - name: Try the program
        run: |
          mkdir "$RUNNER_TEMP/miscue"
          tar -xf packages/*.tar.gz -C "$RUNNER_TEMP/miscue" --strip-components 1
          "$RUNNER_TEMP/miscue/bin/miscue" doctor
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: packages
          if-no-files-found: error
  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v4
        with: {path: built}
      - run: runner/package/gather "${GITHUB_REF_NAME#v}" packages built/*
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" packages/* --verify-tag --notes "docs/install.md says which file to take."
