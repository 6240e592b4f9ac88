"""The whole output of a failing tool, in a job that had harmless errors before and after it."""

import pytest
from support.pastes import find_errors

# The line that should come first is marked with "=> ".
OUTPUTS = {
    "phpunit": r"""
There were 2 failures:

1) Shop\CartTest::testPay
=> Failed asserting that 3 is identical to 4.

/app/tests/CartTest.php:14

2) Shop\CartTest::testShip
Failed asserting that false is true.

FAILURES!
Tests: 9, Assertions: 12, Failures: 2.
Script phpunit handling the test event returned with error code 1
""",
    "composer": """
Your requirements could not be resolved to an installable set of packages.

  Problem 1
=>     - shop/cart 2.0.0 requires php ^8.1 -> your PHP version (7.4.3) does not satisfy that requirement.
    - Installation request for shop/cart ^2.0 -> satisfiable by shop/cart[2.0.0].

Potential causes:
 - A typo in the package name
""",
    "symfony console": r"""
  [Composer\Downloader\TransportException]
=>   The catalogue could not be downloaded (HTTP/1.1 502 Bad Gateway)

install [--prefer-source] [--prefer-dist] [--dry-run]
""",
    "phpcs": """
FILE: /app/src/Cart.php
----------------------------------------------------------------------
FOUND 1 ERROR AFFECTING 1 LINE
----------------------------------------------------------------------
=>  12 | ERROR | [x] Opening brace should be on a new line
----------------------------------------------------------------------
Time: 1.2 secs; Memory: 8MB
""",
    "php-cs-fixer": """
Loaded config default.
   1) src/Cart.php (braces)
      ---------- begin diff ----------
=> --- src/Cart.php
+++ src/Cart.php
@@ -3,2 +3,3 @@
-class Cart {
+class Cart
Checked all files in 0.3 seconds
""",
    "prove": """
t/cart.t .. 1/3
=> #   Failed test 'pays twice'
#   at t/cart.t line 9.
#          got: '3'
#     expected: '4'
# Looks like you failed 1 test of 3.
t/cart.t .. Dubious, test returned 1 (wstat 256, 0x100)
Failed 1/3 subtests

Test Summary Report
t/cart.t (Wstat: 256 Tests: 3 Failed: 1)
  Failed test:  2
  Non-zero exit status: 1
Result: FAIL
Failed 1/1 test programs. 1/3 subtests failed.
""",
    "perl": """
=> Can't locate Shelf.pm in @INC (you may need to install the Shelf module) (@INC contains: /usr/lib) at Cart.pm line 3.
BEGIN failed--compilation aborted at Cart.pm line 3.
Compilation failed in require at pay.pl line 2.
""",
    "rspec": """
Failures:

  1) Cart pays twice
=>      Failure/Error: expect(total).to eq(4)

       expected: 4
            got: 3
     # ./spec/cart_spec.rb:9:in `block (2 levels) in <top (required)>'

Finished in 0.3 seconds
9 examples, 1 failure

Failed examples:

rspec ./spec/cart_spec.rb:7 # Cart pays twice
""",
    "minitest": """
  1) Failure:
CartTest#test_pay [test/cart_test.rb:4]:
=> Expected nil to be truthy.

9 runs, 12 assertions, 1 failures, 0 errors, 0 skips
rake aborted!
Command failed with status (1): [ruby -I"lib" test/cart_test.rb]
Tasks: TOP => default => test
""",
    "rubocop": """
Offenses:

=> lib/cart.rb:3:5: C: Style/StringLiterals: Prefer single-quoted strings.
    "top"
    ^^^^^

12 files inspected, 1 offense detected
RuboCop failed!
""",
    "bundler": """
=> shelf-2.0.0 requires ruby version >= 3.0, which is incompatible with the current version, ruby 2.7.0
""",
    "html-proofer": """
- ./_site/index.html
=>   *  External link https://example.org/shelf failed: 404 No error
rake aborted!
HTML-Proofer found 1 failure!
""",
    "exunit": """
  1) test pays twice (CartTest)
     test/cart_test.exs:7
=>      ** (KeyError) key :size not found in: %{}
     stacktrace:
       test/cart_test.exs:8: (test)

Finished in 0.1 seconds
1 doctest, 9 tests, 1 failure

Randomized with seed 1234
""",
    "eunit": """
=> cart_tests: pay_test (module 'cart_tests')...*failed*
in function cart_tests:pay_test/0 (test/cart_tests.erl, line 9)
=======================================================
  Failed: 1.  Skipped: 0.  Passed: 8.
===> Error running tests
""",
    "ghc": """
=> src/Cart.hs:9:5: error: [GHC-83865]
    • Couldn't match expected type ‘Int’ with actual type ‘Bool’
    • In the expression: True
  |
9 |     True
--  While building package shop-1.0 using:
      Cabal-simple build lib:shop
    Process exited with code: ExitFailure 1
""",
    "hspec": """
Failures:

  test/CartSpec.hs:9:5:
=>   1) Cart pays twice
       expected: 4
        but got: 3

Randomized with seed 1234
9 examples, 1 failure
cabal: Tests failed for test:spec from shop-1.0.
""",
    "sbt": """
[info] Compiling 3 Scala sources
=> [error] /app/src/Cart.scala:9:5: not found: value shelf
[error]     shelf.top
[error]     ^
[error] one error found
[error] (Compile / compileIncremental) Compilation failed
[error] Total time: 9 s
""",
    "scalatest": """
=> [info] - pays twice *** FAILED ***
[info]   3 did not equal 4 (CartSpec.scala:9)
[info] Tests: succeeded 8, failed 1, canceled 0, ignored 0, pending 0
[info] *** 1 TEST FAILED ***
[error] Failed tests:
[error] 	shop.CartSpec
[error] (Test / test) sbt.TestsFailedException: Tests unsuccessful
""",
    "clojure.test": """
lein test :only shop.cart-test/pays

=> FAIL in (pays) (cart_test.clj:9)
expected: (= 4 (total))
  actual: (not (= 4 3))

Ran 9 tests containing 12 assertions.
1 failures, 0 errors.
Tests failed.
""",
    "clojure": """
Syntax error compiling at (shop/cart.clj:9:5).
=> Unable to resolve symbol: shelf in this context

Full report at:
/tmp/clojure-1.edn
""",
    "kotlin": """
> Task :shop:compileKotlin FAILED
=> e: file:///app/src/Cart.kt:9:5 Unresolved reference: shelf

FAILURE: Build failed with an exception.

* What went wrong:
Execution failed for task ':shop:compileKotlin'.
> Compilation error. See log for more details

* Try:
Run with --stacktrace option to get the stack trace.

BUILD FAILED in 9s
""",
    "gradle": """
FAILURE: Build failed with an exception.

* What went wrong:
Execution failed for task ':shop:sign'.
=> > Keystore file 'shop.jks' not found for signing config 'release'.

BUILD FAILED in 9s
""",
    "gradle test": """
shop.CartTest > pays FAILED
=>     java.lang.AssertionError: expected:<4> but was:<3>
        at shop.CartTest.pays(CartTest.java:9)

9 tests completed, 1 failed

* What went wrong:
Execution failed for task ':test'.
> There were failing tests. See the report at: file:///app/build/index.html

BUILD FAILED in 9s
""",
    "maven": """
Results :

=> Failed tests:   pays(shop.CartTest): expected:<4> but was:<3>

Tests run: 9, Failures: 1, Errors: 0, Skipped: 0

[INFO] BUILD FAILURE
[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:2.12:test (default-test) on project shop: There are test failures.
[ERROR]
[ERROR] Please refer to /app/target/surefire-reports for the individual test results.
[ERROR] -> [Help 1]
[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.
[ERROR] Re-run Maven using the -X switch to enable full debug logging.
[ERROR] For more information about the errors and possible solutions, please read the following articles:
[ERROR] [Help 1] http://example.org/MojoFailureException
[ERROR] After correcting the problems, you can resume the build with the command
[ERROR]   mvn <goals> -rf :shop
""",
    "maven plugin": """
[INFO] BUILD FAILURE
=> [ERROR] Failed to execute goal on project shop: Could not resolve dependencies for project shop:shop:jar:1.0 -> [Help 1]
[ERROR]
[ERROR] To see the full stack trace of the errors, re-run Maven with the -e switch.
[ERROR] Re-run Maven using the -X switch to enable full debug logging.
""",
    "xcodebuild": """
=> /app/Tests/CartTests.swift:9: error: -[ShopTests.CartTests testPay] : XCTAssertEqual failed: ("3") is not equal to ("4")
Test Case '-[ShopTests.CartTests testPay]' failed (0.003 seconds).
Test Suite 'All tests' failed at 2026-01-02 10:00:00.000.
\t Executed 9 tests, with 1 failure (0 unexpected) in 0.1 (0.1) seconds

Failing tests:
	CartTests.testPay()

** TEST FAILED **
""",
    "dotnet test": """
  Failed Shop.CartTests.Pays [12 ms]
  Error Message:
=>    Assert.Equal() Failure: Values differ
  Stack Trace:
     at Shop.CartTests.Pays() in /app/CartTests.cs:line 9

Failed!  - Failed:     1, Passed:     8, Skipped:     0, Total:     9
""",
    "luacheck": """
Checking cart.lua                                 1 warning

=>     cart.lua:3:7: unused variable 'shelf'

Total: 1 warning / 0 errors in 4 files
""",
    "busted": """
8 successes / 1 failure / 0 errors / 0 pending : 0.01 seconds

Failure → spec/cart_spec.lua @ 7
cart pays twice
=> spec/cart_spec.lua:9: Expected objects to be equal.
""",
    "R CMD check": """
* checking Rd files ... OK
=> * checking for code/documentation mismatches ... WARNING
Codoc mismatches from documentation object 'pay':
* checking examples ... OK
* DONE
Status: 1 WARNING
Found warnings, treating as errors.
""",
    "latex": """
=> ! Package fontspec Error: The font "Shelf Sans" cannot be found.
l.9 \\setmainfont{Shelf Sans}
! Emergency stop.
No pages of output.
Latexmk: Errors, so I did not complete making targets
make: *** [book.pdf] Error 12
""",
    "shellcheck": """
In pay.sh line 3:
echo $total
=>      ^----^ SC2086: Double quote to prevent globbing and word splitting.

For more information:
  https://example.org/wiki/SC2086 -- Double quote to prevent globbing ...
""",
    "bats": """
ok 1 adds
=> not ok 2 pays twice
# (in test file test/cart.bats, line 9)
#   `[ "$status" -eq 0 ]' failed
ok 3 ships
""",
    "vim": """
Error detected while processing function Pay:
line    3:
=> E121: Undefined variable: shelf
""",
    "mocha": """
Error: the till is offline
    ✓ reports a till that is offline
    1) pays twice

  8 passing (20ms)
  1 failing

  1) Cart pays twice:
=>      Error: Timeout of 2000ms exceeded.
      at listOnTimeout (node:internal/timers:557:17)

npm ERR! Test failed.  See above for more details.
""",
    "webpack": """
ERROR in ./src/cart.js 3:0-24
=> Module not found: Error: Can't resolve './shelf' in '/app/src'

webpack compiled with 1 error
""",
    "grunt": """
Running "jshint:all" (jshint) task
=> src/cart.js: line 3, col 9, Missing semicolon.

1 error
Warning: Task "jshint:all" failed. Use --force to continue.

Aborted due to warnings.
""",
    "yarn": """
yarn install v1.22.0
=> error shelf@2.0.0: The engine "node" is incompatible with this module. Expected version ">=18". Got "16.0.0"
error Found incompatible module.
info Visit https://example.org/docs for documentation about this command.
""",
    "remark": """
README.md
=>   9:3-9:20  warning  Marker style should be `-`  unordered-list-marker-style

⚠ 1 warning
npm ERR! Test failed.  See above for more details.
""",
    "prettier": """
Checking formatting...
[warn] src/cart.js
=> [warn] Code style issues found in the above file. Run Prettier to fix.
""",
    "gofmt": """
=> diff --git a/cart.go b/cart.go
index 1a2b3c4..5d6e7f8 100644
--- a/cart.go
+++ b/cart.go
@@ -3,2 +3,2 @@
-	return errors.New( "failed to pay" )
+	return errors.New("failed to pay")
make: *** [fmt] Error 1
""",
    "go test": """
--- FAIL: TestCart (0.00s)
    --- FAIL: TestCart/pays (0.00s)
=>         cart_test.go:9: total is 3, want 4
FAIL
FAIL	example.org/shop	0.012s
ok  	example.org/shop/till	0.010s
""",
    "cargo test": """
test cart::pays ... FAILED

failures:

---- cart::pays stdout ----
=> thread 'cart::pays' panicked at 'total is 3', src/cart.rs:9:5

failures:
    cart::pays

test result: FAILED. 8 passed; 1 failed; 0 ignored
error: test failed, to rerun pass '--lib'
""",
    "tox": """
=> ____________ test_pay ____________

    def test_pay():
>       assert total() == 4
E       assert 3 == 4

tests/test_cart.py:9: AssertionError
===== 1 failed, 8 passed in 0.1s =====
ERROR: InvocationError for command /app/.tox/py/bin/pytest (exited with code 1)
ERROR:   py: commands failed
""",
    "sphinx": """
Warning, treated as error:
=> /app/docs/cart.rst:9:undefined label: shelf
make: *** [html] Error 2
""",
    "googletest": """
[ RUN      ] Cart.Pays
cart_test.cc:9: Failure
=> Value of: cart.paid()
  Actual: false
Expected: true
[  FAILED  ] Cart.Pays (0 ms)
[  FAILED  ] 1 test, listed below:
 1 FAILED TEST
""",
    "mix": """
=> warning: variable "shelf" is unused
  lib/cart.ex:3

Compilation failed due to warnings while using the --warnings-as-errors option
""",
    "nvm": """
=> Version '99' not found - try `nvm ls-remote` to browse available versions.
""",
    "apt": """
=> E: Unable to locate package shelf
apt-get install failed
$ cat apt-get-update.log
Reading package lists
""",
    "a size limit": """
=> The bundle is too large by 4 KB
  Limit: 110 KB
  Loading time: 2 s on a slow line
Done in 3.2s.
""",
    "a wrapper's verdict": """
=> cart.go:1:1: warning: exported function Pay should have a comment
ci.go:45: exit status 1
""",
}


def job(output):
    before = ["$ ./prepare", "error: no cache for this branch", "$ ./check"]
    after = ['The command "./check" exited with 1.', "$ ./report", "KeyError: 'token'"]
    return "\n".join([*before, *output.replace("\n=> ", "\n").split("\n"), *after])


@pytest.mark.parametrize("tool", OUTPUTS)
def test_the_line_that_explains_the_failure_comes_first(tool):
    output = OUTPUTS[tool]
    marked = output.partition("\n=> ")[2].partition("\n")[0]
    first = find_errors(job(output))[0]
    # A heading and the line that completes it are one error.
    assert job(output).split("\n")[first.line_number - 1] == marked or first.line.endswith(marked)
