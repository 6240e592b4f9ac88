"""GPUs, the kernel, services, shells and networks."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

# The same words reach the user inside many kinds of exception, so these go before the languages.
GPU_RULES = (
    Rule("cuda", "cuda cudnn nccl", r"\b(?:CUDA|cuDNN|NCCL) (?:[Ee]rror|failure)(?: \d+)?: "),
    Rule("cuda", "cuda", r"\bCUDA out of memory(?=\.|$)", signature="{head}"),
    Rule("rocm", "hip rocblas", r"\b(?:HIP|rocBLAS) error: "),
    Rule("rocm", "hip", r"\bHIP out of memory(?=\.|$)", signature="{head}"),
    Rule("rocm", "gpu", r"Memory access fault by GPU", signature="{head}"),
    Rule(
        "cuda", "nvml smi nvcc", r"Failed to initialize NVML: |NVIDIA-SMI has failed|nvcc fatal +: "
    ),
    Rule(
        "cuda",
        "cuda+error status+cublas status+cudnn status+cusparse status+cusolver status+curand",
        r"^(?:CUDA_ERROR|CU[A-Z]+_STATUS)_(?!SUCCESS)[A-Z_]+(?:: |$)",
    ),
    Rule(
        "cuda",
        "insufficient",
        r"CUDA driver version is insufficient for CUDA runtime version",
        signature="{head}",
    ),
    Rule("rocm", "hip+error hsa", r"\b(?:hipError[A-Z]|HSA_STATUS_ERROR)\w*: "),
    Rule("cuda", "xid", r"NVRM: Xid \(\S+\): (?P<code>\d+)", signature="NVRM: Xid {code}"),
)

# What strerror says, and so what any program may end its message with.
SYSTEM_MESSAGES = (
    "No such file or directory|Permission denied|Operation not permitted|No space left on device"
    "|Connection (?:refused|reset by peer|timed out)|Address already in use|Too many open files"
    "|Cannot allocate memory|Read-only file system|Broken pipe|Invalid argument|Exec format error"
    "|Input/output error|Device or resource busy|Disk quota exceeded|Network is unreachable"
    "|No route to host|Bad file descriptor|(?:Is|Not) a directory|Argument list too long"
    "|Name or service not known|Temporary failure in name resolution|Text file busy|File exists"
)

RULES = (
    Rule(
        "kernel",
        "panic+kernel bug",
        r"Kernel panic - not syncing: |^(?:watchdog: )?BUG: (?=[a-zK])|kernel BUG at ",
        crash=True,
    ),
    Rule(
        "kernel",
        "protection",
        r"^(?:Oops: )?general protection fault",
        signature="general protection fault",
        crash=True,
    ),
    Rule(
        "kernel",
        "error+dev",
        r"^(?:\w+: )?(?:Buffer )?I/O error(?:,| on) dev \w+",
        signature="{head}",
    ),
    Rule("kernel", "error+device", r"^\w+(?:-fs)? error \(device \w+\): "),
    Rule(
        "kernel",
        "memory+process",
        r"[Oo]ut of memory: Kill(?:ed)? process \d+ (?P<name>\(.+?\))",
        signature="Out of memory: Killed process {name}",
    ),
    Rule(
        "kernel",
        "segfault",
        r"(?<![\w.-])(?P<name>[\w.-]++)\[\d+\]: segfault at .*? error \d+"
        r"(?: in (?P<library>[^\[\s]+))?",
        signature="{name}: segfault in {library}",
    ),
    Rule(
        "kernel",
        "blocked",
        r"task (?P<name>\S+):\d+ blocked for more than",
        signature="task {name} blocked",
    ),
    Rule(
        "systemd",
        "exited",
        r"(?<!\S)[\w@.-]++: (?:Main|Control) process exited, code=\w+,? status=(?P<code>[1-9]\d*)",
        weight=SYMPTOM,
    ),
    Rule(
        "systemd",
        "failed+step failed+start",
        r"Failed at step [A-Z]+ |(?:^|(?<=\[FAILED\] ))Failed to start (?=\S+\.service|[A-Z])",
        weight=LABELLED,
    ),
    Rule(
        "shell",
        "found+not",
        r"(?:^|: )(?P<name>[\w./+-]+): (?:[Cc]ommand )?not found$",
        weight=LABELLED,
        signature="{name}: command not found",
    ),
    Rule(
        "shell",
        "found+command",
        r"command not found: (?P<name>\S+)",
        weight=LABELLED,
        signature="{name}: command not found",
    ),
    Rule(
        "shell",
        "recognized",
        r"'(?P<name>[^']+)' is not recognized as (?:an internal|the name)",
        weight=LABELLED,
        signature="{name}: command not found",
    ),
    Rule(
        "shell",
        "unbound+variable unexpected+line substitution+bad operator+expected expression+expected",
        r"^\S+: (?:eval: )?(?:line )?\d+: (?=.*(?:unbound variable|[Bb]ad substitution"
        r"|(?:operator|expression) expected)$|syntax error near|unexpected EOF)",
        weight=LABELLED + 1,
        signature="{rest}",
    ),
    Rule("network", "curl+ITEM", r"curl: \((?P<code>\d+)\) ", weight=LABELLED),
    Rule("network", "publickey", r"Permission denied \(publickey", weight=LABELLED),
)
