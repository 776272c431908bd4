#!/usr/bin/env bash
# Fetches all-MiniLM-L6-v2, and tunes it on ONNX Runtime. It takes the flags of `pleach onnx`.
source "$(dirname "$0")/../../.ci/tools.sh"

python_package
python_tools onnx onnxruntime sympy transformers
build/venv/bin/python -B examples/onnxruntime/fetch.py Xenova/all-MiniLM-L6-v2 build/models/minilm
rm -f build/tuned.onnx
PATH=$PWD/build/venv/bin:$PATH pleach onnx build/models/minilm/{model.onnx,samples.npz} \
  --out build/tuned.onnx "$@"
