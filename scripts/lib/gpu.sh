# shellcheck shell=bash
# What GPU the machine has, asked of the drivers.

# The kernel lists gfx942 as 90402, and a CPU as 0.
amd_architectures() {
  cat /sys/class/kfd/kfd/topology/nodes/*/properties 2>/dev/null |
    awk '$1 == "gfx_target_version" && $2 { printf "gfx%d%x%x\n", $2 / 10000, $2 / 100 % 100, $2 % 100 }' |
    sort -u | paste -sd ';'
}

has_amd_gpu() { [[ -e /dev/kfd && -n $(amd_architectures) ]]; }

nvidia_architectures() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader | tr -d . | sort -u | paste -sd ';'
}

has_nvidia_gpu() { nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }
