"""GPUs, the kernel, services, shells and networks."""
# ruff: noqa: E501  (examples are as long as their tools print them)

from knownfix.extract.errors.rules.rule import LABELLED, SYMPTOM, Rule

# The same words reach the user inside many kinds of exception, so these go before the languages.
GPU_RULES = (
    Rule(
        "cuda",
        "cuda cudnn nccl",
        r"\b(?:CUDA|cuDNN|NCCL) (?:[Ee]rror|failure)(?: \d+)?: ",
        examples=[
            (
                "RuntimeError: CUDA error: device-side assert triggered",
                "CUDA error: device-side assert triggered",
            )
        ],
    ),
    Rule(
        "cuda",
        "cuda",
        r"\bCUDA out of memory(?=\.|$)",
        signature="{head}",
        examples=[
            (
                "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB",
                "CUDA out of memory",
            )
        ],
    ),
    Rule(
        "rocm",
        "hip rocblas",
        r"\b(?:HIP|rocBLAS) error: ",
        examples=[
            (
                "RuntimeError: HIP error: invalid device function",
                "HIP error: invalid device function",
            )
        ],
    ),
    Rule(
        "rocm",
        "hip",
        r"\bHIP out of memory(?=\.|$)",
        signature="{head}",
        examples=[
            (
                "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB",
                "HIP out of memory",
            )
        ],
    ),
    Rule(
        "rocm",
        "gpu",
        r"Memory access fault by GPU",
        signature="{head}",
        examples=[
            (
                "Memory access fault by GPU node-1 on address 0x7f0000001000.",
                "Memory access fault by GPU",
            )
        ],
    ),
    Rule(
        "cuda",
        "nvml smi nvcc insufficient",
        r"Failed to initialize NVML: |NVIDIA-SMI has failed|nvcc fatal +: |CUDA driver version is ",
        examples=["Failed to initialize NVML: Driver/library version mismatch"],
    ),
    Rule(
        "cuda",
        "cuda+error status+cublas status+cudnn status+cusparse status+cusolver status+curand",
        r"^(?:CUDA_ERROR|CU[A-Z]+_STATUS)_(?!SUCCESS)[A-Z_]+(?:: |$)",
        examples=["CUDA_ERROR_OUT_OF_MEMORY: out of memory"],
    ),
    Rule(
        "rocm",
        "hip+error hsa",
        r"\b(?:hipError[A-Z]|HSA_STATUS_ERROR)\w*: ",
        examples=["hipErrorNoBinaryForGpu: no code object"],
    ),
    Rule(
        "cuda",
        "xid",
        r"NVRM: Xid \(\S+\): (?P<code>\d+)",
        signature="NVRM: Xid {code}",
        examples=[
            (
                "[  91.120000] NVRM: Xid (PCI:0000:01:00): 79, pid=4, GPU has fallen off the bus.",
                "NVRM: Xid 79",
            )
        ],
    ),
)

RULES = (
    Rule(
        "kernel",
        "panic+kernel bug",
        r"Kernel panic - not syncing: |^(?:watchdog: )?BUG: (?=[a-zK])|kernel BUG at ",
        crash=True,
        examples=[
            (
                "[    1.204000] Kernel panic - not syncing: No working init found.",
                "Kernel panic - not syncing: No working init found",
            )
        ],
    ),
    Rule(
        "kernel",
        "protection",
        r"^(?:Oops: )?general protection fault",
        signature="general protection fault",
        crash=True,
        examples=[
            (
                "general protection fault: 0000 [#1] SMP\nRIP: 0010:shelf_probe+0x12/0x40",
                "general protection fault in shelf_probe",
            )
        ],
    ),
    Rule(
        "kernel",
        "error+dev",
        r"^(?:\w+: )?(?:Buffer )?I/O error(?:,| on) dev \w+",
        signature="{head}",
        examples=[("I/O error, dev sda, sector 4096", "I/O error, dev sda")],
    ),
    Rule(
        "kernel",
        "memory+process",
        r"[Oo]ut of memory: Kill(?:ed)? process \d+ (?P<name>\(.+?\))",
        signature="Out of memory: Killed process {name}",
        examples=[
            (
                "Out of memory: Killed process 812 (shop) total-vm:9000kB",
                "Out of memory: Killed process (shop)",
            )
        ],
    ),
    Rule(
        "signal",
        "segfault protection",
        r"(?<![\w.-])(?P<name>[\w.-]++)\[\d+\](?:: segfault at|(?= general protection)) .*? error[ :]\d+"
        r"(?: in (?P<library>[^\[\s]+))?",
        signature="{name}: segfault in {library}",
        examples=[
            (
                "shop[812]: segfault at 0 ip 00007f00 sp 00007ff0 error 4 in libcart.so[7f00+1000]",
                "shop: segfault in libcart.so",
            )
        ],
    ),
    Rule(
        "kernel",
        "blocked",
        r"task (?P<name>\S+):\d+ blocked for more than",
        signature="task {name} blocked",
        examples=[("INFO: task shop:812 blocked for more than 120 seconds.", "task shop blocked")],
    ),
    Rule(
        "kernel",
        "avc+denied",
        r"avc: +denied +(?P<access>\{[^}]*\}) .*?scontext=\w+:\w+:(?P<subject>\w+)\S*"
        r" tcontext=\w+:\w+:(?P<object>\w+)\S* tclass=(?P<sort>\w+)(?! permissive=1)\b",
        signature="avc: denied {access} for {subject} on {object} {sort}",
        examples=[
            (
                'type=AVC msg=audit(1767348000.123:45): avc:  denied  { read } for  pid=812 comm="shop" scontext=system_u:system_r:shop_t:s0 tcontext=system_u:object_r:home_t:s0 tclass=file permissive=0',
                "avc: denied { read } for shop_t on home_t file",
            )
        ],
    ),
    Rule(
        "systemd",
        "exited",
        r"(?<!\S)[\w@.-]++: (?:Main|Control) process exited, code=\w+,? status=(?P<code>[1-9]\d*)",
        strength=SYMPTOM,
        examples=[
            (
                "Mar  3 10:00:01 host systemd[1]: shop.service: Main process exited, code=exited, status=203/EXEC",
                "shop.service: Main process exited, code=exited, status=203/EXEC",
            )
        ],
    ),
    Rule(
        "shell",
        "found+not",
        r"(?:^|: )(?P<name>[\w./+-]+): (?:[Cc]ommand )?not found$",
        strength=LABELLED,
        signature="{name}: command not found",
        examples=[("/bin/sh: 1: shelve: not found", "shelve: command not found")],
    ),
    Rule(
        "shell",
        "found+command",
        r"command not found: (?P<name>\S+)",
        strength=LABELLED,
        signature="{name}: command not found",
        examples=[("zsh: command not found: shelve", "shelve: command not found")],
    ),
    Rule(
        "shell",
        "recognized",
        r"'(?P<name>[^']+)' is not recognized as (?:an internal|the name)",
        strength=LABELLED,
        signature="{name}: command not found",
        examples=[
            (
                "'shelve' is not recognized as an internal or external command,",
                "shelve: command not found",
            )
        ],
    ),
    Rule(
        "shell",
        "unbound+variable unexpected+line substitution+bad operator+expected expression+expected",
        r"^\S+: (?:eval: )?(?:line )?\d+: (?=.*(?:unbound variable|[Bb]ad substitution"
        r"|(?:operator|expression) expected)$|syntax error near|unexpected EOF)",
        signature="{rest}",
        examples=[("./pay.sh: line 3: total: unbound variable", "total: unbound variable")],
    ),
    Rule(
        "network",
        "curl+ITEM",
        r"curl: \((?P<code>\d+)\) ",
        strength=LABELLED,
        examples=["curl: (6) Could not resolve host: example.org"],
    ),
    Rule(
        "network",
        "publickey",
        r"Permission denied \(publickey",
        strength=LABELLED,
        examples=[
            ("git@example.org: Permission denied (publickey).", "Permission denied (publickey)")
        ],
    ),
)
