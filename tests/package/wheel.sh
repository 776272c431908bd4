#!/usr/bin/env bash
# Builds a wheel from the repository's address, and tests it in a new environment.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python3 -m venv venv
venv/bin/pip wheel --quiet --disable-pip-version-check --no-deps "git+file://$source"
venv/bin/pip install --quiet --disable-pip-version-check "$(echo pleach-*-abi3-*.whl)[tables,onnx,triton]" \
  pytest auditwheel patchelf abi3audit
PATH=$PWD/venv/bin:$PATH auditwheel repair --wheel-dir repaired pleach-*.whl
venv/bin/abi3audit --strict repaired/*.whl

plain='lib(c|m|z|dl|pthread|stdc\+\+|gcc_s)\.so|ld-linux'
if readelf -d venv/bin/pleach venv/lib/*/site-packages/pleach/_core*.so | grep NEEDED | grep -Ev "$plain"; then
  echo "the wheel needs a library that a plain Linux lacks" >&2
  exit 1
fi
venv/bin/python -B -m pytest -q -p no:cacheprovider "$source/tests/python"
ls -sh repaired/*.whl
