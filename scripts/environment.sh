# Sourced by the other scripts: creates this checkout's QGIS environment if need be, and activates it.
# HISTORICAL_RECON_ENV names another place for it.

. "$(dirname "${BASH_SOURCE[0]}")/conda.sh"
prefix=${HISTORICAL_RECON_ENV:-$root/.conda}

[ -x "$prefix/bin/qgis_process" ] || create_environment "$prefix" environment.yml >&2 || exit 1
install_extras "$prefix" plugin cluster dev >&2 || exit 1

export CONDA_PREFIX=$prefix PATH=$prefix/bin:$PATH
network=${PROJ_NETWORK:-OFF} # conda turns it on, and results would then depend on the connection
for script in "$prefix"/etc/conda/activate.d/{gdal,proj,qgis}*.sh; do
    . "$script" >/dev/null
done
export PROJ_NETWORK=$network PYTHONPATH=${PYTHONPATH%:}
[ -n "${DISPLAY:-}${WAYLAND_DISPLAY:-}" ] || export QT_QPA_PLATFORM=${QT_QPA_PLATFORM:-offscreen}
