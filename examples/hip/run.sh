#!/usr/bin/env bash
# Tunes the decoder's HIP kernels, on a GPU if there is one. It takes the flags of `pleach-hip`.
source "$(dirname "$0")/../../.ci/tools.sh"

use_hip
build pleach-hip
build/pleach-hip --dir build/hip-run "$@"
