"""Passwords that are plain words, so that only their place tells, and code that looks alike."""

import pytest

from knownfix.redaction import redacted, redacted_url

REMOVED = "[token removed]"
RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

SETTINGS = [
    "password: {}",
    "db:\n  password:\n    {}\n  port: 1",
    "password: >-\r\n  {}",
    '"password":\n   "{}",',
    'db_password =\n    "{}"',
    "Username:\nadmin\nPassword:\n{}",
    "Log in with password: {} if that fails",
    "db:\r\n  password: {}\r\n  port: 1",
    "    POSTGRES_PASSWORD: {}  # for now",
    "I set POSTGRES_PASSWORD: {} and it still fails",
    "DB\\_PASSWORD={}",
    "<pre><code>password = {}</code></pre>",
    "{{user: app, password: {}}}",
    "username: admin password: {} does not work",
    "user: admin\npass: {}",
    'network={{\n  ssid="home"\n  psk="{}"\n}}',
    "wpa_passphrase={}",
    "JWT_SECRET={}",
    "requirepass {}",
    "ENV DB_PASSWORD {}",
    "machine example.org login me password {}",
    '#define WIFI_PASSWORD "{}"',
    'char ssid[] = "home";\nchar pass[] = "{}";',
    "define('DB_PASSWORD', '{}');",
    'source.setPassword("{}");',
    'password: str = "{}"',
    'password <- "{}"',
    '<property name="password" value="{}"/>',
    '<property name="connection.password">{}</property>',
    "- name: DB_PASSWORD\n  value: {}",
    "ALTER ROLE app PASSWORD '{}';",
    "CREATE USER app IDENTIFIED WITH mysql_native_password BY '{}';",
    "Passwort: {}",
    "PASS={} ./deploy",
    'pwd = "{}"',
    'my password is "{}"',
    'curl -b "session={}" localhost',
    "Cookie: _t={}; theme=dark",
    "Set-Cookie: sid={}; Domain=forum.example.org",
    'get(url, cookies={{"_t": "{}"}})',
]
CALLS = [
    'get(url, auth=("user", "{}"))',
    "HTTPBasicAuth(name, '{}')",
    "smtp.login('user', '{}')",
    "smtp.login(\n    'user',\n    '{}',\n)",
    'WiFi.begin("home", "{}");',
    "WiFi.begin(&quot;home&quot;, &quot;{}&quot;);",
    "wlan.connect('home', '{}')",
    'new NetworkCredential("me", "{}", "CORP")',
    'client.username_pw_set("me", "{}")',
    'DriverManager.getConnection(url, "app", "{}")',
    "new mysqli('localhost', 'app', '{}', 'shop')",
    "ssh.connect('host', 22, 'me', '{}')",
    'ftp_login($connection, "me", "{}");',
    'oracle.connect("app", "{}", "localhost/orcl")',
]
COMMANDS = [
    "nmcli dev wifi connect home password {}",
    "htpasswd -cb users me {}",
    "127.0.0.1:6379> AUTH {}",
    "openssl pkcs12 -export -passout pass:{}",
    "mysqldump -p{} shop",
    "/usr/bin/mariadb -uroot -p{}",
    "mysql -h db \\\n  -u root \\\n  -p{} shop",
    "Command '['mysqldump', '-u', 'root', '-p{}']' returned non-zero exit status 2.",
    "Command '['redis-cli', '-a', '{}', 'ping']' failed",
    "redis-cli -h cache -a {} ping",
    "mongosh -p {}",
    "sqlcmd -S db -P '{}'",
    "ldapsearch -x -D 'cn=admin,dc=example' -w {} -b dc=example",
    "unheard-of -u admin -h db -p {} status",
    "unheard-of -P {} --user admin",
    "unheard-of --db-password {}",
    "keytool -list -storepass {}",
    "smbclient //files/share -U me%{}",
    "curl -X POST \\\n  -u me:{} localhost",
    "echo {} | sudo -S make install",
    "sqlplus app/{}@orcl",
    "app:{}@tcp(db:3306)/shop",
    "db:5432:shop:app:{}",
]


@pytest.mark.parametrize("template", [*SETTINGS, *CALLS, *COMMANDS])
@pytest.mark.parametrize("password", ["swordfish", "Xk9pQ2!vLm7z"])
def test_a_password_goes_by_its_place_alone(template, password):
    assert redacted(template.format(password)) == template.format(REMOVED)
    assert redacted(template.format(REMOVED)) == template.format(REMOVED)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('psk="{}"', "correct horse battery staple"),
        ("postgres://app:{}@localhost", "Xk9/pQ2vLm7z"),
        ("redis://:{}@cache:6379/0", "a#b/c?d"),
        ("fatal: unable to access 'https://ci:{}@host/a.git/'", f"ghp_{RANDOM}"),
        ("https://api.telegram.org/bot1234567:{}/getMe", f"AA{RANDOM}"),
        ("a\\_b {} c\\_d", f"ghp\\_{RANDOM}"),
        ("{}", f"github\\_pat\\_11AB\\_{RANDOM}"),
        ("<https://github.com/notifications/unsubscribe-auth/{}>", f"AB-c_{RANDOM}"),
        ("https://forum.example.org/email/unsubscribe/{}", "0a1b2c3d" * 8),
        ("https://chat.example.org/hooks/{}", RANDOM),
    ],
)
def test_a_secret_goes_whole(template, secret):
    assert redacted(template.format(secret)) == template.format(REMOVED)


@pytest.mark.parametrize("ending", ["sh", "so", "md", "py", "run"])
def test_an_address_goes_though_it_ends_like_a_file(ending):
    assert redacted(f"Ask first\\_last@corp.{ending}.") == "Ask [address removed]."


@pytest.mark.parametrize(
    "text",
    [
        "Access denied for user 'root'@'localhost' (using password: YES)",
        "error reading password: interrupted",
        "Password:\nSorry",
        "if not password:\n    raise",
        "password:\n  valueFrom:\n    secretKeyRef:",
        "password:\n  type: string",
        '"password":\n  "minLength": 8',
        "password: required",
        '{"password": "This field is required."}',
        "struct Login {\n    password: String,\n}",
        "self.password = given",
        "connect({user: name, password: dbPassword})",
        'fields = ("password", "email")',
        "Password reset",
        "pass: inline",
        '<command type="scenepass" pass="base"/>',
        "openssl req -x509 -keyout site.key",
        "docker run -u app -p $port:$port image",
        "frames are identified by “ImageComments”",
        "mysql -u root -p shop",
        "psql -U app -p 5432",
        "sudo -u app mkdir -p build",
        "squeue -u me -p debug",
        "docker run -u app -p 8080:80 image",
        "redis-cli ping && ls -a build",
        "smtp.login(user, password)",
        'button.connect(node, "clicked()", "apply()")',
        "http://localhost:8080/pkg/a@1.2 and docker://alpine:3.8@sha256:0a1b",
        "Cookie: session=$SESSION",
        "https://example.org/docs/webhooks/creating-webhooks-for-a-repository",
        "malloc@libc.so, run@tasks.py:12 and solve@my_module.py",
    ],
)
def test_code_and_messages_stay(text):
    assert redacted(text) == text


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("No mail for ann@corp.sh", "no-mail-for-ann-corp-sh"),
        ("PASSWORD=swordfish is ignored", "password-swordfish-is-ignored"),
    ],
)
def test_a_slug_goes_with_the_secret_in_its_title(title, slug):
    url = "https://forum.example.org/t/{}/12/3"
    assert redacted_url(url.format(slug), title) == url.format("-")
    assert redacted_url(url.format("disk-full"), "Disk full") == url.format("disk-full")


@pytest.mark.parametrize("slug", [f"ghp-{RANDOM.lower()}-rejected", "no-mail-for-ann-example-org"])
def test_a_link_loses_a_slug_that_shows_a_secret(slug):
    text = "See https://forum.example.org/t/{}/12."
    assert redacted(text.format(slug)) == text.format("-")


@pytest.mark.parametrize(
    "piece", ["-p", " -p x", "mysql -p", "login('a',", "cookie: a=", "\\_", "/t/", "password ", ":"]
)
def test_a_long_repetition_finishes(piece):
    assert redacted(piece * 10_000 + "\nend").endswith("\nend")
