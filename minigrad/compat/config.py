"""`ConfigProto` and its parts. They are about devices and threads, so no field changes a result."""

from __future__ import annotations

from dataclasses import dataclass, field

__all__ = ["ConfigProto", "GPUOptions", "GraphOptions", "OptimizerOptions"]


@dataclass(slots=True, kw_only=True)
class GPUOptions:
    allocator_type: str = ""
    allow_growth: bool = False
    force_gpu_compatible: bool = False
    per_process_gpu_memory_fraction: float = 0.0
    visible_device_list: str = ""


@dataclass(slots=True, kw_only=True)
class OptimizerOptions:
    L0, L1 = -1, 0
    OFF, DEFAULT, ON_1, ON_2 = -1, 0, 1, 2

    do_common_subexpression_elimination: bool = False
    do_constant_folding: bool = False
    do_function_inlining: bool = False
    global_jit_level: int = DEFAULT
    opt_level: int = L1


@dataclass(slots=True, kw_only=True)
class GraphOptions:
    optimizer_options: OptimizerOptions = field(default_factory=OptimizerOptions)


@dataclass(slots=True, kw_only=True)
class ConfigProto:
    allow_soft_placement: bool = False
    device_count: dict[str, int] = field(default_factory=dict)
    gpu_options: GPUOptions = field(default_factory=GPUOptions)
    graph_options: GraphOptions = field(default_factory=GraphOptions)
    inter_op_parallelism_threads: int = 0
    intra_op_parallelism_threads: int = 0
    log_device_placement: bool = False
    use_per_session_threads: bool = False
