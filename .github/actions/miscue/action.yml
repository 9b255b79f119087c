name: miscue
description: Puts miscue on PATH, from a release or from its source, and runs scenarios or gates a fix.
inputs:
  scenarios:
    description: Scenario files or folders, one on each line. With none, miscue is only installed.
    default: ""
  before:
    description: The revision before the fix. With it the action runs "miscue gate", and without it "miscue run".
    default: ""
  build:
    description: For a gate, the shell line that builds one revision.
    default: ""
  options:
    description: More arguments, one on each line.
    default: ""
  evidence:
    description: The folder for the evidence and for junit.xml.
    default: miscue-evidence
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/steps" key'
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/miscue
        key: miscue-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - shell: bash
      # In a composite action, these two have their values only under "env".
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/steps" install'
    # The inputs go through the environment, so that none is ever read as part of a script.
    - if: inputs.scenarios != ''
      shell: bash
      env:
        INPUT_SCENARIOS: ${{ inputs.scenarios }}
        INPUT_BEFORE: ${{ inputs.before }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_EVIDENCE: ${{ inputs.evidence }}
      run: '"$GITHUB_ACTION_PATH/steps" run'
