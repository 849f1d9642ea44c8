#!/usr/bin/env bash
# Runs Python under QEMU, on a CPU that this machine is not. It needs Debian 12 on x86-64, and
# installs nothing outside build/emulated.
#
# usage: tools/emulate.sh max|neoverse-n1|cortex-a72|Nehalem|SandyBridge [ARGUMENTS OF PYTHON]
set -euo pipefail
cd "$(dirname "$0")/.."
cpu=$1
shift
host_python=$(realpath --no-symlinks "${VENV:-.venv}/bin/python")
host_site=$("$host_python" -c 'import site; print(site.getsitepackages()[0])')
work=$PWD/build/emulated

# Unpacks Debian's packages into a folder. The lists are private, so this needs no root.
unpack() {
  local folder=$1 apt=$work/apt
  shift
  [ -d "$folder" ] && return
  rm -rf "$apt/debs" "$folder.part"
  mkdir -p "$apt/lists/partial" "$apt/debs"
  local options=(
    -qq -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o "APT::Sandbox::User=$(id -un)"
    -o APT::Architectures::=amd64 -o APT::Architectures::=arm64
  )
  apt-get "${options[@]}" update
  (cd "$apt/debs" && apt-get "${options[@]}" download "$@")
  for deb in "$apt"/debs/*.deb; do dpkg -x "$deb" "$folder.part"; done
  mv "$folder.part" "$folder"
}

set_up_arm() {
  local site=$work/site packages wanted requirements
  packages=(
    python3.11-minimal libpython3.11-minimal libpython3.11-stdlib libc6 libgcc-s1 libstdc++6
    zlib1g libexpat1 libffi8 libssl3 libbz2-1.0 liblzma5
  )
  unpack "$work/arm64" "${packages[@]/%/:arm64}"

  wanted=$("$host_python" -c 'import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
dev = project["optional-dependencies"]["dev"]
tests = [x for x in dev if x.startswith(("jax", "mpmath", "pytest>"))]
print(*project["dependencies"], *tests, sep="\n")')
  if [ "$wanted" != "$(cat "$site/wanted" 2>/dev/null)" ]; then
    rm -rf "$site"
    mapfile -t requirements <<<"$wanted"
    "$host_python" -m pip install --quiet --disable-pip-version-check --no-warn-conflicts \
      --no-compile --target "$site" --only-binary=:all: --python-version 3.11 \
      --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 \
      --platform manylinux2014_aarch64 "${requirements[@]}"
    echo "$wanted" >"$site/wanted"
  fi

  rm -rf "$site"/hloom*
  cp -R "$host_site"/hloom-*.dist-info "$site"
  cp -Rp api "$site/hloom"
  cp -Rp dialect transforms lowering runtime "$site/hloom"
  ln -sfn "$work/arm64/lib" "$work/arm64/usr" "$root"
}

# QEMU shows a program this machine's /proc/cpuinfo, from which hloom and LLVM learn of the CPU,
# unless there is one under the root that it is given.
root=$work/$cpu
mkdir -p "$root/proc"
arm="fp asimd aes pmull sha1 sha2 crc32"
n1="$arm atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"
nehalem="sse sse2 pni ssse3 cx16 sse4_1 sse4_2 popcnt"
describe_arm() { printf 'Features\t: %s\nCPU implementer\t: 0x41\nCPU part\t: %s\n' "$2" "$1"; }
case $cpu in
  cortex-a72) describe_arm 0xd08 "$arm" ;;
  neoverse-n1) describe_arm 0xd0c "$n1" ;;
  # As a Neoverse V2, whose vectors have 16 bytes.
  max) describe_arm 0xd4f "$n1 sha3 sha512 asimdfhm sve sve2 svei8mm svebf16 i8mm bf16" ;;
  Nehalem) echo "flags : $nehalem" ;;
  SandyBridge) echo "flags : $nehalem avx" ;;
  *) echo "unknown CPU: $cpu" >&2 && exit 2 ;;
esac >"$root/proc/cpuinfo"

unpack "$work/qemu" qemu-user-static
if [ "$cpu" = Nehalem ] || [ "$cpu" = SandyBridge ]; then
  # Without this, QEMU warns in each process of features that only a kernel uses.
  cpu+=,check=off
  machine=x86_64 python=$host_python site=$host_site
else
  set_up_arm
  machine=aarch64 python=$root/usr/bin/python3.11 site=$work/site
  # Pointer authentication is slow to emulate.
  [ "$cpu" = max ] && cpu=max,sve-default-vector-length=16,pauth=off
fi

# A virtual environment whose interpreter is a script, so that child processes are emulated too.
mkdir -p "$root/env/bin"
echo "home = $(dirname "$(realpath "$python")")" >"$root/env/pyvenv.cfg"
echo "include-system-site-packages = false" >>"$root/env/pyvenv.cfg"
packages=$root/env/lib/$(basename "$(realpath "$python")")
mkdir -p "$packages"
ln -sfn "$site" "$packages/site-packages"
{
  echo '#!/usr/bin/env bash'
  printf '%q ' exec "$work/qemu/usr/bin/qemu-$machine-static" \
    -cpu "$cpu" -L "$root" -0 "$root/env/bin/python" "$python"
  echo '"$@"'
} >"$root/env/bin/python"
chmod +x "$root/env/bin/python"

unset PYTHONDONTWRITEBYTECODE
exec "$root/env/bin/python" "$@"
