"""Which text is a secret or an address, and which only looks like one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knownfix.redaction import redacted

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
PREFIXES = [
    "ghp_", "ghs_", "github_pat_11AB_", "glpat-", "xoxb-1234-5678-", "sk-", "sk-proj-",
    "sk-ant-api03-", "sk_live_", "hf_", "npm_", "pypi-AgEIcHlwaS5vcmc", "AIzaSy", "ya29.",
    "dckr_pat_", "GOCSPX-", "hvs.", "ATATT3x", "gsk_",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.",
]  # fmt: skip
KEY_LINE = "-----{} RSA PRIVATE KEY-----"


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_token_goes_by_its_shape(prefix):
    assert redacted(f"rejected '{prefix}{RANDOM}'.") == "rejected '[token removed]'."


@pytest.mark.parametrize(
    "template",
    [
        "curl -H 'Authorization: Bearer {}' localhost",
        "authorization: token {}",
        "curl -s -u 'admin:{}' localhost",
        "deploy --token {} now",
        '{{"Authorization": "Basic {}"}}',
        "Api-Key: {}",
        "X-API-KEY={}",
        '{{"token": "{}", "user": "admin"}}',
        "token: {}",
        "token={}",
        'Client(token="{}")',
        "SECRET_KEY_BASE={}",
        "{{u’auth_token’: u’{}’}}",
        "<apiKey>{}</apiKey>",
        "'secret' => '{}',",
        "&quot;api_key&quot;: &quot;{}&quot;",
        "aws_secret_access_key = {}",
        "export DEPLOY_TOKEN={}",
        "API_KEY_PROD={}",
        "MAILER_KEY={}",
        "ENV API_TOKEN {}",
        "my token is {}, and it fails",
        "**token**: `{}`",
        "| token | {} |",
        "token\t=\xa0{}",
        'token: str = "{}"',
        'os.getenv("API_TOKEN", "{}")',
        'headers.put("Authorization", "Basic {}")',
        '<add key="ApiKey" value="{}" />',
        "- name: API_TOKEN\n  value: {}",
        "Cookie: sessionid={}",
        "https://files.example.org/a.zip?token={}&page=2",
        "postgres://admin:{}@db.example.org/main",
        "https://{}@git.example.org/toolkit.git",
        "https://hooks.slack.com/services/{}",
    ],
)
def test_a_secret_goes_by_its_place(template):
    assert redacted(template.format(RANDOM)) == template.format("[token removed]")


@pytest.mark.parametrize("password", ["hunter2!", "#quiet9", "Pa$$word", "$ecret!x", "Ch@ngeMe"])
@pytest.mark.parametrize(
    "template",
    [
        "DB_PASSWORD={} make",
        "password: {}",
        'connect(password="{}", port=1)',
        "install.sh --password=‘{}’",
        "tool --password {} -v",
        "tool login admin -p '{}'",
        "tool auth -t -p '{}' admin",
        "sshpass -p {} ssh host",
        "CREATE USER me IDENTIFIED BY '{}';",
        "mysql -u root -p{} main",
        "<password>{}</password>",
        "Server=db;Pwd={};Port=1",
        "<p>spring.datasource.password={}</p>",
        "amqp://guest:{}@queue.example.org/",
    ],
)
def test_a_password_goes_whatever_signs_it_has(template, password):
    assert redacted(template.format(password)) == template.format("[token removed]")


@pytest.mark.parametrize("password", ["Otter2024", "ott#er"])
@pytest.mark.parametrize("template", ["DB_PASSWORD_PROD={}", "pass: {}", "The password is {}."])
def test_after_a_vague_label_a_password_goes_if_it_is_no_word(template, password):
    assert redacted(template.format(password)) == template.format("[token removed]")


@pytest.mark.parametrize("password", ["(k2$#b7x_q2k=9z", "<3otters!x", "Summer(2024)!"])
def test_a_bracket_makes_no_code_of_a_password(password):
    assert redacted(f"password: '{password}'") == "password: '[token removed]'"


@pytest.mark.parametrize("template", ["PASSWORD={}", "password: '{}'", "curl -u me:{} localhost"])
def test_a_plain_word_goes_where_it_can_only_be_a_password(template):
    assert redacted(template.format("skylark")) == template.format("[token removed]")


@pytest.mark.parametrize("prefix", ["rubygems_", "dop_v1_", "shpat_"])
def test_a_hexadecimal_token_goes(prefix):
    assert redacted(prefix + "0a1b2c3d" * 6) == "[token removed]"


def test_an_aws_key_id_goes():
    assert redacted("id=" + "AKIA" + "ABCDEFGH12345678") == "id=[token removed]"


def test_a_login_that_is_an_address_goes_with_its_password():
    cleaned = redacted("http://asker%40example.org:p@ss@proxy.example.org:3128")
    assert cleaned == "http://[address removed]:[token removed]@proxy.example.org:3128"


@pytest.mark.parametrize("line_end", ["\n", "\n> ", "<br>\n", "\\n"])
@pytest.mark.parametrize("last_line", [KEY_LINE.format("END"), RANDOM])
def test_a_private_key_goes_whole_or_cut_short(line_end, last_line):
    key = line_end.join([KEY_LINE.format("BEGIN"), RANDOM, RANDOM, last_line])
    assert redacted(f"{key}\n\nIs it valid?") == "[token removed]\n\nIs it valid?"


@pytest.mark.parametrize(
    "address",
    [
        "asker@example.org",
        "first.last+lists@mail.example.co.uk",
        "o'asker@example.photography",
        "ASKER@EXAMPLE.ORG",
        "asker@example.co.za",
        "asker@college.ed",
        "askér@exämple.org",
        "asker%40example.org",
        "asker&#64;example.org",
        "asker&#x40;example.org",
        "asker&commat;example.org",
        "asker\\@example.org",
        "asker@@example.org",
        "asker@\n> example.org",
        "first.last at example.org",
        "asker [at] example.org",
        "asker(at)example.org",
        "asker at example dot org",
        "asker [AT] example [DOT] co [DOT] uk",
        "@@ker @end|ng |rom ex@mp|e@org",
    ],
)
@pytest.mark.parametrize("template", ["Write to {}, please.", "<mailto:{}>", "'{}'"])
def test_an_address_goes_however_it_is_spelled(address, template):
    assert redacted(template.format(address)) == template.format("[address removed]")


@pytest.mark.parametrize("domain", ["corp.com", "CORP.COM", "corp.tech", "corp.internal"])
def test_an_address_goes_before_a_bracket(domain):
    assert redacted(f"name@{domain}(work)") == "[address removed](work)"


@pytest.mark.parametrize("gap", [" at ", " en ", " using ", " at\n> ", "\n>> at "])
def test_in_an_archive_a_word_can_be_the_sign(gap):
    text = f"Thanks, asker{gap}example.org"
    assert redacted(text, from_archive=True) == "Thanks, [address removed]"
    assert redacted(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "git clone git@github.com:example/toolkit.git",
        "git@github.com: Permission denied (publickey).",
        "git clone git at github.com:example/toolkit.git",
        "asker@host:~$ make",
        "asker@build.example.org:~/src$ make",
        "[asker@build.example.org src]$ make",
        "ssh -p 2222 deploy@build.example.org",
        "scp a.txt deploy@build.example.org:/srv",
        "ftp://anonymous@files.example.org/pub",
        "undefined reference to memcpy@GLIBC_2.2.5",
        "npm install pkg@1.2.3 @scope/pkg@2.0.0-beta.x react@latest",
        "image@2x.png",
        "C = A@B.dot",
        "C = A@B.mT + grad@inputs.sum(0) + x@w.to(device)",
        "pip install git+https://example.org/a/b.git@release.next",
        "b.git@v2.stable",
        "uses: tools/setup@release.candidate",
        "y = X@model.params + mat@vec.real + x@self.id",
        "this@MainActivity.context",
        "http://localhost:8080?user=a@b",
        "apt-key adv --recv-keys 3B4FE6ACC0B21F32 && GPG_KEY=3B4FE6ACC0B21F32",
        "password authentication failed, password_encryption = scram-sha-256",
        "password: !vault |",
        "<ApiKey id=5a383c27e9178d4967e81931>",
        "Enter password: Permission denied",
        "connect(password=secret, token=self.token2) or login(password=given)",
        "password = os.environ['DB_PASSWORD']",
        "password: ${DB_PASSWORD} PASSWORD=$DB_PASS password=<yours> password=*****",
        "Connected to amqp://guest:**@localhost:5672",
        "docker run --name auth -p 8080:8080 app && mysql -h db -P3306",
        "PWD=/srv/app1 token_file=/run/app1/token max_tokens=1234567890",
        "time to first token: 0.040746688842s",
        "org.example:app-credentials:jar:2.13.3.Final",
        "getty@tty1.service",
        "@cython.cclass and object@meta.data",
        "https://lists.example.org/archives/list/dev@example.org/message/ABC/",
        "look at setup.py, or look at example.org",
        "panicked at main.rs:2:5",
        "Exception\n    at com.example.io.Reader.read(Reader.java:3)",
        "faster using data.table",
        "the manual at example.org/manual",
        "Authorization: Bearer $TOKEN",
        "Api-Key: YOUR_API_KEY_HERE",
        "https://user:${PASSWORD}@example.org and https://user:$PASSWORD@example.org",
        "http://localhost:8080/users/@me",
        "SyntaxError: Unexpected token: identifier_1234",
        "pip install scikit-learn flask-sqlalchemy-extension-pack sk-video",
        "hf_hub_download npm_config_registry",
        "commit 86f7e437faa5a7fce15d1ddcb9eaeaea377667b8",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert redacted(text, from_archive=True) == text


def test_only_this_users_home_goes(monkeypatch):
    monkeypatch.setenv("HOME", "/home/keeper")
    assert redacted("/home/keeper/a.py /home/keeper2/b.py") == "~/a.py /home/keeper2/b.py"


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        "a@",
        "a.",
        "@a.bc",
        " at ",
        " dot ",
        "sk-",
        "eyJ",
        "://a:",
        "token=",
        "pass='",
        "curl ",
        "\n>",
        "1",
    ],
)
def test_a_long_repetition_finishes(piece):
    assert redacted(piece * 40_000 + " end").endswith(" end")


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(st.text("ab1 \n@.:/<>%-_", max_size=40), st.text("ab1 \n@.<>%-_", max_size=40))
def test_an_address_goes_whatever_stands_around_it(before, after):
    assert "asker" not in redacted(f"{before} <asker@example.org> {after}")
