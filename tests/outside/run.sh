#!/usr/bin/env bash
# usage: run.sh TASK
#   llama       run a campaign whose specialists are SmolLM2-360M, behind llama-server
#   openevolve  run a study on a checkpoint that OpenEvolve writes
source "$(dirname "$0")/../../.ci/tools.sh"

task=${1:-}
shift || true
case $task in
  llama)
    model=${model/135M/360M}
    use_llama
    if [[ $LLAMA_ARG_MODEL == "$model.gguf" ]]; then
      LLAMA_ARG_MODEL=$model-q8_0.gguf
      [[ -e $LLAMA_ARG_MODEL ]] || build/llama/bin/llama-quantize "$model.gguf" "$LLAMA_ARG_MODEL" q8_0
    fi
    build pleach_cli
    python3 tests/outside/agents.py llama build/pleach build/agents-run
    ;;
  openevolve)
    python_tools openevolve
    build pleach_cli
    build/venv/bin/python tests/outside/agents.py openevolve build/pleach build/openevolve-run
    ;;
  *)
    sed -n '2,/^source/s/^# //p' tests/outside/run.sh >&2
    exit 2
    ;;
esac
