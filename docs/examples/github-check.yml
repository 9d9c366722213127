# For .github/workflows in your project. Replace OWNER and COMMIT with the place and the version of
# the copy of fpab that you trust.
name: frame pointers
on: pull_request
permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      # Install here what your project needs to be built.
      - uses: OWNER/fpab@COMMIT
        with:
          suite: fpab.yaml
          comment: true
