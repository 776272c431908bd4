#!/usr/bin/env bash
# Takes SmolLM2-135M through the eight stages, with transformers as the reference.
source "$(dirname "$0")/../../.ci/tools.sh"

fetch_model
use_torch
build pleach-xdna2
for kind in llama qwen2 qwen3 ""; do
  folder=${kind:+build/models/seeded-$kind}
  folder=${folder:-$model}
  [[ -e $folder.reference/logits.npy ]] ||
    build/torch/bin/python examples/xdna2/reference.py "$folder" "$folder.reference" ${kind:+"$kind"}
  build/pleach-xdna2 deploy "$folder" --reference "$folder.reference" \
    --dir "build/xdna2-${kind:-run}" ${kind:+--until 3}
done
