#!/usr/bin/env bash
# The recipe of the starter models. Its argument is the data folder, with modern/train. It resumes if it is stopped.
set -euo pipefail
data=$(realpath "$1")
cd "$(dirname "$0")/.."
train() { scripts/training_python -m training "$@"; }

scripts/starter_tiles.sh "$data" build/tiles
train colorizer build/tiles/train --out build/runs/colorizer
train segmenter build/tiles/train --out build/runs/segmenter --credit "Footprints © OpenStreetMap contributors, ODbL"
train export build/runs/colorizer --half --out training/starters/colorizer.safetensors
# On film the network is too unsure of itself: see docs/starter-models.md.
train export build/runs/segmenter --half --threshold 0.175 --out training/starters/segmenter.safetensors
for task in colorizer segmenter; do
    train export "training/starters/$task.safetensors" --half --out "historical_recon/models/$task.onnx"
done
