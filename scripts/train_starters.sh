#!/usr/bin/env bash
# The recipe of the starter models. Its argument is the data folder, with modern/train. It resumes if it is stopped.
set -euo pipefail
data=$(realpath "$1")
cd "$(dirname "$0")/.."
train() { scripts/training_python -m training "$@"; }

scripts/starter_tiles.sh "$data" build/tiles
judge=build/runs/polarity_judge.onnx
mkdir -p build/runs
[ -e $judge ] || scripts/training_python -m training.polarity build/tiles/train $judge
cp $judge historical_recon/models/
train colorizer build/tiles/train --out build/runs/colorizer
OMP_NUM_THREADS=1 train segmenter build/tiles/train --out build/runs/segmenter --device cpu --devices 2 \
    --crop 160 --batch 10 --steps 250 --learning-rate 1.5e-3 --credit "Footprints © OpenStreetMap contributors, ODbL"
train finetune build/tiles/train --start build/runs/segmenter --out build/runs/evened \
    --epochs 1 --steps 550 --batch 8 --learning-rate 3e-4 --validation-share 0.05 --drawn-share 0
train export build/runs/colorizer --half --out training/starters/colorizer.safetensors
# docs/starter-models.md says why.
train export build/runs/evened --average build/runs/segmenter --soften 0.5 --threshold 0.3 --half \
    --out build/runs/calibrated.safetensors
train finetune build/tiles/train --start build/runs/calibrated.safetensors --out build/runs/drawn --preset modern
train export build/runs/drawn/last.ckpt --average build/runs/calibrated.safetensors --half \
    --out training/starters/segmenter.safetensors
for task in colorizer segmenter; do
    train export "training/starters/$task.safetensors" --half --out "historical_recon/models/$task.onnx"
done
