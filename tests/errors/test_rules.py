"""Each family of errors, by a sample of its output."""

import pytest

from knownfix.extract.errors import find_errors
from knownfix.extract.errors.cleaning import clean_lines
from knownfix.extract.errors.rules import RULES
from knownfix.extract.errors.spotting import spot_errors

# (kind, output, the signature of its first error)
CAUSES = [
    ("python", "ModuleNotFoundError: No module named 'torch'", "ModuleNotFoundError: No module named 'torch'"),
    ("python", "E       KeyError: 'colour'", "KeyError: 'colour'"),
    ("python", "KeyError: 0", "KeyError: 0"),
    ("python", "RuntimeError: it broke", "RuntimeError: it broke"),
    ("python", "E       assert total == 4", "AssertionError: assert total == 4"),
    ("python", "json.decoder.JSONDecodeError", "json.decoder.JSONDecodeError"),
    ("python", "Fatal Python error: init_fs_encoding: no codec", "Fatal Python error: init_fs_encoding: no codec"),
    ("python", "/usr/bin/python3: No module named pip", "ModuleNotFoundError: No module named 'pip'"),
    ("python", "shop.Cart.DoesNotExist: no such cart", "shop.Cart.DoesNotExist: no such cart"),
    ("python", 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    Shelf: int\nCollapse: the shelf fell', "Collapse: the shelf fell"),
    ("jvm", 'Exception in thread "main" java.lang.NoClassDefFoundError: Shelf', "java.lang.NoClassDefFoundError: Shelf"),
    ("jvm", "[ERROR] Failed to execute goal on project shop: no POM", "Failed to execute goal on project shop: no POM"),
    ("jvm", "* What went wrong:\nPlugin 'shop' was not found.", "Plugin 'shop' was not found"),
    ("node", "Error: Cannot find module '@shop/core'", "Cannot find module '@shop/core'"),
    ("node", "Error [ERR_REQUIRE_ESM]: require() of ES Module /app/a.js", "Error [ERR_REQUIRE_ESM]: require() of ES Module a.js"),
    ("node", "TypeError: cart.add is not a function\n    at pay (/app/pay.js:3:9)", "TypeError: cart.add is not a function"),
    ("go", "panic: assignment to entry in nil map", "panic: assignment to entry in nil map"),
    ("go", "./main.go:7:2: undefined: shelve", "undefined: shelve"),
    ("go", "WARNING: DATA RACE\nWrite at 0x00c000012345 by goroutine 7:\n  main.count()", "DATA RACE in main.count"),
    ("rust", "error[E0425]: cannot find value `x` in this scope", "error[E0425]: cannot find value 'x' in this scope"),
    ("rust", "thread 'main' panicked at src/main.rs:2:5:\nshelf is empty", "panicked: shelf is empty"),
    ("rust", "thread 'main' panicked at 'shelf is empty', src/main.rs:2:5", "panicked: shelf is empty"),
    ("rust", "thread 'main' has overflowed its stack\n   0: shop::descend", "thread has overflowed its stack in shop::descend"),
    ("ruby", "app.rb:3:in `pay': undefined method `sum' for nil (NoMethodError)", "NoMethodError: undefined method 'sum' for nil"),
    ("ruby", "Bundler::InstallError: shelf will not build", "Bundler::InstallError: shelf will not build"),
    ("ruby", "rake aborted!\nDon't know how to build task 'shelve'", "Don't know how to build task 'shelve'"),
    ("r", "Error in library(shelf) : \n  there is no package called ‘shelf’", "there is no package called 'shelf'"),
    ("dotnet", "Unhandled exception. System.FormatException: Input was not a date.", "System.FormatException: Input was not a date"),
    ("dotnet", r"Cart.cs(9,3): error CS0103: The name 'x' does not exist [C:\shop\shop.csproj]", "error CS0103: The name 'x' does not exist"),
    ("elixir", "** (KeyError) key :size not found", "KeyError: key :size not found"),
    ("lua", "lua: cart.lua:4: attempt to index a nil value (global 'shelf')", "attempt to index a nil value (global 'shelf')"),
    ("perl", "Can't locate Shelf.pm in @INC at pay.pl line 3.", "Can't locate Shelf.pm in @INC at pay.pl line <n>"),
    ("php", "PHP Fatal error:  Call to undefined function shelve()", "PHP Fatal error: Call to undefined function shelve()"),
    ("compiler", "a.c:3:5: error: ‘x’ undeclared (first use in this function)", "'x' undeclared (first use in this function)"),
    ("compiler", "a.c:1:10: fatal error: zlib.h: No such file or directory", "zlib.h: No such file or directory"),
    ("compiler", "a.c:2:7: error: unused variable 'n' [-Werror=unused-variable]", "unused variable 'n'"),
    ("compiler", "Cart.java:3: error: cannot find symbol\n  pay();\n  symbol:   method pay()", "cannot find symbol: symbol: method pay()"),
    ("compiler", "[ERROR] /src/Cart.java:[3,9] package shelf does not exist", "package shelf does not exist"),
    ("compiler", "a.ts(3,1): error TS2304: Cannot find name 'shelf'.", "error TS2304: Cannot find name 'shelf'"),
    ("compiler", "a.cc:9:1: internal compiler error: in fold_shelf, at fold.cc:77", "internal compiler error: in fold_shelf, at fold.cc"),
    ("compiler", "LLVM ERROR: Cannot select: intrinsic", "LLVM ERROR: Cannot select: intrinsic"),
    ("compiler", "src/warning.c:3:1: error: expected ';' after shelf", "expected ';' after shelf"),
    ("cython", "cart.pyx:4:8: undeclared name not builtin: shelf", "undeclared name not builtin: shelf"),
    ("msvc", "1>a.cpp(4): error C2065: 'x': undeclared identifier", "error C2065: 'x': undeclared identifier"),
    ("lint", "  3:7  error  'x' is never used  no-unused-vars", "'x' is never used no-unused-vars"),
    ("lint", "cart.py:1:1: F401 'os' imported but unused", "F401 'os' imported but unused"),
    ("linker", "a.c:(.text+0x1a): undefined reference to `vtable for Cart'", "undefined reference to 'vtable for Cart'"),
    ("linker", "./shop: symbol lookup error: ./libcart.so: undefined symbol: pay", "undefined symbol: pay"),
    ("linker", 'Undefined symbols for architecture arm64:\n  "_pay", referenced from:', "undefined symbol: '_pay'"),
    ("linker", "/usr/bin/ld: b.o: multiple definition of `total'; a.o: first defined here", "multiple definition of 'total'"),
    ("linker", "a.o:(.text+0x9): relocation truncated to fit: R_X86_64_PC32", "relocation truncated to fit: R_X86_64_PC32"),
    ("linker", "/usr/bin/ld: cannot find -lshelf", "ld: cannot find -lshelf"),
    ("loader", "./shop: error while loading shared libraries: libcart.so.1: cannot open shared object file", "libcart.so.1: cannot open shared object file"),
    ("loader", "./shop: /lib/libc.so.6: version `GLIBC_2.34' not found (required by ./shop)", "version 'GLIBC_2.34' not found"),
    ("loader", "dyld[77]: Library not loaded: /opt/lib/libcart.dylib", "Library not loaded: libcart.dylib"),
    ("make", "Makefile:4: *** missing separator.  Stop.", "make: *** missing separator"),
    ("make", "No rule to make target 'cart.o', needed by 'shop'.", "make: *** No rule to make target 'cart.o', needed by 'shop'"),
    ("cmake", "CMake Error at CMakeLists.txt:4 (add_executable):\n  No SOURCES given to target: shop", "No SOURCES given to target: shop"),
    ("configure", "configure: error: no acceptable C compiler", "configure: error: no acceptable C compiler"),
    ("nix", "error: attribute 'shelf' missing", "attribute 'shelf' missing"),
    ("pip", "ERROR: Could not find a version that satisfies the requirement shelf==9 (from versions: 1.0)", "Could not find a version that satisfies the requirement shelf==9"),
    ("pip", "error: externally-managed-environment", "error: externally-managed-environment"),
    ("npm", "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree", "npm error ERESOLVE unable to resolve dependency tree"),
    ("cargo", "error: no matching package named `shelf` found", "no matching package named 'shelf' found"),
    ("apt", "E: Unable to locate package shelf", "Unable to locate package shelf"),
    ("apt", " shop : Depends: libcart1 but it is not installable", "Depends: libcart1 but it is not installable"),
    ("docker", "docker: Error response from daemon: pull access denied for shop.", "Error response from daemon: pull access denied for shop"),
    ("git", "fatal: refusing to merge unrelated histories", "refusing to merge unrelated histories"),
    ("git", " ! [rejected]        main -> main (fetch first)", "! [rejected] main -> main (fetch first)"),
    ("tex", "! LaTeX Error: File `shelf.sty' not found.", "! LaTeX Error: File 'shelf.sty' not found"),
    ("assertion", "shop: a.c:4: int main(): Assertion `n > 0' failed.", "Assertion 'n > 0' failed"),
    ("assertion", "Assertion failed: (n > 0), function main, file a.c, line 4.", "Assertion '(n > 0)' failed"),
    ("assertion", "F0102 cart.cc:9] Check failed: shelf != nullptr", "Check failed: shelf != nullptr"),
    ("sanitizer", "==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010\n    #0 0x4011aa in pay a.c:4", "AddressSanitizer: heap-use-after-free in pay"),
    ("c++", "terminate called after throwing an instance of 'std::out_of_range'\n  what():  map::at", "terminate called after throwing an instance of 'std::out_of_range': what(): map::at"),
    ("c++", "libc++abi: terminating due to uncaught exception of type Shelf", "terminating due to uncaught exception of type Shelf"),
    ("signal", "free(): invalid pointer\n#4 0x00005555 in release ()", "free(): invalid pointer in release"),
    ("signal", "Program received signal SIGSEGV, Segmentation fault.\n#0  0x00005555 in pay () at a.c:3", "SIGSEGV in pay"),
    ("signal", "Segmentation fault (core dumped)\n./shop(_ZN4Cart3payEv+0x1c)[0x4011aa]", "Segmentation fault in Cart::pay"),
    ("signal", "Exception thrown at 0x00007FF612345678 (cart.dll) in shop.exe: 0xC0000005: Access violation", "Exception 0xC0000005: Access violation"),
    ("signal", "Program terminated with signal 11, Segmentation fault.\n#0  0x00005555 in pay ()", "Segmentation fault in pay"),
    ("backtrace", "#0  0x00005555 in pay ()\n#1  0x00005556 in shop ()", "backtrace in pay < shop"),
    ("cuda", "RuntimeError: CUDA error: device-side assert triggered", "CUDA error: device-side assert triggered"),
    ("cuda", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", "CUDA out of memory"),
    ("cuda", "Failed to initialize NVML: Driver/library version mismatch", "Failed to initialize NVML: Driver/library version mismatch"),
    ("cuda", "[  91.120000] NVRM: Xid (PCI:0000:01:00): 79, pid=4, GPU has fallen off the bus.", "NVRM: Xid 79"),
    ("cuda", "CUDA_ERROR_OUT_OF_MEMORY: out of memory", "CUDA_ERROR_OUT_OF_MEMORY: out of memory"),
    ("cuda", "35: CUDA driver version is insufficient for CUDA runtime version", "CUDA driver version is insufficient for CUDA runtime version"),
    ("rocm", "hipErrorNoBinaryForGpu: no code object", "hipErrorNoBinaryForGpu: no code object"),
    ("rocm", "RuntimeError: HIP error: invalid device function", "HIP error: invalid device function"),
    ("rocm", "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB", "HIP out of memory"),
    ("rocm", "Memory access fault by GPU node-1 on address 0x7f0000001000.", "Memory access fault by GPU"),
    ("kernel", "general protection fault: 0000 [#1] SMP\nRIP: 0010:shelf_probe+0x12/0x40", "general protection fault in shelf_probe"),
    ("kernel", "I/O error, dev sda, sector 4096", "I/O error, dev sda"),
    ("kernel", "EXT4-fs error (device sda1): bad block bitmap", "EXT4-fs error (device sda1): bad block bitmap"),
    ("kernel", "[    1.204000] Kernel panic - not syncing: No working init found.", "Kernel panic - not syncing: No working init found"),
    ("kernel", "Out of memory: Killed process 812 (shop) total-vm:9000kB", "Out of memory: Killed process (shop)"),
    ("kernel", "shop[812]: segfault at 0 ip 00007f00 sp 00007ff0 error 4 in libcart.so[7f00+1000]", "shop: segfault in libcart.so"),
    ("kernel", "INFO: task shop:812 blocked for more than 120 seconds.", "task shop blocked"),
    ("systemd", "Mar  3 10:00:01 host systemd[1]: shop.service: Main process exited, code=exited, status=203/EXEC", "shop.service: Main process exited, code=exited, status=203/EXEC"),
    ("systemd", "[FAILED] Failed to start shop.service.", "Failed to start shop.service"),
    ("shell", "/bin/sh: 1: shelve: not found", "shelve: command not found"),
    ("shell", "zsh: command not found: shelve", "shelve: command not found"),
    ("shell", "'shelve' is not recognized as an internal or external command,", "shelve: command not found"),
    ("network", "curl: (6) Could not resolve host: example.org", "curl: (6) Could not resolve host: example.org"),
    ("network", "git@example.org: Permission denied (publickey).", "Permission denied (publickey)"),
    ("test", "--- FAIL: TestPay (0.02s)", "FAIL: TestPay"),
    ("test", "    cart_test.go:9: total is 3, want 4", "total is 3, want 4"),
    ("test", "FAILED tests/test_cart.py::test_pay", "FAIL: test_cart.py::test_pay"),
    ("test", "________ test_pay ________", "FAIL: test_pay"),
    ("test", "FAIL: test_pay (tests.CartTest)", "FAIL: test_pay (tests.CartTest)"),
    ("test", "test cart::pay ... FAILED", "FAIL: cart::pay"),
    ("test", "[  FAILED  ] Cart.Pays (3 ms)", "FAIL: Cart.Pays"),
    ("test", "[info] - pays twice *** FAILED ***", "FAIL: pays twice"),
    ("test", "[ERROR] pays(shop.CartTest)  Time elapsed: 0.1 s  <<< FAILURE!", "FAIL: pays(shop.CartTest)"),
    ("test", "2/9 Test #2: cart_pays ......***Failed    0.01 sec", "FAIL: cart_pays"),
    ("test", "not ok 3 - pays twice", "FAIL: pays twice"),
    ("test", "#   Failed test 'pays twice'", "FAIL: 'pays twice'"),
    ("test", "  ● cart pays twice", "FAIL: cart pays twice"),
    ("test", "── Failure (test-cart.R:3:3): pays twice ──", "FAIL: (test-cart.R): pays twice"),
    ("test", "  Failure/Error: expect(total).to eq(4)", "Failure/Error: expect(total).to eq(4)"),
    ("test", "  1) test pays twice (CartTest)", "FAIL: test pays twice (CartTest)"),
    ("test", "CartTest#test_pay [test/cart_test.rb:4]:", "FAIL: CartTest#test_pay"),
    ("test", "cart_SUITE:pays failed on line 12", "FAIL: cart_SUITE:pays"),
    ("test", "  ✗ cart pays twice (4ms)", "FAIL: cart pays twice"),
    ("test", "Firefox 99 cart pays a second time FAILED", "FAIL: Firefox 99 cart pays a second time"),
    ("test", "FAIL src/cart.test.js (1.2s)", "FAIL: cart.test.js"),
    ("test", "Cart > pay() FAILED", "FAIL: Cart > pay()"),
    ("other", "shelver: error: shelf 4 is too narrow", "shelf 4 is too narrow"),
    ("other", "2026-01-02 10:00:00 [ERROR] shelf 4 is too narrow", "shelf 4 is too narrow"),
    ("other", "[CRITICAL][Stock] 02.01.2026 10:00:00 [] (shelf.cc:9) - shelf 4 is too narrow", "shelf 4 is too narrow"),
    ("other", "Caused by:\n  shelf 4 is too narrow", "shelf 4 is too narrow"),
    ("other", "E0102 10:00:00.123456    812 cart.cc:12] shelf 4 is too narrow", "shelf 4 is too narrow"),
    ("other", '{"level":"error","msg":"shelf 4 is too narrow","pid":812}', "shelf 4 is too narrow"),
    ("system", 'I get "No space left on device" when building', "No space left on device"),
    ("other", "upload ended with HTTP 504 Gateway Timeout", "HTTP 504 Gateway Timeout"),
    ("system", "cp: cannot create '/srv/cart.db': Read-only file system", "cp: cannot create 'cart.db': Read-only file system"),
    ("other", "shelver: unable to reach the top shelf", "unable to reach the top shelf"),
    ("other", "cart.erl:9: variable 'Total' is unbound", "variable 'Total' is unbound"),
    ("other", "Stocking shelves FAILED (aisle 3)", "Stocking shelves FAILED (aisle 3)"),
    ("other", "shelver: width of 'top' is invalid", "width of 'top' is invalid"),
]  # fmt: skip

SUMMARIES = [
    "##[error]Process completed with exit code 1.",
    "Done. Your build exited with 1.",
    "make[1]: *** [Makefile:4: shop] Error 1",
    "Makefile:4: recipe for target 'shop' failed",
    "ninja: build stopped: subcommand failed.",
    "-- Configuring incomplete, errors occurred!",
    "collect2: error: ld returned 1 exit status",
    "ld: symbol(s) not found for architecture arm64",
    "shop.exe : fatal error LNK1120: 1 unresolved externals",
    "error: 1 dependencies of derivation '/nix/store/shop.drv' failed to build",
    'error: could not compile `shop` (bin "shop") due to 1 previous error',
    "error: internal compiler error: unexpected panic",
    "error: the compiler unexpectedly panicked. this is a bug.",
    "  error: subprocess-exited-with-error",
    "  × Building wheel for shop (pyproject.toml) did not run successfully.",
    "npm ERR! code ELIFECYCLE",
    "E: Sub-process /usr/bin/dpkg returned an error code (1)",
    'ERROR: failed to solve: process "/bin/sh -c make" did not complete successfully: exit code: 2',
    "error: failed to push some refs to 'example.org:shop.git'",
    "Job for shop.service failed because the control process exited with error code.",
    "BUILD FAILED in 3s",
    "  | ExceptionGroup: two shelves fell (2 sub-exceptions)",
    'ERROR: "lint" exited with 1.',
    "Tests: 1 failed, 4 passed, 5 total",
    "* checking examples ... ERROR",
    "Execution halted",
    "ERROR: compilation failed for package ‘shelf’",
    "FAIL\texample.org/shop\t0.012s",
    "FAILED (failures=1)",
    "2 errors generated.",
    "subprocess.CalledProcessError: Command '['make']' returned non-zero exit status 2.",
    "exit status 2",
    "==ERROR== The application returned an error code (11).",
]


@pytest.mark.parametrize(("kind", "output", "signature"), CAUSES)
def test_a_cause_has_its_kind_and_signature(kind, output, signature):
    error = find_errors(output)[0]
    assert (error.kind, error.signature) == (kind, signature)
    assert not error.generic
    assert not error.consequence


@pytest.mark.parametrize("summary", SUMMARIES)
def test_a_summary_is_generic_and_follows_from_a_cause(summary):
    [alone] = find_errors(summary)
    assert (alone.generic, alone.consequence) == (True, False)
    cause, after = find_errors(f"a.c:3:5: error: no shelf named 'top'\n\n{summary}")
    assert cause.signature == "no shelf named 'top'"
    assert after.consequence


def test_every_rule_has_a_sample():
    samples = [output for _, output, _ in CAUSES] + SUMMARIES
    used = {spot.rule for sample in samples for spot in spot_errors(clean_lines(sample))}
    assert [rule.pattern.source for rule in RULES if rule not in used] == []


@pytest.mark.parametrize(
    ("output", "code"),
    [
        ("OSError: [Errno 28] No space left on device", "errno 28"),
        ("error[E0308]: mismatched types", "E0308"),
        ("a.obj : error LNK2019: unresolved external symbol pay", "LNK2019"),
        ("Error: listen EADDRINUSE: address already in use :::3000", "EADDRINUSE"),
    ],
)
def test_codes(output, code):
    assert find_errors(output)[0].code == code
