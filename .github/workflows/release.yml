# Pushing a tag such as v0.1.0 builds the wheel and the .deb, tries the wheel on the oldest systems, and releases them.
name: release
on:
  push: {tags: ["v*"]}
  workflow_dispatch:
permissions: {contents: read}

jobs:
  build:
    runs-on: ubuntu-24.04
    # Its libraries need no more than glibc 2.34, unlike those of the runner.
    container: debian:12
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Take the latest fixes, and allow fetching sources
        run: |
          sed -i 's/^Types: deb$/Types: deb deb-src/' /etc/apt/sources.list.d/debian.sources
          apt-get update
          apt-get upgrade --yes
      - run: .ci/build-release
      - name: The tag must be the version
        if: github.ref_type == 'tag'
        run: test "$(build-release/databricks-run --version)" = "databricks-run ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with: {name: packages, path: dist/, if-no-files-found: error}

  try:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        include:
          - {image: "ubuntu:22.04", python: "apt-get update && apt-get install --yes python3-pip"}
          - {image: "almalinux:9", python: "dnf install --assumeyes python3-pip"}
    container: ${{ matrix.image }}
    steps:
      - run: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with: {name: packages, path: dist}
      - run: |
          python3 -m pip install --no-index dist/*.whl
          mkdir example
          cd example
          databricks-run init
          python3 -c 'import databricks_run; databricks_run.run(env="local", pipeline=True)'

  publish:
    if: github.ref_type == 'tag'
    needs: try
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: packages, path: dist}
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
