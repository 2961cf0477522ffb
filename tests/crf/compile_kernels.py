"""Compile the launches that `crf/gpu.py` makes for a card that is not here, and run none of them.

    python tests/crf/compile_kernels.py CAPABILITY:TAGS...

Prints a line of JSON for each compiled kernel. It needs its own process, with no TRITON_INTERPRET.
"""

import json
import re
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget

from spacy_crf_ner.crf import gpu, gpu_kernels
from spacy_crf_ner.crf.lattice import Lattice

KERNELS = gpu_kernels.scan, gpu_kernels.count, gpu_kernels.trace_back


def launch_everything(lengths, tags, dtype, misalignment):
    tokens = sum(lengths)
    scores = torch.zeros(tokens * tags + misalignment, dtype=dtype)[misalignment:].view(-1, tags)
    start = torch.zeros((len(lengths), tags) if misalignment else tags)
    offsets = torch.tensor([0, *lengths]).cumsum(0)
    lattice = Lattice(scores, offsets, torch.zeros(tags, tags), start, start, scores == 0)
    gpu.LogPartition(lattice, scores == 0).gradients(torch.ones(len(lengths)))
    gpu.best_path(lattice)


def resources(compiled):
    with tempfile.NamedTemporaryFile() as file:
        file.write(compiled.asm["cubin"])
        file.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", file.name]
        usage = dict(re.findall(r"(\w+):(\d+)", subprocess.check_output(command, text=True)))
    spilled = int(usage["STACK"]) + int(usage["LOCAL"])
    return {"kernel": compiled.name, "registers": int(usage["REG"]), "spilled": spilled}


def compile_for(capability, tags):
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: (capability, tags),
            get_current_stream=lambda device: 0,
            get_current_target=lambda: GPUTarget("cuda", capability, 32),
        )
    )
    launch_everything([1], tags, torch.float32, 0)
    launch_everything([16, 0, 16], tags, torch.bfloat16, 0)
    launch_everything([4001, 2], tags - 1, torch.float32, 1)
    for kernel in KERNELS:
        for compiled in kernel.device_caches[capability, tags][0].values():
            print(json.dumps({"target": f"{capability}:{tags}", **resources(compiled)}))


if __name__ == "__main__":
    run = triton.JITFunction.run
    triton.JITFunction.run = lambda *args, warmup, **options: run(*args, warmup=True, **options)
    gpu._refuse = lambda *totals: None  # Nothing has run, so they are noise.
    for target in sys.argv[1:]:
        compile_for(*map(int, target.split(":")))
