# Functions that the scripts in launch/ share: environments inside the checkout, and builds.
# shellcheck shell=bash
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

log_info() { echo "wsdist: $*" >&2; }
exit_with_error() {
  log_info "$@"
  exit 2
}

# Prints the comment at the top of the running script.
print_usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" | grep -v '^shellcheck'; }

# Prints the program that creates conda environments, downloading one if there is none.
find_package_manager() {
  local version=2.9.0-0
  local checksum=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
  local url=https://github.com/mamba-org/micromamba-releases/releases/download
  local downloaded=$root/.env/micromamba-$version candidate
  for candidate in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}" "$downloaded"; do
    type -P "$candidate" && return
  done
  log_info "downloading micromamba $version"
  mkdir -p "$root/.env"
  curl --fail --silent --show-error --location --connect-timeout 10 --output "$downloaded.part" \
    "$url/$version/micromamba-linux-64" ||
    exit_with_error "cannot download micromamba. Put micromamba, mamba or conda on PATH, and try again"
  [[ $(sha256sum <"$downloaded.part") == "$checksum "* ]] ||
    exit_with_error "the download of micromamba has the wrong checksum"
  chmod +x "$downloaded.part" && mv "$downloaded.part" "$downloaded" && echo "$downloaded"
}

# ensure_environment NAME LIST...: installs the packages of each env/LIST.yml into .env/NAME.
ensure_environment() {
  local prefix=$root/.env/$1 list manager action=install
  local stamp=$prefix/.wsdist-packages packages=()
  [[ $(uname -sm) == "Linux x86_64" ]] || exit_with_error "the environment needs Linux on x86-64"
  [[ $root != *[[:space:]\;:]* ]] ||
    exit_with_error "the compilers cannot work in '$root': choose a path with no space, colon or semicolon"
  for list in "${@:2}"; do
    mapfile -t -O "${#packages[@]}" packages < <(awk '$1 == "-" { print $2 }' "$root/env/$list.yml")
  done
  if [[ -f $stamp ]]; then
    [[ $(<"$stamp") != "$(printf '%s\n' "$prefix" "${packages[@]}")" ]] || return 0
    # Packages embed their install path, so they don't survive a move of the checkout.
    [[ $(head -n 1 "$stamp") == "$prefix" ]] || rm -rf "$prefix"
  fi
  [[ -d $prefix/conda-meta ]] || action=create
  manager=$(find_package_manager) || exit
  log_info "installing packages into .env/$1"
  # The override lets a login node without a GPU choose CUDA packages.
  CONDA_OVERRIDE_CUDA=13.0 "$manager" "$action" --yes --prefix "$prefix" \
    --override-channels --channel conda-forge "${packages[@]}" >&2 ||
    exit_with_error "cannot install the packages of .env/$1 from conda-forge"
  printf '%s\n' "$prefix" "${packages[@]}" >"$stamp"
}

# install_baselines NAME: creates .env/NAME from .env/check, with the packages of env/NAME.txt.
install_baselines() {
  local prefix=$root/.env/$1 requirements=$root/env/$1.txt
  ensure_environment check check
  ! cmp --silent "$requirements" "$prefix/installed.txt" || return 0
  log_info "installing the baselines into .env/$1"
  "$root/.env/check/bin/python" -m venv --system-site-packages "$prefix"
  "$prefix/bin/python" -m pip install --quiet --requirement "$requirements" >&2 ||
    exit_with_error "cannot install the baselines of env/$1.txt. Some need make, and a C compiler with OpenMP"
  cp "$requirements" "$prefix/installed.txt"
}

# Converts WSDIST_CUDA_ARCHITECTURES, such as "80 90", to LibTorch's format, "8.0;9.0+PTX".
format_cuda_architectures() {
  tr -d . <<<"${WSDIST_CUDA_ARCHITECTURES:-75 80 90 100 120}" | grep -oE '[0-9]+' | sort -n |
    sed 's/.$/.&/; $s/$/+PTX/' | paste -sd ';'
}

# configure_build DIRECTORY ENVIRONMENT [CMAKE_OPTION...]: configures build/DIRECTORY for
# .env/ENVIRONMENT, and puts the environment on PATH.
configure_build() {
  local directory=$root/build/$1 prefix=$root/.env/$2
  local gcc=$prefix/bin/x86_64-conda-linux-gnu
  # With these settings, checkouts at different paths share one cache.
  local cache="$prefix/bin/ccache;base_dir=$root;compiler_check=%compiler% --version"
  local options=(
    -G Ninja -S "$root" -B "$directory"
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_RPATH="$prefix/lib"
    -DCMAKE_C_COMPILER="$gcc-gcc" -DCMAKE_CXX_COMPILER="$gcc-g++"
    -DCMAKE_CXX_COMPILER_LAUNCHER="$cache" "${@:3}"
  )
  if [[ " $* " == *" -DWSDIST_CUDA=ON "* ]]; then
    ensure_environment nvcc nvcc
    options+=(
      -DCMAKE_CUDA_COMPILER="$root/.env/nvcc/bin/nvcc"
      -DCMAKE_CUDA_HOST_COMPILER="$root/.env/nvcc/bin/${gcc##*/}-g++"
      -DCMAKE_CUDA_COMPILER_LAUNCHER="$cache"
      -DTORCH_CUDA_ARCH_LIST="$(format_cuda_architectures)"
    )
  fi
  export PATH=$prefix/bin:$PATH

  local stamp=$directory/.wsdist-options expected
  expected=$(printf '%s\n' "${options[@]}" && cat "$prefix/.wsdist-packages")
  [[ ! -f $stamp || $(<"$stamp") != "$expected" ]] || return 0
  log_info "configuring build/$1"
  mkdir -p "$directory"
  rm -f "$stamp"
  cmake --fresh "${options[@]}" >"$directory/configure.log" 2>&1 || {
    cat "$directory/configure.log" >&2
    return 1
  }
  echo "$expected" >"$stamp"
}

# Prints the core count, or less if memory is low: a file that includes LibTorch needs up to 2 GB.
get_job_count() {
  awk -v cores="$(env -u OMP_NUM_THREADS nproc)" -v requested="${CMAKE_BUILD_PARALLEL_LEVEL:-}" '
    /^MemAvailable/ { memory_limit = int($2 / 2e6) + ($2 < 2e6) }
    END { print requested ? requested : memory_limit < cores ? memory_limit : cores }' /proc/meminfo
}

# build_targets DIRECTORY TARGET...
build_targets() { ninja -C "$root/build/$1" -j "$(get_job_count)" "${@:2}" >&2; }

# prepare_build cpu|cuda: installs the environment and configures the build directory.
prepare_build() {
  if [[ $1 == cuda ]]; then
    ensure_environment cuda base cuda
    configure_build cuda cuda -DWSDIST_CUDA=ON
  else
    ensure_environment build base cpu
    configure_build cpu build
  fi
}
