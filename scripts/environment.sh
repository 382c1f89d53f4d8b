# Sourced by the other scripts: installs ROS 2 and Gazebo once, and puts them on this shell's PATH.
# Everything goes into .runtime/ in the checkout, or into $ANTICIP_RUNTIME.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
runtime=${ANTICIP_RUNTIME:-$checkout/.runtime}

# once FILE COMMAND...: run the command unless it has succeeded since FILE last changed.
once() {
  local source=$checkout/scripts/$1 stamp=$runtime/$1.done
  shift
  cmp -s "$source" "$stamp" && return
  "$@" >&2 && cp "$source" "$stamp"
}

install_gazebo() {
  echo "Installing Gazebo into $runtime (about 4 GB, once)."
  rm -rf "$runtime"/{installer,gazebo,venv} "$runtime"/*.done
  python3 -m venv "$runtime/installer" &&
    "$runtime/installer/bin/pip" install --quiet py-rattler &&
    RATTLER_CACHE_DIR=$runtime/cache \
      "$runtime/installer/bin/python" "$checkout/scripts/install_gazebo.py" "$runtime/gazebo" &&
    "$runtime/gazebo/bin/python" -m venv --system-site-packages "$runtime/venv"
}

install_requirements() {
  echo "Installing scripts/$1 into $runtime (once)."
  "$runtime/venv/bin/python" -m pip install --quiet --requirement "$checkout/scripts/$1"
}

require() {
  (flock 9 && once "$@") 9>"$runtime/lock" && return
  echo "The set-up failed; the cause is above. Fix it and run the same command again." >&2
  return 2
}

if [ "$(uname -sm)" != "Linux x86_64" ]; then
  echo "The ROS wheels exist for x86-64 Linux only. Install ROS 2 and build with colcon." >&2
  return 2
fi

# A ROS or Gazebo that this shell has sourced would be mixed up with ours.
unset PYTHONPATH PYTHONHOME LD_LIBRARY_PATH AMENT_PREFIX_PATH COLCON_PREFIX_PATH GZ_CONFIG_PATH
unset RMW_IMPLEMENTATION ROS_DISTRO
export PYTHONNOUSERSITE=1

mkdir -p "$runtime" || return 2
require install_gazebo.py install_gazebo || return
require requirements.txt install_requirements requirements.txt || return

export CONDA_PREFIX=$runtime/gazebo
export PATH=$runtime/venv/bin:$CONDA_PREFIX/bin:$PATH
export PYTHONPATH=$checkout
# Rendering finds its files through the variables that these set.
for activation in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
  source "$activation"
done
