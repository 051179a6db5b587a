# Functions that launch/package and launch/bundle share: they copy a build's libraries and MPI from
# the environment $prefix into a relocatable directory. Source common.sh first.
# shellcheck shell=bash disable=SC2154

# Directories whose libraries the target machine already has.
external_library_directories=()

# list_needed_libraries FILE...: prints the files' transitive dependencies in the environment.
list_needed_libraries() {
  local -A seen=()
  local name directory
  while (($# > 0)); do
    for name in $(patchelf --print-needed "$1"); do
      [[ -z ${seen[$name]:-} && -e $prefix/lib/$name ]] || continue
      for directory in "${external_library_directories[@]}"; do [[ ! -e $directory/$name ]] || continue 2; done
      seen[$name]=1
      echo "lib/$name"
      set -- "$@" "$prefix/lib/$name"
    done
    shift
  done
}

# list_runtime_files PROGRAM...: prints the environment's files that they need, and mpirun.
list_runtime_files() {
  local mpi=(bin/{mpirun,ompi_info,prte,prted,prterun} lib/pmix/pmix_mca_pcompress_zlib.so)
  printf '%s\n' "${mpi[@]}" etc/{openmpi,pmix,prte}-mca-params.conf share/{openmpi,pmix,prte} \
    ssl/cacert.pem
  list_needed_libraries "$@" "${mpi[@]/#/$prefix/}" | sort
}

# copy_runtime DIRECTORY FILE...: copies the environment's files, with their packages' licenses.
copy_runtime() {
  local directory=$1 file real record unpacked
  for file in "${@:2}"; do
    # Two names of one library, as OpenMP has, must stay one file, or it is loaded twice.
    real=$(realpath --relative-to="$prefix" "$prefix/$file")
    mkdir -p "$directory/${real%/*}" "$directory/${file%/*}"
    [[ -e $directory/$real ]] || cp --recursive --dereference "$prefix/$real" "$directory/$real"
    [[ $real == "$file" ]] || ln -sfr "$directory/$real" "$directory/$file"
  done
  rm -rf "$directory/share/prte/rst"
  x86_64-conda-linux-gnu-strip "$directory"/lib/lib{stdc++,gcc_s}.so.*

  grep -lF -f <(printf '"%s"\n' "${@:2}") "$prefix"/conda-meta/*.json | while read -r record; do
    real=$directory/share/licenses/$(basename "$record" .json)
    mkdir -p "$real"
    grep -m 1 '"license":' "$record" | cut -d '"' -f 4 >"$real/name"
    unpacked=$(grep -m 1 '"extracted_package_dir":' "$record" | cut -d '"' -f 4)
    [[ ! -d $unpacked/info/licenses ]] || cp --recursive "$unpacked"/info/licenses/. "$real"
  done
}

# set_relative_rpath FILE DIRECTORY...: sets the library search path of FILE, relative to the parent
# of its directory. An RPATH, unlike a RUNPATH, takes precedence over LD_LIBRARY_PATH.
set_relative_rpath() {
  x86_64-conda-linux-gnu-strip --strip-debug "$1"
  # shellcheck disable=SC2016
  patchelf --force-rpath --set-rpath "$(printf '$ORIGIN/../%s\n' "${@:2}" | paste -sd :)" "$1"
}

# assemble_package BUILD DIRECTORY: installs a CPU build, with everything that it needs.
assemble_package() {
  cmake --install "$1" --prefix "$2" >/dev/null
  local binaries=("$2"/bin/* "$2"/lib/libwsdist.so.*) file files
  mapfile -t files < <(
    list_runtime_files "${binaries[@]}"
    # MKL loads the kernels for the CPU by name.
    cd "$prefix" && printf '%s\n' lib/libmkl_{avx,def,mc,vml_}*.so.*
  )
  for file in "${binaries[@]}"; do set_relative_rpath "$file" lib; done
  copy_runtime "$2" "${files[@]}"
  cp "$root/launch/bundled/activate" "$2"
}
