#!/usr/bin/env bash
# usage: run.sh TASK [ARGUMENTS]
#   embedded  tune llama.cpp in process; --model FILE.gguf names your own model
#   types     choose a type for each group of its weights, on a build for this machine
#   server    tune llama-server from a spec; LLAMA_ARG_MODEL names your own model
source "$(dirname "$0")/../../.ci/tools.sh"

task=${1:-}
shift || true
case $task in
  embedded)
    use_llama "$@"
    configure release -Dllama_DIR="$PWD/build/llama/lib/cmake/llama"
    build pleach-llama
    [[ " $* " == *" --model"* ]] || set -- --model "$LLAMA_ARG_MODEL" "$@"
    build/pleach-llama --dir build/llama-run "$@"
    ;;
  types)
    python_package
    CMAKE_ARGS=-DLLAVA_BUILD=OFF python_tools gguf llama-cpp-python # which compiles llama.cpp
    if [[ ${1:--} == -* ]]; then
      convert_model
      rm -f build/tuned.gguf
      set -- "$model.gguf" --out build/tuned.gguf "$@"
    fi
    build/venv/bin/python -B examples/llama/tensor_types.py "$@"
    ;;
  server)
    use_llama
    build pleach_cli
    (($# > 0)) || set -- --dir build/llama-server-run
    build/pleach tune examples/serving/llama-server.json "$@"
    ;;
  *)
    sed -n '2,/^source/s/^# //p' examples/llama/run.sh >&2
    exit 2
    ;;
esac
