#!/usr/bin/env bash
# usage: ./dev bench [TASK] [ARGUMENTS]
#   all       the library's own costs; with PLEACH_DATA, also the search beside other tuners
#   charged   the part of those in which every run is noisy and paid for; it needs PLEACH_DATA
#   compile   the time to compile the quick start
#   shapes    recorded GEMMs by shape and through Triton, and their model; it needs PLEACH_DATA
#   peers     attribution beside shapiq and numpy; with PLEACH_DATA, also their errors
#   models    three models on both frameworks, beside a greedy rule; it takes an hour
#   verdicts  the errors of pleach compare on a busy machine; it takes half an hour
#   study     the study of a large language model, from its stored replies
#   report    the report of 1,000 and 10,000 trials in Chromium
source "$(dirname "$0")/../.ci/tools.sh"

charged() {
  : "${PLEACH_DATA:?must name the folder of public data: see benchmarks/README.md}"
  build bench-{charged,kernels,rules}
  build/bench-kernels 20 "$PLEACH_DATA"/spaces/*_*.csv
  build/bench-rules "$PLEACH_DATA"
  python_tools -r benchmarks/charged/requirements.txt
  build/venv/bin/python -B benchmarks/charged/tables.py build "$PLEACH_DATA" "$@"
}

shapes() {
  : "${PLEACH_DATA:?must name the folder of public data: see benchmarks/README.md}"
  use_hip
  build bench-{shapes,shapes-charged,live,ranking} pleach-hip
  local name file architecture type
  for name in live shapes ranking; do "build/bench-$name" "$PLEACH_DATA/shapes/tensile_mi100_nn.csv"; done
  build/bench-shapes-charged "$PLEACH_DATA/shapes/tensile_mi100_nn.csv" 100 20 3000 6000 12000
  build/bench-shapes-charged "$PLEACH_DATA/shapes/tensile_mi100_nn.csv" 0 20 1200 1500
  build/bench-shapes-charged "$PLEACH_DATA/shapes/aiter_moe.csv" 100 20 3000 6000
  beside_torch triton
  build/torch/bin/python -B benchmarks/triton_lists.py "$PLEACH_DATA"/{shapes/*,spaces/*_*}.csv
  while read -r file architecture type; do
    echo "$file"
    build/pleach-hip calibrate "$PLEACH_DATA/gemm_times/$file.csv" --architecture "$architecture" --type "$type"
  done <<'FILES'
aiter_gfx942_bf16 gfx942 bf16
aiter_gfx942_a8w8_blockscale gfx942 a8w8
neusight_mi210_fp32 gfx90a f32
FILES
}

task=${1:-all}
shift || true
case $task in
  all)
    build bench-{campaign,banzhaf,trace,scale,tuner,tree}
    for name in campaign banzhaf trace; do "build/bench-$name" "$@"; done
    build/bench-scale
    need pkgconf
    benchmarks/compile_time.sh
    use_torch # for Optuna's Gaussian process
    build/torch/bin/pip install --quiet -r benchmarks/search_requirements.txt
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 build/torch/bin/python -B \
      benchmarks/search_tables.py build ${PLEACH_DATA:+"$PLEACH_DATA/spaces"}
    python_package
    python_tools 'optuna>=5'
    build/venv/bin/python -B benchmarks/python_steps.py
    [[ -z ${PLEACH_DATA:-} ]] || charged
    ;;
  charged)
    charged "$@"
    ;;
  compile)
    configure release
    need pkgconf
    benchmarks/compile_time.sh
    ;;
  shapes)
    shapes
    ;;
  peers)
    build bench-banzhaf bench-estimators
    python_tools -r benchmarks/requirements.txt
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 build/venv/bin/python \
      benchmarks/attribution_peers.py build ${PLEACH_DATA:+"$PLEACH_DATA/games"}
    ;;
  models)
    beside_torch onnx onnxruntime scikit-image
    export PYTHONPATH=examples/onnxruntime OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
    build/torch/bin/python -B benchmarks/models/compare.py "$@"
    ;;
  verdicts)
    build pleach_cli
    python3 -B benchmarks/verdicts.py build/pleach "$@"
    ;;
  study)
    build pleach_cli bench-selection
    python3 -B benchmarks/real_agent/make_study.py build/study
    build/pleach study build/study/study.json --dir build/study/run
    python3 -B benchmarks/real_agent/pooled.py build/study/run/episodes.jsonl >build/study/pooled.csv
    build/pleach attribute build/study/pooled.csv
    build/bench-selection build/study/study.json build/study/run
    ;;
  report)
    in_browser tests/browser/report_timing.py
    ;;
  *)
    sed -n '2,/^source/s/^# //p' benchmarks/run.sh >&2
    exit 2
    ;;
esac
