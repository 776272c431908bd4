# A GitHub workflow that judges each pull request. Save it in .github/workflows/.
name: speed
on: pull_request
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-22.04
    steps:
      # The spec must be the base's, or a pull request could set its own terms.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.sha }}
          fetch-depth: 0
      - run: git checkout --quiet HEAD^1
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap
      - run: pip install "$PLEACH"
        env:
          PLEACH: ${{ vars.PLEACH }} # a wheel of pleach, or git+ and its repository's URL
      - run: pleach compare pleach.json HEAD "$GITHUB_SHA" --markdown | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash
