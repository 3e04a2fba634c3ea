#!/usr/bin/env bash
# install.sh DIRECTORY [PEER...]: the peers, each in an environment of its own. Needs uv and micromamba.
set -euo pipefail
declare -A packages=(
    [decoupler]="decoupler pydeseq2"
    [inferelator]="inferelator"
    [portia]="portia-grn pandas"
    [pyscenic]="pyscenic==0.12.1 numpy<1.24 pandas<2 pyarrow<16 setuptools<80 dask<2024 distributed<2024"
    [regdiffusion]="regdiffusion torch==2.13.0 setuptools<80"
    [R]="r-base r-data.table r-glmnet r-infotheo r-parmigene r-ranger"
)
directory=$1
shift
for peer in ${*:-${!packages[*]}}; do
    read -ra peer_packages <<<"${packages[$peer]}"
    if [ "$peer" = R ]; then
        micromamba create --quiet --yes --prefix "$directory/R" --channel conda-forge "${peer_packages[@]}"
    else
        uv venv --quiet --no-project --python 3.11 "$directory/$peer"
        uv pip install --quiet --no-config --compile-bytecode --python "$directory/$peer" "${peer_packages[@]}"
    fi
done
