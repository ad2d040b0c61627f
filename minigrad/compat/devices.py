"""The ways in which scripts ask what hardware there is. minigrad has one CPU and no GPU."""

from __future__ import annotations

from typing import NamedTuple

__all__ = [
    "gpu_device_name",
    "is_built_with_cuda",
    "is_gpu_available",
    "list_local_devices",
    "list_physical_devices",
]


class Device(NamedTuple):
    name: str
    device_type: str


def list_local_devices(session_config: object = None) -> list[Device]:
    return [Device("/device:CPU:0", "CPU")]


def list_physical_devices(device_type: str | None = None) -> list[Device]:
    return [Device("/physical_device:CPU:0", "CPU")] if device_type in (None, "CPU") else []


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: object = None) -> bool:
    return False


def is_built_with_cuda() -> bool:
    return False


def gpu_device_name() -> str:
    return ""
