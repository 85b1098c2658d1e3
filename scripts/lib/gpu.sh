# shellcheck shell=bash
# What GPU the machine has, asked of the drivers.

# The driver gives a CPU the version 0.
has_amd_gpu() {
  [[ -e /dev/kfd ]] && grep -qs '^gfx_target_version [1-9]' /sys/class/kfd/kfd/topology/nodes/*/properties
}

has_nvidia_gpu() { nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }
