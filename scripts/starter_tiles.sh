#!/usr/bin/env bash
# Export the tiles that the starter models are trained and tested on.
# Arguments: the data folder, with modern/train and modern/test, and a folder for the tiles.
set -euo pipefail

credit() {
    case $1 in
    pardubice*) echo "Imagery © ČÚZK, CC BY 4.0" ;;
    chateaugiron*) echo "Imagery IGN, Licence Ouverte" ;;
    naip*) echo "Imagery USDA NAIP, through the urban tree detection data of Ventura and others, CC BY 4.0" ;;
    swiss*) echo "Imagery © swisstopo" ;;
    tartu) echo "Imagery Maa-amet" ;;
    esac
}

for site in "$1"/modern/*/*/; do
    name=$(basename "$site") part=$2/$(basename "$(dirname "$site")")
    mkdir -p "$part"
    "$(dirname "$0")/qgis_process" run historical_recon:exporttiles -- INPUT="$site/image.tif" \
        FOOTPRINTS="$site/buildings.gpkg" DRAWN=true CREDIT="$(credit "$name")" OUTPUT="$part/$name" | grep labelled
done
