name: Install micromamba
description: Installs micromamba, which hack/toolset.sh needs, with the conda that GitHub's runners have.
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        prefix=$RUNNER_TEMP/micromamba
        "$CONDA/bin/conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge micromamba=2.9
        echo "$prefix/bin" >>"$GITHUB_PATH"
