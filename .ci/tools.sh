# shellcheck shell=bash
# What `dev` and the examples' own scripts share: installing, configuring and building. Sourcing it
# goes to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=$(getconf _NPROCESSORS_ONLN)

# in_turn COMMAND...: tasks may run side by side, but their installers may not.
in_turn() { flock --close dev "$@"; }

# need PACKAGE...: installs the Debian packages that are missing.
need() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "dev: assuming that you have the equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "dev: please install: ${missing[*]}" >&2; exit 2; }
    as_root=(sudo)
  fi
  echo "dev: installing ${missing[*]}" >&2
  in_turn "${as_root[@]}" apt-get update -qq >&2
  in_turn "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

libraries=(libeigen3-dev libfmt-dev nlohmann-json3-dev libcli11-dev zlib1g-dev libsqlite3-dev
  libcurl4-openssl-dev)

# configure PRESET [OPTION...]
configure() {
  need g++ cmake ninja-build "${libraries[@]}" doctest-dev libbenchmark-dev python3 make git bubblewrap
  cmake --log-level=WARNING --preset "$@" >/dev/null
}

# build [TARGET...]. Warnings are errors in CI only: a newer compiler should not stop a user.
build() {
  configure release -DPLEACH_WERROR="${CI:-OFF}"
  cmake --build build -j "$jobs" --target "${@:-all}" >&2
}

# python_tools PIP_ARGUMENT...: installs into build/venv.
python_tools() {
  need python3-venv
  in_turn sh -c '[ -x build/venv/bin/pip ] || python3 -m venv build/venv'
  echo "dev: making sure that build/venv has $*" >&2
  in_turn build/venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

# conda_forge FOLDER ARGUMENT...: installs into build/FOLDER, once.
conda_forge() {
  local prefix=$PWD/build/$1
  shift
  [[ ! -e $prefix/installed ]] || return 0
  command -v micromamba >/dev/null || { echo "dev: please install micromamba" >&2; exit 2; }
  echo "dev: installing $* into $prefix" >&2
  micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2
  touch "$prefix/installed"
}

llama_package='llama.cpp=9222=cpu*'
model=$PWD/build/models/SmolLM2-135M-Instruct

fetch_model() {
  [[ ! -e $model/config.json ]] || return 0
  python_tools huggingface_hub
  build/venv/bin/hf download "HuggingFaceTB/${model##*/}" --local-dir "$model.partial" \
    config.json model.safetensors tokenizer.json tokenizer_config.json >&2
  mv "$model.partial" "$model"
}

convert_model() {
  python_tools gguf
  [[ ! -e $model.gguf ]] || return 0
  fetch_model
  build/venv/bin/python examples/llama/convert.py "$model" "$model.gguf"
}

# Puts llama.cpp on the PATH and, unless it is set, the small model into LLAMA_ARG_MODEL.
use_llama() {
  conda_forge llama "$llama_package"
  mkdir -p build/bin
  ln -sf "$PWD"/build/llama/bin/llama-{bench,server} build/bin
  export PATH=$PWD/build/bin:$PATH
  [[ -n ${LLAMA_ARG_MODEL:-} || " $* " == *" --model"* ]] || convert_model
  export LLAMA_ARG_MODEL=${LLAMA_ARG_MODEL:-$model.gguf}
}

use_torch() {
  conda_forge torch python=3.12 pip 'pytorch=*=cpu*' transformers
}

use_hip() {
  [[ -d ${ROCM_PATH:-/opt/rocm} ]] || need libamdhip64-dev rocm-device-libs hipcc
}

# Debian's HIP is 5.2. conda-forge has 6.3 without its headers, and Triton ships those of 7.1.
use_newer_hip() {
  conda_forge hip-6 hip-runtime-amd=6.3
  [[ -d build/hip-7/triton ]] || python_tools --no-deps --target build/hip-7 'triton==3.9.*'
}

# Builds the Python package's wheel around the library in build/, and installs it in build/venv.
python_package() {
  need python3-dev
  build pleach_cli
  python_tools scikit-build-core nanobind nanobind-backend numpy
  cmake --install build --prefix build/python/library >/dev/null
  rm -rf build/python/wheel
  build/venv/bin/pip wheel --quiet --disable-pip-version-check --no-build-isolation --no-deps . \
    -w build/python/wheel -Cbuild-dir=build/python/module \
    -Ccmake.define.pleach_ROOT="$PWD/build/python/library"
  python_tools --force-reinstall --no-deps build/python/wheel/*.whl
}

# beside_torch PACKAGE...: installs that wheel, and the packages, in build/torch.
beside_torch() {
  python_package
  use_torch
  build/torch/bin/pip install --quiet nanobind-backend "$@"
  build/torch/bin/pip install --quiet --force-reinstall --no-deps build/python/wheel/*.whl
}

# in_browser SCRIPT [ARGUMENT...]
in_browser() {
  need chromium graphviz
  python_tools playwright
  build pleach_cli
  PLEACH=$PWD/build/pleach build/venv/bin/python -B "$@"
}
