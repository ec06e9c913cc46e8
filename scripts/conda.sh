# Sourced by the other scripts: creates an environment if need be, and keeps its pip packages up to date.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PYTHONNOUSERSITE=1

# Arguments: the folder, and the environment's file.
create_environment() {
    local tool
    tool=$(command -v "${MAMBA_EXE:-micromamba}" || command -v mamba || command -v "${CONDA_EXE:-conda}") || {
        echo "The environment comes from conda-forge: install micromamba, mamba or conda, and run this again." >&2
        return 1
    }
    echo "Creating the environment in $1. This happens once, and takes a few minutes."
    "$tool" env create --yes --quiet --prefix "$1" --file "$root/$2"
}

dependencies() {
    sed -n '/^dependencies = /,/^\[tool/p' "$root/pyproject.toml"
}

# Arguments: the folder, and the extras of pyproject.toml.
install_extras() {
    local folder=$1
    shift
    dependencies | cmp -s - "$folder/installed-from.toml" && return
    "$folder/bin/python" - "$root/pyproject.toml" "$@" >"$folder/requirements.txt" <<'PYTHON' &&
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    extras = tomllib.load(file)["project"]["optional-dependencies"]
print(*(name for extra in sys.argv[2:] for name in extras[extra]), sep="\n")
PYTHON
        "$folder/bin/python" -m pip install --quiet --root-user-action ignore -r "$folder/requirements.txt" &&
        dependencies >"$folder/installed-from.toml"
}
