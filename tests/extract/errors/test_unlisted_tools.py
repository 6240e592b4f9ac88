"""Output that no rule was written for. What is right here is right by its structure."""

import pytest
from support.pastes import find_errors

STORE = "/nix/store/9w2x7cq1m5v8bz4nhs6lfyrjgpai3k0d"

# (words of the first error, output)
UNLABELLED = [
    ("shop file", "$ shop pay\nYour shelf version is 2.7.4, but your shop file specified 3.2.2"),
    ("unknown option", "ERROR: object 'libcart.so' cannot be preloaded: ignored.\nLoading\nshop pay: unknown option '--fast'"),
    ("refused", 'LOG: Failed to load class "shop.Binder".\nLOG: Defaulting to the silent logger\nException in thread "main" org.shop.TillException: Connection to localhost:5432 refused.\n\tat org.shop.Till.open(Till.java:260)'),
    ("cannot access", "os: windows\narch: amd64\nshell: cmd\ncores: 4\n" * 2 + "shop build: chdir .: The process cannot access the file because it is being used by another process.\n" + "stocking a shelf\n" * 6),
    ('unsupported op', '/src/cart.cu:640: unsupported op: MUL\n[New LWP 77]\n30\t../linux/wait4.c: No such file or directory.\n#0  0x00007f3a10c158a7 in wait4 ()\n#1  0x000055d1c0a1b2c4 in shop_abort ()\nAborted'),
    ('out of memory', 'CUDA error: out of memory\n/src/cart.cu:102: CUDA error\n[New LWP 77]\n30\t../linux/wait4.c: No such file or directory.\n#0  0x00007f3a10c158a7 in wait4 ()\n#1  0x000055d1c0a1b2c4 in shop_abort ()\nAborted'),
    ('Segmentation', 'init: size (4) < limit (9) -- the shelf will not be full\nSegmentation fault'),
    ('size % 4 == 0', 'loading ... done\nSHOP_ASSERT(size % 4 == 0) failed\nAborted (core dumped)'),
    ('size % 4 == 0', '/src/cart.c:58: SHOP_CHECK(size % 4 == 0) failed\nptrace: Operation not permitted.\nNo stack.\nAborted'),
    ('this is only version', 'Checking\nShop::Cart version 2.10 required--this is only version 1.94 at lib/Shop.pm line 6.'),
    ('but version of', "checking for CART... no\nRequested 'libcart >= 3.2' but version of libcart is 2.9.1"),
    ('Unknown option', 'INTERNALERROR> Traceback (most recent call last):\nINTERNALERROR>   File "main.py", line 2, in run\nINTERNALERROR> pytest.ConfigWarning: Unknown option: top'),
    ('is a directory', '   dh_link\ndh_link: link destination usr/share/shop is a directory\nmake: *** [binary] Error 25'),
    ('cart.cu', 'meta: layers = 24\nmeta: scaled = unknown\n/src/cart.cu:212: fatal error'),
    ('ring gfx timeout', '[  114.302856] [drm:job_timedout [amdgpu]] *ERROR* ring gfx timeout, signaled seq=4'),
    ('Watchdog caught', 'a:7:7 [0] NCCL INFO Plugin load returned 2 : libnet.so: cannot open shared object file: No such file or directory\n[E Group.cpp:828] [Rank 1] Watchdog caught collective operation timeout: ran for 9000 milliseconds'),
    ('test failures', 'Started by user unknown or anonymous\nRunning as SYSTEM\n[INFO] Building shop\n[INFO] BUILD FAILURE\n[ERROR] There are test failures.'),
    ('Compilation failure', '[WARNING] The metadata /m2/cart.xml is invalid: end tag not allowed\n[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal compile on project shop: Compilation failure'),
    ('no colour', 'Ignore import error when loading shop.paint: No module named \'brush\'\nTraceback (most recent call last):\n  File "/srv/shop/run.py", line 9, in <module>\n    pay()\nValueError: no colour for top'),
    ('no colour', 'Traceback (most recent call last):\n  File "/srv/shop/run.py", line 9, in <module>\n    pay()\nValueError: no colour for top\nException ignored in: <function Cart.__del__ at 0x7f21c3a1d120>\nTraceback (most recent call last):\n  File "/srv/shop/run.py", line 9, in <module>\n    pay()\nAttributeError: \'Cart\' object has no attribute \'till\''),
    ("JAVA_HOME", "The JAVA_HOME environment variable is not defined correctly,\nand is needed."),
    ("not enough slots", "-" * 70 + "\nThere are not enough slots available for the 8\nthat were asked for:\n\n  ./shop\n\nAsk for fewer,\nor make more\navailable.\n" + "-" * 70),
    ("usage limit", "MEMLIMIT: job killed after reaching its memory usage limit.\nResource usage:\n  CPU time : 12 sec.\n  Max Memory : 4 MB"),
    ("MISCONF", "(error) MISCONF The store saves snapshots, but it's unable to write them."),
    ("public key", "Err:4 https://example.org stable InRelease\n  The public key is not available\nReading package lists... Done"),
    ("Too small", "Error occurred during initialization of VM\nToo small maximum heap"),
    ("[ failed ] download", "[  failed   ] download pack"),
    ("BAD TERMINATION", "=" * 60 + "\n=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   PID 4121 RUNNING AT node07\n=   EXIT CODE: 9\n=   CLEANING UP REMAINING PROCESSES\n=   YOU CAN IGNORE THE BELOW CLEANUP MESSAGES\n" + "=" * 60),
    ("exited on signal 9", "mpirun noticed that process rank 3 with PID 0 on node gpu7 exited on signal 9 (Killed)."),
    ("DUE TO TIME LIMIT", "slurmstepd: error: *** JOB 4121 ON gpu7 CANCELLED AT 2026-01-02T10:00:00 DUE TO TIME LIMIT ***"),
    ("is in the way", f"Activating checkLinkTargets\nExisting file '/home/kim/.zshrc' is in the way of '{STORE}-files/.zshrc'\nPlease do one of the following:"),
    ("would be clobbered", "Activating checkLinkTargets\nExisting file '/home/kim/.zshrc' would be clobbered"),
    ("Watchdog caught", "[rank1]:[E412 09:14:02.118230411 Group.cpp:616] [Rank 1] Watchdog caught collective operation timeout: ran for 600031 milliseconds"),
    ("socket connect", "gpu7:77:130 [0] NCCL INFO Failed to open libibverbs.so\ngpu7:77:130 [0] misc/socket.cc:49 NCCL WARN socket connect to 10.0.0.7<4121> failed : Software caused connection abort"),
    ("Unresolved extern", "ptxas fatal   : Unresolved extern function '_Z4tilev'"),
    ("Undefined reference", "nvlink error   : Undefined reference to '_Z4tilev' in 'a.o'"),
    ("Back-off restarting", "Events:\n  Type     Reason   Age  From     Message\n  Normal   Pulled   9s   kubelet  Image is present\n  Warning  BackOff  8s (x6 over 24s)  kubelet  Back-off restarting failed container web"),
    ("Insufficient cpu", "2m   Warning   FailedScheduling   pod/web-0   0/3 nodes are available: 3 Insufficient cpu."),
    ("untolerated taint", "0/3 nodes are available: 3 node(s) had untolerated taint {gpu: true}."),
    ("is forbidden", 'Error from server (Forbidden): pods is forbidden: User "kim" cannot list resource "pods"'),
    ("was refused", "The connection to the server localhost:8080 was refused - did you specify the right host or port?"),
    ("nothing provides", "Error: \n Problem: conflicting requests\n  - nothing provides libfrob.so.3 needed by frobview-2.0\n(try to add '--skip-broken' to skip uninstallable packages)"),
    ("nothing provides", "DEBUG util.py:459:  Problem: nothing provides requested python3dist(quill) >= 4.2\nDEBUG util.py:608:  Child return code was: 1"),
    ("not found", "RPM build errors:\n    File not found: /builddir/usr/bin/frobview"),
    ("unpackaged", "error: Installed (but unpackaged) file(s) found:\n   /usr/bin/frobview"),
    ("Package required but", "* checking package dependencies ... ERROR\nPackage required but not available: 'Rcpp'\n\n* DONE\nStatus: 1 ERROR"),
    ("ORA-00942", "ORA-00942: table or view does not exist"),
    ("Invalid object name", "Msg 208, Level 16, State 1, Line 1\nInvalid object name 'dbo.carts'."),
    ("Access denied", "ERROR 1045 (28000): Access denied for user 'root'@'localhost' (using password: YES)"),
    ("SQLSTATE", "SQLSTATE[HY000] [2002] Connection refused"),
    ("WRONGTYPE", "(error) WRONGTYPE Operation against a key holding the wrong kind of value"),
    ("bind() to", "nginx: [emerg] bind() to 0.0.0.0:80 failed (98: Address already in use)"),
    ("unknown directive", 'nginx: [emerg] unknown directive "sever" in /etc/nginx/nginx.conf:9\nnginx: configuration file /etc/nginx/nginx.conf test failed'),
    ("Host key verification", "Host key verification failed."),
    ("certificate signed", "x509: certificate signed by unknown authority"),
    ("severe (174)", "forrtl: severe (174): SIGSEGV, segmentation fault occurred"),
    ("Index exceeds", "Index exceeds the number of array elements (3).\n\nError in pay (line 4)"),
    ("out of resource", "triton.runtime.autotuner.OutOfResources: out of resource: shared memory, Required: 131072"),
    ("not supported", "E/CameraService( 812): stream format 34 is not supported"),
    ("Unsupported argument", "╷\n│ Error: Unsupported argument\n│ \n│   on main.tf line 4:\n╵"),
    ("Could not resolve", '✘ [ERROR] Could not resolve "shelf"\n\n    app.js:1:7:'),
    ("is not recognized", "shelve : The term 'shelve' is not recognized as the name of a cmdlet, function, script file, or operable program."),
    ("Unbound value", 'File "cart.ml", line 3, characters 4-9:\nError: Unbound value shelf'),
    ("already in use", "***************************\nAPPLICATION FAILED TO START\n***************************\n\nDescription:\n\nWeb server failed to start. Port 8080 was already in use.\n\nAction:\n\nStop the process."),
]  # fmt: skip

WRAPPED = [
    ('misaligned', "terminate called after throwing an instance of 'c10::Error'\n  what():  CUDA error: misaligned address\nAborted (core dumped)"),
    ('queue.Empty', '[10:00:01 TP0] Scheduler hit an exception: Traceback (most recent call last):\n  File "/srv/shop/run.py", line 9, in <module>\n    pay()\nqueue.Empty'),
    ('cannot pickle', 'Error executing job with overrides: [\'size=small\']\nTraceback (most recent call last):\n  File "/srv/shop/run.py", line 9, in <module>\n    pay()\nTypeError: cannot pickle \'generator\' object'),
    ('encodings', "Fatal Python error: init_fs_encoding: failed to get the codec\nPython runtime state: core initialized\nModuleNotFoundError: No module named 'encodings'"),
    ('undeclared name', 'cart.pyx:1:4: undeclared name not builtin: top\nTraceback (most recent call last):\n  File "/srv/shop/run.py", line 9, in <module>\n    pay()\nCython.Compiler.Errors.CompileError: /src/cart.pyx'),
    ('out of memory', 'CUDA error: out of memory\nshop[2231]: segfault at 8 ip 00007f11399189d7 sp 00007ffc1a6104f0 error 6 in libcart.so.2[7f11395c5000+97000]'),
    ("Running the tests", "* checking package size ... NOTE\n  installed size is 9.1Mb\n* checking tests ... ERROR\nRunning the tests in 'all.R' failed."),
    ("exists in filesystem", "(3/3) checking for file conflicts\nerror: failed to commit transaction (conflicting files)\nshelf: /usr/lib/shelf.py exists in filesystem\nErrors occurred, no packages were upgraded."),
    ("Permission denied", f"error: Cannot build '{STORE}-mdview-2.1.drv'.\n       Reason: builder failed with exit code 1.\n       Last 2 log lines:\n       > Running phase: installPhase\n       > mkdir: cannot create directory '/shelter': Permission denied\n       For full logs, run:"),
    ("No rule to make", f"error: Cannot build '{STORE}-mdview-2.1.drv'.\n       Reason: builder failed with exit code 2.\n       Last 2 log lines:\n       > Running phase: installPhase\n       > make: *** No rule to make target 'install'.  Stop."),
    ("not satisfied", f"error: builder for '{STORE}-quill-0.8.drv' failed with exit code 1;\n       last 2 log lines:\n       > Checking runtime dependencies\n       >   - httpx<0.28 not satisfied by version 0.28.1"),
    ("not installed", f"error: builder for '{STORE}-quill-0.8.drv' failed with exit code 1;\n       last 2 log lines:\n       > Checking runtime dependencies\n       >   - httpx not installed"),
    ("Could not find com.acme", "* What went wrong:\nExecution failed for task ':app:check'.\n> Could not resolve all files for configuration ':app:runtime'.\n   > Could not find com.acme:widgets:2.4.0.\n     Required by:\n         project :app\n\nBUILD FAILED in 4s"),
    ("SDK location not found", "FAILURE: Build failed with an exception.\n\n* What went wrong:\nA problem occurred configuring project ':app'.\n> SDK location not found. Define it in local.properties.\n\nBUILD FAILED in 1s"),
    ("requires Java 17", "* What went wrong:\nA problem occurred evaluating project ':app'.\n> Failed to apply plugin 'com.android.application'.\n   > Android Gradle plugin requires Java 17 to run. You are currently using Java 11.\n\nBUILD FAILED in 1s"),
    ("Namespace not specified", "* What went wrong:\nA problem occurred configuring project ':app'.\n> Could not create an instance of type LibraryVariantBuilderImpl.\n   > Namespace not specified. Specify a namespace in the module's build file.\n\nBUILD FAILED in 1s"),
    ("major version 65", "* What went wrong:\nCould not open settings generic class cache for settings file 'settings.gradle'.\n> BUG! exception in phase 'semantic analysis' Unsupported class file major version 65\n\nBUILD FAILED in 1s"),
    ("driver not loaded", "docker: Error response from daemon: error running hook #0: exit status 1, stdout: , stderr: Auto-detected mode\nnvidia-container-cli: initialization error: nvml error: driver not loaded: unknown."),
    ("no socket interface", "torch.distributed.DistBackendError: NCCL error in: Utils.hpp:317, internal error, NCCL version 2.21.5\nncclInternalError: Internal check failed.\nLast error:\nBootstrap : no socket interface found"),
    ("must be size", "Error in `mutate()`:\nℹ In argument: `rank = 1:3`.\nCaused by error:\n! `rank` must be size 10 or 1, not 3.\nRun `rlang::last_trace()` to see where the error occurred."),
    ("'total' not found", "Error in `filter()`:\nℹ In argument: `total > 1`.\nCaused by error in `pay()`:\n! object 'total' not found\nRun `rlang::last_trace()` to see where the error occurred."),
    ("feature `edition2024`", "error: failed to download `shelf v2.0.0`\n\nCaused by:\n  unable to get packages from source\n\nCaused by:\n  feature `edition2024` is required"),
    ("Connection refused", "Error: could not load the settings\n\nCaused by:\n    0: request to the vault broke off\n    1: Connection refused (os error 111)"),
    ("pg_config", "  × Failed to build `psycopg2==2.9`\n  ├─▶ The build backend returned an error\n  ╰─▶ Call to `setuptools.build_meta.build_wheel` failed (exit status: 1)\n\n      [stderr]\n      Error: pg_config executable not found."),
    ("Unable to locate package", '#6 1.204 E: Unable to locate package shelf\n#6 ERROR: process "/bin/sh -c apt-get install shelf" did not complete successfully: exit code: 100\nERROR: failed to solve: process "/bin/sh -c apt-get install shelf" did not complete successfully: exit code: 100'),
    ("KeyError", 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: \'colour\'\n\nRuntimeError: Engine core initialization failed. See root cause above.'),
    ("ninja: not found", "/bin/sh: 1: ninja: not found\nerror: Recipe `build` failed on line 4 with exit code 127"),
    ("no such package", "ERROR: /w/BUILD:3:10: no such package 'shelf': BUILD file not found\nERROR: Analysis of target '//:shop' failed; build aborted\nERROR: Build did NOT complete successfully"),
    ("DomainError", "ERROR: TaskFailedException\n\n    nested task error: DomainError with -1.0: sqrt was called with a negative argument"),
    ("No match for argument", "Failed to resolve the transaction:\nNo match for argument: pkgconfig(libfrob) >= 3.1\nERROR: Exception(frobview.src.rpm) Config(fedora-42) 0 minutes 19 seconds"),
]  # fmt: skip

# (output with a gap, two things that may fill it)
DIFFERENT_PROBLEMS = [
    ("terminate called after throwing an instance of 'cl::Error'\n  what():  {}", 'clCreateBuffer', 'clBuildProgram'),
    ('ERROR: In /src/cart.cxx, line 9\nvtkCart (0x55d1c0a1b2c4): {}', 'No input was given', 'The port is closed'),
    ("Error: cannot find {}@latest.js here", "shelf", "cart"),
    ("error:\n       Failed assertions:\n       - {}", "You must configure `nvidia.open`.", "The root file system is not set."),
    ("  × No solution found when resolving dependencies:\n  ╰─▶ Because {} was not found, your requirements are unsatisfiable.", "shelf", "cart"),
    ("PackagesNotFoundError: The following packages are not available from current channels:\n\n  - {}", "cudatoolkit=12.1", "python=3.5"),
    ("LibMambaUnsatisfiableError: Encountered problems while solving:\n  - nothing provides {}", "cuda 12", "libfrob"),
    ("The following packages have unmet dependencies:\n {} but it is not installable\nE: Unable to correct problems, you have held broken packages.", "shop : Depends: libcart1", "bank : Depends: libtill2"),
    ("Error: \n Problem: conflicting requests\n  - nothing provides {}", "libfrob.so.3", "libcart.so.1"),
    ("! Undefined control sequence.\nl.14 {}", "\\includegraphics", "$\\mathbb"),
    ("*** Terminating app due to uncaught exception '{}', reason: 'no shelf'", "NSRangeException", "NSGenericException"),
    ("Error: Unsupported argument\n\n  on main.tf line 4:\n   4:   {0} = 1\n\nAn argument named \"{0}\" is not expected here.", "colour", "width"),
    ("pydantic_core.ValidationError: 1 validation error for Settings\n{}\n  Field required [type=missing]", "database_url", "secret_key"),
    ("RuntimeError: Error(s) in loading state_dict for Net:\n\t{}", 'Missing key(s) in state_dict: "fc.bias".', "size mismatch for fc.weight"),
    ("django.core.management.base.SystemCheckError: SystemCheckError: System check identified some issues:\n\nERRORS:\n{}", "shop.Cart.owner: (fields.E300) bad relation", "?: (admin.E403) no templates"),
    ("npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree\nnpm error\nnpm error Could not resolve dependency:\nnpm error peer {} from shop@1.0.0", 'react@"^17"', 'eslint@"^8"'),
    ("Error: connect ECONNREFUSED 127.0.0.1:{}", "5432", "6379"),
    ("dial tcp [::1]:{}: connect: connection refused", "5432", "6379"),
    ("curl: (7) Failed to connect to localhost port {}: Connection refused", "9200", "6379"),
    ("ConnectionError: Error 111 connecting to db.internal:{}. Connection refused.", "5432", "6379"),
    ("FileNotFoundError: [Errno 2] No such file or directory: '{}'", "/etc/nginx/config", "/home/ana/.kube/config"),
    ("Error: Cannot find module '/app/node_modules/{}/dist/index.js'", "shelf", "cart"),
    ("PermissionError: [Errno 13] Permission denied: '{}'", "/dev/dri/card0", "/var/lib/docker"),
    ("ImportError: cannot import name 'x' from '/usr/lib/python3/site-packages/{}/utils.py'", "shelf", "cart"),
    (f"error: collision between `{STORE}-{{}}-1.2/bin/view' and `{STORE}-notekit-4.0/bin/view'", "ripview", "cudnn"),
    ("error: worker was killed by signal {}", "9", "11"),
    ("error: unsupported class file major version {}", "61", "65"),
    ("ERROR {} (HY000): the server said no", "1045", "2002"),
    ("nvcc fatal   : Unsupported gpu architecture 'compute_{}'", "35", "90"),
    ("Error: request failed with {}", "401", "503"),
]  # fmt: skip

ONE_PROBLEM = [
    ("MemoryError: Unable to allocate {} for an array", "7.45 GiB", "763. MiB"),
    ("KeyError: 'layers.{}.mlp.weight'", "3", "17"),
    ("error: could not open 'tmpxft_{}_cart.ii'", "00001a2b_00000000-6", "0000f3c1_00000000-11"),
    ('a.c:7: SHOP_ASSERT(width > 0) failed{}', '', 'a.c:7: SHOP_ASSERT(width > 0) failed'),
    ("KeyError: 'layers.{}.attention.weight'", '0', '17'),
    ("RuntimeError: shape '[{}]' is invalid for this input", '4, 512', '-1, 77, 3'),
    ('amdgpu {}: failed to remove the hardware queue', '0000:c1:00.0', '0000:04:00.0'),
    ('error: flake does not provide attribute \'hosts."{}".config\'', 'till', 'desk'),
    ("Error: the certificate expired on {} GMT", "Mar  3 10:00:01 2026", "Jan 14 09:00:00 2025"),
    ("fatal: {} a git repository", "Not", "not"),
    ("{}Unable to create 'index.lock': File exists.", "fatal: ", ""),
    ("error: *** JOB 8 ON {} CANCELLED DUE TO TIME LIMIT ***", "cn014", "gpu-a-3"),
    ("Error: the bucket is gone, request id: {}", "8XK2M9QZ7T4B1N5C", "Q1W7E3R9T5Y2U8PZ"),
    ("Error: the account {} has no access", "kim@example.org", "a.b@mail.example.com"),
    ("Error: arn:aws:iam::123456789012:user/{} has no access", "kim", "lee"),
    ("Error: the source is not sha256-{}=", "A" * 43, "b3/K" * 11),
    ("Error: device {} is not available", "3c:22:fb:01:9a:7e", "a0:b1:c2:d3:e4:f5"),
    ("Error: {} is out of reach", "[2001:db8::1f]:443", "10.0.0.7:443"),
    ("Error: the deadline passed after {}", "1m30.5s", "45s"),
    ("Error: cannot allocate a vector of size {}", "1.2 Gb", "512Mi"),
    ("Error: an upload of {} rows is too large", "1,048,576", "2048"),
    ("Error: lost a task in stage {}", "2.0", "17.1"),
    ("ERROR 1062 (23000){}: Duplicate entry for key 'top'", " at line 4", ""),
    ("RuntimeError: found at least two devices, cuda:{} and cpu!", "0", "2"),
    ("ValueError: max seq len ({}) is larger than the cache", "32768", "8192"),
    ("RuntimeError: mat1 and mat2 shapes cannot be multiplied ({})", "64x128 and 256x10", "8x400 and 32x2"),
    ("ValueError: cannot reshape array of size {}", "400 into shape (3,3)", "12 into shape (5,500)"),
    ("ValueError: Free memory on device ({}) is less than desired utilization", "3.2/23.6 GiB", "11.25/79.1 GiB"),
    ("ValueError: utilization {} leaves no room for the cache", "(0.9)", "(0.85)"),
    ("Error: Bind for 0.0.0.0:{} failed: port is already allocated", "8080", "5432"),
    ("Error: port {} is already in use", "3000", "8080"),
    ("Error: no route on endpoint {}", "brave_noether (3f1c9a7be20d45c8)", "sleepy_curie (9d2c7a54e8f3b1d0)"),
    ("Error: pods \"{}\" not found", "web-5d8f7c9b6d-x2x4z", "web-7c6b9f4d85-qk8wn"),
    ("Module not found: Error: Can't resolve 'fs' in '{}'", "/home/kim/shop/src", "C:\\dev\\blog\\lib"),
    ("psql: error: connection to server at \"localhost\" {} failed: FATAL:  password authentication failed", "(::1), port 5432", "(127.0.0.1), port 5433"),
    ("ERROR 1045 (28000): Access denied for user {} (using password: YES)", "'root'@'localhost'", "'kim'@'10.0.0.7'"),
    ("ERROR: {}MethodError: no method matching +(::String, ::Int64)", "", "LoadError: "),
    ("{}java.io.IOException: the shelf is gone", "", "java.lang.RuntimeException: "),
    ("{}ValueError: the shelf is gone", "", "ray.exceptions.RayTaskError(ValueError): "),
    ("RuntimeError: the shelf is gone{}", "", "^M"),
    ("Error: failed to extend /dev/shm/nccl-{} to 9637892 bytes", "Xk2p9A", "bQ7zzT"),
    ("FileNotFoundError: no file '{}.txt'", "café", "cafe\u0301"),
    ("[E Group.cpp:828] [Rank 2] Watchdog caught timeout: Work(SeqNum={}) ran too long", "77, Timeout(ms)=1800000", "212, Timeout(ms)=600000"),
    ("  Warning  FailedScheduling  {} nodes are available", "41s  scheduler  0/4", "2m (x3 over 9m)  scheduler  0/12"),
    ("SyntaxError: Unexpected token in JSON at {}", "position 12", "position 4077"),
    ("error: gave up on {}", "Tue, 03 Mar 2026 10:00:01 GMT", "Fri, 11 Sep 2026 23:59:01 GMT"),
]  # fmt: skip

LOGGERS = [
    "ERROR 03-02 11:04:51 worker_base.py:340] ",
    "(Worker pid=811) ERROR 11-19 08:12:07 [core.py:586] ",
    "2026-01-02 10:00:00,123 - shop.cache - ERROR - ",
    "2026-01-02 10:00:00,123 ERROR [io.sho.Cache] (main) ",
    "2026-01-02 10:00:00.123 ERROR 812 --- [           main] o.s.boot.Application   : ",
    "10:00:00.123 [main] ERROR com.shop.Cache - ",
    "2026-01-02 10:00:00.123 812 ERROR shop.cache [-] ",
    "2026-01-02 10:00:00.123 | ERROR    | shop.cache:fill:42 - ",
    "[2026-01-02T10:00:00Z ERROR shop::cache] ",
    "2026-01-02T10:00:00.123Z ERROR shop::cache: ",
    "2026-01-02T10:00:00.123Z\tERROR\tcache/fill.go:42\t",
    "[2026-01-02 10:00:00] [cache] [error] ",
    "[2026-01-02 10:00:00,123] {cache.py:42} ERROR - ",
    "[2026-01-02 10:00:00] production.ERROR: ",
    "2026/01/02 10:00:00 [error] 812#812: *9 ",
    "2026-01-02 10:00:00.123 UTC [812] ERROR:  ",
    "2026-01-02 10:00:00.123456: E shop/cache.cc:42] ",
    "E, [2026-01-02T10:00:00.123 #812] ERROR -- : ",
    "E0102 10:00:00.123456    812 cache.cc:12] ",
    "[CRITICAL][Stream] 02.01.2026 10:00:00 [] (unknown:0) - ",
    "[812:812:0102/100000.123:ERROR:cache.cc(42)] ",
    "[ERROR] [1767348000.123]: ",
    "01-02 10:00:00.123   812   840 E Cache   : ",
    "ERROR:shop.cache:",
    "ERRO[0003] ",
]

NO_ERRORS = [
    "Ignore import error when loading shop.paint: No module named 'brush'\nLoading the shelves\nThe shop is ready",
    "numpy: 1.26.4\npandas: Module Not Found\nrequests: 2.32.3",
    "meta: layers = 24\nmeta: scaled = unknown",
    "main: build = 17 (unknown)\nmain: seed = 42",
    "usage: shop [options]\n\n  --verify    scan the shelves for invalid values\n  --port N    port to listen on",
    "  context(NULL, TYPE_CPU)  Success (1)\n  context(NULL, TYPE_GPU)  Success (1)\n  context(NULL, TYPE_CUSTOM)  No devices found in platform",
    "Unable to find pgen, not compiling the grammar.",
    "Could not find ccache, falling back to the plain compiler",
    "5ae9db8277 | failed (3s elapsed)    | stock_shelf    | shop.run | Wed, 02 May |",
    "  Iter   Residual     Error\n     1   1.2e-01   3.0e-02\nRelative error: 1.1e-03",
    "Standard error: /home/kim/job.err",
    "1a2b3c4 Fix crash on invalid input\n5d6e7f8 Handle missing config (#12)",
    "==812== Memcheck, a memory error detector",
    "OS: Ubuntu 24.04\nClang version: Could not collect\nCMake version: Could not collect\nVulnerability Mmio stale data: Unknown: No mitigations\n\n[conda] Could not collect",
    "  System:\n    OS: Linux 6.1\n    Shell: Unknown\n  Binaries:\n    Node: 20.1.0 - /usr/bin/node\n    Yarn: Not Found\n    Watchman: Not Found",
    "Server Version: 27.1\n Cgroup Driver: systemd\n Live Restore Enabled: false\n Product License: unknown\nWARNING: No swap limit support",
    "numpy      : 2.1.3\nscipy      : not installed\npyarrow    : not found\nnumba      : missing",
    "GPU  Name  Persistence-M | Bus-Id  Disp.A | Volatile Uncorr. ECC\n|  No running processes found  |",
    "-- Looking for pthread_create - not found\n-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)\n-- Configuring done\n-- Build files have been written to: /w/build",
    "WARNING 01-02 10:00:00 config.py:9] Unknown dtype, falling back to float16\nINFO 01-02 10:00:01 a.py:1] Loading\nINFO 01-02 10:00:02 a.py:1] Loaded\nINFO:     Application startup complete.",
    "Unable to find image 'shop:latest' locally\nlatest: Pulling from library/shop\nStatus: Downloaded newer image for shop:latest\nDone.",
    "[server]\non_error = continue\nfail_timeout = 10s\nmissing_ok = true",
    "retries: 3\nignore_errors: true\nfailed_when: false",
    "def pay(cart):\n    # cannot happen: the cart is never invalid\n    if cart is None:\n        log.error('missing cart')",
]


def first(output):
    return find_errors(output)[0]


@pytest.mark.parametrize(("words", "output"), UNLABELLED)
def test_an_error_is_seen(words, output):
    assert words in first(output).line + first(output).signature


@pytest.mark.parametrize(("words", "output"), WRAPPED)
def test_a_wrapper_yields_to_its_cause(words, output):
    assert words in first(output).line + first(output).signature


@pytest.mark.parametrize(("template", "one", "other"), DIFFERENT_PROBLEMS)
def test_different_problems_have_different_signatures(template, one, other):
    assert first(template.format(one)).signature != first(template.format(other)).signature


@pytest.mark.parametrize(("template", "one", "other"), ONE_PROBLEM)
def test_local_values_do_not_split_a_problem(template, one, other):
    assert first(template.format(one)).signature == first(template.format(other)).signature


@pytest.mark.parametrize("prefix", LOGGERS)
def test_a_loggers_prefix_is_no_part_of_the_error(prefix):
    message = "The cache has room for one block"
    [error] = find_errors(prefix + message)
    assert (error.line, error.signature) == (message, message)


@pytest.mark.parametrize("prefix", [LOGGERS[0], "[api] ", "shop-web  | "])
def test_a_traceback_is_read_through_the_prefix_that_its_lines_share(prefix):
    lines = ["Traceback (most recent call last):", '  File "a.py", line 3, in pay', "    run()"]
    [error] = find_errors("\n".join(prefix + line for line in [*lines, "KeyError: 'colour'"]))
    assert (error.line, error.frames) == ("KeyError: 'colour'", ("pay",))


@pytest.mark.parametrize("output", NO_ERRORS)
def test_a_report_or_a_run_that_finished_has_no_error(output):
    assert find_errors(output) == []
