# Sourced by the other scripts: creates this checkout's QGIS environment if need be, and activates it.
# HISTORICAL_RECON_ENV names another place for it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
prefix=${HISTORICAL_RECON_ENV:-$root/.conda}

create_environment() {
    local tool
    tool=$(command -v "${MAMBA_EXE:-micromamba}" || command -v mamba || command -v "${CONDA_EXE:-conda}") || {
        echo "QGIS comes from conda-forge: install micromamba, mamba or conda, and run this again." >&2
        return 1
    }
    echo "Creating the QGIS environment in $prefix. This happens once, and takes a few minutes."
    "$tool" env create --yes --quiet --prefix "$prefix" --file "$root/environment.yml"
}

install_packages() {
    "$prefix/bin/python" - "$root/pyproject.toml" >"$prefix/requirements.txt" <<'PYTHON' &&
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    extras = tomllib.load(file)["project"]["optional-dependencies"]
print(*extras["plugin"], *extras["dev"], sep="\n")
PYTHON
        "$prefix/bin/python" -m pip install --quiet --root-user-action ignore -r "$prefix/requirements.txt" &&
        cp "$root/pyproject.toml" "$prefix/installed-from.toml"
}

export PYTHONNOUSERSITE=1
[ -x "$prefix/bin/qgis_process" ] || create_environment >&2 || exit 1
cmp -s "$root/pyproject.toml" "$prefix/installed-from.toml" || install_packages >&2 || exit 1

export CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH
network=${PROJ_NETWORK:-OFF} # conda turns it on, and results would then depend on the connection
for script in "$prefix"/etc/conda/activate.d/{gdal,proj,qgis}*.sh; do
    . "$script" >/dev/null
done
export PROJ_NETWORK=$network PYTHONPATH=${PYTHONPATH%:}
[ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ] || export QT_QPA_PLATFORM=${QT_QPA_PLATFORM:-offscreen}
